"""Carries probes and answers. Any of them may be lost or come twice, and none is read later."""

import logging
import secrets
import struct
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Generic, TypeVar

import msgspec
from confluent_kafka import OFFSET_END, KafkaError, KafkaException, TopicPartition

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.own_topics import LARGEST_PART
from stream_dedup.kafka.cluster.topics import Partition, Topic
from stream_dedup.kafka.failures import is_denied, stop_if_denied, stop_if_unreadable
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store.disk.directory import require_readable

log = logging.getLogger(__name__)
T = TypeVar("T")

# A tag, the format, a number for the message, this part's index, and the number of parts.
_FRAME = struct.Struct("<4sHQII")
_TAG, _FORMAT = b"SDSH", 2  # a reader ignores the members that it does not know
_MOST_UNFINISHED = 4  # messages for each partition
_PATIENCE_S, _GLANCE_S = 2, 0.01  # with a full queue


class Probe(msgspec.Struct, frozen=True):
    """Asks about the originals from `floor` up to `end`.

    A shard answers once it has read all those, and in the order of the probes.
    """

    shards: list[int]
    floor: int
    end: int
    keys: bytes = b""  # whose candidates are wanted
    numbers: bytes = b""  # whose records are wanted
    is_ping: bool = False
    most_bytes: int | None = None  # of those records
    # The prober gives it these. A head of format 2 names no recipe, and has the changelog's.
    id: int = 0
    recipe: Recipe | None = None


class Answer(msgspec.Struct, frozen=True):
    id: int
    is_ping: bool
    has_versions: bool
    candidates: list[bytes] = []  # the columns of `Candidates`
    records: bytes | None = b""  # None if they take more than the probe allows


class Channel(Generic[T]):
    """Any thread may send, and one receives."""

    def __init__(self, clients: Clients, reads: Topic, kind: type[T], writes: Partition) -> None:
        self._producer, self._consumer = clients.messenger(), clients.listener()
        self._consumer.assign([TopicPartition(*each, OFFSET_END) for each in reads.all_partitions])
        self._reads, self._writes = reads, writes
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._unfinished: dict[int, dict[int, memoryview]] = {}
        self._refusals: list[KafkaError] = []
        self._sending = threading.Lock()  # keeps a message's parts together

    def send(self, message: Probe | Answer) -> None:
        whole, number = memoryview(msgspec.msgpack.encode(message)), secrets.randbits(64)
        starts = range(0, len(whole), LARGEST_PART)
        with self._sending:
            for index, at in enumerate(starts):
                frame = _FRAME.pack(_TAG, _FORMAT, number, index, len(starts))
                if not self._produce(frame + whole[at : at + LARGEST_PART]):
                    return

    def receive(self, wait_s: float) -> tuple[int, T] | None:
        """A message with its partition, if one is whole by then. Raises BrokerError."""
        self._producer.poll(0)
        for refusal in self._refusals:
            stop_if_denied(refusal, f"write {self._writes[0]}")
        if (record := self._consumer.poll(wait_s)) is None:
            return None
        if error := record.error():
            stop_if_unreadable(error, self._reads.name)
            log.warning("reading %s: %s", self._reads.name, error.str())
            return None
        whole = self._joined(record.value() or b"")
        return None if whole is None else (record.partition() or 0, self._decode(whole))

    def close(self) -> None:
        self._consumer.close()
        self._producer.purge(blocking=False)

    def _produce(self, part: bytes) -> bool:
        (topic, partition), deadline = self._writes, time.monotonic() + _PATIENCE_S
        note = partial(_note_failure, topic, self._refusals)  # a method would keep us alive
        while time.monotonic() < deadline:
            try:
                self._producer.produce(topic, part, None, partition, note)
                return True
            except BufferError:
                self._producer.poll(_GLANCE_S)
            except KafkaException as error:  # the client may already know that it would fail
                note(error.args[0], None)
                return False
        log.warning("cannot write to %s: the client's queue stays full", topic)
        return False

    def _joined(self, value: bytes) -> bytes | None:
        if len(value) < _FRAME.size or not value.startswith(_TAG):
            log.warning("%s has a record that stream-dedup did not write", self._reads.name)
            return None
        _, version, number, index, count = _FRAME.unpack_from(value)
        require_readable(version, _FORMAT, f"the topic {self._reads.name}")
        parts = self._unfinished.pop(number, {})
        parts[index] = memoryview(value)[_FRAME.size :]
        if len(parts) == count:
            return b"".join(parts[index] for index in range(count))
        self._unfinished[number] = parts
        if len(self._unfinished) > _MOST_UNFINISHED * self._reads.partitions:
            del self._unfinished[next(iter(self._unfinished))]
        return None


def _note_failure(
    topic: str, refusals: list[KafkaError], error: KafkaError | None, _: object
) -> None:
    if error and is_denied(error):
        refusals[:] = [error]
    elif error:
        log.warning("cannot write to %s: %s", topic, error.str())


class Listener:
    """Calls `listen` again and again in a thread of its own, until it is closed or that fails."""

    def __init__(self, name: str, listen: Callable[[], None]) -> None:
        self._failure: Exception | None = None
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._run, args=(listen,), name=name, daemon=True)
        self._thread.start()

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def close(self) -> None:
        self._done.set()
        self._thread.join()

    def _run(self, listen: Callable[[], None]) -> None:
        try:
            while not self._done.is_set():
                listen()
        except Exception as error:
            self._failure = error
