"""Whether a message may join a story, and how that changes the story."""

from typing import NamedTuple, Self

from stream_dedup.sketch.terms import IS_NAME, IS_OPENING, STEM_SHIFT

PROBED_ALONE = 4  # the newest original with one of a message's so many heaviest terms is weighed
_PROFILE_TERMS = 24
# What two middling words weigh in a story of one message, or one in a story that is all about it.
_LEAST_EVIDENCE = 16
_LARGEST_SIZE = 254  # then the counts are halved, so that a long story can move on


class Story(NamedTuple):
    """As it stood once some message had joined it. Each original keeps the one that it made."""

    id: str
    profile: list[tuple[int, int]]  # terms, each with the number of its messages that had it
    size: int = 1
    naming: int = 0  # how many of its messages had a name

    @classmethod
    def opened(cls, id: str, terms: list[int]) -> Self:
        return cls(id, [(term, 1) for term in terms], 1, _has_name(terms))

    def pull(self, terms: list[int], threshold: float) -> float:
        """0 if a message may not join. Of two that it may, the closer and larger pulls harder."""
        places, shared = _places(terms), []
        product = evidence = 0
        for term, count in self.profile:
            if (place := places.get(_stem(term))) is not None:
                shared.append((place, term))
                product += count * _weight(term) * _weight(terms[place])
                evidence += count * _weight(terms[place])
        # One word is enough only once several messages have shown that the story is about it.
        is_thin = evidence < _LEAST_EVIDENCE * (self.size + 1) or len(shared) == self.size == 1
        if is_thin or self._has_other_subject(terms, shared):
            return 0
        norm = sum((count * _weight(term)) ** 2 for term, count in self.profile)
        closeness = float(product) * product / (float(norm) * sum(_weight(t) ** 2 for t in terms))
        # A large story has many terms that any one of its messages lacks.
        least = threshold if len(shared) == 1 else threshold * (self.size + 1) / (2 * self.size)
        return closeness * self.size if closeness >= least * least else 0

    def joined(self, terms: list[int]) -> Self:
        places, halves = _places(terms), self.size >= _LARGEST_SIZE
        profile = [
            (term, count >> halves)
            if (place := places.pop(_stem(term), None)) is None
            else (term | terms[place] & IS_NAME, (count >> halves) + 1)
            for term, count in self.profile
        ]
        profile += [(terms[place], 1) for place in sorted(places.values())]
        kept = sorted((each for each in profile if each[1]), key=_share, reverse=True)
        counts = (self.size >> halves) + 1, (self.naming >> halves) + _has_name(terms)
        return type(self)(self.id, kept[:_PROFILE_TERMS], *counts)

    def _has_other_subject(self, terms: list[int], shared: list[tuple[int, int]]) -> bool:
        core = [term for term, count in self.profile if 2 * count >= self.size]
        names = [place for place, term in enumerate(terms) if term & IS_NAME]
        # 1. Both name something, and no name is in both.
        shares_name = any((terms[place] | term) & IS_NAME for place, term in shared)
        if names and 2 * self.naming >= self.size and not shares_name:
            return True

        # 2. They share one phrase, as in "files for bankruptcy", and each says it of another.
        places, stems = {place for place, _ in shared}, {_stem(term) for _, term in shared}
        own = {*names, *([0] if terms[0] & IS_OPENING else [])} - places
        other = [
            term for term in core if term & (IS_NAME | IS_OPENING) and _stem(term) not in stems
        ]
        subject = max(names, key=lambda place: _weight(terms[place]), default=None)
        theirs = max((each for each in self.profile if each[0] & IS_NAME), key=_share, default=None)
        shares_subject = subject in places or bool(theirs and _stem(theirs[0]) in stems)
        is_phrase = max(places) - min(places) + 1 == len(places)
        return bool(is_phrase and own and other and not shares_subject)


def _has_name(terms: list[int]) -> bool:
    return any(term & IS_NAME for term in terms)


def _stem(term: int) -> int:
    return term >> STEM_SHIFT


def _weight(term: int) -> int:
    return term & 0xFF


def _share(counted: tuple[int, int]) -> int:
    return _weight(counted[0]) * counted[1]


def _places(terms: list[int]) -> dict[int, int]:
    return {_stem(term): place for place, term in enumerate(terms)}
