"""One input partition's records that are read and wait for their turn."""

import time
from operator import itemgetter

import numpy as np
import xxhash
from confluent_kafka import Message
from numpy.typing import NDArray

from stream_dedup.kafka.cluster.topics import Partition

_timestamp = itemgetter(1)


class RecordQueue:
    def __init__(self, partition: Partition, log_name: str, offset: int) -> None:
        self.partition = partition
        self.log_name = log_name
        self.source = xxhash.xxh32_intdigest(log_name.encode()) or 1  # persisted in records
        self.messages: list[Message] = []
        self.times_ms = np.empty(0, np.int64)
        self.bytes = 0
        self.read_up_to = offset
        self.is_at_end = False
        self.is_paused = False
        self.heard_at = time.monotonic()

    @property
    def position(self) -> int:
        """The offset of the first record not yet taken."""
        return (self.messages[0].offset() or 0) if self.messages else self.read_up_to

    def add(self, messages: list[Message]) -> None:
        stamps = map(_timestamp, map(Message.timestamp, messages))
        times_ms = np.fromiter(stamps, np.int64, len(messages))
        self.messages += messages
        self.times_ms = np.concatenate([self.times_ms, times_ms])
        self.bytes += sum(map(len, messages))
        self.read_up_to = (messages[-1].offset() or 0) + 1
        self.is_at_end = False
        self.heard_at = time.monotonic()

    def reach_end(self, offset: int) -> None:
        """This also steps over transaction markers and aborted records, which never arrive."""
        self.is_at_end = offset >= self.read_up_to
        self.read_up_to = max(self.read_up_to, offset)

    def turns(self) -> NDArray[np.int64]:
        """A time for each record that never falls, and that a lone wrong timestamp cannot move."""
        times = self.times_ms.copy()
        before, own, after = times[:-2], times[1:-1], times[2:]
        times[1:-1] = np.clip(own, np.minimum(before, after), np.maximum(before, after))
        return np.minimum.accumulate(times[::-1])[::-1]

    def take(self, count: int) -> tuple[list[Message], NDArray[np.int64]]:
        taken = self.messages[:count], self.times_ms[:count]
        self.messages, self.times_ms = self.messages[count:], self.times_ms[count:]
        self.bytes = self.bytes - sum(map(len, taken[0])) if self.messages else 0
        self.heard_at = time.monotonic() if count else self.heard_at
        return taken
