"""Reads the places in a log that Python callers give their messages. Each raises InputError."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from stream_dedup.api.arguments import LARGEST_EXACT_FLOAT
from stream_dedup.api.columns import plain
from stream_dedup.engine.batch import source_of
from stream_dedup.errors import InputError
from stream_dedup.formats.causes import kind_of

Position = tuple[str, int, int] | Mapping[str, Any]

_PARTS = ("topic", "partition", "offset")
_LONGEST_TOPIC = 512  # characters; twice Kafka's limit, and a position still fits in an id


class Place(NamedTuple):
    """As `Batch` has it. The name stands in for a missing id."""

    source: int
    offset: int
    name: str


NOWHERE = Place(0, 0, "")


def read_position(position: Position | None) -> Place:
    given = plain(position)
    if given is None:
        return NOWHERE
    if isinstance(given, Mapping):
        given = [given[part] for part in _PARTS if part in given]
    if not isinstance(given, (tuple, list)) or len(given) != len(_PARTS):
        raise InputError("a position must be (topic, partition, offset), or have those three names")
    topic, partition, offset = map(plain, given)
    if topic is None and partition is None and offset is None:  # a table's row that has none
        return NOWHERE
    if not isinstance(topic, str):
        raise InputError(f"a position's topic must be a str, not {kind_of(topic)}")
    source, log = _log(topic, _whole("partition", partition, 2**31 - 1))
    offset = _whole("offset", offset, 2**63 - 1)
    return Place(source, offset, f"{log}:{offset}")


@lru_cache(maxsize=1024)
def _log(topic: str, partition: int) -> tuple[int, str]:
    if not 0 < len(topic) <= _LONGEST_TOPIC or not topic.isprintable():
        raise InputError(f"a position's topic must have 1 to {_LONGEST_TOPIC} printable characters")
    name = ":".join((topic, str(partition)))  # a format would spell an enum by its own name
    return source_of(name), name


def _whole(part: str, number: object, most: int) -> int:
    # A data frame turns a column of whole numbers with gaps into floats.
    if isinstance(number, float) and number.is_integer() and number <= LARGEST_EXACT_FLOAT:
        number = int(number)
    if isinstance(number, bool) or not isinstance(number, int) or not 0 <= number <= most:
        raise InputError(f"a position's {part} must be an integer from 0 to {most}")
    return int(number)
