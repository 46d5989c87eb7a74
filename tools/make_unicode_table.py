"""Writes stream_dedup/sketch/unicode.xz, the normaliser's view of every code point.

The table is part of recipe version 1 and is frozen: this script records how it was made, on
Python 3.11 with unicodedata2 18.0.0 and regex 2026.12.23. sketch/unicode.py describes the layout.
"""

import lzma

import numpy as np
import regex
import unicodedata2 as ucd

from stream_dedup.sketch.unicode import (
    BLOCK,
    CODE_POINTS,
    KIND_SHIFT,
    LONGEST_EXPANSION,
    NUMERIC,
    TABLE_PATH,
    UPPER,
    Kind,
)

LOOK_ALIKES = {
    **dict.fromkeys("‘’‚‛ʼ`´′", "'"),
    **dict.fromkeys("“”„«»", '"'),
    **dict.fromkeys("−‐‑", "-"),
    **dict.fromkeys("\u3164\u2800\uffa0", " "),  # blanks that pass for letters or symbols
    "⋯": "...",
    "ı": "i",  # Turkish casing swaps the two
    "ی": "ي",  # Persian and Arabic keyboards
    "ک": "ك",
}
STYLED = regex.compile(
    r"(?:LATIN LETTER SMALL CAPITAL|NEGATIVE (?:CIRCLED|SQUARED) LATIN CAPITAL LETTER) ([A-Z])"
    r"|LATIN (?:SMALL|CAPITAL) LETTER ([A-Z]) WITH STROKE"
)
# The first that matches wins. Marks that writers may leave out are dropped: accents, and the
# vowel points of Hebrew and Arabic. Those of Indic and South-East Asian scripts spell the word.
KINDS = [
    (regex.compile(pattern, regex.V1), kind)
    for pattern, kind in [
        (r"\u200d", Kind.JOINER),
        (r"[\p{Emoji_Modifier}\U000e0020-\U000e007f]", Kind.MODIFIER),
        (r"\p{White_Space}", Kind.SPACE),
        (r"[\p{Default_Ignorable_Code_Point}\p{Cf}\p{Cc}\p{Me}\u0640]", Kind.DROPPED),
        (r"[\p{M}&&[\u0300-\u06ff\u08ca-\u08ff\u1ab0-\u1aff\u1dc0-\u1dff]]", Kind.DROPPED),
        (r"[\u20d0-\u20ff\ufe20-\ufe2f]", Kind.DROPPED),
        (r"\p{M}", Kind.MARK),
        (r"[0-9]", Kind.DIGIT),
        (r"\p{Regional_Indicator}", Kind.FLAG_HALF),
        (r"[[\p{L}\p{N}]&&[\p{Ideographic}\p{Han}\p{Yi}]]", Kind.IDEOGRAPH),
        (
            r"[\p{L}&&[\p{scx=Hiragana}\p{scx=Katakana}\p{Line_Break=SA}\p{Tibetan}"
            r"\p{Javanese}\p{Balinese}]]",
            Kind.SYLLABLE,
        ),
        (r"[\p{L}\p{N}]", Kind.LETTER),
        (r"[\p{P}\p{Sk}+<=>|~]", Kind.PUNCTUATION),
    ]
]
HAN_NUMERALS = set("〇零一二两兩三四五六七八九十百千万萬亿億")


def kind_of(character: str) -> Kind:
    # What is left is symbols and unassigned code points, where new emoji will go.
    return next((kind for pattern, kind in KINDS if pattern.match(character)), Kind.SYMBOL)


def plain(character: str) -> str:
    if character in LOOK_ALIKES:
        return LOOK_ALIKES[character]
    if styled := STYLED.fullmatch(ucd.name(character, "")):
        return (styled[1] or styled[2]).lower()
    return str(ucd.decimal(character)) if ucd.category(character) == "Nd" else character


def folded(character: str) -> str:
    is_hangul = "\uac00" <= character <= "\ud7a3"
    is_struck_symbol = ucd.normalize("NFD", character).endswith("\u0338")  # ≠ is not =
    if is_hangul or is_struck_symbol:
        return character
    decomposed = ucd.normalize("NFKD", ucd.normalize("NFKD", plain(character)).casefold())
    return "".join(map(plain, decomposed))


def cells_of(character: str) -> list[int]:
    cells = [(ord(c), kind_of(c), c.isdigit() or c in HAN_NUMERALS) for c in folded(character)]
    cells = [cell for cell in cells if cell[1] != Kind.DROPPED]
    if len(cells) > LONGEST_EXPANSION:
        cells = [(ord(character), Kind.SYMBOL, False)]
    upper = UPPER if "A" <= character <= "Z" else 0
    return [code | kind << KIND_SHIFT | NUMERIC * numeric | upper for code, kind, numeric in cells]


def main() -> None:
    block_count = CODE_POINTS // BLOCK
    entries, expansions = [], []
    for code in range(CODE_POINTS):
        cells = cells_of(chr(code))
        if len(cells) > 1:
            entries.append(Kind.EXPANDED << KIND_SHIFT | block_count + len(expansions))
            expansions += cells + [0] * (LONGEST_EXPANSION - len(cells))
        else:
            entries.append(cells[0] ^ code if cells else Kind.DROPPED << KIND_SHIFT)
    starts: dict[tuple[int, ...], int] = {}
    index = [
        starts.setdefault(
            tuple(entries[first : first + BLOCK]),
            block_count + len(expansions) + BLOCK * len(starts),
        )
        for first in range(0, CODE_POINTS, BLOCK)
    ]
    words = [*index, *expansions, *(entry for block in starts for entry in block)]
    TABLE_PATH.write_bytes(lzma.compress(np.array(words, "<u4").tobytes()))


if __name__ == "__main__":
    main()
