"""Input records in columns, with what each costs in RAM."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from operator import itemgetter
from typing import Any, Self

import msgspec
import numpy as np
from confluent_kafka import Message
from numpy.typing import NDArray

BAD_HEADER = "a header's name is not UTF-8"
UNREADABLE = ()  # stands for the headers of such a record
HEADER_FRAMING = 6  # bytes in a Kafka record, at most

# Bytes of the objects around the data, in Python and in librdkafka.
_RECORD_OVERHEAD = 300
_HEADER_OVERHEAD = 300

_pack = msgspec.msgpack.Encoder().encode  # the quickest way to add up the lengths of headers


@dataclass
class Records:
    messages: list[Message]
    headers: list[Any]
    times_ms: NDArray[np.int64]
    sizes: NDArray[np.int64]  # of the value, the key and the headers; never too low
    weights: NDArray[np.int64]  # the bytes that each takes in RAM

    @classmethod
    def of(cls, messages: list[Message]) -> Self:
        def column(values: Any) -> NDArray[np.int64]:
            return np.fromiter(values, np.int64, len(messages))

        times_ms = column(map(itemgetter(1), map(Message.timestamp, messages)))
        sizes, overheads = column(map(len, messages)), np.full(len(messages), _RECORD_OVERHEAD)
        keys, headers = list(map(Message.key, messages)), _headers_of(messages)
        if any(keys):
            sizes += column(map(len, [key or b"" for key in keys]))
        if any(headers):
            counts = column(map(len, [each or () for each in headers]))
            sizes += column(map(len, map(_pack, headers))) + HEADER_FRAMING * counts
            overheads += _HEADER_OVERHEAD * counts
        return cls(messages, headers, times_ms, sizes, sizes + overheads)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            list(chain.from_iterable(part.messages for part in parts)),
            list(chain.from_iterable(part.headers for part in parts)),
            np.concatenate([part.times_ms for part in parts]),
            np.concatenate([part.sizes for part in parts]),
            np.concatenate([part.weights for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.messages)

    def __getitem__(self, rows: slice) -> "Records":
        figures = self.times_ms[rows], self.sizes[rows], self.weights[rows]
        return Records(self.messages[rows], self.headers[rows], *figures)

    def reordered(self, rows: NDArray[np.intp]) -> "Records":
        places = rows.tolist()
        messages = list(map(self.messages.__getitem__, places))
        is_bare = self.headers.count(None) == len(places)
        headers = self.headers if is_bare else list(map(self.headers.__getitem__, places))
        return Records(messages, headers, self.times_ms[rows], self.sizes[rows], self.weights[rows])


def _headers_of(messages: list[Message]) -> list[Any]:
    try:
        return list(map(Message.headers, messages))
    except (UnicodeDecodeError, SystemError):
        return list(map(readable_headers, messages))


def readable_headers(message: Message) -> Any:
    try:
        return message.headers()
    except (UnicodeDecodeError, SystemError):
        return UNREADABLE
