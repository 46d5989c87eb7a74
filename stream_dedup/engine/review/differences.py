"""The words that differ between two texts as the rule reads them, and where they stand."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import takewhile
from operator import eq
from typing import NamedTuple

from stream_dedup.engine.reference.alignment import Span
from stream_dedup.engine.reference.changes import compare
from stream_dedup.engine.reference.reading import read_text
from stream_dedup.engine.rule import Checks
from stream_dedup.sketch import unicode
from stream_dedup.sketch.features.entities import decode_entities, utf8
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.sketch.reference.folding import fold
from stream_dedup.sketch.sketcher import Sketcher

Mark = tuple[int, int]  # a start and an end, in code points

_PIECE = re.compile(r"\w+|\S")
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
    readings = sketcher.texts.readings(sketcher.readable(texts, links))
    old, new = (utf8(each).decode(errors="surrogatepass") for each in readings)
    if old == new:
        return Comparison(texts[1], [], [], [])
    recipe = sketcher.recipe
    finding = compare(read_text(new, recipe), read_text(old, recipe), checks | Checks.WORDS)
    found = [each for each in dict.fromkeys([*finding.changes, *finding.others]) if any(each)]
    found.sort(key=lambda each: (each.new.start, each.old.start))
    return Comparison(
        texts[1],
        [(each.old.written, each.new.written) for each in found],
        _marks([each.old for each in found], old, texts[0]),
        _marks([each.new for each in found], new, texts[1]),
    )


def _marks(spans: list[Span], reading: str, text: str) -> list[Mark]:
    """In order, and apart. Words that the text lacks, such as a field's link, get none."""
    ends: list[int] = []
    fold(read := decode_entities(reading), unicode.table(RECIPE_VERSION), ends)
    places, marks = _places(read, text), list[Mark]()
    for start, end in sorted({word.cells for span in spans for word in span.words}):
        last = max(bisect_left(ends, end) + 1, bisect_right(ends, end))
        if found := [at for at in places[bisect_right(ends, start) : last] if at is not None]:
            is_joined = marks and not any(map(str.isalnum, text[marks[-1][1] : found[0]]))
            marks.append((marks.pop()[0] if is_joined else found[0], found[-1] + 1))
    return marks


def _places(read: str, text: str) -> list[int | None]:
    """Where each character that was read stands in the text, which may have markup as well."""
    at = sum(takewhile(bool, map(eq, read, text)))
    places: list[int | None] = [*range(at), *[None] * (len(read) - at)]
    for piece in _PIECE.finditer(read, at):
        if (found := text.find(piece[0], at, at + _REACH + len(piece[0]))) >= 0:
            at = found + len(piece[0])
            places[piece.start() : piece.end()] = range(found, at)
    return places
