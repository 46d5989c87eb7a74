"""Two texts as a recipe reads them, in words and not in hashes."""

from typing import NamedTuple

from msgspec.structs import replace

from stream_dedup.analysis.overlap import Overlap
from stream_dedup.sketch.markup import page_text
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.reference.shingles import shingle


class Texts(NamedTuple):
    normalised: tuple[str, str]
    shared: list[str]
    only_first: list[str]
    only_second: list[str]

    @property
    def overlap(self) -> Overlap:
        shared = len(self.shared)
        return Overlap(shared + len(self.only_first), shared + len(self.only_second), shared)


class _Reading(NamedTuple):
    normalised: str
    shingles: dict[str, None]  # distinct, in order


def texts_of(first: str, second: str, recipe: Recipe) -> Texts:
    """Compares the shingles themselves, since among many their 32-bit hashes collide."""
    old, new = _read(first, recipe), _read(second, recipe)
    return Texts(
        normalised=(old.normalised, new.normalised),
        shared=[text for text in old.shingles if text in new.shingles],
        only_first=[text for text in old.shingles if text not in new.shingles],
        only_second=[text for text in new.shingles if text not in old.shingles],
    )


def _read(text: str, recipe: Recipe) -> _Reading:
    text = page_text(text) if recipe.markup else text
    # Shingles are kept by hash, so one that a collision hides takes another seed to show.
    usual, other = (shingle(text, replace(recipe, seed=recipe.seed ^ flip)) for flip in (0, 1))
    shingles = dict.fromkeys([*usual.shingles.values(), *other.shingles.values()])
    return _Reading(" ".join(usual.tokens), shingles)
