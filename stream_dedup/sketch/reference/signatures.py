"""One set of hashes to its signature, its supershingles and its index keys."""

from itertools import combinations, count

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.reference.hashing import GOLDEN, MASK, absorb, hash_of, mix

_NOTHING = 2**32 - 1
_MOST_SAMPLES = 1024


def minhash(hashes: NDArray[np.uint32], samples: int, seed: int) -> NDArray[np.uint32]:
    bits = mix(absorb(np.full(samples, seed, np.uint64), np.arange(samples, dtype=np.uint64)))
    masks, multipliers = (bits >> 32).astype(np.uint32), bits.astype(np.uint32) | 1
    least: NDArray[np.uint32] = ((hashes[:, None] ^ masks) * multipliers).min(0, initial=_NOTHING)
    return least


def one_permutation(hashes: NDArray[np.uint32], samples: int, seed: int) -> NDArray[np.uint32]:
    permuted = mix(hashes.astype(np.uint64) ^ np.uint64(seed))
    bins = (permuted >> 32) * samples >> 32
    signature = np.full(samples, _NOTHING, np.uint32)
    np.minimum.at(signature, bins, permuted.astype(np.uint32))
    filled = set(bins.tolist())
    for empty in set(range(samples)) - filled if filled else ():
        tries = (mix(absorb(seed, attempt * _MOST_SAMPLES + empty)) for attempt in count())
        donors = ((bits >> 32) * samples >> 32 for bits in tries)
        signature[empty] = signature[next(donor for donor in donors if donor in filled)]
    return signature


def supershingles(signature: NDArray[np.uint32], k: int) -> list[int]:
    runs = signature.reshape(-1, k).tolist()
    return [_hash_group(place, run) & _NOTHING for place, run in enumerate(runs)]


def megashingles(supers: list[int], m: int) -> list[int]:
    return [_hash_group(place, list(group)) for place, group in enumerate(combinations(supers, m))]


def _hash_group(place: int, values: list[int]) -> int:
    return hash_of(values, (place + 1) * GOLDEN & MASK)
