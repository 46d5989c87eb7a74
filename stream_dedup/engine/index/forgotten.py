"""Ids whose originals no longer suppress anything."""

import numpy as np


class Forgotten:
    """Hashes of ids, each with the number below which its originals are forgotten.

    An open-addressed table, which native/index/index.c probes too. An empty slot has the number 0.
    """

    def __init__(self, forgets: list[tuple[int, int]]) -> None:
        self._fill(forgets)

    def add(self, id_hash: int, before: int, floor: int) -> None:
        """What is forgotten only below `floor` has expired anyway, and goes when room is short."""
        if 2 * self._taken >= len(self.hashes):
            live = self.before > floor
            self._fill(
                list(zip(self.hashes[live].tolist(), self.before[live].tolist(), strict=True))
            )
        self._put(id_hash, before)

    def covers(self, id_hash: int, number: int) -> bool:
        return number < int(self.before.item(self._slot_of(id_hash)))

    def _fill(self, forgets: list[tuple[int, int]]) -> None:
        slots = 4 << len(forgets).bit_length()
        self.hashes, self.before = np.zeros(slots, np.uint64), np.zeros(slots, np.int64)
        self._taken = 0
        for forget in forgets:
            self._put(*forget)

    def _slot_of(self, id_hash: int) -> int:
        at = id_hash % len(self.hashes)
        while self.before.item(at) and self.hashes.item(at) != id_hash:
            at = (at + 1) % len(self.hashes)
        return at

    def _put(self, id_hash: int, before: int) -> None:
        at = self._slot_of(id_hash)
        self._taken += not self.before.item(at)
        self.hashes[at], self.before[at] = id_hash, max(before, self.before.item(at))
