"""Writes each recipe's Unicode table, the normaliser's view of every code point.

A table is part of its recipe and is frozen: this script records how they were made, on Python 3.11
with unicodedata2 18.0.0, regex 2026.12.23, and Unicode's confusables.txt as confusable-homoglyphs
3.3.1 packages it. sketch/unicode.py describes the layout.
"""

import lzma
from collections.abc import Callable
from pathlib import Path

import numpy as np
import regex
import unicodedata2 as ucd
from confusable_homoglyphs.confusables import confusables_data

from stream_dedup.sketch.unicode import (
    ACCENTS,
    BLOCK,
    CODE_POINTS,
    FLAGGED,
    KIND_SHIFT,
    LONGEST_EXPANSION,
    LOOK_ALIKE,
    TWIN_SHIFT,
    UPPER,
    Kind,
    table_path,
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

# These came with recipe 2.
SEPARATORS = {"–": "-", **dict.fromkeys("—―•·", "|")}
STOP = regex.compile(r"\p{Sentence_Terminal}")
SIGNS = regex.compile(
    r"\b(?:ARROW|TRIANGLE|CIRCLE|SQUARE|CHECK MARK|CROSS MARK|BALLOT|MULTIPLICATION|TREND|THUMBS)\b"
)

# These came with recipe 3. Writers of Arabic, Persian and Urdu take each for the other.
VARIANTS = {"ة": "ه", "ۃ": "ه", "ۀ": "ه", "ە": "ه", "ہ": "ه", "ى": "ي", "ٱ": "ا"}
# Greek letters that pass for Latin ones in spam, though Unicode's data gives them no such twin.
TWINS = dict(zip("ϲϹκϰητωεχϵϳ", "cckkntwexej", strict=True))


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


def recipe1_cells(character: str) -> list[int]:
    cells = [(ord(c), kind_of(c), c.isdigit() or c in HAN_NUMERALS) for c in folded(character)]
    cells = [cell for cell in cells if cell[1] != Kind.DROPPED]
    if len(cells) > LONGEST_EXPANSION:
        cells = [(ord(character), Kind.SYMBOL, False)]
    upper = UPPER if "A" <= character <= "Z" else 0
    return [code | kind << KIND_SHIFT | FLAGGED * numeric | upper for code, kind, numeric in cells]


def twin_of(letter: str) -> str:
    """The Latin letter that a Cyrillic or Greek one looks like, if any."""
    if not regex.match(r"[\p{L}&&[\u0370-\u052f]]", letter, regex.V1):
        return ""
    for alike in (entry["c"] for entry in confusables_data.get(letter, ())):
        if regex.fullmatch("[A-Za-z]", alike):  # Unicode's data has one class for I and l
            return "i" if alike == "l" and letter.isupper() else alike.lower()
    # Cyrillic's small letters have the shapes of their capitals.
    return twin_of(letter.upper()) if letter.islower() and letter >= "\u0400" else ""


def is_sign_or_stop(cell: int) -> bool:
    """A sign states something, where another symbol decorates."""
    kind = cell >> KIND_SHIFT
    if kind not in (Kind.SYMBOL, Kind.PUNCTUATION):
        return False
    character = chr(cell & (UPPER - 1))
    if kind == Kind.PUNCTUATION:
        return bool(STOP.match(character))
    return ucd.category(character) in ("Sc", "Sm") or bool(SIGNS.search(ucd.name(character, "")))


def recipe2_cells(character: str) -> list[int]:
    if folded(character) in ("%", "‰"):
        return [ord(folded(character)) | Kind.SYMBOL << KIND_SHIFT | FLAGGED]
    decomposed = ucd.normalize("NFKD", character)
    accents = [mark for mark in map(ord, decomposed) if mark in ACCENTS]
    if "WITH STROKE" in ucd.name(character, ""):
        accents.append(ACCENTS[-1])
    cells = recipe1_cells(SEPARATORS.get(character, character))
    if not cells:
        return [mark | Kind.MARK << KIND_SHIFT for mark in accents]
    code, kind = cells[0] & (UPPER - 1), cells[0] >> KIND_SHIFT
    if kind == Kind.LETTER:
        cells[0] |= UPPER * (ucd.category(decomposed[0]) in ("Lu", "Lt"))
        if code >= 0x370 and (twin := twin_of(decomposed[0])):
            cells[0] |= LOOK_ALIKE | ord(twin) - ord("a") + 1 << TWIN_SHIFT
        cells += [mark | Kind.MARK << KIND_SHIFT for mark in accents]
    return [cell | FLAGGED * is_sign_or_stop(cell) for cell in cells[:LONGEST_EXPANSION]]


def recipe3_cells(character: str) -> list[int]:
    letter = VARIANTS.get(character) or VARIANTS.get(folded(character), character)
    cells = recipe2_cells(letter)
    if twin := TWINS.get(character):
        cells[0] &= ~(31 << TWIN_SHIFT)
        cells[0] |= LOOK_ALIKE | ord(twin) - ord("a") + 1 << TWIN_SHIFT
    return cells


def write(path: Path, cells_of: Callable[[str], list[int]]) -> None:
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
    path.write_bytes(lzma.compress(np.array(words, "<u4").tobytes()))


if __name__ == "__main__":
    for version, cells_of in enumerate([recipe1_cells, recipe2_cells, recipe3_cells], 1):
        write(table_path(version), cells_of)
