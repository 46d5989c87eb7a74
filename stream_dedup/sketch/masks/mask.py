"""Joins a recipe's masks. Few recipes have any, so they are imported on use."""

from collections.abc import Callable
from functools import reduce

from stream_dedup.sketch.recipe import Recipe

Mask = Callable[[str], str]


def mask_of(recipe: Recipe) -> Mask | None:
    """The user's come first, so that they see the text as it came."""
    masks: list[Mask] = []
    if recipe.masks:
        from stream_dedup.sketch.masks.patterns import Patterns

        masks.append(Patterns(recipe.masks))
    if recipe.log_masks:
        from stream_dedup.sketch.masks.logs import template

        masks.append(template)
    return (lambda text: reduce(lambda rest, mask: mask(rest), masks, text)) if masks else None
