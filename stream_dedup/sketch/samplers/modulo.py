"""Broder's modulo sample: the features whose hash is 0 mod m, each a key of an inverted index.

It grows with the set, so an excerpt's sample lies within that of the document it came from.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.collect import collect, rows_of
from stream_dedup.sketch.ragged import Ragged, ranges
from stream_dedup.sketch.reference.hashing import mix
from stream_dedup.sketch.samplers.parts import parts

# Past these bounds a sample is topped up or thinned, always in the same order. They affect hashes.
FEWEST_KEYS = 8  # or a short text might have none
MOST_KEYS = 480  # the engine takes 512 a message, of all kinds
MOST_STORED = 16384


class ModuloSample(NamedTuple):
    ranked: Ragged  # the sets, renumbered so that the sample comes first; a huge one is cut
    lengths: NDArray[np.int64]  # how many of each to store
    keys: NDArray[np.uint64]


def modulo(sets: Ragged, modulus: int, fewest_stored: int) -> ModuloSample:
    def least(hashes: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return hashes[_ranks(hashes, modulus).argsort()[:MOST_STORED]]

    each = [(_ranked(part, modulus), _sampled(part, modulus)) for part in parts(sets, least)]
    ranked, sizes = Ragged.stacked([part for part, _ in each]), sets.lengths
    sampled = np.concatenate([part for _, part in each])
    counts = np.minimum(sizes, sampled.clip(FEWEST_KEYS, MOST_KEYS))
    keys = np.zeros((sets.rows, counts.max(initial=1)), np.uint64)
    chosen = ranked.data[ranges(ranked.offsets[:-1], counts)]
    keys[np.arange(keys.shape[1]) < counts[:, None]] = mix(chosen + np.uint64(1))
    return ModuloSample(ranked, np.minimum(sizes, sampled.clip(fewest_stored, MOST_STORED)), keys)


def _sampled(sets: Ragged, modulus: int) -> NDArray[np.intp]:
    return np.diff(np.flatnonzero(sets.data % modulus == 0).searchsorted(sets.offsets))


def _ranked(sets: Ragged, modulus: int) -> Ragged:
    ranks = _ranks(sets.data, modulus) << np.uint64(32)
    return collect(rows_of(sets.lengths), ranks, np.zeros(sets.rows, np.uint64)).hashes


def _ranks(hashes: NDArray[np.uint32], modulus: int) -> NDArray[np.uint64]:
    """Renumbers hashes, one to one, by remainder and then by quotient.

    The sample is then the smallest of its set, which the verifier can compare with any other.
    """
    each, longer = divmod(2**32, modulus)
    quotients, remainders = np.divmod(hashes, modulus)
    ranks: NDArray[np.uint64] = remainders * np.uint64(each)
    return ranks + np.minimum(remainders, longer) + quotients
