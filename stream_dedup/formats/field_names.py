"""Lists a message's fields, for the cause of one that lacks the field wanted."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from stream_dedup.formats.causes import MOST_NAMES, listed
from stream_dedup.formats.documents import large_object, parse_object
from stream_dedup.formats.unparsed import LARGEST_PARSED


def fields_of(document: bytes) -> str:
    if len(document) <= LARGEST_PARSED:
        return listed(_field_names(parse_object(document)))
    names = (name for name, _ in large_object(document).items())
    return listed(list(islice(names, MOST_NAMES)), unseen=sum(1 for _ in names))


def _field_names(members: dict[str, Any]) -> list[str]:
    """The top-level names, then the paths of nested strings, since the text is likely one."""
    return list(dict.fromkeys([*members, *_string_paths(members, "", levels=3)]))


def _string_paths(members: dict[str, Any], prefix: str, levels: int) -> Iterator[str]:
    for name, value in members.items():
        if isinstance(value, str):
            yield prefix + name
        elif isinstance(value, dict) and levels > 1:
            # Cut, or one long name would be copied for each member under it.
            yield from _string_paths(value, f"{prefix}{name[:40]}.", levels - 1)
