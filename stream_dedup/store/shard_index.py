"""What a shard tells the head of its index, from its sealed files and its tables alike."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.records import KEY_MASK, rows_of
from stream_dedup.engine.index.table import Table
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.candidates import BLANK_RECORD, Candidates, joined_within, newest_of


@dataclass
class ShardIndex:
    """Its originals from `floor` up to `end`. Any thread may ask."""

    index: BandIndex
    tables_lock: AbstractContextManager[Any]
    floor: int
    end: int

    def candidates(self, keys: NDArray[np.uint64]) -> Candidates:
        """Later originals may have displaced some. The head has those, so it needs no more."""
        with self.index.searching(self.floor) as (search, in_ram):
            parts = [search.candidates(keys)] if search else []
        with self.tables_lock:
            parts += [_under(keys, t) for t in in_ram.tables() if t.first_number < self.end]
        found = newest_of(parts)
        return found.only((found.numbers >= self.floor) & (found.numbers < self.end))

    def records(self, numbers: NDArray[np.int64], most_bytes: int | None) -> bytes | None:
        """`numbers` must rise. Those that have expired since they were found are blank."""
        # The search keeps the texts too. A commit may hold the lock while it waits for searches.
        with self.tables_lock, self.index.searching(self.floor) as (search, in_ram):
            end = in_ram.end_number
            first = max(min(search.floor, end) if search else end, self.index.floor)
            gone, rest = np.split(numbers, numbers.searchsorted([first]))
            sealed = rest[rest < end]
            parts = [
                BLANK_RECORD * len(gone),
                search.records(sealed, sealed, most_bytes) if search else b"",
            ]
            for table in reversed(in_ram.tables()):
                rows = rest - table.first_number
                parts.append(table.records_at(rows[(rows >= 0) & (rows < table.rows)]))
            if (records := joined_within(parts, most_bytes)) is None:
                return None
            (found := Table(0)).extend(records, len(numbers), np.empty(0, np.uint64))
            if most_bytes and found.whole_sizes(np.arange(found.rows)).sum() > most_bytes:
                return None
            return self.index.texts.inlined(records)


def _under(keys: NDArray[np.uint64], table: Table) -> Candidates:
    postings = table.postings_under(keys)
    rows = rows_of(postings)
    return Candidates(postings & KEY_MASK, rows + table.first_number, table.bitmaps[rows])
