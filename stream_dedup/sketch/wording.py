"""What is stored in place of a text, to tell a repost from a changed message. Persisted.

A wording is a heading, the text's full links, its figures, its words and its sentences, each in
order. A long text has no words, and a short one no sentences. Each is an item of 32 bits, with its
role on top. native/text/wording.h mirrors this.
"""

from enum import IntEnum, IntFlag
from typing import NamedTuple, Self

MOST_ITEMS = 255  # a stored original counts them in one byte
MOST_LINKS = 16
MOST_WORDS = 192  # a text of more tokens is long
FEWEST_WORDS_FOR_SENTENCES = 64  # a shorter text is never compared with a long one by sentence
MOST_FIGURES = MOST_ITEMS - 1 - MOST_LINKS - MOST_WORDS

WORD = 6  # the weight of one, which says as much as two ideographs, or three kana or Thai letters
PRINT_BITS = 24
ROLE_SHIFT = 28
# Under its role a sentence has hashes of its plain words, of the last of them, and of its facts.
FRAME_BITS, TAIL_BITS, FACT_BITS = 10, 8, 10


class Role(IntEnum):
    WORD = 0
    DIRECTION = 1  # a word that has an opposite: up, before, approved
    CHARACTER = 2  # of a script without spaces
    NUMBER = 3  # or a date
    NEGATION = 4
    CORRECTION = 5  # turns what it stands beside: false, cancelled, resolved
    SIGN = 6  # a currency, a comparison, an arrow, a tick
    TAG = 7  # a mention or a hashtag
    EMOJI = 8
    SMALL = 9  # says little: an article, a label, an exclamation
    FRAGMENT = 10  # the last word of a text that is cut off, which may be a part of one
    LINK = 11
    SENTENCE = 12
    HEADING = 13
    FIGURE = 14  # a number as distinct_numbers lists it, however long the text
    NOTICE = 15  # a sentence that corrects or updates the text around it


class Mark(IntFlag):
    OPENS = 1 << 24  # a clause: punctuation other than a comma comes before it
    CAPITAL = 1 << 25
    ACCENTED = 1 << 26
    ASIDE = 1 << 27  # a tag at either end, a publisher's name, or a comment before "RT @name"


class Trait(IntFlag):
    """Of a whole text. The heading holds them."""

    HAS_WORDS = 1
    IS_SHORT = 2  # under four words, so that each one counts
    IS_CUT = 4
    IS_ATTRIBUTED = 8  # it has a marker such as "RT @name"
    IS_TONAL = 16  # half of its words have accents, which then tell words apart
    IS_TITLED = 32  # most of its words have capitals, which then mark no names


class Print(NamedTuple):
    """A word in 24 bits."""

    initial: int  # 5 bits of the first letter
    length: int  # up to LONGEST
    total: int  # of the letters' values, in 10 bits
    check: int  # 5 bits of the word's hash, plus its accents

    @classmethod
    def of(cls, item: int) -> Self:
        return cls(item >> 19 & 31, item >> 15 & 15, item >> 5 & 1023, item & 31)

    @property
    def bits(self) -> int:
        length = min(self.length, LONGEST)
        return self.initial % 32 << 19 | length << 15 | self.total % 1024 << 5 | self.check % 32


LONGEST = 15
# By code point modulo 32.
LETTER_VALUES = (
    613, 100, 167, 211, 283, 101, 353, 431, 499, 103, 557, 659, 719, 787, 853, 107,
    911, 967, 41, 213, 139, 112, 251, 317, 389, 463, 216, 523, 587, 691, 751, 823,
)  # fmt: skip


def print_of(text: str, hashed: int, *, is_number: bool) -> int:
    total = hashed >> 48 if is_number else sum(LETTER_VALUES[ord(c) % 32] for c in text)
    return Print(ord(text[0]), len(text), total, hashed >> 59).bits
