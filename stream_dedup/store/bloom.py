"""The filter in RAM that lets a probe skip a sealed segment without reading it."""

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.pages import zeroed_words

_BITS_A_KEY = 15  # about one false hit in 800 probes
_BLOCK_WORDS = 8
_MOST_FOLDS = 6


class Bloom:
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
