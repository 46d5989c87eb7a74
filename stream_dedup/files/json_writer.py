"""Writes rows as JSON Lines: each as it came, with one more member."""

from functools import partial
from itertools import repeat
from typing import Any

import numpy as np

from stream_dedup.engine.verdict import Reason, Verdict, Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.formats.splice import MEMBER, encode, join_members, members_of

_ENDING = b',"dedup":%s}\n'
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
        # Two parts a row: all before its closing brace, then the verdict and that brace.
        bodies = list(map(bytes.removesuffix, rows.chunk.documents, repeat(b"}")))
        for row in rows.tagged:
            members = members_of(rows.chunk.documents[row])
            members.pop(MEMBER, None)
            bodies[row] = join_members(members)[:-1]
        endings = _endings(rows, verdicts)
        for row in rows.chunk.errors:
            bodies[row] = b"{"
        # Without members there is no comma. Such a body sorts before one that starts with a name.
        if min(bodies) < b'{"':
            for row, body in enumerate(bodies):
                if body.strip() == b"{":
                    endings[row] = endings[row][1:]
        if self._drop_duplicates:
            for row in verdicts.duplicate_rows.tolist():
                bodies[rows.valid[row]] = endings[rows.valid[row]] = b""
        parts = bodies + endings
        parts[0::2], parts[1::2] = bodies, endings
        return b"".join(parts)

    def finish(self) -> bytes:
        return b""


def _endings(rows: Rows, verdicts: Verdicts) -> list[bytes]:
    endings: list[bytes] = _UNIQUE_ENDINGS[verdicts.reasons].tolist()
    copies = verdicts.duplicate_rows
    reasons, similarities = _REASONS[verdicts.reasons[copies]], verdicts.similarities.tolist()
    found = map(partial(Verdict, "duplicate"), reasons, verdicts.duplicate_of, similarities)
    for row, verdict in zip(copies.tolist(), map(encode, found), strict=True):
        endings[row] = _ENDING % verdict
    errors = rows.chunk.errors
    if not errors:
        return endings
    judged = iter(endings)
    return [
        _ENDING % encode(invalid_verdict(rows, row)) if row in errors else next(judged)
        for row in range(len(rows.chunk.raws))
    ]
