"""Writes rows as JSON Lines: each as it came, with one more member."""

import re
from collections.abc import Iterator
from itertools import chain, repeat

import numpy as np

from stream_dedup.engine.verdict import UNIQUE, JsonVerdict, Verdicts
from stream_dedup.files.chunk import ObjectLines
from stream_dedup.files.rows import Rows
from stream_dedup.files.verdicts import INVALID, details
from stream_dedup.formats.json.splicing import Written, encode, without_member
from stream_dedup.sketch.columns import NULL, ByteColumn

_OPENING, _CLOSING = b',"dedup":', b"}\n"
_ENDING = _OPENING + b"%s" + _CLOSING
_UNIQUE = ByteColumn.of([encode(JsonVerdict.of(each)) for each in UNIQUE])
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
        """A row is all before its closing brace, a name, its verdict and that brace."""
        documents, count = rows.chunk.documents, len(rows.chunk.raws)
        names, members = ByteColumn.repeated(_OPENING, count), _encoded(verdicts)
        if isinstance(documents, ObjectLines) and not rows.chunk.errors and not rows.tagged:
            bodies = ByteColumn(documents.data, documents.bounds.copy())
            bodies.bounds[:, 1] -= 1
        else:
            bodies, empty = _bodies(rows)
            names.bounds[empty, 0] = 1  # without members there is no comma
            members = _with_errors(members, rows)
        parts = bodies, names, members, ByteColumn.repeated(_CLOSING, count)
        if self._drop_duplicates:
            dropped = np.delete(np.arange(count), list(rows.chunk.errors))[verdicts.duplicate_rows]
            for part in parts:
                part.bounds[dropped] = NULL
        return ByteColumn.zipped(parts).data


def _bodies(rows: Rows) -> tuple[ByteColumn, list[int]]:
    """Also returns the rows that have no members."""
    documents = rows.chunk.documents
    bodies = list(map(bytes.removesuffix, documents, repeat(b"}")))
    for row in rows.tagged:
        bodies[row] = without_member(documents[row])
    for row in rows.chunk.errors:
        bodies[row] = b"{"
    if min(bodies) >= b'{"':  # such a body sorts before one that starts with a name
        return ByteColumn.of(bodies), []
    return ByteColumn.of(bodies), [
        n for n, body in enumerate(bodies) if _NO_MEMBERS.fullmatch(body)
    ]


def _encoded(verdicts: Verdicts) -> ByteColumn:
    """Only those that name another message become objects."""
    if verdicts.stories:
        return ByteColumn.of_json(list(map(JsonVerdict, *verdicts.fields())))
    named = list(map(JsonVerdict, *verdicts.duplicate_fields()))
    named += (JsonVerdict.of(verdict) for _, verdict in verdicts.similar())
    places = verdicts.reasons.astype(np.intp)
    rows = np.append(verdicts.duplicate_rows, np.fromiter(verdicts.similar_to, np.intp))
    places[rows] = np.arange(len(rows)) + len(_UNIQUE)
    return ByteColumn.stacked([_UNIQUE, ByteColumn.of_json(named)])[places]


def _with_errors(members: ByteColumn, rows: Rows) -> ByteColumn:
    if not (errors := rows.chunk.errors):
        return members
    invalid = ByteColumn.of([b"".join(details(rows, row, INVALID)) for row in errors])
    return ByteColumn.stacked([members, invalid])[np.argsort([*rows.valid, *errors])]
