"""An active task's batches, from the input to their commit."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from confluent_kafka import TopicPartition

from stream_dedup.kafka.changelog import records as changelog
from stream_dedup.kafka.changelog.commit import Commit, Delta, shortened
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.bisection import Bisection
from stream_dedup.kafka.output.publisher import Publisher, Receipt
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.tagger import Tagged
from stream_dedup.monitor.observer import BatchReport

Positions = dict[Partition, int]

_SCHEMA_WAIT_S = 0.2
_IDLE_COMMIT_S = 0.25  # for offsets that moved without a record, past transaction markers
_RECOMMIT_S = 600  # Kafka expires offsets of topics that the group does not subscribe to


class _Read(NamedTuple):
    batch: InputBatch
    ends: Positions
    started: float


class _Deciding(NamedTuple):
    read: _Read
    result: Callable[[], Tagged]


class _Publishing(NamedTuple):
    read: _Read
    tagged: Tagged
    commit: Commit
    entry: Commit | Delta  # as the changelog has it
    receipt: Receipt


@dataclass
class Pipeline:
    """A batch is read, decided, published and stored. Other threads do the middle two.

    After any error it is of no more use, and the replica must be opened again.
    """

    queues: list[RecordQueue]
    term: int
    replica: Replica
    publisher: Publisher
    bisection: Bisection
    context: TaskContext
    keep_alive: Callable[[], None]  # does the loop's duties while a batch waits
    committed: Positions = field(default_factory=dict)
    batches: int = 0  # that it has stored
    _committed_at: float = 0.0
    _published: Commit | None = None
    _deciding: _Deciding | None = None
    _publishing: _Publishing | None = None

    def advance(self) -> None:
        """Starts a batch, if there is one, and moves those before it a stage on."""
        if read := self._read():
            self._shift(self._decide(read))
            if self.bisection.is_searching:
                self.settle()  # the outcome sets the size of the next batch
            return
        self.settle()
        waited_s = time.monotonic() - self._committed_at
        if waited_s > (_RECOMMIT_S if self._positions() == self.committed else _IDLE_COMMIT_S):
            self.commit_positions()

    def settle(self) -> None:
        """Finishes the batches under way."""
        while self._deciding or self._publishing:
            self._shift(None)

    def commit_positions(self) -> None:
        positions = self._positions()
        self.publisher.publish([], [], _offsets(positions))()
        self.committed, self._committed_at = positions, time.monotonic()

    def _shift(self, following: _Deciding | None) -> None:
        """Oldest first, so that a batch has committed before the next is published."""
        if self._publishing:
            self._store(*self._publishing)
        self._publishing = self._deciding and self._publish(*self._deciding)
        self._deciding = following

    def _read(self) -> _Read | None:
        """1. Takes the next records, in the order of their timestamps, and gets their schemas."""
        inputs, started = self.context.inputs, time.monotonic()
        batch = inputs.take(self.queues, self.bisection.most_rows)
        if batch is None:
            return None
        while not self.context.tagger.fetch_schemas(
            batch, _SCHEMA_WAIT_S, inputs.fetcher.fetched_at
        ):
            self.settle()
            self.keep_alive()
        return _Read(batch, self._positions(), started)

    def _decide(self, read: _Read) -> _Deciding:
        """2. Judges them, in RAM alone."""
        self.bisection.mark(read.batch)
        return _Deciding(read, self.context.tagger.start(read.batch, self.replica.engine))

    def _publish(self, read: _Read, result: Callable[[], Tagged]) -> _Publishing:
        """3. Gives Kafka the outputs, the changes to the index and the offsets."""
        tagged = result()
        # Without a transaction the changes arrive first, so they vouch only for earlier offsets.
        safe = read.ends if self.context.transactional else self.committed
        vouched = {queue.log_name: safe[queue.partition] for queue in self.queues}
        commit = Commit(self.replica.recipe, tagged.decision.changes, vouched)
        entry, self._published = shortened(commit, self._published), commit
        with self.bisection.watching(read.batch):
            log, offsets = changelog.encode(entry, self.term), _offsets(read.ends)
            receipt = self.publisher.publish(tagged.outputs, log, offsets, tagged.counts)
        return _Publishing(read, tagged, commit, entry, receipt)

    def _store(
        self, read: _Read, tagged: Tagged, commit: Commit, entry: Commit | Delta, receipt: Receipt
    ) -> None:
        """4. Waits for Kafka and then changes the disk, which may lag Kafka but never lead it."""
        with self.bisection.watching(read.batch):
            logged = receipt()
        self.replica.commit(commit, changelog.Written(entry, self.term, logged[0], logged[-1] + 1))
        self.committed, self._committed_at = read.ends, time.monotonic()
        self.batches += 1
        self.bisection.note_committed(read.batch)

        stages = [stage for stage, _ in read.batch.faults.values()]
        verdicts, times_ms = tagged.decision.verdicts, read.batch.records.times_ms
        took_s = time.monotonic() - read.started
        extras = tagged.decision.summaries, tagged.labels
        report = BatchReport(tagged.messages, verdicts, stages, times_ms, took_s, *extras)
        self.context.observer.batch_done(report)

    def _positions(self) -> Positions:
        return {queue.partition: queue.position for queue in self.queues}


def _offsets(positions: Positions) -> list[TopicPartition]:
    return [TopicPartition(*partition, offset) for partition, offset in positions.items()]
