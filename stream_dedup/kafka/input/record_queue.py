"""One input partition's records that are read and wait for their turn."""

from bisect import bisect_left

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import source_of
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Partition
from stream_dedup.kafka.input.records import Records

_UNHEARD_MS = -(2**63)  # before every record, those without a timestamp too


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
    def records(self) -> Records:
        """Only of a queue that has weight."""
        self._parts = [Records.joined(self._parts)]
        return self._parts[0]

    @property
    def turns(self) -> NDArray[np.int64]:
        """A time for each record that never falls, and that a lone wrong timestamp cannot move."""
        if self._turns is None:
            times = self.records.times_ms.copy()
            before, own, after = times[:-2], times[1:-1], times[2:]
            times[1:-1] = np.clip(own, np.minimum(before, after), np.maximum(before, after))
            self._turns = np.minimum.accumulate(times[::-1])[::-1]
        return self._turns

    @property
    def lag(self) -> int:
        return max(self.end - self.position, 0)

    @property
    def is_exhausted(self) -> bool:
        """Nothing is left to fetch before its stop."""
        return self.read_up_to >= self.stop

    def add(self, records: Records) -> None:
        if (records.messages[-1].offset() or 0) < self.stop:
            self._append(records)
            return
        if count := bisect_left(records.messages, self.stop, key=lambda each: each.offset() or 0):
            self._append(records[:count])
        self.reach_end(self.stop)

    def _append(self, records: Records) -> None:
        if not self.weight:
            self.position = records.messages[0].offset() or 0
        self._parts.append(records)
        self._turns = None
        self.weight += int(records.weights.sum())
        self.read_up_to = (records.messages[-1].offset() or 0) + 1
        self.next_ms, self.next_weight = int(records.times_ms[-1]), 0
        self.is_at_end = self.is_absent = False
        self.waited_s = 0.0

    def reach_end(self, offset: int) -> None:
        """This also steps over transaction markers and aborted records, which never arrive."""
        self.is_at_end = offset >= self.read_up_to
        self.read_up_to = max(self.read_up_to, min(offset, self.stop))
        self.position = self.position if self.weight else self.read_up_to

    def take(self, count: int) -> Records:
        taken = self.records[:count]
        self._keep(slice(count, None))
        return taken

    def truncate(self, count: int) -> None:
        """Gives up the records after these. They will be fetched again."""
        self.read_up_to = self.records.messages[count].offset() or 0
        self.next_ms, self.next_weight = int(self.turns[count]), int(self.records.weights[count])
        self.is_at_end = False
        self._keep(slice(count))

    def _keep(self, rows: slice) -> None:
        turns, kept = self.turns[rows], self.records[rows]
        self._parts, self._turns = ([kept], turns) if len(kept) else ([], None)
        self.weight = int(kept.weights.sum())
        self.position = (kept.messages[0].offset() or 0) if len(kept) else self.read_up_to
