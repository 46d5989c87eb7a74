"""Strings side by side in one buffer, so that a batch needs no Python object for each row."""

from collections.abc import Iterator, Sequence
from typing import Any, Self, TypeVar, overload

import msgspec
import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.sketch.ragged import Ragged, lengths_of

T = TypeVar("T")
Rows = slice | NDArray[np.intp] | NDArray[np.uint8] | NDArray[np.bool_]

NULL = -1  # both bounds of a row that is None

_encode_lines = msgspec.json.Encoder().encode_lines


def utf8(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="surrogatepass")


class Column(Sequence[T]):
    """A row lies in `data` between its two `bounds`, and becomes an object only when it is read.

    A choice of rows shares the buffer, and so keeps all of it alive.
    """

    def __init__(self, data: bytes, bounds: NDArray[np.int64]) -> None:
        self.data, self.bounds = data, bounds

    @classmethod
    def of(cls, rows: Sequence[Any]) -> Self:
        """Of strings, bytes or None. Those that are a column already are not copied."""
        if isinstance(rows, Column):
            return cls(rows.data, rows.bounds)
        try:
            encoded = list(map(str.encode, rows)) if len(rows) and type(rows[0]) is str else rows
            return cls.of_lengths(b"".join(encoded), lengths_of(encoded))
        except (TypeError, UnicodeEncodeError):
            column = cls.of([utf8(each or b"") for each in rows])
            column.bounds[[each is None for each in rows]] = NULL
            return column

    @classmethod
    def of_lengths(cls, data: bytes, lengths: NDArray[Any]) -> Self:
        bounds = np.empty((len(lengths), 2), np.int64)
        np.subtract(np.cumsum(lengths, out=bounds[:, 1]), lengths, out=bounds[:, 0])
        return cls(data, bounds)

    @classmethod
    def of_json(cls, values: list[Any]) -> Self:
        """Each row is a value in JSON, which has no line end of its own."""
        lines = _encode_lines(values)
        ends = np.flatnonzero(np.frombuffer(lines, np.uint8) == ord("\n"))
        return cls(lines, np.column_stack([np.append(0, ends + 1)[:-1], ends]))

    @classmethod
    def repeated(cls, row: bytes | None, count: int) -> Self:
        bounds = np.empty((count, 2), np.int64)
        bounds[:] = (NULL, NULL) if row is None else (0, len(row))
        return cls(row or b"", bounds)

    @classmethod
    def zipped(cls, columns: Sequence["Column[Any]"]) -> Self:
        """Each row is their rows end to end, or None where all are. Its buffer has nothing else."""
        bounds = np.empty((len(columns[0]), 2), np.int64)
        return cls(_native.zip_columns([each.native for each in columns], bounds), bounds)

    @classmethod
    def stacked(cls, columns: Sequence["Column[Any]"]) -> Self:
        """The rows of one after another. Its buffer has nothing else."""
        bounds = np.empty((sum(map(len, columns)), 2), np.int64)
        return cls(_native.stack_columns([each.native for each in columns], bounds), bounds)

    @property
    def native(self) -> tuple[bytes, NDArray[np.int64]]:
        return self.data, self.bounds

    @property
    def lengths(self) -> NDArray[np.int64]:
        """In bytes."""
        return self.bounds[:, 1] - self.bounds[:, 0]

    @property
    def is_null(self) -> NDArray[np.bool_]:
        is_null: NDArray[np.bool_] = self.bounds[:, 0] == NULL
        return is_null

    def as_bytes(self) -> list[Any]:
        return _native.split_column(self.native, False)

    def as_ragged(self) -> Ragged:
        return Ragged.of_lengths(np.frombuffer(self.stacked([self]).data, np.uint8), self.lengths)

    def spread(self, rows: Rows | list[int], count: int) -> Self:
        """A longer column, which has these at those rows and None at the others."""
        bounds = np.full((count, 2), NULL, np.int64)
        bounds[rows] = self.bounds
        return type(self)(self.data, bounds)

    def filled(self, row: bytes) -> Self:
        """With that in place of each None."""
        if not (is_null := self.is_null).any():
            return self
        both = self.stacked([self, ByteColumn.of([row])])
        return both[np.where(is_null, len(self), np.arange(len(self)))]

    def __len__(self) -> int:
        return len(self.bounds)

    def __iter__(self) -> Iterator[T]:
        return map(self._read, self.as_bytes())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Column | list) and list(self) == list(other)

    @overload
    def __getitem__(self, rows: int) -> T: ...
    @overload
    def __getitem__(self, rows: Rows) -> Self: ...
    def __getitem__(self, rows: int | Rows) -> T | Self:
        if isinstance(rows, slice):
            return type(self)(self.data, np.ascontiguousarray(self.bounds[rows]))
        if isinstance(rows, np.ndarray):
            places = np.flatnonzero(rows) if rows.dtype == np.bool_ else rows
            return type(self)(self.data, self.bounds.take(places, 0))
        return self._at(rows)

    def _at(self, row: int) -> T:
        start, end = self.bounds[row].tolist()
        return self._read(None if start == NULL else self.data[start:end])

    def _read(self, row: Any) -> T:
        raise NotImplementedError


class ByteColumn(Column[Any]):
    """Of bytes or None."""

    def __iter__(self) -> Iterator[Any]:
        return iter(self.as_bytes())

    def _read(self, row: bytes | None) -> bytes | None:
        return row


class TextColumn(Column[str]):
    """In UTF-8, with any lone surrogates as `surrogatepass` writes them."""

    def __iter__(self) -> Iterator[str]:
        return iter(_native.split_column(self.native, True))

    def _read(self, row: bytes) -> str:
        return row.decode(errors="surrogatepass")


def are_filled(rows: Sequence[Any]) -> bool:
    """As `all`."""
    return bool(rows.lengths.all()) if isinstance(rows, TextColumn | ByteColumn) else all(rows)


def pick(column: Sequence[T], rows: NDArray[np.intp]) -> Sequence[T]:
    """`rows` must rise."""
    if len(rows) == len(column):
        return column
    if isinstance(column, Column | np.ndarray):
        return column[rows]
    return list(map(column.__getitem__, rows.tolist()))
