"""Manasse's index keys: k samples make a supershingle, and every m of the s a megashingle."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native


class Bands:
    def __init__(self, k: int, s: int, m: int) -> None:
        self._runs = np.arange(k * s, dtype=np.uint32).reshape(s, k)
        self._choices = np.array(list(combinations(range(s), m)), np.uint32)

    def supershingles(self, signatures: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return _hash_groups(signatures, self._runs).astype(np.uint32)

    def megashingles(self, supershingles: NDArray[np.uint32]) -> NDArray[np.uint64]:
        return _hash_groups(supershingles, self._choices)


def _hash_groups(values: NDArray[np.uint32], groups: NDArray[np.uint32]) -> NDArray[np.uint64]:
    hashes = np.empty((len(values), len(groups)), np.uint64)
    _native.hash_groups(values, values.shape[1], groups, groups.shape[1], hashes)
    return hashes
