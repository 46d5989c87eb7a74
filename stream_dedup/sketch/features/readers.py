"""Picks how a recipe reads a text. The rarer ways are imported on use."""

from stream_dedup.sketch.features.base import Features
from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.recipe import Recipe


def text_features(recipe: Recipe) -> Features:
    if recipe.markup:
        from stream_dedup.sketch.features.markup import PageShingles

        return PageShingles(recipe)
    if recipe.disguises:
        from stream_dedup.sketch.features.disguises import Undisguised

        return Undisguised(TextShingles(recipe))
    return TextShingles(recipe)
