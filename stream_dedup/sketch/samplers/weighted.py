"""Consistent weighted sampling (Manasse, McSherry and Talwar), in Ioffe's constant-time form.

A sample is a feature and a height under its weight, uniform over the set's whole weight. A
lighter set that still holds that point picks it too, so two sets agree with the chance of their
weighted resemblance.
"""

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.reference.hashing import GOLDEN, absorb, mix

Floats = NDArray[np.float64]

_DRAWS_A_BLOCK = 2**13  # keeps the work in the CPU's cache
_HALF_ROOT_TWO_BITS = 0x3FE6A09E667F3BCD
_LOG_TWO = 0.6931471805599453


def consistent_weighted(sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    hashes, offsets = sets.hashes
    salts = mix(absorb(np.full(samples, seed, np.uint64), np.arange(samples, dtype=np.uint64)))
    least = np.full((sets.hashes.rows, samples), 2**64 - 1, np.uint64)
    block = max(_DRAWS_A_BLOCK // samples, 1)
    for first in range(0, len(hashes), block):
        part = slice(first, first + block)
        weights = np.ones(1) if sets.weights is None else sets.weights[part]
        draws = _draws(hashes[part, None].astype(np.uint64), log(weights)[:, None], salts)
        rows = offsets.searchsorted(first + np.arange(len(draws)), "right") - 1
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        owners = rows[starts]
        least[owners] = np.minimum(least[owners], np.minimum.reduceat(draws, starts))
    return least.astype(np.uint32)


def _draws(
    hashes: NDArray[np.uint64], log_weights: Floats, salts: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    """For each feature and sample, a rank in the top 32 bits over a name for the point."""
    first = mix(hashes ^ salts)
    second = mix(first + np.uint64(GOLDEN))
    r = -log(_uniform(first, 0, 21) * _uniform(first, 21, 21))  # both are Gamma(2, 1)
    c = -log(_uniform(second, 0, 32) * _uniform(second, 32, 32))
    beta = _uniform(first, 42, 21)
    height = np.floor(log_weights / r + beta)
    log_rank = log(c) - r * (height - beta + 1)
    rank = ((log_rank + 1024) * 2**21).astype(np.int64).view(np.uint64)
    name = hashes + height.astype(np.int64).view(np.uint64) * np.uint64(GOLDEN)
    draws: NDArray[np.uint64] = rank << np.uint64(32) | name & np.uint64(2**32 - 1)
    return draws


def _uniform(bits: NDArray[np.uint64], lowest: int, count: int) -> Floats:
    """Strictly between 0 and 1."""
    whole = (bits >> np.uint64(lowest) & np.uint64(2**count - 1)).view(np.int64)
    return (whole + 0.5) * 2.0**-count


def log(values: Floats) -> Floats:
    """Good to nine digits, and the same to the last bit everywhere, which `np.log` is not.

    It only adds, multiplies and divides, and IEEE 754 fixes the results of those.
    """
    bits = values.view(np.int64)
    exponents = (bits - _HALF_ROOT_TWO_BITS) >> 52
    near_one = (bits - (exponents << 52)).view(np.float64)
    z = (near_one - 1) / (near_one + 1)
    square = z * z
    series = 2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9))))
    logs: Floats = exponents * _LOG_TWO + z * series
    return logs
