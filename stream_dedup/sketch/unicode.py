"""A recipe's frozen Unicode table, which keeps hashes the same under every version of Python.

It maps a code point to *cells*: 32 bits with a folded code point, its kind and some flags. The
table is one array. It starts with the position of each block of 256 entries. An entry is the
cell XOR the code point, so that equal blocks are stored once, or the position of several cells.
native/text/unicode.h mirrors these numbers.
"""

import lzma
from enum import IntEnum
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

CODE_POINTS = 0x110000
BLOCK = 256
LONGEST_EXPANSION = 4

CODE_MASK = 0x1FFFFF
UPPER = 1 << 21  # was a capital; in recipe 1, only of A to Z
# A numeral. Since recipe 2 also a symbol that is a sign, and punctuation that ends a sentence.
FLAGGED = 1 << 22
# Since recipe 2: a letter that looks Latin. Its code has that twin's place in the alphabet on top.
LOOK_ALIKE = 1 << 23
TWIN_SHIFT = 16
ACCENTS = range(0x300, 0x336)  # recipe 2 keeps these marks, though not as part of a word's hash
KIND_SHIFT = 24


class Kind(IntEnum):
    LETTER = 1
    DIGIT = 2
    MARK = 3
    IDEOGRAPH = 4
    SYLLABLE = 5  # a letter of an alphabet or syllabary that is written without spaces
    SYMBOL = 6
    FLAG_HALF = 7
    PUNCTUATION = 8
    SPACE = 9
    MODIFIER = 10  # a skin tone, or a tag of a regional flag
    JOINER = 11
    DROPPED = 12
    EXPANDED = 13


def table_path(version: int) -> Path:
    return Path(__file__).with_name(f"unicode-{version}.xz")


@cache
def table(version: int) -> NDArray[np.uint32]:
    return np.frombuffer(lzma.decompress(table_path(version).read_bytes()), "<u4")
