"""Ids and authors whose originals no longer suppress anything."""

import numpy as np
from numpy.typing import NDArray


def key_of_author(author: int) -> int:
    """From an author's hash, so that no id which is spelt alike is forgotten too. Persisted."""
    return author ^ 2**64 - 1


class Forgotten:
    """Ids' hashes and authors' keys, each with the number below which it is forgotten.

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

    def covers_each(
        self, id_hashes: NDArray[np.uint64], authors: NDArray[np.uint64], numbers: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        """Of originals. An author of 0 is none."""
        by_author = (numbers < self._limits_of(~authors)) & (authors > 0)
        return (numbers < self._limits_of(id_hashes)) | by_author

    def _limits_of(self, keys: NDArray[np.uint64]) -> NDArray[np.int64]:
        slots = keys % np.uint64(len(self.hashes))
        rows = np.arange(len(keys))
        while len(
            rows := rows[(self.before[slots[rows]] > 0) & (self.hashes[slots[rows]] != keys[rows])]
        ):
            slots[rows] = (slots[rows] + np.uint64(1)) % np.uint64(len(self.hashes))
        return self.before.take(slots)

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
