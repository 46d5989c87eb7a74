"""A record's headers, packed end to end as native/kafka/records.h says.

So two records' join as bytes do. In a column of them, None stands for those that are unreadable.
"""

import struct
from collections.abc import Callable, Iterable, Iterator
from itertools import repeat
from typing import Any

import numpy as np

from stream_dedup import _native
from stream_dedup.formats.values.framing import Headers
from stream_dedup.sketch.columns import NULL, ByteColumn, Column

Header = tuple[str, bytes | None]

BAD_HEADER = "a header's name is not UTF-8"
HEADER_FRAMING = 6  # bytes in a Kafka record, at most

_START = struct.Struct("<ii")  # the lengths of its name and its value


class Unpacked(Column[Headers]):
    def __iter__(self) -> Iterator[Headers]:
        return super().__iter__() if self.data else repeat(None, len(self))

    def _read(self, row: bytes | None) -> Headers:
        return _native.unpack_headers(row) if row else None


def pack(headers: Iterable[Header] | None) -> bytes:
    parts = []
    for name, value in headers or ():
        written = name.encode()
        parts += [_START.pack(len(written), NULL if value is None else len(value)), written, value]
    return b"".join(filter(None, parts))


def named(name: str, values: Column[Any]) -> list[Column[Any]]:
    """Columns that zip into a header for each value that is not None."""
    present = np.flatnonzero(~values.is_null)
    start = np.frombuffer(pack([(name, b"")]), np.uint8)
    starts = np.tile(start, (len(present), 1))
    starts[:, 4 : _START.size] = values.lengths[present, None].astype("<i4").view(np.uint8)
    column = ByteColumn.of_lengths(starts.tobytes(), np.full(len(present), len(start)))
    return [column.spread(present, len(values)), values]


def without(packed: ByteColumn, sign: str, is_dropped: Callable[[str], bool]) -> ByteColumn:
    """Drops headers by their names, each of which has `sign` in it."""
    if sign.encode() not in packed.data:
        return packed
    kept = ((each for each in own or () if not is_dropped(each[0])) for own in Unpacked.of(packed))
    return ByteColumn.of(list(map(pack, kept)))


def replaced(packed: ByteColumn, prefix: str, new: list[Column[Any]]) -> ByteColumn:
    """With the new ones last, in place of all whose names have that prefix."""
    return ByteColumn.zipped([without(packed, prefix, lambda name: name.startswith(prefix)), *new])
