"""Writes rows as JSON Lines: each as it came, with one more member."""

from itertools import repeat
from typing import Any

import msgspec
import numpy as np

from stream_dedup.engine.verdict import Reason, Verdict, Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.formats.packed import Packed
from stream_dedup.formats.splice import MEMBER, encode, join_members, members_of

_encode_lines = msgspec.json.Encoder().encode_lines
_OPENING = b',"dedup":'
_ENDING = _OPENING + b"%s}\n"
_REASONS = np.array([reason.name.lower() for reason in Reason], dtype=object)
_UNIQUE_ENDINGS = np.array([_ENDING % encode(Verdict("unique", each)) for each in _REASONS], object)


def invalid_verdict(rows: Rows, row: int) -> dict[str, Any]:
    """Has the members of other verdicts too, so that readers need not test for them."""
    return {
        "status": "invalid",
        "reason": None,
        "duplicate_of": None,
        "similarity": None,
        "cause": rows.chunk.errors[row],
        "file": rows.file,
        "line": rows.chunk.lines[row],
        "raw": rows.chunk.raws[row].decode(errors="backslashreplace"),
    }


class JsonWriter:
    def __init__(self, drop_duplicates: bool) -> None:
        self._drop_duplicates = drop_duplicates

    def render(self, rows: Rows, verdicts: Verdicts) -> bytes:
        endings, documents = _endings(rows, verdicts), rows.chunk.documents
        dropped = verdicts.duplicate_rows.tolist() if self._drop_duplicates else []
        if isinstance(documents, Packed) and not rows.chunk.errors and not rows.tagged:
            for row in dropped:
                endings[row] = b""
            return documents.with_endings(endings)

        # Two parts a row: all before its closing brace, then the verdict and that brace.
        bodies = list(map(bytes.removesuffix, documents, repeat(b"}")))
        for row in rows.tagged:
            members = members_of(documents[row])
            members.pop(MEMBER, None)
            bodies[row] = join_members(members)[:-1]
        for row in rows.chunk.errors:
            bodies[row] = b"{"
        # Without members there is no comma. Such a body sorts before one that starts with a name.
        if min(bodies) < b'{"':
            for row, body in enumerate(bodies):
                if body.strip() == b"{":
                    endings[row] = endings[row][1:]
        for row in dropped:
            bodies[rows.valid[row]] = endings[rows.valid[row]] = b""
        parts = bodies + endings
        parts[0::2], parts[1::2] = bodies, endings
        return b"".join(parts)

    def finish(self) -> bytes:
        return b""


def _endings(rows: Rows, verdicts: Verdicts) -> list[bytes]:
    every, copies = _UNIQUE_ENDINGS[verdicts.reasons], verdicts.duplicate_rows
    reasons = _REASONS[verdicts.reasons[copies]].tolist()
    statuses: list[Any] = ["duplicate"] * len(copies)
    columns = statuses, reasons, verdicts.duplicate_of, verdicts.similarities.tolist()
    # All in one call, and then cut apart: JSON has no line end but those between its documents.
    lines = _encode_lines(list(map(Verdict, *columns))).replace(b"\n", b"}\n" + _OPENING)
    every[copies] = (_OPENING + lines).splitlines(keepends=True)[:-1]
    endings: list[bytes] = every.tolist()
    errors = rows.chunk.errors
    if not errors:
        return endings
    judged = iter(endings)
    return [
        _ENDING % encode(invalid_verdict(rows, row)) if row in errors else next(judged)
        for row in range(len(rows.chunk.raws))
    ]
