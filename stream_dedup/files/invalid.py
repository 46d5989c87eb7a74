"""What the output says of a row that could not be judged."""

import codecs
from collections.abc import Iterator
from typing import Any

from stream_dedup.files.rows import Rows
from stream_dedup.formats.json.splicing import encode
from stream_dedup.sketch.pieces import PIECE

# The members of other verdicts too, so that readers need not test for them.
VERDICT = {"status": "invalid", "reason": None, "duplicate_of": None, "similarity": None}


def details(rows: Rows, row: int, before: dict[str, Any]) -> Iterator[bytes]:
    """A JSON object that starts with `before`. In pieces, as escapes may make a row huge."""
    chunk, raw = rows.chunk, rows.chunk.raws[row]
    place = {"cause": chunk.errors[row], "file": rows.file, "line": chunk.lines[row]}
    if len(raw) <= PIECE:
        yield encode({**before, **place, "raw": raw.decode(errors="backslashreplace")})
        return
    yield encode(before | place)[:-1] + b',"raw":"'
    pieces = (raw[at : at + PIECE] for at in range(0, len(raw), PIECE))
    for text in codecs.iterdecode(pieces, "utf-8", "backslashreplace"):
        yield encode(text)[1:-1]
    yield b'"}'
