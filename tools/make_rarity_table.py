"""Writes sketch/rarity.bin: the rarity and the stem of the words of forty languages.

It needs wordfreq 3.1.1, by Robyn Speer, whose lists are frozen and under CC BY-SA 4.0, PyStemmer
3.1.0 and huggingface_hub. Which words are names comes from the order of multilingual BERT's
vocabulary, by Google, under Apache 2.0.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
import Stemmer
import wordfreq
from huggingface_hub import hf_hub_download

from stream_dedup.sketch import unicode
from stream_dedup.sketch.reference.folding import fold
from stream_dedup.sketch.reference.hashing import hash_text
from stream_dedup.sketch.reference.terms import (
    LONGEST_STEM,
    RAREST,
    Entry,
    home_of,
    letters_of,
    usual_entry,
)
from stream_dedup.sketch.terms import RARITY_PATH, RECIPE

VOCABULARY = "google-bert/bert-base-multilingual-cased", "vocab.txt"
# A word has its frequency in the language where it is commonest. Most of what looks English is.
OTHERS_SHARE = 0.3
LEAST_SHARE = {"en": 3e-7, "zh": 1e-6, "ja": 1e-6, "ko": 1e-6}  # rare words there need their bounds
USUAL_LEAST_SHARE = 7e-6
COMMON_CONTRACTION = 1e-4  # such as "it's"; a rarer word with that ending is a possessive
FULLEST = 0.75


@cache
def folded(word: str) -> str:
    return letters_of(fold(word, unicode.table(RECIPE.version)))


def capitalised() -> dict[str, bool]:
    """The vocabulary has the commoner spelling first."""
    words = Path(hf_hub_download(*VOCABULARY)).read_text().splitlines()
    return {folded(word): word[0].isupper() for word in reversed(words) if word.isalpha()}


def stem_of(word: str, language: str) -> str:
    try:
        return stemmer({"nb": "no", "sh": "sr"}.get(language, language)).stemWord(word)
    except KeyError:
        return word[:6]


stemmer = cache(Stemmer.Stemmer)


def entries() -> dict[str, Entry]:
    commonest: dict[str, tuple[float, str]] = {}
    for language in sorted(wordfreq.available_languages("small")):
        shares = wordfreq.get_frequency_dict(language, "large" if language == "en" else "small")
        for word, share in shares.items():
            is_possessive = word.endswith("'s") and share < COMMON_CONTRACTION
            if share >= LEAST_SHARE.get(language, USUAL_LEAST_SHARE) and not is_possessive:
                share *= 1 if language == "en" else OTHERS_SHARE
                if (key := folded(word)) and share > commonest.get(key, (0,))[0]:
                    commonest[key] = share, folded(stem_of(word, language))
    names, found = capitalised(), {}
    for word, (share, stem) in commonest.items():
        rarity = min(max(round(-4 * math.log10(100 * share)), 0), RAREST)
        length = min(
            max(next(n for n in range(len(stem), -1, -1) if word.startswith(stem[:n])), 3),
            len(word),
            LONGEST_STEM,
        )
        found[word] = Entry(rarity, length, names.get(word, rarity == RAREST))
    return {w: each for w, each in found.items() if each != usual_entry(w) or not w.isascii()}


if __name__ == "__main__":
    words = entries()
    table = np.zeros(round(len(words) / FULLEST), "<u4")
    for word, entry in sorted(words.items(), key=lambda each: (each[1].rarity, each[0])):
        at = home_of(hashed := hash_text(word, 0), len(table))
        while table[at]:
            at = (at + 1) % len(table)
        table[at] = hashed % 2**24 << 8 | entry.rarity << 4 | entry.stem << 1 | entry.is_name
    table.tofile(RARITY_PATH)
