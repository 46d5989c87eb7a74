"""Records' own headers, each record's packed into one object while it waits.

The client makes three objects of a header. Thousands of records with those are dearer to hold,
and to come back to, than to pack and unpack.
"""

from collections.abc import Iterator, Sequence
from typing import Any, overload

import msgspec
from confluent_kafka import Message

from stream_dedup.formats.values.decoder import Headers

BAD_HEADER = "a header's name is not UTF-8"
UNREADABLE = ()  # stands for the headers of such a record

_pack = msgspec.msgpack.Encoder().encode
unpack = msgspec.msgpack.Decoder(list[tuple[str, bytes | None]]).decode
PACKED_UNREADABLE = _pack(UNREADABLE)


class Unpacked(Sequence[Headers]):
    def __init__(self, packed: list[bytes | None]) -> None:
        self._packed = packed

    def __len__(self) -> int:
        return len(self._packed)

    def __iter__(self) -> Iterator[Headers]:
        return (unpack(each) if each else None for each in self._packed)

    @overload
    def __getitem__(self, row: int) -> Headers: ...
    @overload
    def __getitem__(self, row: slice) -> "Unpacked": ...
    def __getitem__(self, row: int | slice) -> "Headers | Unpacked":
        if isinstance(row, slice):
            return Unpacked(self._packed[row])
        return unpack(packed) if (packed := self._packed[row]) else None


def packed_headers(messages: list[Message]) -> tuple[list[bytes | None], list[int]]:
    """Each record's, or None, and how many it has. Takes them out of the messages."""
    packed: list[bytes | None] = [None] * len(messages)
    counts = [0] * len(messages)
    for row, headers in enumerate(headers_of(messages)):
        if headers:
            packed[row], counts[row] = _pack(headers), len(headers)
            headers.clear()  # so that the next record's reuse the memory
        elif headers is UNREADABLE:
            packed[row] = PACKED_UNREADABLE
    return packed, counts


def headers_of(messages: list[Message]) -> Iterator[Any]:
    """Ask only once of a message.

    For a name that is not UTF-8 the client both sets an error and returns a list that is not safe
    to touch. Python sees that in a call that `map` makes, but not in a direct one in a hot loop.
    """
    each = map(Message.headers, messages)
    while True:
        try:
            yield from each
            return
        except (UnicodeDecodeError, SystemError):
            yield UNREADABLE
