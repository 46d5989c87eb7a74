"""Rows of differing lengths in one flat array."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Ragged(NamedTuple):
    """Row i is `data[offsets[i]:offsets[i + 1]]`."""

    data: NDArray[Any]
    offsets: NDArray[np.int64]

    @classmethod
    def of_lengths(cls, data: NDArray[Any], lengths: NDArray[Any] | Sequence[int]) -> Self:
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(data, offsets)

    @classmethod
    def of_rows(cls, rows: Sequence[Any], dtype: DTypeLike = np.uint32) -> Self:
        data = np.concatenate([np.empty(0, dtype), *(np.asarray(row, dtype) for row in rows)])
        return cls.of_lengths(data, lengths_of(rows))

    @classmethod
    def empty(cls, rows: int, dtype: DTypeLike) -> Self:
        return cls(np.empty(0, dtype), np.zeros(rows + 1, np.int64))

    @classmethod
    def of_matrix(cls, matrix: NDArray[Any]) -> Self:
        rows, width = matrix.shape
        return cls(matrix.reshape(-1), np.arange(rows + 1, dtype=np.int64) * width)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of_lengths(np.concatenate([part.data for part in parts]), lengths)

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    def row(self, number: int) -> NDArray[Any]:
        return self.data[self.offsets[number] : self.offsets[number + 1]]

    def chosen(self, others: Self, is_other: NDArray[np.bool_]) -> Self:
        """With the rows of `others`, in order, in place of those that are marked."""
        rows = np.where(is_other, self.rows + is_other.cumsum() - 1, range(self.rows))
        both = self.stacked([self, others])
        return self.of_lengths(both.take(rows), both.lengths[rows])

    def take(self, rows: NDArray[Any]) -> NDArray[Any]:
        """Those rows, one after another."""
        starts = self.offsets[rows]
        return self.data[ranges(starts, self.offsets[rows + 1] - starts)]


def lengths_of(rows: Sequence[Any]) -> NDArray[np.int64]:
    return np.fromiter(map(len, rows), np.int64, len(rows))


def ranges(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int64]:
    """The numbers of every `range(start, start + length)`, one range after another."""
    shifts: NDArray[np.int64] = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return shifts + np.arange(len(shifts), dtype=np.int64)
