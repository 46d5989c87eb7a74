"""Replays a changelog partition into a replica, for a restore or on a standby."""

import logging
import time
from collections.abc import Iterator

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Message, TopicPartition

from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Assembler
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.failures import stop_if_unreadable

log = logging.getLogger(__name__)

_RECORDS_A_READ = 16  # at most 8 MB
_SLICE_S = 0.1  # then the group is polled, and the active tasks have their turn
_REPORT_EVERY_S = 5


class Follower:
    def __init__(self, consumer: Consumer, topic: str, task: int, replica: Replica) -> None:
        self._consumer = consumer
        self._partition = TopicPartition(topic, task)
        self._replica = replica
        self._reported_at = time.monotonic()
        self.has_caught_up = self._is_at_end = False  # ever, and now
        # The replica's offset is not in the changelog, and no whole commit has been found there.
        self.needs_start = False
        self.start_over()

    @property
    def remaining(self) -> int:
        """Offsets, as of the last fetch."""
        _, end = self._consumer.get_watermark_offsets(self._partition, cached=True)
        return max(end - self.offset, 0)

    @property
    def is_current(self) -> bool:
        return self._is_at_end and not self.needs_start

    def start_over(self, *, at_earliest: bool = False) -> None:
        """From where the replica stands. A new client is slow to find the earliest offset."""
        checkpoint, topic = self._replica.checkpoint, self._partition.topic
        self.offset = 0 if at_earliest else checkpoint.offset
        self.has_caught_up = self._is_at_end = False
        self._assembler = Assembler(topic, 0 if at_earliest else checkpoint.term)
        start = OFFSET_BEGINNING if at_earliest else checkpoint.offset
        self._consumer.assign([TopicPartition(topic, self._partition.partition, start)])

    def read_slice(self, wait_s: float) -> int:
        """Returns the number of originals restored."""
        restored = 0
        for message in self._slice(wait_s):
            error = message.error()
            if error is None:
                restored += self._take(message)
                self._is_at_end = False
            elif error.code() == KafkaError._PARTITION_EOF:
                self.offset = message.offset() or 0
                self.has_caught_up = self._is_at_end = True
            elif error.code() == KafkaError._AUTO_OFFSET_RESET:
                self.needs_start = True
                self.start_over(at_earliest=True)
                break
            else:
                stop_if_unreadable(error, self._partition.topic)
                log.warning("reading the changelog: %s", error.str())
        if not self.has_caught_up and time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at, task = time.monotonic(), self._partition.partition
            log.info("restoring task %d: offset %d, %d to go", task, self.offset, self.remaining)
        return restored

    def close(self) -> None:
        self._consumer.close()

    def _slice(self, wait_s: float) -> Iterator[Message]:
        deadline = time.monotonic() + _SLICE_S
        while True:
            messages = self._consumer.consume(_RECORDS_A_READ, wait_s)
            yield from messages
            if len(messages) < _RECORDS_A_READ or time.monotonic() > deadline:
                return

    def _take(self, message: Message) -> int:
        offset = message.offset() or 0
        written = self._assembler.add(offset, message.value())
        # Only now, for until then the replica may be the last copy there is.
        if self.needs_start and written and isinstance(written.commit, Commit):
            self.needs_start = False
            if self._replica.checkpoint.offset:
                self._replica.wipe("the local index lies outside what the changelog holds")
        restored = self._replica.apply(written) if written and not self.needs_start else 0
        self.offset = offset + 1
        return restored
