"""Input records in columns, with what each costs in RAM."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd, itemgetter
from typing import Any, Self

import numpy as np
from confluent_kafka import Message
from numpy.typing import NDArray

from stream_dedup.kafka.input.headers import packed_headers

HEADER_FRAMING = 6  # bytes in a Kafka record, at most

# Bytes of the objects around the data, in Python and in librdkafka.
_RECORD_OVERHEAD = 300
_HEADER_OVERHEAD = 64

_OFFSET, _TIME, _SIZE, _WEIGHT = range(4)


@dataclass
class Records:
    """Takes all that is needed of the client's messages while those are in the CPU's cache."""

    values: list[bytes | None]
    keys: list[bytes | None]
    headers: list[bytes | None]  # packed
    figures: NDArray[np.int64]  # a row for each of the properties below

    @classmethod
    def of(cls, messages: list[Message]) -> Self:
        def column(values: Iterable[Any]) -> NDArray[np.int64]:
            return np.fromiter(values, np.int64, len(messages))

        def lengths(items: list[bytes | None]) -> NDArray[np.int64] | int:
            return column([len(each) if each else 0 for each in items]) if any(items) else 0

        values, keys = list(map(Message.value, messages)), list(map(Message.key, messages))
        headers, counts = packed_headers(messages)
        figures = np.empty((4, len(messages)), np.int64)
        figures[_OFFSET] = column(map(Message.offset, messages))
        figures[_TIME] = column(map(itemgetter(1), map(Message.timestamp, messages)))
        data = column(map(len, messages)) + lengths(keys) + lengths(headers)
        count = column(counts) if any(counts) else 0
        figures[_SIZE] = data + count * HEADER_FRAMING
        figures[_WEIGHT] = data + count * _HEADER_OVERHEAD + _RECORD_OVERHEAD
        return cls(values, keys, headers, figures)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        return cls(
            reduce(iadd, (part.values for part in parts), []),
            reduce(iadd, (part.keys for part in parts), []),
            reduce(iadd, (part.headers for part in parts), []),
            np.hstack([part.figures for part in parts]),
        )

    @property
    def offsets(self) -> NDArray[np.int64]:
        return self._figure(_OFFSET)

    @property
    def times_ms(self) -> NDArray[np.int64]:
        return self._figure(_TIME)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """Of the value, the key and the headers; never too low."""
        return self._figure(_SIZE)

    @property
    def weights(self) -> NDArray[np.int64]:
        """The bytes that each takes in RAM."""
        return self._figure(_WEIGHT)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, rows: slice) -> "Records":
        return Records(
            self.values[rows], self.keys[rows], self.headers[rows], self.figures[:, rows]
        )

    def with_places(
        self, keys: list[bytes | None], offsets: Sequence[int], times_ms: Sequence[int]
    ) -> "Records":
        figures = self.figures.copy()
        figures[_OFFSET], figures[_TIME] = offsets, times_ms
        return Records(self.values, keys, self.headers, figures)

    def reordered(self, rows: NDArray[np.intp]) -> "Records":
        places = rows.tolist()
        values, keys, headers = (
            [column[row] for row in places] if any(column) or b"" in column else column
            for column in (self.values, self.keys, self.headers)
        )
        return Records(values, keys, headers, self.figures[:, rows])

    def _figure(self, row: int) -> NDArray[np.int64]:
        figure: NDArray[np.int64] = self.figures[row]
        return figure
