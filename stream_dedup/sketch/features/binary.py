"""Shingles of raw bytes, for values that are not text. Nothing is normalised."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.collect import collect, rows_of
from stream_dedup.sketch.features.values import as_bytes
from stream_dedup.sketch.ragged import lengths_of, ranges
from stream_dedup.sketch.recipe import Feature, Recipe
from stream_dedup.sketch.reference.hashing import hash_of

_BLOCK = 2**14  # shingles hashed at a time, so that the work stays in the CPU's cache


class ByteShingles:
    def __init__(self, feature: Feature, recipe: Recipe) -> None:
        assert feature.size  # the settings fill it in
        self._size = feature.size
        self._seed = recipe.hash_seed

    def read(self, value: Any, /) -> tuple[bytes, int]:
        data = b"" if value is None else as_bytes(value)
        return data, len(data)

    def __call__(self, values: Sequence[bytes], /) -> FeatureSets:
        fingerprints = [xxhash.xxh3_64_intdigest(value, self._seed) for value in values]
        lengths = lengths_of(values)
        counts = np.maximum(lengths - self._size + 1, 0)
        hashes = ranges(np.cumsum(lengths) - lengths, counts).view(np.uint64)
        self._hash_in_place(np.frombuffer(b"".join(values), np.uint8), hashes)
        short = np.flatnonzero((lengths > 0) & (counts == 0))  # each is one shingle
        if not len(short):
            return collect(rows_of(counts), hashes, fingerprints)
        wholes = np.array(fingerprints, np.uint64)[short]
        return collect(np.append(rows_of(counts), short), np.append(hashes, wholes), fingerprints)

    def _hash_in_place(self, data: NDArray[np.uint8], starts: NDArray[np.uint64]) -> None:
        for first in range(0, len(starts), _BLOCK):
            block = starts[first : first + _BLOCK].astype(np.intp)
            columns = (data[block + place] for place in range(self._size))
            seeds = np.full(len(block), self._seed, np.uint64)
            starts[first : first + _BLOCK] = hash_of(columns, seeds)
