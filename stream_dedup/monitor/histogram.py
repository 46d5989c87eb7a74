"""A Prometheus histogram that takes a whole batch of values at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from prometheus_client.core import HistogramMetricFamily


class Histogram:
    def __init__(self, bounds: Sequence[float]) -> None:
        self._bounds = np.array(bounds, float)
        self._counts = np.zeros(len(bounds) + 1, np.int64)
        self._sum = 0.0

    def observe(self, values: ArrayLike) -> None:
        buckets = self._bounds.searchsorted(np.atleast_1d(values))
        self._counts += np.bincount(buckets, minlength=len(self._counts))
        self._sum += float(np.sum(np.asarray(values)))

    def family(self, name: str, description: str) -> HistogramMetricFamily:
        labels = [*map(str, self._bounds.tolist()), "+Inf"]
        buckets = list(zip(labels, self._counts.cumsum().tolist(), strict=True))
        return HistogramMetricFamily(name, description, buckets=buckets, sum_value=self._sum)
