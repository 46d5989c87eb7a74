"""Word and character shingles of normalised text, on the compiled path."""

from collections.abc import Callable, Mapping, Sequence
from itertools import compress, count, repeat
from operator import contains
from typing import Any

import numpy as np

from stream_dedup import _native
from stream_dedup.sketch import recipe1, unicode
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.entities import utf8, without_entities
from stream_dedup.sketch.lexicon_table import lexicon_table
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.wording import MOST_ITEMS

Reading = str | bytes  # a text as the C core takes it: without markup, disguises or entities


class TextShingles:
    def __init__(self, recipe: Recipe) -> None:
        self._plain = _plain_way(recipe)
        self._version = recipe.version
        self._summary_width = 2 + recipe.anchors
        self.shingling = (
            unicode.table(recipe1.TABLE_PATH if recipe.version == 1 else unicode.TABLE_PATH),
            recipe.hash_seed,
            recipe.shingle_size,
            recipe.by_character,
            recipe.keep_links,
            recipe.distinct_numbers,
            recipe.wording,
            recipe.match_links,
            recipe.passages,
            lexicon_table(recipe.hash_seed),
        )

    def __call__(self, texts: Sequence[str], /) -> FeatureSets:
        return self.shingle(replaced(texts, self.readings(texts)))

    def readings(self, texts: Sequence[Any]) -> dict[int, bytes]:
        """What is read in place of a text, by row. Most texts are read as they are."""
        if self._plain:
            return dict(enumerate(map(without_entities, map(self._plain, texts))))
        ampersand = ord("&") if texts and isinstance(texts[0], bytes) else "&"
        rows = compress(count(), map(contains, texts, repeat(ampersand)))
        return {row: without_entities(texts[row]) for row in rows}

    def shingle(self, readings: tuple[Reading, ...], *, skips_wording: bool = False) -> FeatureSets:
        try:
            return self._shingle(readings, skips_wording)
        except UnicodeEncodeError:  # a lone surrogate
            return self._shingle(tuple(map(utf8, readings)), skips_wording)

    def _shingle(self, texts: tuple[Reading, ...], skips_wording: bool) -> FeatureSets:
        summaries = np.empty((len(texts), self._summary_width), np.uint64)
        capacity = sum(map(len, texts)) + 2 * len(texts)  # unless shingles outnumber characters
        while True:
            hashes = _unfilled(len(texts), capacity)
            facts = _unfilled(len(texts), min(capacity, MOST_ITEMS * len(texts)))
            how = self._version, self.shingling, skips_wording
            if _native.shingle(texts, *how, summaries, hashes, facts):
                break
            capacity *= 2
        return FeatureSets(
            hashes=_trimmed(hashes),
            fingerprints=summaries[:, 0],
            anchors=summaries[:, 2:],
            is_cut=summaries[:, 1] != 0,
            facts=_trimmed(facts),
        )


def replaced(texts: Sequence[Any], others: Mapping[int, Any]) -> tuple[Any, ...]:
    if others:
        texts = list(texts)
        for row, other in others.items():
            texts[row] = other
    return tuple(texts)


def _plain_way(recipe: Recipe) -> Callable[[str], Reading] | None:
    """These are rare, and so are imported on use."""
    if recipe.markup:
        from stream_dedup.sketch.features.markup import page_utf8

        return page_utf8
    if recipe.disguises:
        from stream_dedup.sketch.features.disguises import undisguised

        return undisguised
    return None


def _unfilled(rows: int, capacity: int) -> Ragged:
    return Ragged(np.empty(capacity, np.uint32), np.empty(rows + 1, np.int64))


def _trimmed(filled: Ragged) -> Ragged:
    """In place, since the set of a huge text is too large to copy."""
    filled.data.resize(filled.offsets[-1], refcheck=False)
    return filled
