"""Takes sets in parts, for the samplers whose work is some 60 bytes a feature."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.ragged import Ragged

FEATURES_A_PART = 2**17

Hashes = NDArray[np.uint32]


def parts(sets: Ragged, contenders: Callable[[Hashes], Hashes]) -> Iterator[Ragged]:
    """The rows in order. One that is larger than a part is cut down to its `contenders`.

    These are the features of a set that may be sampled, whatever else joins the set.
    """
    if len(sets.data) <= FEATURES_A_PART:
        yield sets
        return
    first = 0
    while first < sets.rows:
        start = sets.offsets[first]
        end = int(sets.offsets.searchsorted(start + FEATURES_A_PART, "right")) - 1
        if end > first:
            yield Ragged(
                sets.data[start : sets.offsets[end]], sets.offsets[first : end + 1] - start
            )
        else:
            yield Ragged.of_rows([_cut_down(sets.row(first), contenders)])
        first = max(end, first + 1)


def _cut_down(hashes: Hashes, contenders: Callable[[Hashes], Hashes]) -> Hashes:
    kept = hashes[:0]
    for start in range(0, len(hashes), FEATURES_A_PART):
        kept = contenders(np.append(kept, hashes[start : start + FEATURES_A_PART]))
    return kept
