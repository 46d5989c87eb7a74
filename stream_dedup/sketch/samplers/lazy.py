"""Manasse's lazy randomness: a min-hash needs only enough random bits to find the least feature.

For each sample the features hold a knockout: each draws a few bits, and only those that tie for
the least draw more. A feature's bits depend on nothing but itself, so the winner is the one that
hashes of endless length would have picked. One 64-bit word serves 64 samples at a time.
"""

import itertools
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.features.collect import rows_of
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.reference.hashing import hash_of, mix
from stream_dedup.sketch.samplers.parts import parts

Words = NDArray[np.uint64]

_LANES = 64
# A gap between the samples that a feature enters is 16 × (a geometric draw) + (4 bits) + 1. So a
# feature enters one sample in 24.5, and says which at 6 bits an entry.
_GAP_BITS = 4
_GAPS, _ROUNDS = 0, 1  # keep the two uses of a seed apart


class Scheme(NamedTuple):
    bits_a_round: int
    is_biased: bool  # most features sit out most samples, unless all of a set's would


SCHEMES = {
    "lazy-bytes": Scheme(8, is_biased=False),
    "lazy-geometric": Scheme(1, is_biased=False),  # a feature lasts for two rounds on average
    "lazy-biased": Scheme(1, is_biased=True),
}


def by_bytes(sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    return _sample(SCHEMES["lazy-bytes"], sets, samples, seed)


def geometric(sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    return _sample(SCHEMES["lazy-geometric"], sets, samples, seed)


def biased(sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    return _sample(SCHEMES["lazy-biased"], sets, samples, seed)


def _sample(scheme: Scheme, sets: FeatureSets, samples: int, seed: int) -> NDArray[np.uint32]:
    def signatures(part: Ragged) -> NDArray[np.uint32]:
        return Knockout(scheme, replace(sets, hashes=part), samples, seed).signatures

    def winners(hashes: NDArray[np.uint32]) -> NDArray[np.uint32]:
        return np.unique(signatures(Ragged.of_rows([hashes])))

    return np.concatenate(list(map(signatures, parts(sets.hashes, winners))))


class Knockout:
    """Samples the sets, and counts the random bits that it looks at."""

    def __init__(self, scheme: Scheme, sets: FeatureSets, samples: int, seed: int) -> None:
        self.signatures = np.full((sets.hashes.rows, samples), 2**32 - 1, np.uint32)
        self._scheme, self._seed, self._bits = scheme, seed, 0
        self._hashes, self._rows = sets.hashes.data, rows_of(sets.hashes.lengths)
        # The sample that each feature enters next, or -1 before its first gap is drawn.
        self._entries = np.full(len(self._hashes) if scheme.is_biased else 0, -1, np.int32)
        for first in range(0, samples if len(self._hashes) else 0, _LANES):
            lanes = min(_LANES, samples - first)
            self._play(first, lanes, self._entrants(first, lanes))

    @property
    def bits_a_feature_a_sample(self) -> float:
        return self._bits / max(len(self._hashes) * int(self.signatures.shape[1]), 1)

    def _random(self, hashes: NDArray[np.uint32] | Words, *use: int) -> Words:
        return mix(hashes ^ np.uint64(hash_of(use, self._seed)))

    def _entrants(self, first: int, lanes: int) -> Words:
        """A word for each feature, with a bit for each of these samples that it competes in."""
        everyone = np.uint64(2**lanes - 1)
        if not self._scheme.is_biased:
            return np.full(len(self._hashes), everyone)
        entered = np.zeros(len(self._hashes), np.uint64)
        due = np.flatnonzero(self._entries < first + lanes)
        while len(due):
            at = self._entries[due]
            lane = np.maximum(at - first, 0).astype(np.uint64)
            entered[due] |= (at >= 0).astype(np.uint64) << lane
            self._entries[due] = at = at + self._gaps(self._hashes[due], at)
            due = due[at < first + lanes]
        return entered | everyone & ~_of_any(entered, *_runs(self._rows))

    def _gaps(self, hashes: NDArray[np.uint32], at: NDArray[np.int32]) -> NDArray[np.int32]:
        bits = self._random(hashes | (at + 1).astype(np.uint64) << np.uint64(32), _GAPS)
        rest = bits >> np.uint64(_GAP_BITS)
        ones = np.bitwise_count(rest & ~(rest + np.uint64(1))).astype(np.int32)  # before a zero
        self._bits += int(ones.sum()) + (1 + _GAP_BITS) * len(bits)
        within = (bits & np.uint64(2**_GAP_BITS - 1)).astype(np.int32)
        gaps: NDArray[np.int32] = (ones << _GAP_BITS) + within + 1
        return gaps

    def _play(self, first: int, lanes: int, leading: Words) -> None:
        hashes, rows = self._hashes, self._rows
        width = self._scheme.bits_a_round
        for turn in itertools.count(step=width):
            # Every sample has a leader, so a set with as many leaders as samples has no ties.
            starts, lengths = _runs(rows)
            leaders = np.add.reduceat(np.bitwise_count(leading), starts, dtype=np.int64)
            is_tied, leads = np.repeat(leaders > lanes, lengths), leading != 0
            won, rest = np.flatnonzero(leads & ~is_tied), np.flatnonzero(leads & is_tied)
            self._record(first, hashes[won], rows[won], leading[won])
            if not len(rest):
                return
            hashes, rows, leading = hashes[rest], rows[rest], leading[rest]
            self._bits += width * int(leaders[leaders > lanes].sum())
            runs = _runs(rows)
            for bit in range(turn, turn + width):
                low = leading & self._random(hashes, _ROUNDS, first, bit)
                leading = low | leading & ~_of_any(low, *runs)

    def _record(
        self, first: int, hashes: NDArray[np.uint32], rows: NDArray[np.int32], won: Words
    ) -> None:
        bits = np.unpackbits(won.astype("<u8").view(np.uint8), bitorder="little")
        winners, lanes = np.divmod(np.flatnonzero(bits.view(np.bool_)), _LANES)
        self.signatures[rows[winners], first + lanes] = hashes[winners]


def _runs(rows: NDArray[np.int32]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where each set's features start, and how many they are."""
    starts = np.flatnonzero(np.append(True, rows[1:] != rows[:-1]))
    return starts, np.diff(starts, append=len(rows))


def _of_any(words: Words, starts: NDArray[np.intp], lengths: NDArray[np.intp]) -> Words:
    """For each feature, the bits that any feature of its set has."""
    return np.repeat(np.bitwise_or.reduceat(words, starts), lengths)
