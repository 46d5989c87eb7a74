"""Searches the sealed files: the postings of a batch's keys, and then the records they name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.records import HEADER, KEY_CAP, KEY_MASK, ROW_MASK
from stream_dedup.engine.sieve import Sieve
from stream_dedup.engine.table import Table
from stream_dedup.engine.versions import version_keys
from stream_dedup.store.database import Database
from stream_dedup.store.filters import Filter
from stream_dedup.store.layout import DATA, RECORDS_A_PAGE, Layout, page_key
from stream_dedup.store.reading import PAGES_A_READ, is_among_newest, postings_under, read_postings

T = TypeVar("T", bound=np.generic)


class _Candidates(NamedTuple):
    """In the order of their keys, and each key's oldest first."""

    keys: NDArray[np.uint64]
    numbers: NDArray[np.int64]
    bitmaps: NDArray[np.uint64]

    def only(self, places: NDArray[np.intp] | NDArray[np.bool_]) -> "_Candidates":
        return _Candidates(self.keys[places], self.numbers[places], self.bitmaps[places])


_NONE = _Candidates(np.empty(0, np.uint64), np.empty(0, np.int64), np.empty(0, np.uint64))


@dataclass
class Search:
    database: Database
    layout: Layout
    filters: Mapping[int, Filter]
    floor: int

    def originals(self, keys: NDArray[np.uint64], sieve: Sieve | None) -> Table | None:
        """A table of each key's newest originals and of their ids' versions, or None."""
        found = self._candidates(keys)
        if not len(found.keys):
            return None
        needed = found.numbers
        if sieve:
            is_needed = sieve.needs(found.keys, found.bitmaps)
            needed, found = (
                needed[is_needed],
                found.only(_from_oldest_needed(found.keys, is_needed)),
            )
        if not len(needed):
            return None
        table = Table(0)
        self._add(table, found, needed)
        # Unless an id came twice, the filters answer this second round alone.
        versions = self._candidates(version_keys(table.headers()))
        if len(versions.keys):
            self._add(table, versions, versions.numbers)
        return table

    @cached_property
    def _runs(self) -> NDArray[np.int64]:
        return np.array([(run.name, run.first_number, run.end_number) for run in self.layout.runs])

    def _candidates(self, keys: NDArray[np.uint64]) -> _Candidates:
        keys = _distinct(keys)  # in order, they sweep each filter from end to end, which is quicker
        found = _NONE
        for segment in reversed(self.layout.segments):
            filter = self.filters[segment.name]
            if not len(likely := filter.bloom.select(keys)):
                continue
            # A common key is in every segment, and has all its originals after the first few.
            counts = found.keys.searchsorted(likely, "right") - found.keys.searchsorted(likely)
            if not len(wanted := likely[counts < KEY_CAP]):
                continue
            postings = self._postings(filter, wanted)
            rows = (postings & ROW_MASK).astype(np.int64)
            older = postings & KEY_MASK, rows + segment.first_number, filter.bitmaps_of(rows)
            found = _Candidates._make(map(np.append, older, found))
            found = found.only(np.argsort(found.keys, kind="stable"))
        return found.only(is_among_newest(found.keys) & (found.numbers >= self.floor))

    def _postings(self, filter: Filter, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Each key's are together and in order."""
        parts, segment = [], filter.segment
        if cached := filter.cached:
            parts.append(cached.under(keys))
            if cached.is_whole:
                return parts[0]
            keys = np.delete(keys, keys.searchsorted(parts[0] & KEY_MASK))
        for each in _slices(keys):
            pages = _distinct(each >> np.uint64(64 - segment.page_bits)).tolist()
            parts.append(postings_under(read_postings(self.database, segment, pages), each))
        return np.concatenate(parts)

    def _add(self, table: Table, found: _Candidates, needed: NDArray[np.int64]) -> None:
        held, needed = _distinct(found.numbers), _distinct(needed)
        records = b"".join(self._records(each, needed) for each in _slices(held))
        rows = held.searchsorted(found.numbers).astype(np.uint64)
        table.extend_found(records, held, found.keys | rows)

    def _records(self, numbers: NDArray[np.int64], needed: NDArray[np.int64]) -> bytes:
        """Those that are not needed are blank. Both must rise."""
        is_read = needed[needed.searchsorted(numbers).clip(max=len(needed) - 1)] == numbers
        read = numbers[is_read]
        names, firsts, ends = self._runs.T
        run_of = ends.searchsorted(read, "right")
        pages, rows = np.divmod(read - firsts[run_of], RECORDS_A_PAGE)
        is_first = np.diff(read - rows, prepend=-1) != 0  # of those on its page
        wanted = zip(names[run_of[is_first]].tolist(), pages[is_first].tolist(), strict=True)
        data = self.database.read_pages([page_key(name, DATA, page) for name, page in wanted])
        places = np.zeros((len(numbers), 2), np.int64)
        places[is_read] = np.column_stack([is_first.cumsum(), rows])
        return _native.pick_records([bytes(HEADER.itemsize), *data], places)


def _from_oldest_needed(
    keys: NDArray[np.uint64], is_needed: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """Marks the needed candidates and their keys' newer ones, which count towards KEY_CAP."""
    last_needed = np.maximum.accumulate(np.where(is_needed, keys, 0))
    return np.equal(last_needed, keys)


def _slices(values: NDArray[T]) -> list[NDArray[T]]:
    return [values[at : at + PAGES_A_READ] for at in range(0, len(values), PAGES_A_READ)]


def _distinct(values: NDArray[T]) -> NDArray[T]:
    """np.unique, at a fraction of its cost for a few thousand numbers."""
    values = np.sort(values)
    is_first = np.ones(len(values), np.bool_)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
