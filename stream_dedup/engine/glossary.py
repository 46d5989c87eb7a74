"""What the rule knows of words: the few in glossary.txt, and which others are common."""

import struct
from collections import defaultdict
from enum import IntFlag
from functools import cache, lru_cache
from pathlib import Path

from stream_dedup.sketch import lexicon
from stream_dedup.sketch.reference.hashing import MASK, hash_text, mix
from stream_dedup.sketch.wording import print_of

PATH = Path(__file__).with_name("glossary.txt")
COMMON_PATH = Path(__file__).with_name("common_words.bin")  # tools/make_common_words.py writes it
_SLOTS, _SLOT = 8191, struct.Struct("<3Q")
PROBES = 8
RARE = 1 << 16  # added to the key of an English word that is known, but not common


class Kind(IntFlag):
    """glossary.txt says what each means. native/judge/glossary.h mirrors them."""

    NONE = 0
    FILLER = 1
    LABEL = 2
    REMARK = 4
    PUBLISHER = 8
    DENIAL = 16
    HEDGE = 32
    STATUS = 64
    PARTICIPLE = 128
    BOILERPLATE = 256
    HINT = 512
    SOURCE = 1024
    READER = 2048
    APPEAL = 4096
    REPORT = 8192
    SAME = 16384


@cache
def entries() -> dict[str, tuple[Kind, str]]:
    """Each spelling's kinds, and the spelling that it stands for."""
    kinds, usual = defaultdict[str, Kind](lambda: Kind.NONE), {}
    for heading, group in lexicon.groups_in(PATH):
        for spelling in group:
            kinds[spelling] |= Kind[heading.upper()]
            if len(group) > 1:
                usual[spelling] = group[0]
    return {spelling: (kind, usual.get(spelling, spelling)) for spelling, kind in kinds.items()}


@lru_cache(maxsize=8)
def kinds_by_print(seed: int) -> dict[int, Kind]:
    """For a word that is stored without its letters."""
    return {
        print_of(spelling, hash_text(spelling, seed), is_number=False): kind
        for spelling, (kind, _) in entries().items()
    }


@lru_cache(maxsize=8)
def glossary_table(seed: int) -> bytes:
    """The hash table of native/judge/glossary.c, by a spelling's hash or by its print.

    It also has the last two letters of each ending, which spare most words a search for theirs.
    """
    rows = {printed: (0, kind) for printed, kind in kinds_by_print(seed).items()}
    for spelling, (kind, usual) in entries().items():
        key = hash_text(spelling, 0)
        rows[key] = key if usual == spelling else hash_text(usual, 0), kind
        if spelling.startswith("-"):
            rows[hash_text(f"--{spelling[-2:]}", 0)] = 0, Kind.NONE
    slots: list[bytes | None] = [None] * _SLOTS
    for key, row in rows.items():
        at = key % _SLOTS
        while slots[at]:
            at = (at + 1) % _SLOTS
        slots[at] = _SLOT.pack(key, *row)
    return b"".join(slot or bytes(_SLOT.size) for slot in slots)


@cache
def common_words() -> bytes:
    """A Bloom filter, which takes three in a thousand other words for its own."""
    return COMMON_PATH.read_bytes()


def places_of(letters: str, accents: int, bits: int) -> list[int]:
    key = hash_text(letters, 0) + accents
    return [mix(key + (probe << 32) & MASK) % bits for probe in range(PROBES)]


def is_common(letters: str, accents: int) -> bool:
    bits = common_words()
    return all(bits[at // 8] >> at % 8 & 1 for at in places_of(letters, accents, 8 * len(bits)))


def is_known(letters: str, accents: int) -> bool:
    return is_common(letters, accents) or is_common(letters, accents + RARE)
