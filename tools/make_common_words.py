"""Writes engine/common_words.bin, a Bloom filter of the common words of forty languages.

It needs wordfreq 3.1.1, by Robyn Speer, whose lists are frozen and under CC BY-SA 4.0.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np
import wordfreq

from stream_dedup.engine.glossary import COMMON_PATH, RARE, places_of
from stream_dedup.sketch import unicode
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.sketch.reference.folding import fold
from stream_dedup.sketch.unicode import ACCENTS

BITS_A_WORD = 12
UNSPACED = {"zh", "ja"}  # their characters are never respelled
RAREST_ENGLISH = 1.7  # on the Zipf scale. The other lists end at 3, or one word in a million
TYPO_ODDS = 2  # on that scale: a slip from a word a hundred times as common is no word itself


@cache
def folded(character: str) -> tuple[str, int]:
    cells = [cell.character for cell in fold(character, unicode.table(RECIPE_VERSION))]
    accents = sum((ord(c) - ACCENTS[0]) % 31 + 1 for c in cells if ord(c) in ACCENTS)
    return "".join(c for c in cells if c != "'" and ord(c) not in ACCENTS), accents


def key_of(word: str, rank: int) -> tuple[str, int]:
    letters, accents = zip(*map(folded, word), strict=True)
    return "".join(letters), sum(accents) + rank


def slips_of(word: str) -> Iterator[str]:
    for at in range(1, len(word)):
        yield word[:at] + word[at + 1 :]
        yield word[:at] + word[at + 1 : at + 2] + word[at] + word[at + 2 :]
        yield from (word[:at] + letter + word[at:] for letter in "abcdefghijklmnopqrstuvwxyz")
        if word[at] in "aeiou":
            yield from (word[:at] + vowel + word[at + 1 :] for vowel in "aeiou")


def rarer_english() -> Iterator[str]:
    shares = wordfreq.get_frequency_dict("en", "large")
    for word, share in shares.items():
        is_in_range = 10 ** (RAREST_ENGLISH - 9) <= share < 1e-6
        if (
            is_in_range
            and max(shares.get(s, 0) for s in [word, *slips_of(word)]) < share * 10**TYPO_ODDS
        ):
            yield word


if __name__ == "__main__":
    languages = wordfreq.available_languages("small").keys() - UNSPACED
    words = {word for each in languages for word in wordfreq.iter_wordlist(each, "small")}
    keys = {key_of(word, 0) for word in words} | {key_of(word, RARE) for word in rarer_english()}
    bits = np.zeros(BITS_A_WORD * len(keys), np.bool_)
    for key in keys:
        bits[places_of(*key, len(bits))] = True
    COMMON_PATH.write_bytes(np.packbits(bits, bitorder="little").tobytes())
