"""Word and character shingles of normalised text, on the compiled path."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from stream_dedup import _native
from stream_dedup.sketch import unicode
from stream_dedup.sketch.columns import TextColumn
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.entities import entity_table
from stream_dedup.sketch.lexicon_table import lexicon_table
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.wording import MOST_ITEMS

Reading = str | bytes  # a text as it is shingled: without markup or disguises


def shingling_of(recipe: Recipe) -> tuple[Any, ...]:
    """As native/bindings/sketch.c reads it."""
    return (
        recipe.version,
        unicode.table(recipe.version),
        entity_table(),
        recipe.hash_seed,
        recipe.shingle_size,
        recipe.by_character,
        recipe.keep_links,
        recipe.distinct_numbers,
        recipe.wording,
        recipe.match_links,
        recipe.passages,
        lexicon_table(recipe.version, recipe.hash_seed),
    )


class TextShingles:
    def __init__(self, recipe: Recipe) -> None:
        self._plain = _plain_way(recipe)
        self._summary_width = 2 + recipe.anchors
        self._shingling = shingling_of(recipe)

    def __call__(self, texts: Sequence[str], /) -> FeatureSets:
        return self.shingle(TextColumn.of(self.readings(texts)))

    def readings(self, texts: Sequence[Any]) -> Sequence[Reading]:
        return list(map(self._plain, texts)) if self._plain else texts

    def shingle(self, texts: TextColumn, *, skips_wording: bool = False) -> FeatureSets:
        summaries = np.empty((len(texts), self._summary_width), np.uint64)
        capacity = int(texts.lengths.sum()) + 2 * len(texts)  # unless shingles outnumber bytes
        while True:
            hashes = _unfilled(len(texts), capacity)
            facts = _unfilled(len(texts), min(capacity, MOST_ITEMS * len(texts)))
            how = self._shingling, skips_wording
            if _native.shingle(texts.native, *how, summaries, hashes, facts):
                break
            capacity *= 2
        return FeatureSets(
            hashes=_trimmed(hashes),
            fingerprints=summaries[:, 0],
            anchors=summaries[:, 2:],
            is_cut=summaries[:, 1] != 0,
            facts=_trimmed(facts),
        )


def _plain_way(recipe: Recipe) -> Callable[[str], Reading] | None:
    """These are rare, and so are imported on use."""
    if recipe.markup:
        from stream_dedup.sketch.markup import page_utf8

        # Lines tell a menu from a story. They would change the wordings of an older recipe.
        return partial(page_utf8, between_blocks=b"\n") if recipe.version > 2 else page_utf8
    if recipe.disguises and recipe.version == 2:  # which takes off the links from fields too
        from stream_dedup.sketch.masks.disguises import undisguised

        return undisguised
    return None


def _unfilled(rows: int, capacity: int) -> Ragged:
    return Ragged(np.empty(capacity, np.uint32), np.empty(rows + 1, np.int64))


def _trimmed(filled: Ragged) -> Ragged:
    """In place, since the set of a huge text is too large to copy."""
    filled.data.resize(filled.offsets[-1], refcheck=False)
    return filled
