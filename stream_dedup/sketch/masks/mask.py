"""A recipe's masks. Few recipes have any, so they are imported on use."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from stream_dedup.sketch.recipe import Recipe

Mask = Callable[[str], str]


class Masks(NamedTuple):
    """The user's come first, so that they see the text as it came."""

    own: Mask | None
    logs: Mask | None

    def masked(self, texts: Sequence[str]) -> Sequence[str]:
        """As they are stored."""
        return list(map(self.own, texts)) if self.own else texts

    def templates(self, masked: Sequence[str]) -> Sequence[str]:
        return list(map(self.logs, masked)) if self.logs else masked


def masks_of(recipe: Recipe) -> Masks:
    """Raises SettingsError for a bad pattern."""
    own: Mask | None = None
    if recipe.masks:
        from stream_dedup.sketch.masks.patterns import Patterns

        own = Patterns(recipe.masks)
    if not recipe.log_masks:
        return Masks(own, None)
    from stream_dedup.sketch.masks.logs import template

    return Masks(own, template)
