"""Replays a changelog partition into a replica, for a restore or on a standby."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import suppress

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Assembler
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.failures import stop_if_unreadable

log = logging.getLogger(__name__)

_RECORDS_A_READ = 16  # at most 8 MB
_SLICE_S = 0.1  # then the group is polled, and the active tasks have their turn
_REPORT_EVERY_S = 5
_ASK_END_EVERY_S = 1


class Follower:
    def __init__(self, consumer: Consumer, topic: str, task: int, replica: Replica) -> None:
        self._consumer = consumer
        self._partition = TopicPartition(topic, task)
        self._replica = replica
        self._reported_at = time.monotonic()
        self.has_caught_up = False
        # The replica's offset is not in the changelog, and no whole commit has been found there.
        self.needs_start = False
        self._end, self._asked_at, self._current_at = 0, -math.inf, -math.inf
        self.start_over()

    @property
    def remaining(self) -> int:
        """Offsets, as of the last fetch."""
        _, end = self._consumer.get_watermark_offsets(self._partition, cached=True)
        return max(end - self.offset, 0)

    def current_at(self) -> float:
        """When the replica last had all that was committed. It asks, as silence shows nothing."""
        now = time.monotonic()
        if self._has_reached_end() and now - self._asked_at > _ASK_END_EVERY_S:
            with suppress(KafkaException):
                _, self._end = self._consumer.get_watermark_offsets(
                    self._partition, _ASK_END_EVERY_S
                )
                self._current_at, self._asked_at = self._asked_at, now
        return self._asked_at if self._has_reached_end() else self._current_at

    def start_over(self, *, at_earliest: bool = False) -> None:
        """From where the replica stands. A new client is slow to find the earliest offset."""
        checkpoint, topic = self._replica.checkpoint, self._partition.topic
        self.offset = 0 if at_earliest else checkpoint.offset
        self.has_caught_up = False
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
            elif error.code() == KafkaError._PARTITION_EOF:
                self.offset, self.has_caught_up = message.offset() or 0, True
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

    def _has_reached_end(self) -> bool:
        return self.offset >= self._end and not self.needs_start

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
