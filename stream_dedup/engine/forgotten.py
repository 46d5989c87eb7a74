"""Ids whose originals no longer suppress anything."""

import numpy as np


class Forgotten:
    """Sorted hashes of ids, each with the number below which its originals are forgotten."""

    def __init__(self, forgets: list[tuple[int, int]]) -> None:
        latest = sorted(dict(sorted(forgets)).items())
        self.hashes = np.array([id_hash for id_hash, _ in latest], np.uint64)
        self.before = np.array([before for _, before in latest], np.int64)

    def add(self, id_hash: int, before: int) -> None:
        at = int(self.hashes.searchsorted(np.uint64(id_hash)))
        if at < len(self.hashes) and self.hashes[at] == id_hash:
            self.before[at] = before
        else:
            self.hashes = np.insert(self.hashes, at, np.uint64(id_hash))
            self.before = np.insert(self.before, at, before)

    def expire(self, floor: int) -> None:
        live = self.before > floor
        self.hashes, self.before = self.hashes[live], self.before[live]
