"""Originals and their postings in RAM, as plain arrays that the C loops work on."""

import copy
import mmap
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.records import (
    HAS_TEXT,
    HEADER,
    IS_APART,
    KEY_CAP,
    LENGTHS,
    PLACE,
    ROW_MASK,
    items_at,
    rows_of,
)

_HUGE_PAGE = 2**21


def zeroed_words(count: int, *, is_touched: bool = True) -> NDArray[np.uint64]:
    """For reads at random. It starts on a cache line, and asks for huge pages to spare the TLB."""
    if 8 * count < _HUGE_PAGE:
        return np.zeros(count, np.uint64)
    memory = mmap.mmap(-1, 8 * count, mmap.MAP_PRIVATE)
    with suppress(AttributeError, OSError):  # only Linux has them, and not always
        memory.madvise(mmap.MADV_HUGEPAGE)
    words = np.frombuffer(memory, np.uint64)
    if is_touched:
        words[:: mmap.PAGESIZE // 8] = 0  # a page that is read before it is written faults twice
    return words


FULLEST = 0.6  # past this load, many buckets overflow
_GROWTH = 4
_BUCKET_SLOTS = 8
_NO_NUMBERS = np.empty(0, np.int64)


class Table:
    """Row r is the original numbered `first_number + r`, or `numbers[r]` after `extend_found`."""

    def __init__(self, first_number: int, most_slots: int = 2**32, slots: int = 16) -> None:
        self.first_number = first_number
        self.successor: Table | None = None
        self.rows = 0
        self.taken = 0
        self.text_bytes = 0  # that its records have apart
        self._most_slots = most_slots
        self._numbers = _NO_NUMBERS
        self._slots = new_slots(slots)
        self._arena = np.empty(0, np.uint8)
        self._starts = np.zeros(1, np.int64)
        self._bitmaps = np.empty(0, np.uint64)

    def follow_with(self, first_number: int, most_slots: int) -> "Table":
        """The next table. It starts at the size that this one reached, which spares it growing."""
        following = Table(first_number, most_slots, min(self._slot_count, most_slots))
        following.reserve(self.rows + self.rows // 8, self.record_bytes * 9 // 8, 0)
        self.successor = following
        return following

    @property
    def end_number(self) -> int:
        return self.first_number + self.rows

    @property
    def record_bytes(self) -> int:
        return int(self._starts[self.rows])

    @property
    def size(self) -> int:
        return sum(each.nbytes for each in (self._slots, self._arena, self._starts, self._bitmaps))

    @property
    def bitmaps(self) -> NDArray[np.uint64]:
        return self._bitmaps[: self.rows]

    @property
    def native(self) -> tuple[Any, ...]:
        arrays = self._slots, self.taken, self._arena, self._starts, self._bitmaps
        return *arrays, self.rows, self.first_number, self._numbers

    @property
    def _slot_count(self) -> int:
        return len(self._slots) // (_BUCKET_SLOTS + 1) * _BUCKET_SLOTS

    def below(self, end_number: int) -> "Table":
        """Its originals below that number, to be read only while this table stands still."""
        if self.end_number <= end_number or len(self._numbers):
            return self
        view = copy.copy(self)
        view.rows = max(end_number - self.first_number, 0)
        return view

    def with_only(self, postings: NDArray[np.uint64]) -> "Table":
        """The same originals, found by these postings alone."""
        view = copy.copy(self)
        view._slots, view.taken = slots_with(postings)
        return view

    def record_of(self, number: int) -> bytes | None:
        """None if it does not hold that original."""
        rows = np.flatnonzero(self._numbers == number).tolist()
        for row in rows if len(self._numbers) else [number - self.first_number]:
            if 0 <= row < self.rows:
                return self.records(row, row + 1)
        return None

    def reserve(self, rows: int, record_bytes: int, postings: int) -> None:
        """Makes room for this much more."""
        self._starts = _grown(self._starts, self.rows + 1, rows)
        self._bitmaps = _grown(self._bitmaps, self.rows, rows)
        self._arena = _grown(self._arena, self.record_bytes, record_bytes)
        needed = int((self.taken + postings) / FULLEST) + 1
        if needed > self._slot_count:
            roomy = min(_GROWTH * self._slot_count, self._most_slots)
            held = self.postings()
            self._slots = new_slots(roomy if needed <= roomy else needed + needed // 4)
            self.taken = _native.insert_postings(self._slots, 0, held)

    def extend(self, records: bytes, count: int, postings: NDArray[np.uint64]) -> None:
        """Adds records, and postings whose rows count from the first of them.

        Raises ValueError, and adds nothing, if the parts do not fit together.
        """
        starts, bitmaps = np.empty(count + 1, np.int64), np.empty(count, np.uint64)
        _native.locate_records(records, starts, bitmaps)
        if len(postings) and (postings & ROW_MASK).max() >= count:
            raise ValueError("a posting names no record")
        self.reserve(count, len(records), len(postings))
        used = self.record_bytes
        self._arena[used : used + len(records)] = np.frombuffer(records, np.uint8)
        self._starts[self.rows : self.rows + count + 1] = starts + used
        self._bitmaps[self.rows : self.rows + count] = bitmaps
        shifted = postings + np.uint64(self.rows)
        self.taken = _native.insert_postings(self._slots, self.taken, shifted)
        self.rows += count

    def extend_found(
        self, records: bytes, numbers: NDArray[np.int64], postings: NDArray[np.uint64]
    ) -> None:
        """As `extend`, for a table of originals that a search has picked. `numbers` must rise."""
        self.extend(records, len(numbers), postings)
        self._numbers = np.append(self._numbers, numbers)

    def postings(self) -> NDArray[np.uint64]:
        """In order."""
        postings = zeroed_words(self.taken, is_touched=False)
        _native.list_postings(self._slots, postings)
        return postings

    def postings_under(self, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        found = np.empty(KEY_CAP * len(keys), np.uint64)
        return found[: _native.probe_postings(self._slots, self.taken, keys, found)]

    def records_at(self, rows: NDArray[np.int64]) -> bytes:
        bounds = zip(self._starts[rows].tolist(), self._starts[rows + 1].tolist(), strict=True)
        arena = self._arena.data
        return b"".join([arena[start:end] for start, end in bounds])

    def records(self, first_row: int, end_row: int) -> bytes:
        return self._arena[self._starts[first_row] : self._starts[end_row]].tobytes()

    def last_records(self, size: int) -> memoryview:
        """So many bytes of them, without a copy."""
        return self._arena[self.record_bytes - size : self.record_bytes].data

    def headers(self, rows: NDArray[np.int64] | slice = slice(None)) -> NDArray[Any]:
        return items_at(self._arena, self._starts[: self.rows][rows], HEADER)

    def sizes(self, first_row: int = 0) -> NDArray[np.int64]:
        """Of the records from that row on."""
        return np.diff(self._starts[first_row : self.rows + 1])

    def have_text(self, first_row: int) -> NDArray[np.bool_]:
        return (self._flags(np.arange(first_row, self.rows)) & HAS_TEXT).astype(np.bool_)

    def whole_sizes(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of these records, with the texts that lie apart."""
        sizes = self._starts[rows + 1] - self._starts[rows]
        is_apart = (self._flags(rows) & IS_APART).astype(np.bool_)
        sizes[is_apart] += self._text_sizes(rows[is_apart])
        return sizes

    def texts_apart(self) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The place of each, and its size."""
        rows = np.flatnonzero(self._flags(np.arange(self.rows)) & IS_APART)
        ends = self._starts[rows + 1]
        return items_at(self._arena, ends - PLACE.itemsize, PLACE), self._text_sizes(rows)

    def _text_sizes(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        lengths = items_at(self._arena, self._starts[rows] + HEADER.itemsize, LENGTHS)
        sizes: NDArray[np.int64] = lengths["text"].astype(np.int64) + lengths["details"]
        return sizes + lengths["reading"].astype(np.int64)

    def _flags(self, rows: NDArray[np.int64]) -> NDArray[np.uint8]:
        return self._arena[self._starts[rows] + HEADER.itemsize - 1]

    def numbers_of(self, postings: NDArray[np.uint64]) -> NDArray[np.int64]:
        rows = rows_of(postings)
        return self._numbers[rows] if len(self._numbers) else rows + self.first_number


def records_among(tables: list[Table], numbers: Iterable[int]) -> dict[int, bytes]:
    """Of those that the tables hold."""
    held = ((n, record) for n in numbers for table in tables if (record := table.record_of(n)))
    return dict(held)


def new_slots(count: int) -> NDArray[np.uint64]:
    """In whole buckets, and then their tags. See native/index/table.h."""
    return zeroed_words(-(-count // _BUCKET_SLOTS) * (_BUCKET_SLOTS + 1))


def slots_within(size: int) -> int:
    """How many take that many bytes."""
    return size // (8 * (_BUCKET_SLOTS + 1)) * _BUCKET_SLOTS


def slots_with(postings: NDArray[np.uint64]) -> tuple[NDArray[np.uint64], int]:
    """Also returns how many of them are taken."""
    slots = new_slots(2 << len(postings).bit_length())
    return slots, _native.insert_postings(slots, 0, postings)


def _grown(array: NDArray[Any], used: int, more: int) -> NDArray[Any]:
    if used + more <= len(array):
        return array
    grown = np.empty(2 * used + more, array.dtype)
    grown[:used] = array[:used]
    return grown
