"""Text as one field among several."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.features.values import unexpected
from stream_dedup.sketch.masks.mask import masks_of
from stream_dedup.sketch.recipe import Feature, Recipe


class Words:
    def __init__(self, feature: Feature, recipe: Recipe) -> None:
        recipe = replace(recipe, shingle=feature.shingle or recipe.shingle)
        self._by_character = recipe.by_character
        self._masks = masks_of(recipe)
        self._shingles = TextShingles(recipe)

    def read(self, value: Any, /) -> tuple[str, int]:
        text = value.decode(errors="replace") if isinstance(value, bytes) else value
        if text is None:
            return "", 0
        if not isinstance(text, str):
            raise unexpected("a string", value)
        has_spaced_words = text.isascii() and not self._by_character
        return text, len(text) // 2 + 1 if has_spaced_words else len(text)

    def __call__(self, texts: Sequence[str], /) -> FeatureSets:
        return self._shingles(self._masks.templates(self._masks.masked(texts)))
