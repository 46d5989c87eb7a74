"""Li and König's b-bit signatures: only a few bits of each sample are kept.

Unequal samples then agree by luck once in 2^b, which the estimator takes back out.
"""

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.reference.hashing import mix


def packed(signatures: NDArray[np.uint32], bits: int) -> NDArray[np.uint32]:
    """Slots of `bits` bits in words of 32, the first slot lowest. Spare slots are 0."""
    rows, samples = signatures.shape
    a_word = 32 // bits
    words = -(-samples // a_word)
    # Hashed with its place, or a feature that wins several samples would have the same luck in all.
    places = np.arange(samples, dtype=np.uint64) << np.uint64(32)
    slots = np.zeros((rows, words * a_word), np.uint32)
    slots[:, :samples] = mix(signatures | places) >> np.uint64(64 - bits)
    shifted = slots.reshape(rows, words, a_word) << np.arange(0, 32, bits, dtype=np.uint32)
    joined: NDArray[np.uint32] = np.bitwise_or.reduce(shifted, axis=2)
    return joined


def estimates(samples: int, bits: int) -> NDArray[np.float64]:
    """The resemblance when 0, 1, 2… slots differ. Unbiased, so it can fall below 0."""
    luck = 0.5**bits
    return np.round((np.arange(samples, -1, -1) / samples - luck) / (1 - luck), 9)
