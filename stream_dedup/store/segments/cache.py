"""Reads a segment's postings into RAM: all of them, or those of the keys that are shared."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.records import KEY_MASK
from stream_dedup.engine.index.table import zeroed_words
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.filters import Bloom, Cached, Filters, Load
from stream_dedup.store.segments.reading import postings_under, slices_of_postings


def load_postings(database: Database, filters: Filters, load: Load) -> Iterator[None]:
    """Yields after each slice. Gives up if its room is taken, or is too small."""
    filter, used = load.filter, 0
    others = [] if load.is_whole else [each.bloom for each in filters if each is not filter]
    most_bytes = load.size if load.is_whole else 2 * load.size
    filters.loading_bytes = most_bytes
    try:
        filters.shed()
        held = zeroed_words(most_bytes // 8, is_touched=False)
        for _, postings in slices_of_postings(database, filter.segment):
            kept = postings if load.is_whole else _shared(postings, others)
            if used + len(kept) <= len(held):
                held[used : used + len(kept)] = kept
            used += len(kept)
            yield
            if filters.room < 0:
                return
    finally:
        filters.loading_bytes = 0
    if load.is_whole:
        filter.cached = Cached(held[:used], is_whole=True)
    else:
        filter.shared_bytes = 8 * used
        if used <= len(held):
            (fitted := zeroed_words(used, is_touched=False))[:] = held[:used]
            filter.cached = Cached(fitted, is_whole=False)


def _shared(postings: NDArray[np.uint64], others: list[Bloom]) -> NDArray[np.uint64]:
    """Those whose key has another, here or in one of the others."""
    keys = postings & KEY_MASK
    shared = np.concatenate([keys[1:][keys[1:] == keys[:-1]], *(b.select(keys) for b in others)])
    is_first = np.zeros(len(keys), np.bool_)
    is_first[keys.searchsorted(shared)] = True
    return postings_under(postings, keys[is_first])
