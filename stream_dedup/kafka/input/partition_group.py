"""Merges a task's partitions in about the order of their timestamps, in bounded memory."""

import logging
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from stream_dedup.kafka.input.batch import InputBatch, Origin
from stream_dedup.kafka.input.fetcher import Fetcher
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.input.records import Records
from stream_dedup.process import release_freed_memory

log = logging.getLogger(__name__)

_BACKLOG_WAIT_S = 0.05  # for the several fetches that make up a full batch
# With partitions that are behind and send nothing. Only time spent waiting for them counts.
_PATIENCE_S = 30
_PATIENCE_AT_END_S = 2  # there the likely cause is a producer's open transaction
_LEAST_BACKLOG = 100  # offsets

_next_ms = attrgetter("next_ms")


class PartitionGroup:
    """Holds the queues of a worker's active tasks."""

    def __init__(self, fetcher: Fetcher, limits: InputLimits) -> None:
        self.fetcher = fetcher
        self.is_behind = False  # half a batch or more is waiting, here or on the broker
        self._queues = fetcher.queues
        self._limits = limits
        # Since the last fill: the queues that held a merge up, and the weight that was taken.
        self._awaited: set[RecordQueue] = set()
        self._taken_bytes = 0

    @property
    def may_overlap(self) -> bool:
        """Overlapping batches raises throughput, but delays a live stream and takes memory."""
        return self.is_behind and self._taken_bytes <= 2 * self._limits.batch_bytes

    def open(self, queues: list[RecordQueue]) -> None:
        self._queues.update((queue.partition, queue) for queue in queues)
        self.fetcher.resume(queues)

    def close(self, queues: list[RecordQueue]) -> None:
        self.fetcher.remove([self._queues.pop(queue.partition) for queue in queues])
        self._awaited.difference_update(queues)

    def fill(self, wait_s: float) -> None:
        """Blocks until a batch has come or the time is up."""
        wait_s = _BACKLOG_WAIT_S if self.is_behind else wait_s
        behind = sum(queue.end != queue.position for queue in self._queues.values())
        share = self._limits.waiting_bytes // (2 * behind or 1)
        if self._balance(share) < self._limits.waiting_bytes // 2 or self._awaited:
            absent = {queue for queue in self._queues.values() if queue.is_absent}
            grown = self.fetcher.fetch(wait_s, self._awaited, share)
            self._count_wait(grown, absent, wait_s)
        lag = sum(queue.lag for queue in self._queues.values() if not queue.is_absent)
        self.is_behind = lag > 0 and 2 * lag >= self.fetcher.batch_rows
        self._awaited, self._taken_bytes = set(), 0

    def take(self, queues: list[RecordQueue], most_rows: int) -> InputBatch | None:
        """Holds back records that are later than some that another queue has yet to receive."""
        if not (ready := [queue for queue in queues if queue.weight]):
            return None
        lagging = list(filter(self._has_backlog, queues)) if len(queues) > 1 else []
        order, turns, owners = _earliest(ready, self._limits.batch_bytes)
        order = order[:most_rows]
        if lagging and turns[order[-1]] > (horizon_ms := min(map(_next_ms, lagging))):
            self._awaited.update(queue for queue in lagging if queue.next_ms < turns[order[-1]])
            order = order[turns[order] <= horizon_ms]
        if not len(order):
            return None

        owners = owners[order]
        counts = zip(ready, np.bincount(owners).tolist(), strict=False)
        records = Records.joined(
            [part for queue, count in counts if count for part in queue.take(count)]
        )
        self._taken_bytes += int(records.weights.sum())
        if records.weights[0] > self._limits.batch_bytes:
            release_freed_memory()
        if owners.any():
            records = records[np.sort(order).searchsorted(order)]
        return InputBatch.of(records, [Origin(q.partition, q.source) for q in ready], owners)

    def _has_backlog(self, queue: RecordQueue) -> bool:
        # What follows the end may be an open transaction, which a live stream does not wait for.
        if queue.is_absent or queue.is_exhausted or (queue.is_at_end and not self.is_behind):
            return False
        return queue.end > queue.read_up_to or (queue.end < 0 and not queue.is_at_end)

    def _balance(self, share: int) -> int:
        """Has the fetches go to the queues whose turn comes first. Returns the weight held."""
        queues, most = list(self._queues.values()), self._limits.waiting_bytes
        held = sum(queue.weight for queue in queues)
        if held > most:
            held = self._shed([queue for queue in queues if queue.weight], most * 3 // 4)
        paused = [queue for queue in queues if queue.is_paused and not queue.is_exhausted]
        wanted = [q for q in paused if q in self._awaited or (q.weight < share and 2 * held < most)]
        wanted.sort(key=_next_ms)
        fitting = np.cumsum([queue.next_weight for queue in wanted]).searchsorted(most // 2)
        self.fetcher.resume(wanted[: max(int(fitting), 1)])
        return held

    def _shed(self, queues: list[RecordQueue], kept_bytes: int) -> int:
        """Gives up the latest records, since a broker sends whole batches however many that is."""
        order, _, owners = _earliest(queues, kept_bytes)
        counts = np.bincount(owners[order], minlength=len(queues)).tolist()
        cuts = {q: count for q, count in zip(queues, counts, strict=True) if count < len(q.turns)}
        self.fetcher.pause(list(cuts))
        for queue, count in cuts.items():
            queue.truncate(count)
        return sum(queue.weight for queue in queues)

    def _count_wait(self, grown: set[RecordQueue], absent: set[RecordQueue], wait_s: float) -> None:
        if grown & absent:  # what kept one away may have kept them all
            for queue in (queue for queue in absent if not queue.is_at_end):
                queue.is_absent, queue.waited_s = False, 0
        # A fetch holds only so much, so while one backlog arrives the others may merely be next.
        if any(queue.end - queue.read_up_to > _LEAST_BACKLOG for queue in grown & self._awaited):
            return
        for queue in (queue for queue in self._awaited - grown if not queue.is_paused):
            queue.waited_s += wait_s
            patience_s = _PATIENCE_AT_END_S if queue.is_at_end else _PATIENCE_S
            queue.is_absent = queue.waited_s > patience_s
            if queue.is_absent and not queue.is_at_end:
                log.warning("%s:%d sends nothing; going on without it for now", *queue.partition)


def _earliest(
    queues: list[RecordQueue], most_bytes: int
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.intp]]:
    """Numbers the queues' records through. Returns the first by turn that fit, and at least one.

    Also returns every record's turn, and the place of its queue.
    """
    turns = np.concatenate([queue.turns for queue in queues])
    weights = np.concatenate([queue.weights for queue in queues])
    owners = np.repeat(np.arange(len(queues)), [len(queue.turns) for queue in queues])
    order = np.argsort(turns, kind="stable")
    return order[: max(weights[order].cumsum().searchsorted(most_bytes, "right"), 1)], turns, owners
