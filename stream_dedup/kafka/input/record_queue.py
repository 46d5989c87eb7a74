"""One input partition's records that are read and wait for their turn."""

from collections.abc import Iterator
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import source_of
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Partition
from stream_dedup.kafka.input.records import Records

_UNHEARD_MS = -(2**63)  # before every record, those without a timestamp too
_SMALL_PART = 2**16  # its weight; the next are added to it, as each part has a cost of its own


class RecordQueue:
    def __init__(self, partition: Partition, log_name: str, offset: int) -> None:
        self.partition = partition
        self.log_name = log_name
        self.source = source_of(log_name)
        self.position = offset  # of the first record not yet taken
        self.read_up_to = offset
        self.stop = NO_LIMIT  # it takes no record from this offset on
        self.end = -1  # the partition's, as of the last fetch
        self.is_at_end = False  # all that is committed was read; an open transaction may follow
        self.is_paused = False
        self.is_absent = False  # it sent nothing for so long that the others go on without it
        self.waited_s = 0.0  # by the others, since it last sent something
        self.weight = 0
        # Of the next record to be fetched: about its time, and its weight if that is known.
        self.next_ms = _UNHEARD_MS
        self.next_weight = 0
        self._parts: list[Records] = []
        self._turns: NDArray[np.int64] | None = None

    @property
    def weights(self) -> NDArray[np.int64]:
        """Only of a queue that has weight."""
        return np.concatenate([part.weights for part in self._parts])

    @property
    def turns(self) -> NDArray[np.int64]:
        """A time for each record that never falls, and that a lone wrong timestamp cannot move."""
        if self._turns is None:
            times = np.concatenate([part.times_ms for part in self._parts])
            before, own, after = times[:-2], times[1:-1], times[2:]
            times[1:-1] = np.clip(own, np.minimum(before, after), np.maximum(before, after))
            self._turns = np.minimum.accumulate(times[::-1])[::-1]
        return self._turns

    @property
    def keys(self) -> Iterator[bytes | None]:
        return chain.from_iterable(part.keys for part in self._parts)

    @property
    def lag(self) -> int:
        return max(self.end - self.position, 0)

    @property
    def is_exhausted(self) -> bool:
        """Nothing is left to fetch before its stop."""
        return self.read_up_to >= self.stop

    def add(self, records: Records) -> None:
        if records.offsets[-1] < self.stop:
            self._append(records)
            return
        if count := int(records.offsets.searchsorted(self.stop)):
            self._append(records[:count])
        self.reach_end(self.stop)

    def _append(self, records: Records) -> None:
        if not self.weight:
            self.position = int(records.offsets[0])
        self._parts.append(records.within_weight())
        if len(self._parts) > 1 and self._parts[-2].weights.sum() < _SMALL_PART:
            self._parts[-2:] = [Records.joined(self._parts[-2:])]
        self._turns = None
        self.weight += int(records.weights.sum())
        self.read_up_to = int(records.offsets[-1]) + 1
        self.next_ms, self.next_weight = int(records.times_ms[-1]), 0
        self.is_at_end = self.is_absent = False
        self.waited_s = 0.0

    def reach_end(self, offset: int) -> None:
        """This also steps over transaction markers and aborted records, which never arrive."""
        self.is_at_end = offset >= self.read_up_to
        self.read_up_to = max(self.read_up_to, min(offset, self.stop))
        self.position = self.position if self.weight else self.read_up_to

    def take(self, count: int) -> list[Records]:
        taken, kept = _split(self._parts, count)
        self._keep(kept, self.turns[count:])
        return taken

    def truncate(self, count: int) -> None:
        """Gives up the records after these. They will be fetched again."""
        kept, [first, *_] = _split(self._parts, count)
        self.read_up_to = int(first.offsets[0])
        self.next_ms, self.next_weight = int(self.turns[count]), int(first.weights[0])
        self.is_at_end = False
        self._keep(kept, self.turns[:count])

    def _keep(self, parts: list[Records], turns: NDArray[np.int64]) -> None:
        for at in (0, -1) if parts else ():  # either may have been cut
            parts[at] = parts[at].within_weight()
        self._parts, self._turns = parts, turns if parts else None
        self.weight = int(self.weights.sum()) if parts else 0
        self.position = int(parts[0].offsets[0]) if parts else self.read_up_to


def _split(parts: list[Records], count: int) -> tuple[list[Records], list[Records]]:
    """So many records, and the rest."""
    for place, part in enumerate(parts):
        if not count:
            return parts[:place], parts[place:]
        if count < len(part):
            return [*parts[:place], part[:count]], [part[count:], *parts[place + 1 :]]
        count -= len(part)
    return parts, []
