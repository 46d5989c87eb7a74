"""Joins features, a sampler and bands as a recipe says."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.bands import Bands
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.samplers.minhash import minhash
from stream_dedup.sketch.samplers.one_permutation import one_permutation

SAMPLERS = {"minhash": minhash, "one-permutation": one_permutation}


@dataclass
class Sketches:
    sets: FeatureSets
    keys: NDArray[np.uint64]  # a row of index keys for each content, 0 where there is none
    sizes: NDArray[np.int64]  # of the sets; 0 is empty content
    samples: Ragged  # what is stored to verify by: the first `sample_lengths` words of each row
    sample_lengths: NDArray[np.int64]


class Sketcher:
    """Pure, and safe to call from several threads.

    With `slot_bits` 0, a stored sample is the smallest hashes of a set. Otherwise it is a
    signature of slots that wide, and `estimates[n]` is the resemblance when n of them differ.
    """

    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._features = TextShingles(recipe)
        self._bands = Bands(recipe.k, recipe.s, recipe.m)
        self.slot_bits = 0
        self.estimates = np.empty(0)
        if recipe.verify == "none":
            agreeing = np.arange(recipe.s, recipe.m - 1, -1)
            self.slot_bits = 32
            self.estimates = np.round((agreeing / recipe.s) ** (1 / recipe.k), 6)

    def __call__(self, contents: Sequence[Any]) -> Sketches:
        recipe = self._recipe
        sets = self._features(contents)
        signatures = SAMPLERS[recipe.sampler](sets, recipe.k * recipe.s, recipe.hash_seed)
        supershingles = self._bands.supershingles(signatures)
        keys = self._bands.megashingles(supershingles)
        sizes = sets.hashes.lengths
        if recipe.verify == "none":
            # Index keys are cut to 40 bits, so the supershingles confirm that one really agreed.
            stored = Ragged.of_matrix(supershingles)
            return Sketches(sets, keys, sizes, stored, stored.lengths)
        keys = np.hstack([keys, sets.anchors])
        return Sketches(sets, keys, sizes, sets.hashes, np.minimum(sizes, recipe.sample_size))
