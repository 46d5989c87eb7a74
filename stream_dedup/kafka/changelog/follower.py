"""Replays a changelog partition into a replica, for a restore or on a standby."""

import logging
import math
import time
from contextlib import suppress
from itertools import dropwhile, groupby

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import RECORDS_A_READ, Assembler
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.failures import stop_if_unreadable

log = logging.getLogger(__name__)

_SLICE_S = 0.1  # then the group is polled, and the active tasks have their turn
_REPORT_EVERY_S = 5
_ASK_END_EVERY_S = _CLOSE_S = 1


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
        self._goal: tuple[int, float] | None = None  # an end, and when it was seen
        self._assembler = Assembler(topic, 0 if at_earliest else checkpoint.term)
        start = OFFSET_BEGINNING if at_earliest else checkpoint.offset
        self._consumer.assign([TopicPartition(topic, self._partition.partition, start)])

    def read_slice(self, wait_s: float) -> int:
        """Returns the number of originals restored."""
        restored, deadline = 0, time.monotonic() + _SLICE_S
        while True:
            messages = self._consumer.consume(RECORDS_A_READ, wait_s)
            for has_failed, alike in groupby(messages, lambda each: each.error() is not None):
                if not has_failed:
                    restored += self._take(list(alike))
                elif not all(map(self._note, alike)):
                    return restored
            if len(messages) < RECORDS_A_READ or time.monotonic() > deadline:
                break
        self._chase_the_end()
        if not self.has_caught_up and time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at, task = time.monotonic(), self._partition.partition
            log.info("restoring task %d: offset %d, %d to go", task, self.offset, self.remaining)
        return restored

    def close(self) -> None:
        self._consumer.close()

    def _chase_the_end(self) -> None:
        """On a busy stream no fetch comes back empty, so the client never reports the end."""
        now = time.monotonic()
        if self._goal and self.offset >= self._goal[0]:
            self._replica.index.write_deferred()
            self.has_caught_up |= now - self._goal[1] < _CLOSE_S and not self.needs_start
            self._goal = None
        if not self._goal and (remaining := self.remaining):
            self._goal = self.offset + remaining, now

    def _has_reached_end(self) -> bool:
        return self.offset >= self._end and not self.needs_start

    def _note(self, message: Message) -> bool:
        """Of an error. Returns whether the messages after it still count."""
        error = message.error()
        assert error is not None
        if error.code() == KafkaError._PARTITION_EOF:
            self._replica.index.write_deferred()
            self.offset, self.has_caught_up = message.offset() or 0, True
        elif error.code() == KafkaError._AUTO_OFFSET_RESET:
            self.needs_start = True
            self.start_over(at_earliest=True)
            return False
        else:
            stop_if_unreadable(error, self._partition.topic)
            log.warning("reading the changelog: %s", error.str())
        return True

    def _take(self, messages: list[Message]) -> int:
        whole = (self._assembler.add(each.offset() or 0, each.value()) for each in messages)
        logged = list(filter(None, whole))
        if self.needs_start:
            logged = list(dropwhile(lambda each: not isinstance(each.commit, Commit), logged))
            self.needs_start = not logged
            # Only now, for until then the replica may be the last copy there is.
            if logged and self._replica.checkpoint.offset:
                why = "the local index lies outside what the changelog holds"
                self._replica.wipe(why if self._replica.index.ledger.next_number else None)
        restored = self._replica.restore(logged)
        self.offset = (messages[-1].offset() or 0) + 1
        return restored
