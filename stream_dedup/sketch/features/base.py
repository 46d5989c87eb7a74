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
    facts: Ragged  # uint32: the wording, or in recipe 1 the tokens that a copy may not add
    weights: NDArray[np.float64] | None = None  # above 0, one for each hash; None is all 1


class Features(Protocol):
    def __call__(self, contents: Sequence[Any], /) -> FeatureSets: ...


class FieldFeatures(Features, Protocol):
    """A kind of feature that a field can have. It is called with what its `read` returned."""

    def read(self, value: Any, /) -> tuple[Any, int]:
        """The value in this kind's own form, and about how many features it makes at most.

        None is an absent value, which makes none. Raises InputError for one that makes no sense.
        """
