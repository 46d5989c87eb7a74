"""All that it takes to check one pair. native/bind_index.c reads it as a tuple."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.rule import Rule
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.sketcher import Sketcher


class Verifier(NamedTuple):
    rule: Rule
    # With 0 a sample is the smallest hashes of a set. Otherwise it is a signature of slots that
    # wide, and `estimates[n]` is the resemblance when n of them differ.
    slot_bits: int
    estimates: NDArray[np.float64]

    @classmethod
    def of(cls, recipe: Recipe, rule: Rule, sketcher: Sketcher) -> Self:
        if recipe.verify == "none":
            rule = rule._replace(threshold=0.0)  # the bands alone decide
        return cls(rule, sketcher.slot_bits, sketcher.estimates)
