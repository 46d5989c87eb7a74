"""Rows as a batch sees them: its own changes, over those not yet committed, over the disk."""

import heapq
from bisect import bisect_left, insort
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter

from stream_dedup.engine.index.interface import Rows

_FEW = 64  # new keys, that are quicker to insert than to sort with the rest


class Layer:
    """One batch's changes. None is a row that it deleted."""

    def __init__(self) -> None:
        self.rows: dict[bytes, bytes | None] = {}
        self._ordered: list[bytes] = []

    def scan(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes | None]]:
        ordered, rows = self._ordered, self.rows
        if added := list(islice(reversed(rows), len(rows) - len(ordered))):
            if len(added) > _FEW:
                ordered += added
                ordered.sort()
            else:
                for key in added:
                    insort(ordered, key)
        places = range(bisect_left(ordered, first), bisect_left(ordered, end))
        return ((key, rows[key]) for key in map(ordered.__getitem__, places))


class Draft:
    """An earlier layer may reach the disk at any time, which changes nothing that this reads."""

    def __init__(self, committed: Rows, uncommitted: Sequence[Layer]) -> None:
        self.layer = Layer()
        self._layers = [self.layer, *reversed(uncommitted)]
        self._committed = committed
        self._read: dict[bytes, bytes | None] = {}

    def load(self, keys: Iterable[bytes]) -> None:
        """Reads them at once, in place of those that it had read."""
        wanted = sorted(set(keys))
        self._read = dict(zip(wanted, self._committed.get(wanted), strict=True))

    def get(self, key: bytes) -> bytes | None:
        for layer in self._layers:
            if key in layer.rows:
                return layer.rows[key]
        return self._read[key] if key in self._read else self._committed.get([key])[0]

    def scan(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        """Start no other scan while this one is in use."""
        parts = [
            *(each.scan(first, end) for each in self._layers),
            self._committed.scan(first, end),
        ]
        newest = (next(same) for _, same in groupby(heapq.merge(*parts, key=_key), _key))
        return ((key, value) for key, value in newest if value is not None)


_key = itemgetter(0)
