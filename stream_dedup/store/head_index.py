"""The index of a head: its forgets and tallies on disk, and its newest originals in RAM alone."""

import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.index.interface import Changes, Lookup
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.table import Table
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.candidates import Source, gather, picked
from stream_dedup.store.chores import COMMITS_A_TIDY
from stream_dedup.store.unsealed import MOST_TABLES


class HeadIndex(BandIndex):
    """The shards have every original that is committed, or will once they have read that far.

    So it can drop a table at any time after. It keeps one more than it must, so that a lookup
    seldom waits for a shard to catch up.
    """

    _sets_texts_apart = False

    def __init__(
        self, path: Path, budget: Budget, shards: Callable[[int, int], Source] | None = None
    ) -> None:
        """`shards` gives their originals from a floor up to an end. Only a lookup needs it."""
        super().__init__(path, budget)
        self._shards = shards
        self._lock = threading.Lock()
        self._recent = [Table(self.ledger.next_number, self._sizing.most_slots)]  # newest first

    @property
    def floor(self) -> int:
        return self.ledger.next_number

    @property
    def end_of_shards(self) -> int:
        """The originals below this number are theirs alone."""
        return self._recent[-1].first_number

    def table_for(self, first_number: int, record_bytes: int, postings: int) -> Table:
        with self._lock:
            table, most_slots = self._recent[0], self._sizing.most_slots
            is_full = self._sizing.is_full(table, record_bytes, postings, self.ledger)
            if first_number != table.end_number:  # it replays commits, which have no records
                self._recent = [Table(first_number, most_slots)]
            elif is_full and len(self._recent) < MOST_TABLES:
                self._recent = [self._sizing.table_after(table, first_number), *self._recent]
            return self._recent[0]

    def look_up(
        self,
        keys: NDArray[np.uint64],
        floor: int,
        prefilter: Prefilter | None = None,
        most_bytes: int | None = None,
    ) -> Lookup:
        assert self._shards is not None
        oldest = self._recent[-1]
        shards = self._shards(floor, oldest.first_number)
        in_ram = Lookup(None, oldest.first_number, oldest)
        found, is_whole = gather(shards, keys, prefilter, most_bytes, in_ram)
        return in_ram._replace(found=found, is_whole=is_whole)

    def read(self, numbers: NDArray[np.int64], floor: int) -> Lookup:
        assert self._shards is not None
        end = (oldest := self._recent[-1]).first_number
        theirs = numbers[(numbers >= floor) & (numbers < end)]
        return Lookup(picked(self._shards(floor, end), theirs), end, oldest)

    def commit(self, changes: Changes, checkpoint: bytes) -> None:
        end = changes.ledger.next_number
        if changes.ledger.floor > self.ledger.floor:  # it has no seal to drop the old forgets
            self._chores.untidy_commits = COMMITS_A_TIDY
        super().commit(replace(changes, first_number=end, records=b"", postings=b""), checkpoint)
        with self._lock:
            while len(self._recent) > 2 and self._recent[-2].end_number <= end:
                self._recent = self._recent[:-1]
