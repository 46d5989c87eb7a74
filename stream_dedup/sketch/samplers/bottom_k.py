"""Broder's bottom-k sample: the k smallest values of one hash, compared through their union.

One new feature shifts every place in the sample, so it cannot be banded; it verifies. Sets are
sorted by hash, which makes the sample a prefix. native/verify.c compares two as `resemblance` does.
"""

import numpy as np
from numpy.typing import NDArray


def lengths(sizes: NDArray[np.int64], k: int) -> NDArray[np.int64]:
    return np.minimum(sizes, k)


def resemblance(a: NDArray[np.uint32], a_size: int, b: NDArray[np.uint32], b_size: int) -> float:
    """From two samples and their sets' sizes. Exact if the samples are the whole sets."""
    ends = [sample[-1] for sample, size in ((a, a_size), (b, b_size)) if len(sample) < size]
    if ends:  # above a sample's end, nothing is known of its set
        a, b = a[a <= min(ends)], b[b <= min(ends)]
    shared = len(np.intersect1d(a, b, assume_unique=True))
    if not shared:
        return 0.0
    return min(shared / (len(a) + len(b) - shared), min(a_size, b_size) / max(a_size, b_size))
