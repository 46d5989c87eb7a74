"""The feature interface."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.ragged import Ragged


@dataclass
class FeatureSets:
    """A batch of contents as sets. Every member has a row for each content."""

    hashes: Ragged  # uint32, sorted and distinct; an empty set never matches
    fingerprints: NDArray[np.uint64]  # equal for contents that are equal after normalising
    anchors: NDArray[np.uint64]  # a matrix of extra index keys, 0 where there is none
    is_cut: NDArray[np.bool_]  # the content says that it was cut short
    facts: Ragged  # uint32, in order; a copy has none that its original lacks


class Features(Protocol):
    def __call__(self, contents: Sequence[Any], /) -> FeatureSets: ...
