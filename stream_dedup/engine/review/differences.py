"""The words that differ between two texts as the judge reads them, and where they stand."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

import numpy as np

from stream_dedup import _native
from stream_dedup.engine.rule import Checks, language_of
from stream_dedup.sketch import unicode
from stream_dedup.sketch.columns import TextColumn
from stream_dedup.sketch.features.entities import decode_entities
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.sketch.reference.folding import fold
from stream_dedup.sketch.sketcher import Sketcher

Mark = tuple[int, int]  # a start and an end, in code points

_PIECE = re.compile(r"\w+|\S")
_SIGNS_OR_LINK = re.compile(r"[^\w\s]+|\S*")
_IRREGULAR = re.compile(r"[^ -~\n]")  # without any, a cell is a character
_REACH = 2**14  # characters of markup that may lie between two words


class Comparison(NamedTuple):
    text: str  # the later one, as the index would keep it
    words: list[tuple[str, str]]  # the original's and the later one's, at each place
    old_marks: list[Mark]
    new_marks: list[Mark]


def compared(
    sketcher: Sketcher,
    checks: Checks,
    texts: tuple[str, str],
    links: Sequence[Sequence[str]] | None = None,
) -> Comparison:
    """Of an original and a later message, both masked. Decoration is a difference too."""
    assert sketcher.texts is not None
    readings = TextColumn.of(sketcher.texts.readings(sketcher.readable(texts, links)))
    if readings[0] == readings[1]:
        return Comparison(texts[1], [], [], [])
    listed = _native.list_differences(language_of(sketcher.recipe), readings.native, checks)
    extents = np.frombuffer(listed, np.uint32).reshape(-1, 2, 3).swapaxes(0, 1).tolist()
    old, new = map(decode_entities, readings)
    # A short post's links are among its words too.
    places = list(dict.fromkeys(zip(_spans(extents[0], old), _spans(extents[1], new), strict=True)))
    return Comparison(
        texts[1],
        [(old[slice(*a)], new[slice(*b)]) for a, b in places],
        _marks([a for a, _ in places], old, texts[0]),
        _marks([b for _, b in places], new, texts[1]),
    )


def _spans(extents: list[list[int]], read: str) -> list[Mark]:
    """From cells to the characters that were read."""
    ends: Sequence[int] = range(1, len(read) + 1)
    if _IRREGULAR.search(read):
        fold(read, unicode.table(RECIPE_VERSION), ends := list[int]())
    spans = []
    for after_first, last_start, last_end in extents:
        end = max(bisect_left(ends, last_end) + 1, bisect_right(ends, last_end))
        if last_start == last_end and (
            whole := _SIGNS_OR_LINK.match(read, bisect_right(ends, last_end))
        ):
            end = whole.end()
        spans.append((bisect_right(ends, after_first - 1), end) if after_first else (0, 0))
    return spans


def _marks(spans: list[Mark], read: str, text: str) -> list[Mark]:
    """In order, and apart. Words that the text lacks, such as a field's link, get none."""
    places, marks = _places(read, text), list[Mark]()
    for start, end in sorted(spans):
        if found := [at for at in places[start:end] if at is not None]:
            first, last = marks.pop() if marks and marks[-1][1] >= found[0] else (found[0], 0)
            marks.append((first, max(last, found[-1] + 1)))
    return marks


def _places(read: str, text: str) -> Sequence[int | None]:
    """Where each character that was read stands in the text, which may have markup as well."""
    if read.startswith(text):
        return range(len(text))
    at = sum(takewhile(bool, map(eq, read, text)))
    places: list[int | None] = [*range(at), *[None] * (len(read) - at)]
    for piece in _PIECE.finditer(read, at):
        if (found := text.find(piece[0], at, at + _REACH + len(piece[0]))) >= 0:
            at = found + len(piece[0])
            places[piece.start() : piece.end()] = range(found, at)
    return places
