"""What writers add to a row: its verdict, a cell for what has no column, or why it is invalid."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from stream_dedup.files.rows import Rows
from stream_dedup.formats.json.large import value_of
from stream_dedup.formats.json.splicing import MEMBER, Written, encode, encode_string, unclosed
from stream_dedup.settings.config import Config
from stream_dedup.sketch.pieces import PIECE

OTHER = f"{MEMBER}.other"
# It has no column, since programs count on the columns that they know.
SIMILAR_TO = f"{MEMBER}.similar_to"
VERDICT_FIELDS = ("status", "reason", "duplicate_of", "similarity")
# The names under which a row may hold an earlier verdict.
REPLACED = {
    MEMBER,
    SIMILAR_TO,
    *(f"{MEMBER}.{name}" for name in (*VERDICT_FIELDS, "copy", "story")),
}
# The members of other verdicts too, so that readers need not test for them.
INVALID = {"status": "invalid", "reason": None, "duplicate_of": None, "similarity": None}

_LEADING_SIMILAR_TO = re.compile(rf'\{{"{re.escape(SIMILAR_TO)}":"(?>[^"\\]|\\.)*+",?')


def optional_fields(config: Config) -> list[str]:
    """The columns of a verdict that only a setting brings."""
    return ["copy"] * config.count + ["story"] * config.stories


def other_cell(
    similar_to: str | None, members: Iterable[tuple[str, memoryview]]
) -> Iterator[Written]:
    """An object in pieces, or nothing if it would have no members."""
    own = [] if similar_to is None else [(SIMILAR_TO, encode_string(similar_to))]
    pieces = unclosed(chain(own, _kept(members)))
    if opening := next(pieces, None):
        yield from chain([opening], pieces, [b"}"])


def _kept(members: Iterable[tuple[str, memoryview]]) -> Iterator[tuple[str, Written]]:
    for name, value in members:
        if name != OTHER or value[0] != ord('"'):
            yield name, value
        elif rest := _without_verdict(value):
            yield name, rest


def _without_verdict(cell: memoryview) -> Written | None:
    """The last cell of our own output, read again. None if it holds nothing else."""
    text = value_of(cell)
    if stale := _LEADING_SIMILAR_TO.match(text):
        rest = text[stale.end() :]
        return None if rest == "}" else encode_string("{" + rest)
    return cell if text else None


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
