"""Whole weights for any sampler: a feature of weight w becomes w numbered copies of itself.

Two sets then share the lesser of their weights, so their resemblance is the weighted one.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.ragged import ranges
from stream_dedup.sketch.reference.hashing import mix


def repeated(
    rows: NDArray[Any], hashes: NDArray[np.uint64], weights: NDArray[np.float64]
) -> tuple[NDArray[Any], NDArray[np.uint64]]:
    counts = weights.astype(np.int64)
    return np.repeat(rows, counts), mix(ranges(hashes.view(np.int64), counts).view(np.uint64))
