"""Searches the sealed files: the postings of a batch's keys, and then the records they name."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.records import KEY_CAP, KEY_MASK, ROW_MASK
from stream_dedup.store.candidates import (
    BLANK_RECORD,
    NO_CANDIDATES,
    Candidates,
    distinct,
    is_among_newest,
    joined_within,
)
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.filters import Filter
from stream_dedup.store.segments.layout import DATA, Layout, page_key
from stream_dedup.store.segments.reading import (
    PAGES_A_READ,
    pages_a_read,
    postings_under,
    read_postings,
)

T = TypeVar("T", bound=np.generic)


@dataclass
class Search:
    """Implements `candidates.Source`."""

    database: Database
    layout: Layout
    filters: Mapping[int, Filter]
    floor: int
    has_versions = True

    def candidates(self, keys: NDArray[np.uint64]) -> Candidates:
        found = NO_CANDIDATES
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
            found = Candidates._make(map(np.append, older, found))
            found = found.only(np.argsort(found.keys, kind="stable"))
        return found.only(is_among_newest(found.keys) & (found.numbers >= self.floor))

    def records(
        self, numbers: NDArray[np.int64], needed: NDArray[np.int64], most_bytes: int | None
    ) -> bytes | None:
        slices = _slices(numbers, pages_a_read(self.layout.runs))
        return joined_within((self._records(each, needed) for each in slices), most_bytes)

    @cached_property
    def _runs(self) -> NDArray[np.int64]:
        return np.array(
            [
                (run.name, run.first_number, run.end_number, run.page_rows)
                for run in self.layout.runs
            ]
        )

    def _postings(self, filter: Filter, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """Each key's are together and in order."""
        parts, segment = [], filter.segment
        if cached := filter.cached:
            parts.append(cached.under(keys))
            if cached.is_whole:
                return parts[0]
            keys = np.delete(keys, keys.searchsorted(parts[0] & KEY_MASK))
        for each in _slices(keys, PAGES_A_READ):
            pages = distinct(each >> np.uint64(64 - segment.page_bits)).tolist()
            parts.append(postings_under(read_postings(self.database, segment, pages), each))
        return np.concatenate(parts)

    def _records(self, numbers: NDArray[np.int64], needed: NDArray[np.int64]) -> bytes:
        is_read = needed[needed.searchsorted(numbers).clip(max=len(needed) - 1)] == numbers
        read = numbers[is_read]
        names, firsts, ends, page_rows = self._runs.T
        run_of = ends.searchsorted(read, "right")
        pages, rows = np.divmod(read - firsts[run_of], page_rows[run_of])
        is_first = np.diff(read - rows, prepend=-1) != 0  # of those on its page
        wanted = zip(names[run_of[is_first]].tolist(), pages[is_first].tolist(), strict=True)
        data = self.database.read_pages([page_key(name, DATA, page) for name, page in wanted])
        places = np.zeros((len(numbers), 2), np.int64)
        places[is_read] = np.column_stack([is_first.cumsum(), rows])
        return _native.pick_records([BLANK_RECORD, *data], places)


def _slices(values: NDArray[T], length: int) -> list[NDArray[T]]:
    return [values[at : at + length] for at in range(0, len(values), length)]
