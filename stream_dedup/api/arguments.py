"""Reads the ids, times, scopes and links that Python callers pass. Each raises InputError."""

import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import date
from typing import Any
from uuid import UUID

import numpy as np

from stream_dedup.api.columns import plain
from stream_dedup.engine.batch import LONGEST_ID, NO_TIME, SCOPE_SEPARATOR, joined_values
from stream_dedup.errors import InputError
from stream_dedup.formats.fields.links import Links, bounded
from stream_dedup.formats.fields.scalars import as_id, as_scope, as_watched, spelled
from stream_dedup.formats.fields.times import to_epoch_ms

Id = str | int | bytes | UUID
Time = date | np.datetime64 | float | str
Scope = Id | tuple[Id | None, ...]
Watched = Id | float | tuple[Id | float | None, ...]
GivenLinks = Id | Iterable[Id | None]

LARGEST_EXACT_FLOAT = 2**53 - 1  # the next also stands for its neighbour
_ROUNDED = (
    "an id, scope or link is a float so large that it may have lost its last digits; "
    "keep it as a string or an integer, as with pandas' dtype Int64"
)


def read_id(id: Id | None) -> str | None:
    """As `tag` spells it, so that both can use one state directory."""
    if type(id) is str and id.isascii() and len(id) <= LONGEST_ID:
        return id or None
    return as_id(_plain(id))


def read_author(author: Id | None) -> str:
    return spelled(_plain(author))


def read_scope(scope: Scope | None) -> bytes:
    given = _plain(scope)
    if isinstance(given, (tuple, list)):
        return SCOPE_SEPARATOR.join(as_scope(_plain(part)) for part in given)
    return as_scope(given)


def read_watched(watch: Watched | None) -> bytes:
    """A tuple stands for several --watch fields."""
    values = watch if isinstance(watch, tuple) else [watch]
    return joined_values([as_watched(_plain(value)) for value in values])


def read_time_ms(time: Time | None) -> int:
    given = plain(time)
    return NO_TIME if given is None else to_epoch_ms(given)


def read_links(links: GivenLinks | None) -> Links:
    """A string is one link, not a list of characters."""
    given = plain(links)
    if isinstance(given, str | bytes | Mapping) or not isinstance(given, Iterable):
        return bounded(_link(given))
    return bounded(link for each in given for link in _link(each))


def _link(given: object) -> Iterator[str]:
    value = _plain(given)
    if isinstance(value, bool) or not isinstance(value, str | bytes | int | None):
        raise InputError(f"a link must be a str or a number, not {type(value).__name__}")
    if link := spelled(value).strip():
        yield link


def _plain(given: object) -> Any:
    """A data frame turns a column of whole numbers with gaps into floats and NaNs."""
    if type(given) is str or type(given) is int:
        return given
    if isinstance(given, UUID):
        return str(given)
    value = plain(given)
    if isinstance(value, float):
        if not value.is_integer():
            return repr(value)
        if abs(value) > LARGEST_EXACT_FLOAT:
            warnings.warn(_ROUNDED, RuntimeWarning, stacklevel=1)
        return int(value)
    if isinstance(value, np.generic):
        return value.item()
    return str(value) if isinstance(value, UUID) else value
