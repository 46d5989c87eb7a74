"""Settings that suit a kind of content. A released preset's recipe never changes."""

from dataclasses import dataclass

from stream_dedup.sketch.recipe import Recipe


@dataclass(frozen=True)
class Preset:
    recipe: Recipe
    threshold: float
    containment: float = 0.0
    wrapping: float = 0.0


PRESETS = {
    "social": Preset(
        Recipe(shingle="word:2", k=2, s=6, m=2, sample_size=128), threshold=0.6, containment=0.9
    ),
    "article": Preset(
        Recipe(shingle="word:3", k=2, s=24, m=1, sampler="one-permutation"),
        threshold=0.5,
        containment=0.8,
        wrapping=0.8,
    ),
    "html": Preset(
        Recipe(
            shingle="word:6",
            k=3,
            s=16,
            m=1,
            sampler="one-permutation",
            markup=True,
            keep_links=True,
        ),
        threshold=0.6,
    ),
    # These two verify nothing, so their threshold only says where their curves rise.
    "altavista": Preset(Recipe(shingle="word:6", k=14, s=6, m=2, verify="none"), threshold=0.9),
    "bing": Preset(Recipe(shingle="word:6", k=5, s=6, m=4, verify="none"), threshold=0.9),
}
