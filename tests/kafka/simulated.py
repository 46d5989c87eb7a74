"""Kafka in memory, with just what a task uses, and a hook before and after each effect.

It exists to place faults exactly. That Kafka behaves like this is shown by test_faults.py.
"""

import random
import threading
from collections import Counter, defaultdict
from concurrent.futures import Future
from dataclasses import dataclass, field
from types import SimpleNamespace

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_INVALID,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)


@dataclass
class Transaction:
    outcome: str = "open"
    offsets: dict = field(default_factory=dict)
    partitions: set = field(default_factory=set)


NO_TRANSACTION, MARKER = Transaction("committed"), Transaction("marker")


class SimulatedKafka:
    """Stands in for `Clients`. `step` is told the name of each step, and may raise."""

    starts_at_end, describes_groups, group, session_s = False, True, "group", 6

    def __init__(self, rng, step, seats=1, largest_fetch=5):
        self.rng, self.step, self.largest_fetch = rng, step, largest_fetch
        self.logs = defaultdict(list)
        self._begun = defaultdict(list)  # transactions, with their first offsets
        self.starts = Counter()  # of the partitions that are trimmed
        self.offsets = {}
        self.transactions, self.epochs = {}, Counter()  # by task
        self.members, self.generation, self.owners = [], 0, [None] * seats
        self.poison = set()  # values that the output refuses

    def append(
        self, topic, partition, value, stamp=1, headers=None, within=NO_TRANSACTION, key=None
    ):
        log = self.logs[topic, partition]
        place = {"topic": topic, "partition": partition, "offset": len(log), "key": key}
        log.append((Message(**place, value=value, headers=headers, timestamp=(1, stamp)), within))
        if within.outcome == "open" and (topic, partition) not in within.partitions:
            within.partitions.add((topic, partition))
            self._begun[topic, partition].append((place["offset"], within))
        return log[-1][0]

    def visible(self, topic):
        entries = (entry for key, log in self.logs.items() if key[0] == topic for entry in log)
        return [message for message, within in entries if within.outcome == "committed"]

    def outputs(self):
        return (entry for key, log in self.logs.items() if key[0] == "out" for entry in log)

    def stable_end(self, partition):
        begun = self._begun[partition]
        begun[:] = [(at, within) for at, within in begun if within.outcome == "open"]
        return begun[0][0] if begun else len(self.logs[partition])

    def end_transaction(self, task, outcome):
        if ending := self.transactions.pop(task, None):
            ending.outcome = outcome
            self.offsets |= ending.offsets if outcome == "committed" else {}
            for partition in sorted(ending.partitions):
                self.append(*partition, None, within=MARKER)

    def rebalance(self, *, shuffles=False):
        """A new owner may hear of its seat before the old one has, as if that one were cut off."""
        self.generation += 1
        for seat, owner in enumerate(self.owners):
            if shuffles or owner not in self.members:
                self.owners[seat] = self.rng.choice(self.members) if self.members else None

    def expel(self, member):
        if member in self.members:
            self.members.remove(member)
            self.rebalance()

    def member(self, announcement):
        return SimulatedMember(self, f"worker{announcement}")

    def admin(self, _):
        return SimpleNamespace(describe_consumer_groups=self._describe, poll=lambda _: None)

    def _describe(self, groups, **_):
        """The answer is read a turn later, when it may no longer be true."""
        (answer := Future()).set_result(SimpleNamespace(members=list(self.members)))
        return {groups[0]: answer}

    def consumer(self, *_):
        return SimulatedConsumer(self)

    reader = follower = consumer

    def producer(self, task, smallest_limit):
        return SimulatedProducer(self, task)

    def messenger(self):
        return SimulatedMessenger(self)

    listener = messenger


def _by_partition(offsets):
    return {(each.topic, each.partition): each.offset for each in offsets}


class SimulatedProducer:
    def __init__(self, kafka, task):
        self._kafka, self._task, self._queue = kafka, task, []
        self._epoch = None

    def init_transactions(self, _):
        self._kafka.step("before init")
        self._kafka.end_transaction(self._task, "aborted")
        self._kafka.epochs[self._task] += 1
        self._epoch = self._kafka.epochs[self._task]

    def begin_transaction(self):
        self._step("before begin")
        assert self._task not in self._kafka.transactions
        self._kafka.transactions[self._task] = Transaction()

    def produce(self, topic, value, key, partition, note, _=None, stamp=1, headers=None):
        self._queue.append((topic, partition, value, stamp, headers, key, note))
        if self._kafka.rng.random() < 0.3:
            self.flush()

    def flush(self, _=None):
        while self._queue:
            *record, key, note = self._queue.pop(0)
            self._step(f"before a record to {record[0]}")
            within = self._kafka.transactions.get(self._task) or Transaction("committed")
            message = self._kafka.append(*record, within, key)
            if note:
                note(None, message)
        return 0

    def send_offsets_to_transaction(self, offsets, generation, _):
        assert generation is None
        self._step("before offsets")
        self._kafka.transactions[self._task].offsets = _by_partition(offsets)

    def commit_transaction(self, _):
        self.flush()
        written = (m.value() for m, within in self._kafka.outputs() if within.outcome == "open")
        if self._kafka.poison and self._kafka.poison.intersection(written):
            raise KafkaException(KafkaError(KafkaError.INVALID_RECORD, txn_requires_abort=True))
        self._step("before commit")
        self._kafka.end_transaction(self._task, "committed")
        self._kafka.step("after commit")

    def abort_transaction(self, _):
        self.purge()
        self._step("before abort")
        self._kafka.end_transaction(self._task, "aborted")

    def purge(self, **_):
        self._queue.clear()

    def _step(self, name):
        self._kafka.step(name)
        if self._epoch not in (None, self._kafka.epochs[self._task]):
            raise KafkaException(KafkaError(KafkaError._FENCED, fatal=True))


class SimulatedMember:
    def __init__(self, kafka, client_id):
        self._kafka, self._seats, self._generation = kafka, set(), None
        self.client_id = client_id

    def subscribe(self, topics, on_assign, on_revoke):
        self._topic, self._on_assign, self._on_revoke = topics[0], on_assign, on_revoke

    def consume(self, *_):
        kafka = self._kafka
        if self not in kafka.members:
            self._on_revoke(self, self._places(self._seats))
            self._seats = set()
            kafka.members.append(self)
            kafka.rebalance(shuffles=not kafka.describes_groups)
        if self._generation != kafka.generation:
            seats = {seat for seat, owner in enumerate(kafka.owners) if owner is self}
            # It may have lost a seat and got it back, which a real member would have heard of.
            is_next = self._generation == kafka.generation - 1
            kept = seats & self._seats if is_next else set()
            self._on_revoke(self, self._places(self._seats - kept))
            self._on_assign(self, self._places(seats - kept))
            self._seats, self._generation = seats, kafka.generation
        return []

    def commit(self, offsets, asynchronous):
        self._kafka.step("before offsets")
        if self not in self._kafka.members:
            raise KafkaException(KafkaError(KafkaError.UNKNOWN_MEMBER_ID))
        if self._generation != self._kafka.generation:
            raise KafkaException(KafkaError(KafkaError.ILLEGAL_GENERATION))
        self._kafka.offsets |= _by_partition(offsets)
        self._kafka.step("after offsets")
        return offsets

    def consumer_group_metadata(self):
        return self._generation

    def close(self):
        self._kafka.expel(self)

    def incremental_assign(self, partitions):
        pass

    pause = incremental_assign

    def _places(self, seats):
        return [TopicPartition(self._topic, seat) for seat in sorted(seats)]


class SimulatedConsumer:
    """Each fetch brings a random few records of each partition."""

    def __init__(self, kafka):
        self._kafka, self._positions = kafka, {}
        self._ends = {}  # that have been reported
        self._paused = set()  # as in librdkafka, whether they are assigned or not

    def incremental_assign(self, partitions):
        for partition, at in _by_partition(partitions).items():
            start = self._kafka.starts[partition] if at == OFFSET_BEGINNING else at
            self._positions[partition], self._ends[partition] = start, None

    assign = incremental_assign

    def incremental_unassign(self, partitions):
        for partition in _by_partition(partitions):
            del self._positions[partition]

    def pause(self, partitions):
        self._paused.update(_by_partition(partitions))

    def resume(self, partitions):
        self._paused.difference_update(_by_partition(partitions))

    def consume(self, *_):
        return [message for each in self._served() for message in self._fetch(*each)]

    def committed(self, partitions, _):
        offsets = self._kafka.offsets
        keys = _by_partition(partitions)
        return [TopicPartition(*key, offsets.get(key, OFFSET_INVALID)) for key in keys]

    def get_watermark_offsets(self, partition, *_, **__):
        key = partition.topic, partition.partition
        return self._kafka.starts[key], self._kafka.stable_end(key)

    def close(self):
        self._positions.clear()

    def _served(self):
        return [each for each in self._positions if each not in self._paused]

    def _fetch(self, topic, number):
        kafka, start = self._kafka, self._positions[topic, number]
        if start < kafka.starts[topic, number]:
            error = KafkaError(KafkaError._AUTO_OFFSET_RESET)
            yield Message(topic=topic, partition=number, error=error)
            return
        stable, count = kafka.stable_end((topic, number)), kafka.rng.randint(0, kafka.largest_fetch)
        end = self._positions[topic, number] = min(start + count, stable)
        for message, within in kafka.logs[topic, number][start:end]:
            if within.outcome == "committed":
                yield message
        if end == stable and self._ends.get((topic, number)) != end:
            self._ends[topic, number] = end
            error = KafkaError(KafkaError._PARTITION_EOF)
            yield Message(topic=topic, partition=number, offset=end, error=error)


class SimulatedMessenger:
    """Both ends of a topic of probes or answers. It loses some records, and repeats others."""

    _lock = threading.Lock()

    def __init__(self, kafka):
        self._kafka, self._rng, self._positions = kafka, random.Random(kafka.rng.random()), {}

    def produce(self, topic, value, key, partition, note):
        if threading.current_thread() is threading.main_thread():
            self._kafka.step(f"before a record to {topic}")
        with self._lock:
            for _ in range(self._rng.choices([0, 1, 2], [1, 30, 1])[0]):
                self._kafka.append(topic, partition, value)

    def assign(self, partitions):
        self._positions = {each: len(self._kafka.logs[each]) for each in _by_partition(partitions)}

    def poll(self, _):
        for partition, at in self._positions.items():
            if at < len(log := self._kafka.logs[partition]):
                self._positions[partition] += 1
                return log[at][0]
        return None

    def close(self, **_):
        pass

    purge = close
