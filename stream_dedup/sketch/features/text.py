"""Word and character shingles of normalised text, on the compiled path."""

from collections.abc import Iterable, Sequence

import numpy as np

from stream_dedup import _native
from stream_dedup.sketch import recipe1, unicode
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.entities import without_entities
from stream_dedup.sketch.lexicon_table import lexicon_table
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.wording import MOST_ITEMS


class TextShingles:
    def __init__(self, recipe: Recipe) -> None:
        self._version = recipe.version
        self._summary_width = 2 + recipe.anchors
        self._shingling = (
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
        try:
            return self._shingle(tuple([without_entities(t) if "&" in t else t for t in texts]))
        except UnicodeEncodeError:  # a lone surrogate
            return self._shingle(tuple(map(without_entities, texts)))

    def of_utf8(self, texts: Iterable[bytes]) -> FeatureSets:
        return self._shingle(tuple(map(without_entities, texts)))

    def _shingle(self, texts: tuple[str | bytes, ...]) -> FeatureSets:
        summaries = np.empty((len(texts), self._summary_width), np.uint64)
        capacity = sum(map(len, texts)) + 2 * len(texts)  # unless shingles outnumber characters
        while True:
            hashes = _unfilled(len(texts), capacity)
            facts = _unfilled(len(texts), min(capacity, MOST_ITEMS * len(texts)))
            if _native.shingle(texts, self._version, self._shingling, summaries, hashes, facts):
                break
            capacity *= 2
        return FeatureSets(
            hashes=_trimmed(hashes),
            fingerprints=summaries[:, 0],
            anchors=summaries[:, 2:],
            is_cut=summaries[:, 1] != 0,
            facts=_trimmed(facts),
        )


def _unfilled(rows: int, capacity: int) -> Ragged:
    return Ragged(np.empty(capacity, np.uint32), np.empty(rows + 1, np.int64))


def _trimmed(filled: Ragged) -> Ragged:
    """In place, since the set of a huge text is too large to copy."""
    filled.data.resize(filled.offsets[-1], refcheck=False)
    return filled
