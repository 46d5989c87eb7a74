"""Deals an index's originals out to shards, a block at a time. Persisted.

A shard numbers its own from 0, without gaps, so that it is an index like any other.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.expiry.epoch import Epoch
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.records import KEY_MASK, located, rows_of

BLOCK = 256  # originals; a live batch seldom spans two


class Share(NamedTuple):
    """What one shard of so many holds."""

    shard: int
    shards: int

    def holds(self, numbers: NDArray[np.int64]) -> NDArray[np.bool_]:
        return np.equal(numbers // BLOCK % self.shards, self.shard)

    def below(self, number: int) -> int:
        """How many of the originals below that number are its own."""
        rounds, rest = divmod(number, BLOCK * self.shards)
        return rounds * BLOCK + min(max(rest - self.shard * BLOCK, 0), BLOCK)

    def own_numbers(self, numbers: NDArray[np.int64]) -> NDArray[np.int64]:
        """Of originals that it holds."""
        return numbers // (BLOCK * self.shards) * BLOCK + numbers % BLOCK

    def whole_numbers(self, own: NDArray[np.int64]) -> NDArray[np.int64]:
        return (own // BLOCK * self.shards + self.shard) * BLOCK + own % BLOCK

    def of(self, changes: Changes, *, erases: bool = False) -> Changes:
        """Its originals, the floor, and what to purge. The rest stays with the head."""
        first, ledger = self.below(changes.first_number), self._ledger(changes.ledger)
        if first == ledger.next_number:
            forgets = [(key, self.below(before)) for key, before in changes.forgets if erases]
            return Changes(first, b"", b"", forgets, ledger)
        is_held = self.holds(np.arange(changes.first_number, changes.ledger.next_number))
        records = located(changes.records, changes.count).take(np.flatnonzero(is_held))
        postings = np.frombuffer(changes.postings, np.uint64)
        postings = postings[is_held[rows_of(postings)]]
        rows = (is_held.cumsum() - 1).astype(np.uint64)[rows_of(postings)]
        return Changes(first, records.tobytes(), (postings & KEY_MASK | rows).tobytes(), [], ledger)

    def _ledger(self, whole: Ledger) -> Ledger:
        end = self.below(whole.next_number)
        # The end of an epoch is a place at which its changelog can be trimmed.
        last = [Epoch(closed_at_tick=epoch.closed_at_tick) for epoch in whole.epochs[-1:]]
        return Ledger(
            messages=end,
            next_number=end,
            floor=self.below(whole.floor),
            size_limit=None,
            texts_from=None if whole.texts_from is None else self.below(whole.texts_from),
            erasures=whole.erasures,
            epochs=tuple(last),
            open_size=whole.size // self.shards,
        )
