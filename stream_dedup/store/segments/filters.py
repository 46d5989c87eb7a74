"""What an index keeps in RAM of its sealed segments, so that a probe seldom reads them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.index.prefilter import UNKNOWN_BITMAP
from stream_dedup.engine.index.records import KEY_CAP
from stream_dedup.engine.index.table import zeroed_words
from stream_dedup.store.budget import Budget
from stream_dedup.store.segments.layout import Segment

_BITS_A_KEY = 15  # about one false hit in 800 probes
_BLOCK_WORDS = 8
_MOST_FOLDS = 6


class Bloom:
    """Lets a probe skip a sealed segment without reading it."""

    def __init__(self, words: int) -> None:
        self.words = zeroed_words(words)

    @staticmethod
    def words_for(keys: int) -> int:
        unit = _BLOCK_WORDS << _MOST_FOLDS
        return (keys * _BITS_A_KEY // 64 // unit + 1) * unit

    def add(self, postings: NDArray[np.uint64]) -> None:
        _native.bloom_add(self.words, postings)

    def select(self, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        """The keys that may be present."""
        selected = np.empty_like(keys)
        return selected[: _native.bloom_select(self.words, keys, selected)]

    def fold(self) -> None:
        """Halves the size at least. It then passes more keys, and still misses none."""
        if len(self.words) % (2 * _BLOCK_WORDS):
            self.words = np.full(_BLOCK_WORDS, 2**64 - 1, np.uint64)
        else:
            pairs = self.words.reshape(-1, 2, _BLOCK_WORDS)
            folded = zeroed_words(len(self.words) // 2)
            np.bitwise_or(pairs[:, 0], pairs[:, 1], out=folded.reshape(-1, _BLOCK_WORDS))
            self.words = folded

    @property
    def can_fold(self) -> bool:
        return len(self.words) > _BLOCK_WORDS


log = logging.getLogger(__name__)

_HEADROOM = 12  # this fraction of the room stays free of loads, or the next merge would evict them
_SHARED_SHARE = 12  # a first guess: about one posting in so many has a shared key


class Cached(NamedTuple):
    """Sorted postings. A key has all of its own here, or none."""

    postings: NDArray[np.uint64]
    is_whole: bool  # else they are those of shared keys, which are the likeliest to be met again

    def under(self, keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
        found = np.empty(KEY_CAP * len(keys), np.uint64)
        return found[: _native.find_postings(self.postings, keys, found)]


@dataclass
class Filter:
    """Another thread may take its bitmaps or its postings away at any time."""

    segment: Segment
    bloom: Bloom  # spares reading the postings of absent keys
    bitmaps: NDArray[np.uint64] | None = None  # spare reading records; one for each row
    cached: Cached | None = None
    shared_bytes: int | None = None  # once they have been counted

    @property
    def size(self) -> int:
        bitmaps = self.bitmaps
        return (
            self.bloom.words.nbytes + self.cached_bytes + (0 if bitmaps is None else bitmaps.nbytes)
        )

    @property
    def cached_bytes(self) -> int:
        return cached.postings.nbytes if (cached := self.cached) else 0

    @property
    def is_whole(self) -> bool:
        return bool((cached := self.cached) and cached.is_whole)

    def bitmaps_of(self, rows: NDArray[np.int64]) -> NDArray[np.uint64]:
        bitmaps = self.bitmaps
        return np.full(len(rows), UNKNOWN_BITMAP, np.uint64) if bitmaps is None else bitmaps[rows]


class Load(NamedTuple):
    """Postings that are worth reading into RAM."""

    filter: Filter
    is_whole: bool
    size: int


class Filters:
    """Keeps them within the budget. Any thread may read or `shed`, and one does all else."""

    def __init__(self, budget: Budget) -> None:
        self.by_name: dict[int, Filter] = {}
        self.folds = 0
        self._budget = budget
        self.loading_bytes = 0  # a load gives way to all but other postings
        self._reserved = 0
        budget.caches.add(self)

    def __iter__(self) -> Iterator[Filter]:
        """Oldest first."""
        return iter(sorted(self.by_name.copy().values(), key=lambda f: f.segment.first_number))

    @property
    def size(self) -> int:
        return sum(filter.size for filter in self.by_name.copy().values())

    @property
    def needed_bytes(self) -> int:
        """Without the postings, which only take what room is left."""
        return sum(filter.size - filter.cached_bytes for filter in self)

    @property
    def room(self) -> int:
        return self._budget.filter_bytes - self._reserved - self.loading_bytes - self.size

    def add(self, filter: Filter) -> None:
        self.by_name[filter.segment.name] = filter

    @contextmanager
    def reserving(self, size: int) -> Iterator[None]:
        self._reserved += size
        try:
            self.fit()
            yield
        finally:
            self._reserved -= size

    def shed(self, more_bytes: int = 0) -> None:
        """Postings alone: first the whole ones, and of each kind the largest."""
        for filter in sorted(self, key=lambda each: (each.is_whole, each.cached_bytes))[::-1]:
            if self.room >= more_bytes:
                return
            filter.cached = None

    def fit(self, more_bytes: int = 0) -> None:
        """Gives up what spares the fewest reads for its size, until `more_bytes` fit too."""
        self.shed(more_bytes)
        while self.room + self.loading_bytes < more_bytes:
            if mapped := [filter for filter in self if filter.bitmaps is not None]:
                mapped[0].bitmaps = None
            elif foldable := [filter for filter in self if filter.bloom.can_fold]:
                self._fold(max(foldable, key=lambda f: len(f.bloom.words) / f.segment.filter_words))
            else:
                return

    def close(self) -> None:
        """Frees most of it at once, since the index is in a cycle that may be collected late."""
        for filter in self:
            filter.cached = filter.bitmaps = None

    def worth_loading(self) -> Load | None:
        """The smallest segment without postings. Its shared ones may evict another's whole."""
        if not (bare := [filter for filter in self if not filter.cached]):
            return None
        filter = min(bare, key=lambda each: each.segment.postings)
        room = self.room - self._budget.filter_bytes // _HEADROOM
        is_tight = any(each.cached and not each.is_whole for each in self)
        if (size := 8 * filter.segment.postings) <= room and not is_tight:
            return Load(filter, True, size)
        size = size // _SHARED_SHARE if filter.shared_bytes is None else filter.shared_bytes
        room += sum(each.cached_bytes for each in self if each.is_whole)
        return Load(filter, False, size) if 2 * size < room else None

    def _fold(self, filter: Filter) -> None:
        if not self.folds:
            log.warning("the index's filters have outgrown --memory: lookups will be slower")
        filter.bloom.fold()
        self.folds += 1
