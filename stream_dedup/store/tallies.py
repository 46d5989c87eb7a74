"""The originals' tallies: the newest in RAM and in the journal, and the rest sealed in RocksDB."""

import heapq
import math
import threading
from collections.abc import Callable
from itertools import islice

from stream_dedup.engine.index.interface import Changes
from stream_dedup.store.journal import Journal
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.layout import TALLIES, TALLY_KEY, SealedTallies, file_range

_ENTRY_BYTES = 130  # a dict's share, a number and the head of a bytes object
_MOST_FILES = 8  # a number may have to be sought in each

Layer = dict[int, bytes]


class TallyStore:
    """Implements `engine.index.interface.Tallies`. One thread decides, one commits and one seals.

    A tally sinks from layer to layer, and leaves one only once the next has it. So layers that
    were taken at one moment, over the disk at any later one, give the newest of each.
    """

    def __init__(self, database: Database, journal: Journal) -> None:
        self._database = database
        self._journal = journal
        self._lock = threading.Lock()
        self._decided: list[Layer] = []
        self._committed: Layer = {}
        self._sealing: Layer = {}
        self._sealed = journal.sealed_tallies()
        self._lowest = math.inf  # of the committed ones
        self._sealing_up_to = 0  # in messages
        self.unsealed_bytes = 0  # of all updates, as the journal holds each
        for layer in journal.tallies():
            self._add(layer)

    def get(self, numbers: set[int]) -> Layer:
        return self._found(numbers, *self._snapshot())

    def get_committed(self, numbers: set[int]) -> Layer:
        layers, sealed = self._snapshot()
        return self._found(numbers, layers[:2], sealed)

    def _found(self, numbers: set[int], layers: list[Layer], sealed: SealedTallies) -> Layer:
        found: Layer = {}
        for layer in layers:
            found.update({number: layer[number] for number in layer.keys() & numbers})
        if sealed.end_number:
            rest = sorted(n for n in numbers.difference(found) if n < sealed.end_number)
            rows = zip(rest, self._database.read_sealed(list(map(_key, rest))), strict=True)
            found.update({number: row for number, row in rows if row is not None})
        return found

    def between(
        self, first: int, end: int, most: int, where: Callable[[bytes], bool] = bool
    ) -> Layer:
        layers, _ = self._snapshot()
        rows = (row for row in self._database.scan_sealed(_key(first), _key(end)) if where(row[1]))
        found = {TALLY_KEY.unpack(key)[1]: row for key, row in islice(rows, most)}
        for layer in layers:
            found.update({n: layer[n] for n in list(layer) if first <= n < end and where(layer[n])})
        return {number: found[number] for number in heapq.nsmallest(most, found)}

    def put(self, tallies: Layer) -> None:
        if tallies:
            with self._lock:
                self._decided.append(tallies)

    def commit(self, changes: Changes) -> None:
        with self._lock:
            self._add(changes.tallies)
            self._decided = [layer for layer in self._decided if layer is not changes.tallies]

    def is_due(self, floor: int, most_bytes: int) -> bool:
        """Whether the committed ones should be sealed, which also drops those that have expired."""
        return self.unsealed_bytes > most_bytes or self._lowest < floor

    @property
    def is_sealing(self) -> bool:
        return bool(self._sealing)

    def start_sealing(self, messages: int) -> None:
        """Hands all that is committed to `seal_or_drop`, which must have done with the last."""
        with self._lock:
            self._sealing_up_to, self.unsealed_bytes, self._lowest = messages, 0, math.inf
            self._sealing, self._committed = self._committed, {}

    def has_chores(self, floor: int) -> bool:
        return self.is_sealing or self._sealed.has_expired(floor)

    def seal_or_drop(self, floor: int) -> None:
        with self._lock:
            layer, up_to, sealed = self._sealing, self._sealing_up_to, self._sealed
        self._database.flush_journal()  # or a power cut could leave the files ahead of it
        if live := sorted(number for number in layer if number >= floor):
            with self._database.new_file(TALLIES) as file:
                for number in live:
                    file[_key(number)] = layer[number]
            first = min(sealed.first_number, live[0]) if sealed.end_number else live[0]
            sealed = SealedTallies(first, max(sealed.end_number, live[-1] + 1), sealed.files + 1)
        if sealed.has_expired(floor):
            self._database.drop_pages(_key(0), _key(floor))
            is_empty = floor >= sealed.end_number
            sealed = SealedTallies() if is_empty else sealed._replace(first_number=floor)
        if sealed.files > _MOST_FILES:
            self._database.compact_sealed(*file_range(TALLIES))
            sealed = sealed._replace(files=1)
        self._journal.install_tallies(sealed, up_to if layer else 0)
        with self._lock:
            self._sealed = sealed
            if layer:
                self._sealing = {}

    def _add(self, layer: Layer) -> None:
        self._committed.update(layer)
        self._lowest = min(self._lowest, min(layer, default=math.inf))
        self.unsealed_bytes += _ENTRY_BYTES * len(layer) + sum(map(len, layer.values()))

    def _snapshot(self) -> tuple[list[Layer], SealedTallies]:
        """Oldest first."""
        with self._lock:
            return [self._sealing, self._committed, *self._decided], self._sealed


def _key(number: int) -> bytes:
    return TALLY_KEY.pack(TALLIES, number)
