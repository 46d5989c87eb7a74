"""Gathers loose hashes into the sorted, distinct sets that samplers take."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.ragged import Ragged


def collect(
    rows: NDArray[Any],
    hashes: NDArray[np.uint64],
    fingerprints: Sequence[int] | NDArray[np.uint64],
    weights: NDArray[np.float64] | None = None,
) -> FeatureSets:
    """Keeps each hash's top 32 bits, in the set that `rows` names. There is a set a fingerprint."""
    count = len(fingerprints)
    packed = rows.astype(np.uint64) << np.uint64(32)
    packed |= hashes >> np.uint64(32)
    if weights is None:
        packed.sort()
    else:
        order = packed.argsort(kind="stable")
        packed, weights = packed[order], weights[order]
    is_first = np.ones(len(packed), np.bool_)
    is_first[1:] = packed[1:] != packed[:-1]
    packed = packed[is_first]
    offsets = packed.searchsorted(np.arange(count + 1, dtype=np.uint64) << np.uint64(32))
    return FeatureSets(
        hashes=Ragged(packed.astype(np.uint32), offsets.astype(np.int64)),
        fingerprints=np.array(fingerprints, np.uint64),
        anchors=np.empty((count, 0), np.uint64),
        is_cut=np.zeros(count, np.bool_),
        facts=Ragged.empty(count, np.uint32),
        weights=None if weights is None else weights[is_first],
    )


def rows_of(lengths: NDArray[np.int64]) -> NDArray[np.int32]:
    """The row of each item, when rows of these lengths lie end to end."""
    return np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
