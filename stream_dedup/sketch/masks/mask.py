"""A recipe's masks. Few recipes have any, so they are imported on use."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from stream_dedup.sketch.recipe import Recipe

Mask = Callable[[Sequence[str]], Sequence[str]]


class Masks(NamedTuple):
    """The user's come first, so that they see the text as it came."""

    own: Mask | None
    preset: Mask | None

    def masked(self, texts: Sequence[str]) -> Sequence[str]:
        """As they are stored."""
        return self.own(texts) if self.own else texts

    def templates(self, masked: Sequence[str]) -> Sequence[str]:
        return self.preset(masked) if self.preset else masked


def masks_of(recipe: Recipe) -> Masks:
    """Raises SettingsError for a bad pattern."""
    if not recipe.masks:
        return Masks(None, _of_preset(recipe))
    from stream_dedup.sketch.masks.patterns import Patterns

    return Masks(_for_each(Patterns(recipe.masks)), _of_preset(recipe))


def _of_preset(recipe: Recipe) -> Mask | None:
    if recipe.disguises and recipe.version > 2:
        from stream_dedup.sketch.masks.disguises import undisguised

        return _for_each(undisguised)
    if recipe.log_masks and recipe.version > 2:
        from stream_dedup.sketch.masks.logs import templates

        return partial(templates, keeps_names=recipe.log_masks == "alerts")
    if recipe.log_masks:
        from stream_dedup.sketch.masks.recipe2 import template

        return _for_each(template)
    return None


def _for_each(mask: Callable[[str], str]) -> Mask:
    return lambda texts: list(map(mask, texts))
