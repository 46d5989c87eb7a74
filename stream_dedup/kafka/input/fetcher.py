"""Fetches input records into their queues, a few at a time, so that their weight can be counted."""

import logging
import time
from collections.abc import Callable, Collection

from confluent_kafka import KafkaError, TopicPartition

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Partition, label_of
from stream_dedup.kafka.failures import Displaced, stop_if_unreadable
from stream_dedup.kafka.input.consuming import Event, consume
from stream_dedup.kafka.input.fetch_size import FetchSize
from stream_dedup.kafka.input.limits import MOST_ROWS, InputLimits
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.input.records import Records

log = logging.getLogger(__name__)

_MOST_ROWS_A_CALL = 2048
_CALLS_A_BATCH = 4
_GLANCE_S = 0.005  # the client waits for all the rows asked, even with every partition paused
_USUAL_BATCH_BYTES = 2**18  # a fetch has only one of the batches that exceed a partition's share


class Fetcher:
    def __init__(self, clients: Clients, limits: InputLimits) -> None:
        self.queues: dict[Partition, RecordQueue] = {}
        self.batch_rows = 1  # that fill a batch, going by the weights seen
        self.fetched_at = time.monotonic()  # by when all that the queues hold had come
        self._clients = clients
        self._limits = limits
        self._size = FetchSize(limits.fetch_bytes, limits.unpacked_bytes)
        self._rows = 1
        self._heard: set[RecordQueue] = set()  # since assigned; a pause leaves these assigned
        self.consumer = clients.reader(self._size.bytes, self._size.bytes)

    def fetch(self, wait_s: float, awaited: set[RecordQueue], share: int) -> set[RecordQueue]:
        """Blocks until a batch has come or the time is up. Returns the queues that have grown.

        While some are awaited, it pauses any that outgrows its share, and ends when they all have.
        """
        deadline, grown = time.monotonic() + wait_s, set[RecordQueue]()
        rows = weight = 0
        fetch_bytes = self._size.bytes
        while rows < MOST_ROWS and weight < self._limits.batch_bytes:
            asked, left_s = self._rows, max(deadline - time.monotonic(), 0)
            turn_s = min(left_s, _GLANCE_S) if awaited else left_s
            records, runs, events = consume(self.consumer, asked, turn_s)
            rows += (received := len(records) + len(events))
            if records:
                self.fetched_at = time.monotonic()
                grown |= self._distribute(records, runs)
                weight += int(records.weights.sum())
                self._adapt(records)
            for event in events:
                self._note(event)
            self.pause([q for q in grown if q.is_exhausted or (awaited and q.weight > share)])
            is_expecting = left_s > _GLANCE_S and not all(queue.is_paused for queue in awaited)
            if received < asked and not is_expecting:
                break
        for queue in self.queues.values():
            _, end = self.consumer.get_watermark_offsets(_place(queue), cached=True)
            queue.end = end if end >= 0 else queue.end
        if self._size.bytes != fetch_bytes:
            self._reconnect()
        return grown

    def resume(self, queues: list[RecordQueue]) -> None:
        """Assigns them anew, which moves them all to `read_up_to` in one call."""
        self._release(queues)
        _call(self.consumer.incremental_assign, queues)
        for queue in queues:
            queue.is_paused = False

    def pause(self, queues: list[RecordQueue]) -> None:
        # A partition that is unassigned while a fetch arrives keeps all of that fetch in RAM.
        # But to pause one that the client may still be starting would race with that start.
        fetched = {queue for queue in queues if not queue.is_paused}
        _call(self.consumer.pause, fetched & self._heard)
        _call(self.consumer.incremental_unassign, fetched - self._heard)
        for queue in queues:
            queue.is_paused = True

    def remove(self, queues: list[RecordQueue]) -> None:
        self.pause(queues)
        self._release(queues)

    def close(self) -> None:
        self.consumer.close()

    def _release(self, queues: list[RecordQueue]) -> None:
        """Takes queues that are paused or new."""
        held = self._heard.intersection(queues)
        _call(self.consumer.resume, held)  # or the pause would outlast the assignment
        _call(self.consumer.incremental_unassign, held)
        self._heard -= held

    def _distribute(self, records: Records, runs: list[tuple[Partition, int]]) -> set[RecordQueue]:
        grown, start = set(), 0
        for partition, count in runs:
            grown.add(queue := self.queues[partition])
            queue.add(records[start : (start := start + count)])
        self._heard |= grown
        return grown

    def _adapt(self, records: Records) -> None:
        fitting = self._limits.batch_bytes * len(records) // int(records.weights.sum())
        self.batch_rows = max(min(fitting, MOST_ROWS), 1)
        self._rows = min(fitting // _CALLS_A_BATCH + 1, 8 * self._rows, _MOST_ROWS_A_CALL)
        self._size.adapt(records)

    def _reconnect(self) -> None:
        self.consumer.close()
        self._heard.clear()
        # So that a fetch from every partition about fits the queues.
        each_bytes = max(self._limits.waiting_bytes // (8 * len(self.queues)), _USUAL_BATCH_BYTES)
        self.consumer = self._clients.reader(self._size.bytes, min(each_bytes, self._size.bytes))
        self.resume([queue for queue in self.queues.values() if not queue.is_paused])

    def _note(self, event: Event) -> None:
        error, partition, offset = event
        if error.code() == KafkaError._AUTO_OFFSET_RESET:
            raise Displaced(label_of(partition))
        if error.code() != KafkaError._PARTITION_EOF:
            stop_if_unreadable(error, label_of(partition))
            log.warning("reading the input: %s", error.str())
        elif queue := self.queues.get(partition):
            queue.reach_end(offset)


def _call(method: Callable[[list[TopicPartition]], None], queues: Collection[RecordQueue]) -> None:
    if queues:
        method([_place(queue) for queue in queues])


def _place(queue: RecordQueue) -> TopicPartition:
    return TopicPartition(*queue.partition, queue.read_up_to)
