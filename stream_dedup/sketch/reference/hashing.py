"""The one hash function behind tokens, shingles and keys, on ints or on arrays of uint64."""

from collections.abc import Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Bits = TypeVar("Bits", int, NDArray[np.uint64])

GOLDEN = 0x9E3779B97F4A7C15
MASK = 2**64 - 1


def absorb(state: Bits, value: Any) -> Bits:
    rotated = (state << 23 & MASK) | state >> 41
    absorbed: Bits = (rotated ^ value) * GOLDEN & MASK
    return absorbed


def mix(state: Bits) -> Bits:
    """The SplitMix64 finaliser."""
    bits: Any = (state ^ state >> 30) * 0xBF58476D1CE4E5B9 & MASK
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & MASK
    mixed: Bits = bits ^ bits >> 31
    return mixed


def hash_of(values: Iterable[Any], seed: Bits) -> Bits:
    state = seed
    for value in values:
        state = absorb(state, value)
    return mix(state)


def hash_text(text: str, seed: int) -> int:
    """Recipe 2's hash of a token. It takes the UTF-8 eight bytes at a time."""
    data = text.encode(errors="surrogatepass")
    blocks = (int.from_bytes(data[at : at + 8], "little") for at in range(0, len(data), 8))
    return hash_of(blocks, seed)
