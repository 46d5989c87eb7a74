"""Settings that suit a kind of content. What a released recipe makes of a preset never changes."""

from dataclasses import dataclass, replace

import msgspec

from stream_dedup.engine.rule import Checks
from stream_dedup.sketch.recipe import Recipe


@dataclass(frozen=True)
class Preset:
    recipe: Recipe
    threshold: float
    containment: float = 0.0
    wrapping: float = 0.0
    checks: Checks = Checks.NONE
    # While a message's words are checked, it needs to share less: these replace the two above.
    checked_shares: tuple[float, float] | None = None


_SOCIAL = Recipe(shingle="word:2", k=2, s=6, m=2, sample_size=128)
_ARTICLE = Recipe(shingle="word:3", k=2, s=24, m=1, sampler="one-permutation")
_HTML = Recipe(
    shingle="word:6", k=3, s=16, m=1, sampler="one-permutation", markup=True, keep_links=True
)
# Shingles that are long enough for equal sets to mean the same words in the same order.
_LOGS = Recipe(shingle="word:32", k=4, s=1, m=1, log_masks=True)
# These two verify nothing, so their threshold only says where their curves rise.
_PUBLISHED = {
    "altavista": Preset(Recipe(shingle="word:6", k=14, s=6, m=2, verify="none"), threshold=0.9),
    "bing": Preset(Recipe(shingle="word:6", k=5, s=6, m=4, verify="none"), threshold=0.9),
}


def _worded(recipe: Recipe, **changes: int) -> Recipe:
    return msgspec.structs.replace(recipe, wording=True, **changes)


PRESETS = {
    "social": Preset(
        _worded(_SOCIAL, s=4, passages=4),
        threshold=0.6,
        containment=0.9,
        checks=Checks.WORDS,
        checked_shares=(0.85, 0.9),
    ),
    "article": Preset(
        _worded(_ARTICLE, s=12, passages=32),
        threshold=0.5,
        containment=0.8,
        wrapping=0.8,
        checks=Checks.WORDS | Checks.PAGES,
    ),
    "html": Preset(_worded(_HTML), threshold=0.6, checks=Checks.WORDS | Checks.PAGES),
    "spam": Preset(
        Recipe(shingle="char:3", k=4, s=24, m=1, disguises=True, passages=16),
        threshold=0.55,
        containment=0.9,
        wrapping=0.95,
        checks=Checks.EDITS,
    ),
    "logs": Preset(_LOGS, threshold=1.0, checks=Checks.TEMPLATES),
    "alerts": Preset(
        msgspec.structs.replace(_LOGS, log_masks="alerts"), threshold=1.0, checks=Checks.TEMPLATES
    ),
    **_PUBLISHED,
}

# No new index gets these. They read the originals that format 1, or format 2 on request, stored.
RECIPE_1_PRESETS = {
    name: replace(
        each, recipe=msgspec.structs.replace(each.recipe, version=1), checks=Checks.RECIPE1_FACTS
    )
    for name, each in {
        "social": Preset(_SOCIAL, threshold=0.6, containment=0.9),
        "article": Preset(_ARTICLE, threshold=0.5, containment=0.8, wrapping=0.8),
        "html": Preset(_HTML, threshold=0.6),
        **_PUBLISHED,
    }.items()
}
