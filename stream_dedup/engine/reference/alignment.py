"""Lines two wordings up, and finds the places where they differ."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import pairwise, takewhile
from typing import NamedTuple

from stream_dedup.sketch.wording import ALIKE, LETTER_VALUES, Item, Role, Trait, Wording

_SPELLED = (Role.WORD, Role.DIRECTION, Role.CORRECTION, Role.TAG, Role.SMALL)
# The fewest letters at which a slip is likelier than another word.
_A_SLIP, _ONE_MORE, _ONE_ALIKE = 4, 5, 7
_HEADLINE = 6  # words in a row with capitals
_PLURAL = LETTER_VALUES[ord("s") % 32]

Block = tuple[int, int, int]  # where it starts in the original and in the message, and its length


class Word(NamedTuple):
    """One that the other text lacks at this place."""

    item: Item
    role: int
    is_attached: bool  # it is in one clause with words that the texts share
    is_content: bool
    is_new: bool  # content that the other text has nowhere
    is_name: bool


class Difference(NamedTuple):
    old: list[Word]  # of the original
    new: list[Word]  # of the message
    is_edge: bool  # it comes before or after all that they share
    is_last: bool


def differences(message: Wording, original: Wording) -> Iterator[Difference]:
    old, new = original.words, message.words
    is_tonal = Trait.IS_TONAL in message.traits & original.traits
    blocks = _shared_blocks(old, new)
    starts = [(0, 0), *((a + size, b + size) for a, b, size in blocks)]
    ends = [*((a, b) for a, b, _ in blocks), (len(old), len(new))]
    for place, ((a, b), (a_end, b_end)) in enumerate(zip(starts, ends, strict=True)):
        while a < a_end and b < b_end and is_same_word(old[a], new[b], is_tonal):
            a, b = a + 1, b + 1
        while a < a_end and b < b_end and is_same_word(old[a_end - 1], new[b_end - 1], is_tonal):
            a_end, b_end = a_end - 1, b_end - 1
        if (a < a_end or b < b_end) and not _is_respaced(old[a:a_end], new[b:b_end]):
            is_last = place == len(blocks)
            is_edge = is_last or place == 0
            gone = _words(original, range(a, a_end), message, is_edge=is_edge)
            fresh = _words(message, range(b, b_end), original, is_edge=is_edge)
            yield Difference(gone, fresh, is_edge, is_last)


def _words(text: Wording, places: range, other: Wording, *, is_edge: bool) -> list[Word]:
    """At either end, two words in a row that the other text has too have only moved."""
    every, known = text.words, [word.print for word in other.words]
    pairs = set(pairwise(known)) if is_edge else set()
    moved = {
        at
        for a, b in pairwise(places)
        if (every[a].print, every[b].print) in pairs
        for at in (a, b)
    }

    def described(at: int) -> Word:
        item = every[at]
        joins_left = places.start > 0 and not any(w.opens for w in every[places.start : at + 1])
        joins_right = places.stop < len(every) and not any(
            w.opens for w in every[at + 1 : places.stop + 1]
        )
        is_content = item.role < Role.SIGN or (
            Trait.IS_SHORT in text.traits and item.role != Role.TAG
        )
        return Word(
            item,
            item.role,
            is_attached=(joins_left or joins_right) and not item.is_aside,
            is_content=is_content,
            is_new=is_content and item.print not in known,
            is_name=is_content and _is_name(text, at),
        )

    return [described(at) for at in places if at not in moved]


def _is_name(text: Wording, at: int) -> bool:
    """A capital marks none at the start of a clause, or in a headline."""
    if not text.words[at].is_capital or text.words[at].opens or Trait.IS_TITLED in text.traits:
        return False
    sides = reversed(text.words[:at]), text.words[at:]
    return sum(len(list(takewhile(lambda w: w.is_capital, side))) for side in sides) < _HEADLINE


def is_same_word(a: Item, b: Item, is_tonal: bool) -> bool:
    """Or one with other accents, two letters swapped, one letter more, or one for its like."""
    x, y = a.print, b.print
    if x == y:
        return True
    if is_tonal or a.role not in _SPELLED or b.role not in _SPELLED or x.initial != y.initial:
        return False
    apart = (x.total - y.total if x.length >= y.length else y.total - x.total) % 1024
    length = max(x.length, y.length)
    if x.length != y.length:
        least = _A_SLIP if apart == _PLURAL else _ONE_MORE
        return abs(x.length - y.length) == 1 and apart in LETTER_VALUES and length >= least
    if apart == 0:
        return length >= _A_SLIP or a.is_accented != b.is_accented
    if (a.role == Role.SMALL) != (b.role == Role.SMALL):  # a common word, and one much like it
        return length >= _A_SLIP
    return min(apart, 1024 - apart) <= ALIKE and length >= _ONE_ALIKE and not b.is_capital


def _shared_blocks(old: list[Item], new: list[Item]) -> list[Block]:
    """The longest run of shared words, and then the same to either side of it."""
    a, b = [word.print for word in old], [word.print for word in new]
    blocks: list[Block] = [*SequenceMatcher(None, a, b, autojunk=False).get_matching_blocks()[:-1]]

    def are_apart(first: Block, second: Block) -> bool:
        between = old[first[0] + first[2] : second[0] + 1], new[first[1] + first[2] : second[1] + 1]
        return any(word.opens for words in between for word in words)

    # A lone word at either end, in another clause than the next shared ones, is there by chance.
    while len(blocks) > 1 and blocks[0][2] == 1 and are_apart(*blocks[:2]):
        del blocks[0]
    while len(blocks) > 1 and blocks[-1][2] == 1 and are_apart(*blocks[-2:]):
        del blocks[-1]
    return blocks


def _is_respaced(old: list[Item], new: list[Item]) -> bool:
    """Such as "e-mail" and "email"."""

    def letters(words: list[Item]) -> tuple[int, int, int]:
        length, total = sum(w.print.length for w in words), sum(w.print.total for w in words)
        return words[0].print.initial, length, total % 1024

    return min(len(old), len(new)) == 1 and len(old) != len(new) and letters(old) == letters(new)
