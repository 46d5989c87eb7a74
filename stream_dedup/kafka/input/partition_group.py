"""Reads the input, and merges a task's partitions in about the order of their timestamps."""

import logging
import time
from dataclasses import dataclass
from itertools import chain, filterfalse, groupby

import numpy as np
from confluent_kafka import Consumer, KafkaError, Message, TopicPartition
from numpy.typing import NDArray

from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.failures import Displaced, stop_if_denied
from stream_dedup.kafka.input.record_queue import RecordQueue

log = logging.getLogger(__name__)

MOST_ROWS = 16_384
_BATCH_BYTES = 4 * 2**20
_WAITING_BYTES = 24 * 2**20  # over all queues, before those that are ahead pause
_SMALLEST_LANE_BYTES = 2**20
_PATIENCE_S = 3  # with a partition that has a backlog and sends nothing


@dataclass
class Records:
    """Input records in the order to be judged."""

    messages: list[Message]
    times_ms: NDArray[np.int64]
    sources: NDArray[np.uint32]
    partitions: NDArray[np.int64]


class PartitionGroup:
    def __init__(self, consumer: Consumer) -> None:
        self.consumer = consumer
        self._queues: dict[Partition, RecordQueue] = {}
        self._rows = 256  # that fill a batch, going by the sizes seen

    def open(self, queues: list[RecordQueue]) -> None:
        self._queues |= {queue.partition: queue for queue in queues}
        self._fetch(queues)

    def close(self, queues: list[RecordQueue]) -> None:
        self._stop_fetching([self._queues.pop(queue.partition) for queue in queues])

    def fill(self, wait_s: float) -> None:
        """Blocks until a batch has come or the time is up."""
        self._pace()
        received = self.consumer.consume(self._rows, wait_s)
        events = list(filter(Message.error, received))
        messages = list(filterfalse(Message.error, received)) if events else received
        for topic, of_topic in groupby(messages, Message.topic):
            for number, run in groupby(of_topic, Message.partition):
                self._queues[topic or "", number or 0].add(list(run))
        for event in events:
            self._note(event)
        if messages:
            sample = messages[:: len(messages) // 64 + 1]
            mean_bytes = sum(map(len, sample)) // len(sample) + 1
            self._rows = max(min(_BATCH_BYTES // mean_bytes, 4 * self._rows, MOST_ROWS), 1)

    def take(self, queues: list[RecordQueue], most_rows: int) -> Records | None:
        """Holds back records that are later than some that another queue has yet to receive."""
        ready = [queue for queue in queues if queue.messages]
        lagging = [queue for queue in queues if len(queues) > 1 and self._has_backlog(queue)]
        if not ready or any(not queue.messages for queue in lagging):
            return None
        turns = np.concatenate([queue.turns() for queue in ready])
        queue_of = np.repeat(np.arange(len(ready)), [len(queue.messages) for queue in ready])
        horizon = min((queue.times_ms[-1] for queue in lagging), default=turns.max())
        order = np.argsort(turns, kind="stable")[: min(most_rows, self._rows)]
        order = order[turns[order] <= horizon]

        counts = np.bincount(queue_of[order], minlength=len(ready)).tolist()
        taken = [queue.take(count) for queue, count in zip(ready, counts, strict=True)]
        messages = list(chain.from_iterable(part for part, _ in taken))
        places = np.sort(order).searchsorted(order)  # in `messages`
        return Records(
            messages=list(map(messages.__getitem__, places.tolist())),
            times_ms=np.concatenate([times_ms for _, times_ms in taken])[places],
            sources=np.array([queue.source for queue in ready], np.uint32)[queue_of[order]],
            partitions=np.array([queue.partition[1] for queue in ready])[queue_of[order]],
        )

    @property
    def is_behind(self) -> bool:
        """Whether half a batch or more is waiting, here or on the broker."""
        waiting = sum(
            max(self.end_of(queue) - queue.position, 0) for queue in self._queues.values()
        )
        return 2 * waiting >= self._rows

    def end_of(self, queue: RecordQueue) -> int:
        """As of the last fetch, and negative before the first."""
        return self.consumer.get_watermark_offsets(TopicPartition(*queue.partition), cached=True)[1]

    def _has_backlog(self, queue: RecordQueue) -> bool:
        if queue.is_at_end or time.monotonic() - queue.heard_at > _PATIENCE_S:
            return False
        end = self.end_of(queue)
        return end < 0 or end > queue.read_up_to

    def _note(self, event: Message) -> None:
        error = event.error()
        assert error is not None
        queue = self._queues.get((event.topic() or "", event.partition() or 0))
        if error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise Displaced(f"{event.topic()}:{event.partition()}")
        if error.code() != KafkaError._PARTITION_EOF:
            stop_if_denied(error, f"read {event.topic()}")
            log.warning("reading the input: %s", error.str())
        elif queue:
            queue.reach_end(event.offset() or 0)

    def _pace(self) -> None:
        most = max(_WAITING_BYTES // (len(self._queues) or 1), _SMALLEST_LANE_BYTES)
        for queue in self._queues.values():
            held = queue.bytes + 200 * len(queue.messages)  # with the objects around the values
            if held > most:
                self._stop_fetching([queue])
            elif queue.is_paused and held <= most // 2:
                self._fetch([queue])

    def _fetch(self, queues: list[RecordQueue]) -> None:
        starts = [TopicPartition(*queue.partition, queue.read_up_to) for queue in queues]
        self.consumer.incremental_assign(starts)
        for queue in queues:
            queue.is_paused, queue.heard_at = False, time.monotonic()

    def _stop_fetching(self, queues: list[RecordQueue]) -> None:
        fetched = [TopicPartition(*queue.partition) for queue in queues if not queue.is_paused]
        if fetched:
            self.consumer.incremental_unassign(fetched)
        for queue in queues:
            queue.is_paused = True
