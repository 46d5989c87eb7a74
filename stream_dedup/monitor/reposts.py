"""Which originals were reposted most in the last minute, in bounded memory."""

from collections import Counter, deque
from collections.abc import Collection, Iterable
from itertools import chain
from operator import itemgetter
from typing import Generic, TypeVar

_SLICE_S = 10
_SLICES = 6
_MOST_COUNTED = 5000  # names in the open slice; past that, all but the leaders are dropped
_LEADERS = 200

Key = TypeVar("Key")


class Reposts(Generic[Key]):
    """Where names had to be dropped, a count may fall short of the truth. It never exceeds it."""

    def __init__(self) -> None:
        self._open = Counter[Key]()
        self._number = 0
        self._closed: deque[tuple[int, Counter[Key]]] = deque(maxlen=_SLICES)
        self.authors: dict[Key, int | None] = {}  # since each original came
        self.times_ms: dict[Key, int | None] = {}  # of each one's latest copy

    def add(self, names: Collection[Key], now_s: float, times_ms: Iterable[int] = ()) -> None:
        self._advance(now_s)
        self.times_ms.update(zip(names, times_ms, strict=False))
        self._open.update(names)
        if len(self._open) > _MOST_COUNTED:
            self._open = _leaders(self._open)
            self.times_ms = self._of_counted(self.times_ms)

    def note_authors(self, authors: Iterable[tuple[Key, int | None]]) -> None:
        self.authors.update(authors)
        if len(self.authors) > 2 * _MOST_COUNTED:
            self.authors = self._of_counted(self.authors)

    def leaders(self, count: int, now_s: float) -> list[tuple[Key, int]]:
        self._advance(now_s)
        totals = _leaders(self._open)
        for number, counts in self._closed:
            if number > self._number - _SLICES:
                totals.update(counts)
        return totals.most_common(count)

    def _of_counted(self, notes: dict[Key, int | None]) -> dict[Key, int | None]:
        kept = list(chain(self._open, *(counts for _, counts in self._closed)))
        return dict(zip(kept, map(notes.get, kept), strict=True))

    def _advance(self, now_s: float) -> None:
        number = int(now_s // _SLICE_S)
        if number != self._number:
            self._closed.append((self._number, _leaders(self._open)))
            self._open, self._number = Counter(), number
            self.times_ms = self._of_counted(self.times_ms)


def _leaders(counts: Counter[Key]) -> Counter[Key]:
    # Unlike most_common(n), sorted() has no loop in Python.
    return Counter(dict(sorted(counts.items(), key=itemgetter(1), reverse=True)[:_LEADERS]))
