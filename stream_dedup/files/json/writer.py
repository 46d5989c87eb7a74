"""Writes rows as JSON Lines: each as it came, with one more member."""

import re
from collections.abc import Iterator
from itertools import chain, repeat
from typing import Any

import msgspec
import numpy as np

from stream_dedup.engine.verdict import UNIQUE, JsonVerdict, Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.files.verdicts import INVALID, details
from stream_dedup.formats.json.packed import Packed
from stream_dedup.formats.json.splicing import Written, encode, without_member

_encode_lines = msgspec.json.Encoder().encode_lines
_OPENING = b',"dedup":'
_ENDING = _OPENING + b"%s}\n"
_UNIQUE_ENDINGS = np.array([_ENDING % encode(JsonVerdict.of(each)) for each in UNIQUE], object)
_MOST_AT_ONCE = 2**21  # bytes, since rendering rows at once copies them several times
_NO_MEMBERS = re.compile(rb"\s*+\{\s*+")


class JsonWriter:
    def __init__(self, drop_duplicates: bool) -> None:
        self._drop_duplicates = drop_duplicates

    def render(self, rows: Rows, verdicts: Verdicts) -> Iterator[Written]:
        ids = chain(
            verdicts.duplicate_of,
            verdicts.similar_to.values(),
            filter(None, verdicts.stories or ()),
        )
        size = rows.chunk.size + 6 * sum(map(len, ids))  # were all escaped
        if size > _MOST_AT_ONCE:
            return self._row_by_row(rows, verdicts)
        return iter([self._at_once(rows, verdicts)])

    def finish(self) -> Iterator[Written]:
        return iter(())

    def _row_by_row(self, rows: Rows, verdicts: Verdicts) -> Iterator[Written]:
        judged, tagged = iter(verdicts.to_list()), set(rows.tagged)
        for row, document in enumerate(rows.chunk.documents):
            if row in rows.chunk.errors:
                yield b'{"dedup":'
                yield from details(rows, row, INVALID)
                yield b"}\n"
                continue
            verdict = next(judged)
            if not (verdict.is_duplicate and self._drop_duplicates):
                body = without_member(document) if row in tagged else memoryview(document)[:-1]
                yield body
                ending = _ENDING % encode(JsonVerdict.of(verdict))
                yield ending[bool(_NO_MEMBERS.fullmatch(body)) :]

    def _at_once(self, rows: Rows, verdicts: Verdicts) -> bytes:
        endings, documents = _endings(rows, verdicts), rows.chunk.documents
        dropped = verdicts.duplicate_rows.tolist() if self._drop_duplicates else []
        if isinstance(documents, Packed) and not rows.chunk.errors and not rows.tagged:
            for row in dropped:
                endings[row] = b""
            return documents.with_endings(endings)

        # Two parts a row: all before its closing brace, then the verdict and that brace.
        bodies = list(map(bytes.removesuffix, documents, repeat(b"}")))
        for row in rows.tagged:
            bodies[row] = without_member(documents[row])
        for row in rows.chunk.errors:
            bodies[row] = b"{"
        # Without members there is no comma. Such a body sorts before one that starts with a name.
        if min(bodies) < b'{"':
            for row, body in enumerate(bodies):
                if _NO_MEMBERS.fullmatch(body):
                    endings[row] = endings[row][1:]
        for row in dropped:
            bodies[rows.valid[row]] = endings[rows.valid[row]] = b""
        parts = bodies + endings
        parts[0::2], parts[1::2] = bodies, endings
        return b"".join(parts)


def _encoded(columns: list[list[Any]]) -> list[bytes]:
    """All in one call, and then cut apart: JSON has no line end but those between its documents."""
    lines = _encode_lines(list(map(JsonVerdict, *columns))).replace(b"\n", b"}\n" + _OPENING)
    return (_OPENING + lines).splitlines(keepends=True)[:-1]


def _endings(rows: Rows, verdicts: Verdicts) -> list[bytes]:
    if verdicts.stories:
        endings = _encoded(verdicts.fields())
    else:
        every = _UNIQUE_ENDINGS[verdicts.reasons]
        every[verdicts.duplicate_rows] = _encoded(verdicts.duplicate_fields())
        endings = every.tolist()
        for row, verdict in verdicts.similar():
            endings[row] = _ENDING % encode(JsonVerdict.of(verdict))
    errors = rows.chunk.errors
    if not errors:
        return endings
    judged = iter(endings)
    return [
        _ENDING % b"".join(details(rows, row, INVALID)) if row in errors else next(judged)
        for row in range(len(rows.chunk.raws))
    ]
