"""Li's one-permutation hashing: one hash splits a set into bins, and each bin keeps its least.

An empty bin copies a filled one that it finds by probing in its own fixed order (Shrivastava's
optimal densification), which keeps the estimate unbiased for sets smaller than the signature.
"""

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.sketch.features.base import FeatureSets


def one_permutation(sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    signatures = np.empty((sets.hashes.rows, samples), np.uint32)
    _native.one_permutation(sets.hashes, seed, samples, signatures)
    return signatures
