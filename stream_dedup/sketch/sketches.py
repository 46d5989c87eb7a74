"""The sketches of a batch, and how those of its parts are joined."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.ragged import Ragged, ranges


@dataclass
class Sketches:
    sets: FeatureSets
    keys: NDArray[np.uint64]  # a row of index keys for each content, 0 where there is none
    sizes: NDArray[np.int64]  # of the sets; 0 is empty content
    samples: Ragged  # what is stored to verify by: the first `sample_lengths` words of each row
    sample_lengths: NDArray[np.int64]


def joined(sketches: Iterable[Sketches]) -> Sketches:
    """Lets go of each part's sets as it comes: their `hashes` hold only what is to be stored."""
    parts = list(map(_trimmed, sketches))
    width = max(part.keys.shape[1] for part in parts)
    keys = [np.pad(part.keys, ((0, 0), (0, width - part.keys.shape[1]))) for part in parts]
    samples = Ragged.stacked([part.samples for part in parts])
    sets = FeatureSets(
        hashes=samples,
        fingerprints=np.concatenate([part.sets.fingerprints for part in parts]),
        anchors=np.concatenate([part.sets.anchors for part in parts]),
        is_cut=np.concatenate([part.sets.is_cut for part in parts]),
        facts=Ragged.stacked([part.sets.facts for part in parts]),
    )
    sizes = np.concatenate([part.sizes for part in parts])
    return Sketches(sets, np.concatenate(keys), sizes, samples, samples.lengths)


def _trimmed(part: Sketches) -> Sketches:
    kept = part.samples.data[ranges(part.samples.offsets[:-1], part.sample_lengths)]
    samples = Ragged.of_lengths(kept, part.sample_lengths)
    return replace(part, sets=replace(part.sets, hashes=samples, weights=None), samples=samples)
