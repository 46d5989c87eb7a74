"""A text's terms: the few words that say what it is about. `reference/terms.py` defines them."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.sketch.columns import TextColumn
from stream_dedup.sketch.features.text import Reading, shingling_of
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe import Recipe

# These are persisted, and mirrored in native/text/terms.h.
MOST_TERMS, TERM_KEYS = 16, 8
# A term is 32 bits: the top of its stem's hash, these two flags, and its weight in the low byte.
IS_NAME, IS_OPENING, STEM_SHIFT = 1 << 8, 1 << 9, 10

# Stories outlive a change of settings, so none of those may affect a term.
RECIPE = Recipe(shingle="word:1", k=1, s=1, m=1)
RARITY_PATH = Path(__file__).with_name("rarity.bin")  # tools/make_rarity_table.py writes it


@cache
def rarity_table() -> NDArray[np.uint32]:
    return np.fromfile(RARITY_PATH, "<u4")


def terms_of(texts: Sequence[Reading]) -> tuple[Ragged, NDArray[np.uint64]]:
    """Each text's in their order, and the keys of its heaviest, the heaviest first. 0 is no key."""
    terms = Ragged(np.empty(MOST_TERMS * len(texts), np.uint32), np.empty(len(texts) + 1, np.int64))
    keys = np.empty((len(texts), TERM_KEYS), np.uint64)
    _native.find_terms(
        TextColumn.of(texts).native, shingling_of(RECIPE), rarity_table(), terms, keys
    )
    return terms, keys
