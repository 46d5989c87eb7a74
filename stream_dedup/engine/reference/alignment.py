"""Lines two texts up, and finds the places where their words differ."""

import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import NamedTuple

from stream_dedup.engine.glossary import Kind
from stream_dedup.engine.reference.reading import ORNAMENTS, Break, Reading, Word
from stream_dedup.engine.reference.spelling import Speller
from stream_dedup.sketch.wording import WORD

POST_RUN = 2
_LONGEST_COMPOUND = 3  # words


@dataclass(frozen=True)
class Span:
    text: Reading
    start: int
    end: int

    @classmethod
    def of(cls, text: Reading) -> "Span":
        return cls(text, 0, len(text.words))

    def __len__(self) -> int:
        return self.end - self.start

    def __contains__(self, at: int) -> bool:
        return self.start <= at < self.end

    @property
    def words(self) -> list[Word]:
        return self.text.words[self.start : self.end]

    @property
    def written(self) -> str:
        parts = (
            " " * (word.weight >= WORD or bool(word.before)) + word.written for word in self.words
        )
        return unicodedata.normalize("NFC", "".join(parts).strip())

    @property
    def opening(self) -> Break:
        return self.text.before(self.start)

    @property
    def closing(self) -> Break:
        return self.text.before(self.end)

    @property
    def weight(self) -> int:
        return sum(word.weight for word in self.words)

    @property
    def kinds(self) -> Kind:
        return reduce(or_, {word.kind for word in self.words}, Kind.NONE)

    @property
    def says_nothing(self) -> bool:
        return all(Kind.FILLER in word.kind for word in self.words)

    @property
    def is_ornament(self) -> bool:
        return all(word.role in ORNAMENTS or Kind.FILLER in word.kind for word in self.words)

    @property
    def is_in_title(self) -> bool:
        """Whether most of the other words have capitals, which then mark no names."""
        others = self.text.capitals - sum(word.is_capital for word in self.words)
        return 2 * others > len(self.text.words) - len(self)

    def until(self, end: int) -> "Span":
        return Span(self.text, self.start, end)

    def since(self, start: int) -> "Span":
        return Span(self.text, start, self.end)

    def first(self, breaks: Break) -> "Span":
        places = range(self.start + 1, self.end)
        return self.until(next((at for at in places if self.text.before(at) & breaks), self.end))

    def last(self, breaks: Break) -> "Span":
        places = range(self.end - 1, self.start, -1)
        return self.since(next((at for at in places if self.text.before(at) & breaks), self.start))

    def split(self, breaks: Break) -> Iterator["Span"]:
        rest = self
        while rest:
            yield (part := rest.first(breaks))
            rest = rest.since(part.end)


class Difference(NamedTuple):
    old: Span  # of the original
    new: Span  # of the message


def differences(old: Span, new: Span, run: int, speller: Speller) -> list[Difference]:
    """What lies before, between and after the runs that the two share. The ends may be empty.

    After a difference, the texts meet again at the nearest place where `run` words agree. In a
    post, the first word or the last is enough.
    """
    olds, news = old.text.words, new.text.words
    places = defaultdict[tuple[int, ...], deque[int]](deque)
    for at in range(old.start, old.end - run + 1):
        places[_keys(olds[at : at + run])].append(at)

    def next_meeting(a: int, b: int) -> tuple[int, int]:
        best = old.end, new.end
        if run <= POST_RUN and a < old.end and b < new.end:
            if a == b == 0 and speller.are_equal(olds[0], news[0]):
                return 0, 0
            if (
                old.end == len(olds)
                and new.end == len(news)
                and speller.are_equal(olds[-1], news[-1])
            ):
                best = old.end - 1, new.end - 1
        for at in range(b, new.end - run + 1):
            if a + at >= sum(best):
                break
            found = places[_keys(news[at : at + run])]
            while found and found[0] < a:
                found.popleft()
            if found and found[0] + at < sum(best) and speller.are_equal(olds[found[0]], news[at]):
                best = found[0], at
        return best

    found: list[Difference] = []
    a, b = old.start, new.start
    while True:
        a_end, b_end = next_meeting(a, b)
        is_last = a_end == old.end
        whole = Difference(Span(old.text, a, a_end), Span(new.text, b, b_end))
        found.append(narrowed(whole, speller, from_left=a > 0, from_right=a_end < len(olds)))
        if is_last:
            return found
        a, b = a_end, b_end
        while a < old.end and b < new.end and speller.are_equal(olds[a], news[b]):
            a, b = a + 1, b + 1


def _keys(words: list[Word]) -> tuple[int, ...]:
    return tuple(word.key for word in words)


def narrowed(
    whole: Difference, speller: Speller, *, from_left: bool, from_right: bool
) -> Difference:
    """Without the words beside a shared run that are the same in another spelling."""
    old, new = whole.old, whole.new
    while from_left and (taken := _same_start(old.words, new.words, speller, 1)):
        old, new = old.since(old.start + taken[0]), new.since(new.start + taken[1])
    while from_right and (taken := _same_start(old.words[::-1], new.words[::-1], speller, -1)):
        old, new = old.until(old.end - taken[0]), new.until(new.end - taken[1])
    return Difference(old, new)


def _same_start(
    old: list[Word], new: list[Word], speller: Speller, step: int
) -> tuple[int, int] | None:
    """How many words of each make the first that they share, with any fillers before it."""
    for a, b in (0, 0), (_fillers(old), _fillers(new)):
        if a == len(old) or b == len(new):
            break
        if speller.are_same(old[a], new[b]):
            return a + 1, b + 1
        for count in range(2, _LONGEST_COMPOUND + 1):
            if a + count <= len(old) and speller.is_joined(new[b], old[a : a + count][::step]):
                return a + count, b + 1
            if b + count <= len(new) and speller.is_joined(old[a], new[b : b + count][::step]):
                return a + 1, b + count
    return None


def _fillers(words: list[Word]) -> int:
    return next((at for at, word in enumerate(words) if Kind.FILLER not in word.kind), len(words))
