"""Broder's bottom-k sample: the k smallest values of one hash, compared through their union.

One new feature shifts every place in the sample, so it cannot be banded; it verifies. Sets are
sorted by hash, which makes the sample a prefix. engine/reference/verify.py compares two.
"""

import numpy as np
from numpy.typing import NDArray


def lengths(sizes: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    return np.minimum(sizes, k)
