"""The last cell of a row of CSV or Parquet, which holds as JSON whatever has no column."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from stream_dedup.formats.json.lazy import value_of
from stream_dedup.formats.json.splicing import MEMBER, Written, encode_string, unclosed
from stream_dedup.settings.config import Config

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
