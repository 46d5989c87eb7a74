"""Code points to cells: no case, styles or invisible characters."""

import unicodedata
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch import unicode
from stream_dedup.sketch.unicode import BLOCK, CODE_MASK, KIND_SHIFT, Kind


class Cell(NamedTuple):
    character: str
    kind: Kind
    was_upper: bool = False
    is_flagged: bool = False  # see `unicode.FLAGGED`
    twin: str = ""  # the Latin letter that it looks like


def fold(text: str, table: NDArray[np.uint32], ends: list[int] | None = None) -> list[Cell]:
    """Adds to `ends` how many cells there are after each character."""
    cells: list[Cell] = []
    folded = {character: _cells_of(ord(character), table) for character in set(text)}
    for character in text:
        if character.isascii() and character.isprintable():
            cells += folded[character]
        else:
            for cell in folded[character]:
                _add(cell, cells)
        if ends is not None:
            ends.append(len(cells))
    return cells


def _add(cell: Cell, cells: list[Cell]) -> None:
    last = cells[-1] if cells else Cell("", Kind.SPACE)
    if cell.kind in (Kind.MODIFIER, Kind.JOINER):
        if last.kind in (Kind.SYMBOL, Kind.MODIFIER):  # elsewhere they are invisible
            cells.append(cell)
    elif syllable := _hangul(last.character, cell.character):
        cells[-1] = Cell(syllable, Kind.LETTER)
    elif cell.kind != Kind.DROPPED:
        cells.append(cell)


def _cells_of(point: int, table: NDArray[np.uint32]) -> list[Cell]:
    entry = int(table[int(table[point // BLOCK]) + point % BLOCK])
    words = [entry ^ point]
    if entry >> KIND_SHIFT == Kind.EXPANDED:
        words = table[entry & CODE_MASK :][: unicode.LONGEST_EXPANSION].tolist()
    return [_unpacked(word) for word in words if word]


@cache
def _unpacked(word: int) -> Cell:
    point, twin = word & CODE_MASK, ""
    if word & unicode.LOOK_ALIKE:
        place, point = divmod(point, 1 << unicode.TWIN_SHIFT)
        twin = chr(ord("a") + place - 1)
    flags = bool(word & unicode.UPPER), bool(word & unicode.FLAGGED)
    return Cell(chr(point), Kind(word >> KIND_SHIFT), *flags, twin)


def _hangul(first: str, second: str) -> str:
    """The syllable that two parts make, if any. This is the same in every Unicode version."""
    if not (first and "\u1161" <= second <= "\u11c2"):
        return ""
    composed = unicodedata.normalize("NFC", first + second)
    return composed if len(composed) == 1 else ""
