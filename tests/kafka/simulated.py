"""Kafka in memory, with just what a task uses, and a hook before and after each effect.

It exists to place faults exactly. That Kafka behaves like this is shown by test_faults.py.
"""

from collections import defaultdict
from dataclasses import dataclass, field

from confluent_kafka import OFFSET_INVALID, KafkaError, KafkaException, Message, TopicPartition


@dataclass
class Transaction:
    outcome: str = "open"
    offsets: dict = field(default_factory=dict)
    partitions: set = field(default_factory=set)


NO_TRANSACTION, MARKER = Transaction("committed"), Transaction("marker")


class SimulatedKafka:
    """Stands in for `Clients`. `step` is told the name of each step, and may raise."""

    starts_at_end = False

    def __init__(self, rng, step):
        self.rng, self.step = rng, step
        self.logs = defaultdict(list)
        self.offsets = {}
        self.transaction = None
        self.poison = set()  # values that the output refuses

    def append(
        self, topic, partition, value, stamp=1, headers=None, within=NO_TRANSACTION, key=None
    ):
        log = self.logs[topic, partition]
        place = {"topic": topic, "partition": partition, "offset": len(log), "key": key}
        log.append((Message(**place, value=value, headers=headers, timestamp=(1, stamp)), within))
        return log[-1][0]

    def visible(self, topic):
        entries = (entry for key, log in self.logs.items() if key[0] == topic for entry in log)
        return [message for message, within in entries if within.outcome == "committed"]

    def outputs(self):
        return (entry for key, log in self.logs.items() if key[0] == "out" for entry in log)

    def stable_end(self, partition):
        log = self.logs[partition]
        return next((m.offset() for m, within in log if within.outcome == "open"), len(log))

    def end_transaction(self, outcome):
        if ending := self.transaction:
            ending.outcome, self.transaction = outcome, None
            self.offsets |= ending.offsets if outcome == "committed" else {}
            for partition in sorted(ending.partitions):
                self.append(*partition, None, within=MARKER)

    def consumer(self, *_):
        return SimulatedConsumer(self)

    member = reader = follower = consumer

    def producer(self, task, smallest_limit):
        return SimulatedProducer(self)


def _by_partition(offsets):
    return {(each.topic, each.partition): each.offset for each in offsets}


class SimulatedProducer:
    def __init__(self, kafka):
        self._kafka, self._queue = kafka, []

    def init_transactions(self, _):
        self._kafka.step("before init")
        self._kafka.end_transaction("aborted")

    def begin_transaction(self):
        assert self._kafka.transaction is None
        self._kafka.step("before begin")
        self._kafka.transaction = Transaction()

    def produce(self, topic, value, key, partition, note, _=None, stamp=1, headers=None):
        self._queue.append((topic, partition, value, stamp, headers, key, note))
        if self._kafka.rng.random() < 0.3:
            self.flush()

    def flush(self, _=None):
        while self._queue:
            *record, key, note = self._queue.pop(0)
            self._kafka.step(f"before a record to {record[0]}")
            within = self._kafka.transaction or Transaction("committed")
            within.partitions.add((record[0], record[1]))
            message = self._kafka.append(*record, within, key)
            if note:
                note(None, message)
        return 0

    def send_offsets_to_transaction(self, offsets, *_):
        self._kafka.step("before offsets")
        self._kafka.transaction.offsets = _by_partition(offsets)

    def commit_transaction(self, _):
        self.flush()
        written = (m.value() for m, within in self._kafka.outputs() if within.outcome == "open")
        if self._kafka.poison.intersection(written):
            raise KafkaException(KafkaError(KafkaError.INVALID_RECORD, txn_requires_abort=True))
        self._kafka.step("before commit")
        self._kafka.end_transaction("committed")
        self._kafka.step("after commit")

    def abort_transaction(self, _):
        self.purge()
        self._kafka.end_transaction("aborted")

    def purge(self, **_):
        self._queue.clear()


class SimulatedConsumer:
    """Alone in its group. Each fetch brings a random few records of each partition."""

    def __init__(self, kafka):
        self._kafka, self._positions, self._joining = kafka, {}, None
        self._ends = {}  # that have been reported
        self._paused = set()  # as in librdkafka, whether they are assigned or not

    def subscribe(self, topics, on_assign, on_revoke):
        self._joining = on_assign, [TopicPartition(topics[0], 0)]

    def incremental_assign(self, partitions):
        self._ends |= dict.fromkeys(_by_partition(partitions))
        self._positions |= {key: max(at, 0) for key, at in _by_partition(partitions).items()}

    assign = incremental_assign

    def incremental_unassign(self, partitions):
        for partition in _by_partition(partitions):
            del self._positions[partition]

    def pause(self, partitions):
        self._paused.update(_by_partition(partitions))

    def resume(self, partitions):
        self._paused.difference_update(_by_partition(partitions))

    def consume(self, *_):
        if self._joining:
            (on_assign, partitions), self._joining = self._joining, None
            on_assign(self, partitions)
        return [message for each in self._served() for message in self._fetch(*each)]

    def committed(self, partitions, _):
        offsets = self._kafka.offsets
        keys = _by_partition(partitions)
        return [TopicPartition(*key, offsets.get(key, OFFSET_INVALID)) for key in keys]

    def commit(self, offsets, asynchronous):
        self._kafka.step("before offsets")
        self._kafka.offsets |= _by_partition(offsets)
        self._kafka.step("after offsets")
        return offsets

    def get_watermark_offsets(self, partition, *_, **__):
        return 0, self._kafka.stable_end((partition.topic, partition.partition))

    def consumer_group_metadata(self):
        return None

    def close(self):
        self._positions.clear()

    def _served(self):
        return [each for each in self._positions if each not in self._paused]

    def _fetch(self, topic, number):
        kafka, start = self._kafka, self._positions[topic, number]
        stable = kafka.stable_end((topic, number))
        end = self._positions[topic, number] = min(start + kafka.rng.randrange(6), stable)
        for message, within in kafka.logs[topic, number][start:end]:
            if within.outcome == "committed":
                yield message
        if end == stable and self._ends.get((topic, number)) != end:
            self._ends[topic, number] = end
            error = KafkaError(KafkaError._PARTITION_EOF)
            yield Message(topic=topic, partition=number, offset=end, error=error)
