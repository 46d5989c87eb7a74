"""The lexicon as the perfect hash table of native/text/lexicon.h."""

import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import count

from stream_dedup.sketch.lexicon import Use, entries, role_of
from stream_dedup.sketch.reference.hashing import GOLDEN, MASK, hash_text
from stream_dedup.sketch.wording import WORD, Role, print_of

_BITS, _BUCKETS = 11, 256
_MEANING = struct.Struct("<QIBBB?")
_PLAIN = _MEANING.pack(0, 0, Role.WORD, Use.NONE, WORD, False)


@lru_cache(maxsize=8)
def lexicon_table(version: int, seed: int) -> bytes:
    """Each bucket gets a multiplier that sends all of its keys to free slots."""
    buckets: list[dict[int, bytes]] = [{} for _ in range(_BUCKETS)]
    for key, meaning in _meanings(version, seed):
        buckets[key % _BUCKETS][key] = meaning
    multipliers, slots = [], {0: (0, _PLAIN)}
    for bucket in buckets:
        for multiplier in (odd * GOLDEN & MASK for odd in count(1, 2)):
            own = {(each[0] * multiplier & MASK) >> 64 - _BITS: each for each in bucket.items()}
            if len(own) == len(bucket) and slots.keys().isdisjoint(own):
                break
        multipliers.append(multiplier)
        slots |= own
    keys, meanings = zip(*(slots.get(slot, slots[0]) for slot in range(2**_BITS)), strict=True)
    return struct.pack(f"<{_BUCKETS + 2**_BITS}Q", *multipliers, *keys) + b"".join(meanings)


def _meanings(version: int, seed: int) -> Iterator[tuple[int, bytes]]:
    def packed(spelling: str, use: Role | Use) -> bytes:
        hashed, role = hash_text(spelling, seed), role_of(use) or Role.WORD
        printed = print_of(spelling, hashed, is_number=role == Role.NUMBER)
        return _MEANING.pack(hashed, printed, role, use, WORD, role == Role.NUMBER)

    for spelling, (use, canonical) in entries(version).items():
        key = hash_text(spelling, seed)
        yield key, packed(spelling if use == Use.SCALE else canonical, use)
        if use == Use.SCALE:
            yield key + 1 & MASK, packed(canonical, Role.NUMBER)
