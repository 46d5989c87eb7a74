"""The merge by time, on a consumer whose deliveries the test decides."""

import itertools
import random
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, Message

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.input.fetcher import Fetcher
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.input.record_queue import RecordQueue
from tests.kafka.simulated import SimulatedConsumer, SimulatedKafka, Transaction

LIMITS = InputLimits(
    batch_bytes=5000, waiting_bytes=20_000, fetch_bytes=10**6, unpacked_bytes=10**8
)


@pytest.fixture(autouse=True)
def _clock(monkeypatch):
    """A millisecond passes at each look. The consumer never blocks, so a real wait would spin."""
    clock = SimpleNamespace(monotonic=itertools.count(0, 0.001).__next__)
    monkeypatch.setattr("stream_dedup.kafka.input.fetcher.time", clock)


class Consumer(SimulatedConsumer):
    """Serves one partition at a time, as a fetch that the first one fills does."""

    def consume(self, *_):
        served = [each for each in self._served() if each[1] not in self._kafka.silent]
        return list(self._fetch(*self._kafka.rng.choice(served))) if served else []

    def get_watermark_offsets(self, partition, *_, **__):
        return 0, len(self._kafka.logs[partition.topic, partition.partition])


class Input(SimulatedKafka):
    def __init__(self, partitions, seed=1):
        super().__init__(random.Random(seed), None)
        self.silent, self.taken, self.most_held = set(), [], 0
        self.queues = [RecordQueue(("in", n), str(n), 0) for n in range(partitions)]
        self.group = PartitionGroup(Fetcher(self, LIMITS), LIMITS)
        self.group.open(self.queues)

    def reader(self, *_):
        return Consumer(self)

    def send(self, stamps, size=10):
        for stamp in stamps:
            self.append("in", self.rng.randrange(len(self.queues)), b"x" * size, stamp)

    def run(self, turns):
        for _ in range(turns):
            self.group.fill(0.01)
            self.most_held = max(self.most_held, sum(queue.weight for queue in self.queues))
            if batch := self.group.take(self.queues, 1000):
                self.taken += batch.records.times_ms.tolist()
        return self.taken


@pytest.mark.parametrize("size", [10, 3000, 30_000])
@pytest.mark.parametrize("partitions", [2, 40])
def test_a_backlog_comes_out_in_order_and_whole_however_little_the_queues_hold(partitions, size):
    source = Input(partitions)
    source.send(range(1, 301), size)
    assert source.run(4000) == list(range(1, 301))
    assert source.most_held <= LIMITS.waiting_bytes + 7 * (size + 300) + LIMITS.batch_bytes


def test_a_backlog_that_builds_up_behind_a_live_stream_is_merged_too():
    source = Input(8)
    source.run(200)
    assert all(queue.is_at_end for queue in source.queues)
    source.send(range(1, 301))
    assert source.run(2000) == list(range(1, 301))


def test_a_partition_that_sends_nothing_is_waited_for_and_then_named_and_passed_over(caplog):
    source = Input(3)
    source.silent = {0}
    source.send(range(1, 301))
    assert source.run(400) == []
    assert len(source.run(600)) == 300 - len(source.logs["in", 0])
    assert "in:0 sends nothing" in caplog.text
    source.silent = set()
    assert sorted(source.run(500)) == list(range(1, 301))


def test_an_open_transaction_does_not_hold_the_other_partitions_up(caplog):
    source = Input(2)
    source.append("in", 0, b"x", 1, within=Transaction())
    for stamp in range(2, 302):
        source.append("in", 1, b"x", stamp)
    assert source.run(500) == list(range(2, 302))
    assert not caplog.text


def test_nor_does_it_while_the_others_trickle_in_transactions_of_their_own():
    source, hung = Input(3), Transaction()
    for _ in range(200):
        source.append("in", 0, b"x", 1, within=hung)
    under_way = {1: Transaction(), 2: Transaction()}
    for stamp in range(2, 102):
        number = 1 + stamp % 2
        under_way[number].outcome, under_way[number] = "committed", Transaction()
        source.append("in", number, b"x", stamp, within=under_way[number])
        source.run(5)
    assert len(source.taken) > 90


def test_a_batch_that_cannot_be_unpacked_stops_the_run_and_is_not_skipped():
    source = Input(1)
    broken = Message(topic="in", partition=0, error=KafkaError(KafkaError._BAD_COMPRESSION))
    source.logs["in", 0].append((broken, Transaction("committed")))
    with pytest.raises(BrokerError, match="cannot read a batch of in:0"):
        source.run(20)
