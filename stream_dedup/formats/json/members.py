"""Takes members out of many JSON objects at once, and leaves them in their buffer.

This is only a short cut, for objects in which nothing is amiss. documents.py reads any others.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from stream_dedup import _native
from stream_dedup.formats.json.large import LARGEST_PARSED
from stream_dedup.formats.json.lenient import Number
from stream_dedup.sketch.columns import ByteColumn, Column, TextColumn

MISSING = msgspec.UNSET  # a member that is absent, where None is one that is null

_ABSENT, _STRING, _WHOLE, _OBJECT = 1, 2, 4, 8  # mirrored in native/json/members.h
_DECODER = msgspec.json.Decoder(float_hook=Number)


class Values(Column[Any]):
    """JSON values as they are written. All are decoded once any but the first is read."""

    @cached_property
    def _decoded(self) -> list[Any]:
        found = self[~self.is_null]
        lines = ByteColumn.zipped([found, ByteColumn.repeated(b"\n", len(found))])
        values = _DECODER.decode_lines(lines.data)
        if len(values) == len(self):
            return values
        following = iter(values).__next__
        return [MISSING if is_null else following() for is_null in self.is_null.tolist()]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._decoded)

    def _at(self, row: int) -> Any:
        return self._decoded[row] if row else super()._at(row)

    def _read(self, row: bytes | None) -> Any:
        return MISSING if row is None else _DECODER.decode(row)


class WholeNumbers(Values):
    """Each row is its digits."""


class Objects(Values):
    def member(self, name: str) -> Sequence[Any]:
        found = None if "_decoded" in vars(self) else members_of(self, TextColumn.of([name]))
        return found[0] if found else [each.get(name, MISSING) for each in self]


def members_of(documents: Column[Any], names: TextColumn) -> list[Sequence[Any]] | None:
    """A column for each name, or None if any document is invalid or unusual."""
    if documents.lengths.max(initial=0) > LARGEST_PARSED:
        return None
    bounds = np.empty((len(names), len(documents), 2), np.int64)
    kinds = np.empty(len(names), np.uint8)
    if not _native.find_members(documents.native, names.native, bounds, kinds):
        return None
    columns = (Values(documents.data, each) for each in bounds)
    return list(map(_of_kinds, columns, kinds.tolist()))


def _of_kinds(values: Values, kinds: int) -> Sequence[Any]:
    if kinds == _STRING:
        bounds = np.empty_like(values.bounds)
        return TextColumn(_native.unescape_strings(values.native, bounds), bounds)
    if kinds in (_WHOLE, _OBJECT):
        return (WholeNumbers if kinds == _WHOLE else Objects).of(values)
    return [MISSING] * len(values) if kinds == _ABSENT else list(values)
