"""Where two texts differ, as the rule lines them up. native/judge/differences.c mirrors this."""

from stream_dedup.engine.reference import pages
from stream_dedup.engine.reference.alignment import POST_RUN, Span, differences
from stream_dedup.engine.reference.changes import are_pages
from stream_dedup.engine.reference.reading import Reading
from stream_dedup.engine.reference.spelling import Speller
from stream_dedup.engine.rule import Checks

# In cells: 1 more than the first word's start, and the last one's start and end. 0 is no words.
Extent = tuple[int, int, int]


def listed(message: Reading, original: Reading, checks: Checks) -> list[tuple[Extent, Extent]]:
    """The original's and the message's at each place, and then for each link that is replaced."""
    speller, whole = Speller(message, original), (Span.of(original), Span.of(message))
    if are_pages(message, original, checks):
        rough = differences(*whole, pages.LONG_RUN, speller)
        found = [each for part in rough for each in differences(*part, pages.RUN, speller)]
    else:
        found = differences(*whole, POST_RUN, speller)
    words = [(_extent(old), _extent(new)) for old, new in found if old or new]
    return words + list(zip(_lacking(original, message), _lacking(message, original), strict=False))


def _extent(span: Span) -> Extent:
    return (span.words[0].cells[0] + 1, *span.words[-1].cells) if span else (0, 0, 0)


def _lacking(text: Reading, other: Reading) -> list[Extent]:
    known = {link.key for link in other.links}
    return [
        (each.start + 1, each.start, each.start) for each in text.links if each.key not in known
    ]
