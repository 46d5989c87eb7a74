"""Which originals were reposted most in the last minute, in bounded memory."""

from collections import Counter, deque
from collections.abc import Iterable, Mapping
from operator import itemgetter

_SLICE_S = 10
_SLICES = 6
_MOST_COUNTED = 5000  # ids in the open slice; past that, all but the leaders are dropped
_LEADERS = 200


class Reposts:
    """Where ids had to be dropped, a count may fall short of the truth. It never exceeds it."""

    def __init__(self) -> None:
        self._open = Counter[str]()
        self._number = 0
        self._closed: deque[tuple[int, Counter[str]]] = deque(maxlen=_SLICES)
        self.authors: dict[str, int | None] = {}  # since each original came

    def add(self, original_ids: Iterable[str], now_s: float) -> None:
        self._advance(now_s)
        self._open.update(original_ids)
        if len(self._open) > _MOST_COUNTED:
            self._open = _leaders(self._open)

    def note_authors(self, authors: Mapping[str, int | None]) -> None:
        self.authors.update(authors)
        if len(self.authors) > 2 * _MOST_COUNTED:
            counted = self._open.keys() | {id for _, counts in self._closed for id in counts}
            self.authors = {id: self.authors[id] for id in self.authors.keys() & counted}

    def leaders(self, count: int, now_s: float) -> list[tuple[str, int]]:
        self._advance(now_s)
        totals = _leaders(self._open)
        for number, counts in self._closed:
            if number > self._number - _SLICES:
                totals.update(counts)
        return totals.most_common(count)

    def _advance(self, now_s: float) -> None:
        number = int(now_s // _SLICE_S)
        if number != self._number:
            self._closed.append((self._number, _leaders(self._open)))
            self._open, self._number = Counter(), number


def _leaders(counts: Counter[str]) -> Counter[str]:
    # Unlike most_common(n), sorted() has no loop in Python.
    return Counter(dict(sorted(counts.items(), key=itemgetter(1), reverse=True)[:_LEADERS]))
