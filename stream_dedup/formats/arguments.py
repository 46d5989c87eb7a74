"""Reads the ids, times, scopes and links that Python callers pass. Each raises InputError."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, TypeVar
from uuid import UUID

import numpy as np

from stream_dedup.engine.batch import LONGEST_ID, NO_TIME, SCOPE_SEPARATOR
from stream_dedup.errors import InputError
from stream_dedup.formats.links import Links, bounded
from stream_dedup.formats.scalars import as_id, as_scope, spelled
from stream_dedup.formats.times import to_epoch_ms

T = TypeVar("T")
Id = str | int | bytes | UUID
Time = datetime | float | str
Scope = Id | tuple[Id | None, ...]
GivenLinks = Id | Iterable[Id | None]


def column(name: str, given: Iterable[Any] | None, count: int, read: Callable[[Any], T]) -> list[T]:
    """An error names the place of the value that caused it."""
    if given is None:
        return [read(None)] * count
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise InputError(f"{name} must be a list, with an item for each text")
    values: list[T] = []
    for value in list(given):
        try:
            values.append(read(value))
        except InputError as error:
            place = f"{name}[{len(values)}]: " if count > 1 else ""
            raise InputError(f"{place}{error}") from None
    if len(values) != count:
        raise InputError(f"there are {count} texts but {len(values)} {name}")
    return values


def read_id(id: Id | None) -> str | None:
    """As `tag` spells it, so that both can use one state directory."""
    if type(id) is str and id.isascii() and len(id) <= LONGEST_ID:
        return id or None
    return as_id(_plain(id))


def read_scope(scope: Scope | None) -> bytes:
    if isinstance(scope, tuple):
        return SCOPE_SEPARATOR.join(as_scope(_plain(part)) for part in scope)
    return as_scope(_plain(scope))


def read_time_ms(time: Time | None) -> int:
    return NO_TIME if time is None else to_epoch_ms(time)


def read_links(links: GivenLinks | None) -> Links:
    """A string is one link, not a list of characters."""
    if isinstance(links, str | bytes | Mapping) or not isinstance(links, Iterable):
        return bounded(_link(links))
    return bounded(link for each in links for link in _link(each))


def _link(given: object) -> Iterator[str]:
    value = _plain(given)
    if isinstance(value, bool) or not isinstance(value, str | bytes | int | None):
        raise InputError(f"a link must be a str or a number, not {type(value).__name__}")
    if link := spelled(value).strip():
        yield link


def _plain(value: object) -> object:
    """A data frame turns a column of whole numbers with gaps into floats and NaNs."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return None if math.isnan(value) else int(value) if value.is_integer() else repr(value)
    return str(value) if isinstance(value, UUID) else value
