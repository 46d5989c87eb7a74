"""The rule: take away decoration, and what is left must be the original or a piece of it.

native/judge/changes.c mirrors this.
"""

from collections.abc import Sequence
from typing import NamedTuple

from stream_dedup.engine.glossary import Kind
from stream_dedup.engine.reference import pages, posts
from stream_dedup.engine.reference.alignment import Difference, Span
from stream_dedup.engine.reference.reading import SHORTEST_PAGE, Break, Link, Reading, Word
from stream_dedup.engine.rule import Checks
from stream_dedup.sketch.wording import MOST_WORDS, Role


class Finding(NamedTuple):
    changes: Sequence[Difference]  # without any, the message is a copy
    others: Sequence[Difference] = ()  # decoration, and what was cut
    is_whole: bool = False  # the message is more than a piece of the original


def compare(message: Reading, original: Reading, checks: Checks) -> Finding:
    old, new = ([word.key for word in text.figures] for text in (original, message))
    if Checks.NUMBERS in checks and not is_excerpt(new, old):
        return _replaced(original.figures, message.figures)
    if Checks.WORDS not in checks:
        return Finding([])
    gone, fresh = _lacking(original.links, message.links), _lacking(message.links, original.links)
    if gone and fresh:
        return _replaced(gone, fresh)
    if not (message.has_words and original.has_words):
        is_changed = pages.changes_prints(message.sentences, original.sentences)
        return _replaced([], []) if is_changed else Finding([])
    if are_pages(message, original, checks):
        return Finding(*pages.compare(message, original))
    return Finding(*posts.compare(message, original))


def are_pages(message: Reading, original: Reading, checks: Checks) -> bool:
    fewer, more = sorted(len(text.words) for text in (message, original))
    return fewer >= SHORTEST_PAGE and (Checks.PAGES in checks or more > MOST_WORDS)


def is_excerpt(part: list[int], whole: list[int]) -> bool:
    return any(whole[at : at + len(part)] == part for at in range(len(whole) - len(part) + 1))


def _lacking(links: list[Link], others: list[Link]) -> list[Word]:
    known = {link.key for link in others}
    fresh = (link for link in links if link.key not in known)
    return [Word(link.key, Role.LINK, Break.NONE, Kind.NONE, "", link.written) for link in fresh]


def _replaced(old: list[Word], new: list[Word]) -> Finding:
    return Finding([Difference(Span.of(Reading(old)), Span.of(Reading(new)))])
