"""Input records in columns, with what each costs in RAM."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.columns import ByteColumn

# Bytes of librdkafka's structures around the data, on the way in and again on the way out.
_RECORD_OVERHEAD = 300
_HEADER_OVERHEAD = 64

_OFFSET, _TIME, _SIZE, _WEIGHT = range(4)


@dataclass
class Records:
    values: ByteColumn
    keys: ByteColumn
    headers: ByteColumn  # packed
    figures: NDArray[np.int64]  # a row for each of the properties below

    @classmethod
    def of(cls, parts: Sequence[ByteColumn], figures: NDArray[np.int64]) -> Self:
        """Of values, keys and headers, and each record's offset, time and number of headers."""
        values, keys, headers = parts
        offsets, times_ms, counts = figures.T
        sizes = values.lengths + keys.lengths + headers.lengths
        weights = sizes + counts * _HEADER_OVERHEAD + _RECORD_OVERHEAD
        return cls(values, keys, headers, np.array([offsets, times_ms, sizes, weights]))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return parts[0] if len(parts) == 1 else cls._copied(parts)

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

    def __getitem__(self, rows: slice | NDArray[np.intp]) -> "Records":
        """They share its buffers."""
        values, keys, headers = self._columns
        return Records(values[rows], keys[rows], headers[rows], self.figures[:, rows])

    def within_weight(self) -> Self:
        """A copy, if these keep more alive than they weigh."""
        held = sum(len(column.data) for column in self._columns)
        return self if held <= self.weights.sum() else self._copied([self])

    def with_places(
        self, keys: Sequence[bytes | None], offsets: Sequence[int], times_ms: Sequence[int]
    ) -> Self:
        figures = self.figures.copy()
        figures[_OFFSET], figures[_TIME] = offsets, times_ms
        return replace(self, keys=ByteColumn.of(keys), figures=figures)

    @classmethod
    def _copied(cls, parts: Sequence[Self]) -> Self:
        values, keys, headers = map(
            ByteColumn.stacked, zip(*(p._columns for p in parts), strict=True)
        )
        return cls(values, keys, headers, np.hstack([part.figures for part in parts]))

    @property
    def _columns(self) -> tuple[ByteColumn, ByteColumn, ByteColumn]:
        return self.values, self.keys, self.headers

    def _figure(self, row: int) -> NDArray[np.int64]:
        figure: NDArray[np.int64] = self.figures[row]
        return figure
