"""Broder's MinHash: the least feature under each of several independent hash functions."""

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.sketch.features.base import FeatureSets


def minhash(sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    signatures = np.empty((sets.hashes.rows, samples), np.uint32)
    _native.minhash(sets.hashes, seed, samples, signatures)
    return signatures
