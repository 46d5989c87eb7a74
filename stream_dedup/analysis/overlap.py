"""How much two sets share, exactly."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import Content
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.sketcher import Sketcher


class Overlap(NamedTuple):
    """Counts of features, or sums of their weights."""

    first: float
    second: float
    shared: float

    @property
    def resemblance(self) -> float:
        return _share(self.shared, self.first + self.second - self.shared)

    @property
    def first_in_second(self) -> float:
        return _share(self.shared, self.first)

    @property
    def second_in_first(self) -> float:
        return _share(self.shared, self.second)


def overlap(sets: FeatureSets, first: int = 0, second: int = 1) -> Overlap:
    a, b = sets.hashes.row(first), sets.hashes.row(second)
    _, in_a, in_b = np.intersect1d(a, b, assume_unique=True, return_indices=True)
    if sets.weights is None:
        return Overlap(len(a), len(b), len(in_a))
    weights = sets.hashes._replace(data=sets.weights)
    of_a: NDArray[np.float64] = weights.row(first)
    of_b: NDArray[np.float64] = weights.row(second)
    shared = np.minimum(of_a[in_a], of_b[in_b])
    return Overlap(float(of_a.sum()), float(of_b.sum()), float(shared.sum()))


def resemblances(sketcher: Sketcher, pairs: Sequence[tuple[Content, Content]]) -> list[float]:
    return [
        overlap(sketcher.features(sketcher.readable(sketcher.masks.masked(pair), None))).resemblance
        for pair in pairs
    ]


def _share(part: float, whole: float) -> float:
    return min(part / whole, 1.0) if whole else 0.0
