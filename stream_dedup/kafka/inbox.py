"""Reads the input, and merges a task's partitions in about the order of their timestamps."""

import logging
import time
from dataclasses import dataclass
from itertools import chain, filterfalse, groupby

import numpy as np
from confluent_kafka import Consumer, KafkaError, Message, TopicPartition
from numpy.typing import NDArray

from stream_dedup.kafka.failures import Displaced, stop_if_denied
from stream_dedup.kafka.lane import Lane
from stream_dedup.kafka.topics import Partition

log = logging.getLogger(__name__)

MOST_ROWS = 16_384
_BATCH_BYTES = 4 * 2**20
_WAITING_BYTES = 24 * 2**20  # over all lanes, before those that are ahead pause
_SMALLEST_LANE_BYTES = 2**20
_PATIENCE_S = 3  # with a partition that has a backlog and sends nothing


@dataclass
class Records:
    """Input records in the order to be judged."""

    messages: list[Message]
    times_ms: NDArray[np.int64]
    sources: NDArray[np.uint32]
    partitions: NDArray[np.int64]


class Inbox:
    def __init__(self, consumer: Consumer) -> None:
        self.consumer = consumer
        self._lanes: dict[Partition, Lane] = {}
        self._rows = 256  # that fill a batch, going by the sizes seen

    def open(self, lanes: list[Lane]) -> None:
        self._lanes |= {lane.partition: lane for lane in lanes}
        self._fetch(lanes)

    def close(self, lanes: list[Lane]) -> None:
        self._stop_fetching([self._lanes.pop(lane.partition) for lane in lanes])

    def fill(self, wait_s: float) -> None:
        """Blocks until a batch has come or the time is up."""
        self._pace()
        received = self.consumer.consume(self._rows, wait_s)
        events = list(filter(Message.error, received))
        messages = list(filterfalse(Message.error, received)) if events else received
        for topic, of_topic in groupby(messages, Message.topic):
            for number, run in groupby(of_topic, Message.partition):
                self._lanes[topic or "", number or 0].add(list(run))
        for event in events:
            self._note(event)
        if messages:
            sample = messages[:: len(messages) // 64 + 1]
            mean_bytes = sum(map(len, sample)) // len(sample) + 1
            self._rows = max(min(_BATCH_BYTES // mean_bytes, 4 * self._rows, MOST_ROWS), 1)

    def take(self, lanes: list[Lane], most_rows: int) -> Records | None:
        """Holds back records that are later than some that another lane has yet to receive."""
        ready = [lane for lane in lanes if lane.messages]
        lagging = [lane for lane in lanes if len(lanes) > 1 and self._has_backlog(lane)]
        if not ready or any(not lane.messages for lane in lagging):
            return None
        turns = np.concatenate([lane.turns() for lane in ready])
        lane_of = np.repeat(np.arange(len(ready)), [len(lane.messages) for lane in ready])
        horizon = min((lane.times_ms[-1] for lane in lagging), default=turns.max())
        order = np.argsort(turns, kind="stable")[: min(most_rows, self._rows)]
        order = order[turns[order] <= horizon]

        counts = np.bincount(lane_of[order], minlength=len(ready)).tolist()
        taken = [lane.take(count) for lane, count in zip(ready, counts, strict=True)]
        messages = list(chain.from_iterable(part for part, _ in taken))
        places = np.sort(order).searchsorted(order)  # in `messages`
        return Records(
            messages=list(map(messages.__getitem__, places.tolist())),
            times_ms=np.concatenate([times_ms for _, times_ms in taken])[places],
            sources=np.array([lane.source for lane in ready], np.uint32)[lane_of[order]],
            partitions=np.array([lane.partition[1] for lane in ready])[lane_of[order]],
        )

    @property
    def is_behind(self) -> bool:
        """Whether half a batch or more is waiting, here or on the broker."""
        waiting = sum(max(self.end_of(lane) - lane.position, 0) for lane in self._lanes.values())
        return 2 * waiting >= self._rows

    def end_of(self, lane: Lane) -> int:
        """As of the last fetch, and negative before the first."""
        return self.consumer.get_watermark_offsets(TopicPartition(*lane.partition), cached=True)[1]

    def _has_backlog(self, lane: Lane) -> bool:
        if lane.is_at_end or time.monotonic() - lane.heard_at > _PATIENCE_S:
            return False
        end = self.end_of(lane)
        return end < 0 or end > lane.read_up_to

    def _note(self, event: Message) -> None:
        error = event.error()
        assert error is not None
        lane = self._lanes.get((event.topic() or "", event.partition() or 0))
        if error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise Displaced(f"{event.topic()}:{event.partition()}")
        if error.code() != KafkaError._PARTITION_EOF:
            stop_if_denied(error, f"read {event.topic()}")
            log.warning("reading the input: %s", error.str())
        elif lane:
            lane.reach_end(event.offset() or 0)

    def _pace(self) -> None:
        most = max(_WAITING_BYTES // (len(self._lanes) or 1), _SMALLEST_LANE_BYTES)
        for lane in self._lanes.values():
            held = lane.bytes + 200 * len(lane.messages)  # with the objects around the values
            if held > most:
                self._stop_fetching([lane])
            elif lane.is_paused and held <= most // 2:
                self._fetch([lane])

    def _fetch(self, lanes: list[Lane]) -> None:
        starts = [TopicPartition(*lane.partition, lane.read_up_to) for lane in lanes]
        self.consumer.incremental_assign(starts)
        for lane in lanes:
            lane.is_paused, lane.heard_at = False, time.monotonic()

    def _stop_fetching(self, lanes: list[Lane]) -> None:
        fetched = [TopicPartition(*lane.partition) for lane in lanes if not lane.is_paused]
        if fetched:
            self.consumer.incremental_unassign(fetched)
        for lane in lanes:
            lane.is_paused = True
