"""The sampler interface, and the samplers by name."""

import importlib
from functools import cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.base import FeatureSets


class Sampler(Protocol):
    def __call__(self, sets: FeatureSets, samples: int, seed: int, /) -> NDArray[np.uint32]:
        """A row for each set. Two rows agree in a column with the chance of their resemblance."""


# A module and a function in it, imported on use so that start-up stays quick.
_HOMES = {
    "minhash": ("minhash", "minhash"),
    "one-permutation": ("one_permutation", "one_permutation"),
    "weighted": ("weighted", "consistent_weighted"),
    "lazy-bytes": ("lazy", "by_bytes"),
    "lazy-geometric": ("lazy", "geometric"),
    "lazy-biased": ("lazy", "biased"),
}


@cache
def sampler_named(name: str) -> Sampler:
    module, function = _HOMES[name]
    sampler: Sampler = getattr(importlib.import_module(f"{__package__}.{module}"), function)
    return sampler
