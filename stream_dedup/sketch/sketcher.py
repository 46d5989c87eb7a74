"""Joins features, a sampler and bands as a recipe says.

The methods that no preset uses are imported on use, so that start-up stays quick.
"""

from collections.abc import Sequence
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.bands import Bands
from stream_dedup.sketch.features.base import Features, FeatureSets
from stream_dedup.sketch.features.links import LinkHasher, with_links
from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.masks.mask import Masks, masks_of
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import LINK_KEYS, Recipe
from stream_dedup.sketch.samplers import bottom_k
from stream_dedup.sketch.samplers.base import sampler_named
from stream_dedup.sketch.sketches import Sketches, joined

# Verifying by the samples that found a candidate would flatter it, so it takes others.
_VERIFYING_SALT = 0x5851F42D4C957F2D
_STORY_CANDIDATES = 128  # in words: unlike other keys, those of terms nearly all find some


class Sketcher:
    """Pure, and safe to call from several threads.

    With `slot_bits` 0, a stored sample is the smallest hashes of a set. Otherwise it is a
    signature of slots that wide, and `estimates[n]` is the resemblance when n of them differ.
    """

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        # Features apply their own masks.
        self.masks = Masks(None, None) if recipe.features else masks_of(recipe)
        self._reads_links = recipe.version > 1 and not recipe.features
        self.hash_links = LinkHasher(recipe) if self._reads_links and not recipe.wording else None
        self.texts = None if recipe.features else TextShingles(recipe)
        self.takes_utf8 = not any(self.masks) and not (recipe.markup or recipe.disguises)
        self.features: Features = self.texts or _combined(recipe)
        self.bands = Bands(recipe.k, recipe.s, recipe.m)
        self.slot_bits = 0
        self.estimates = np.empty(0)
        if recipe.verify == "none":
            agreeing = np.arange(recipe.s, recipe.m - 1, -1)
            self.slot_bits = 32
            self.estimates = np.round((agreeing / recipe.s) ** (1 / recipe.k), 6)
        elif recipe.verify == "bits":
            from stream_dedup.sketch.samplers import b_bit

            self.slot_bits = recipe.bits
            self.estimates = b_bit.estimates(recipe.sample_size, recipe.bits)

    def with_links(
        self, contents: Sequence[Any], links: Sequence[Sequence[str]] | None
    ) -> Sequence[Any]:
        return with_links(contents, links) if links and self._reads_links else contents

    def readable(
        self, masked: Sequence[Any], links: Sequence[Sequence[str]] | None
    ) -> Sequence[Any]:
        """What is sketched. A link from a field is no part of the text, so no mask touches it."""
        return self.with_links(self.masks.templates(masked), links)

    def __call__(self, contents: Sequence[Any]) -> Sketches:
        if not self.recipe.features:
            return self.sketch(self.features(contents))
        from stream_dedup.sketch.features.combined import Combined

        assert isinstance(self.features, Combined)
        return joined(map(self.sketch, self.features.in_parts(contents)))

    def signatures(self, sets: FeatureSets) -> NDArray[np.uint32]:
        """The samples that are banded. The sampler `modulo` has none."""
        recipe = self.recipe
        return sampler_named(recipe.sampler)(sets, recipe.k * recipe.s, recipe.hash_seed)

    def sketch(self, sets: FeatureSets) -> Sketches:
        recipe, sizes = self.recipe, sets.hashes.lengths
        if recipe.sampler == "modulo":
            from stream_dedup.sketch.samplers.modulo import modulo

            ranked, lengths, keys = modulo(sets.hashes, recipe.modulus, recipe.sample_size)
            return Sketches(sets, np.hstack([sets.anchors, keys]), sizes, ranked, lengths)
        supershingles = self.bands.supershingles(self.signatures(sets))
        keys = self.bands.megashingles(supershingles)
        if recipe.verify == "none":
            # Index keys are cut to 40 bits, so the supershingles confirm that one really agreed.
            stored = Ragged.of_matrix(supershingles)
            if recipe.match_links:
                keys = np.hstack([keys, sets.anchors[:, -LINK_KEYS:]])
            return Sketches(sets, keys, sizes, stored, stored.lengths)
        keys = np.hstack([keys, sets.anchors])
        if recipe.verify == "bits":
            stored = Ragged.of_matrix(self._slots(sets))
            return Sketches(sets, keys, sizes, stored, stored.lengths)
        return Sketches(sets, keys, sizes, sets.hashes, bottom_k.lengths(sizes, recipe.sample_size))

    def _slots(self, sets: FeatureSets) -> NDArray[np.uint32]:
        from stream_dedup.sketch.samplers import b_bit

        recipe = self.recipe
        seed = recipe.hash_seed ^ _VERIFYING_SALT
        samples = sampler_named(recipe.sampler)(sets, recipe.sample_size, seed)
        return b_bit.packed(samples, recipe.bits)


def sketch_width(recipe: Recipe) -> int:
    """The samples and keys that even a tiny content takes."""
    if recipe.sampler == "modulo":
        from stream_dedup.sketch.samplers.modulo import MOST_KEYS

        return MOST_KEYS
    slots = recipe.sample_size if recipe.verify == "bits" else 0
    candidates = _STORY_CANDIDATES * recipe.has_stories
    return recipe.k * recipe.s + comb(recipe.s, recipe.m) + recipe.passages + slots + candidates


def _combined(recipe: Recipe) -> Features:
    from stream_dedup.sketch.features.combined import Combined

    return Combined(recipe)
