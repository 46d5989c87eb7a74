"""An active task's batches, from the input to their commit."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from confluent_kafka import TopicPartition

from stream_dedup.kafka import changelog
from stream_dedup.kafka.incoming import Incoming
from stream_dedup.kafka.lane import Lane
from stream_dedup.kafka.narrowing import Narrowing
from stream_dedup.kafka.publisher import Outgoing, Publisher, Receipt
from stream_dedup.kafka.replica import Replica
from stream_dedup.kafka.surroundings import Surroundings
from stream_dedup.kafka.topics import Partition
from stream_dedup.monitor.observer import BatchReport

Positions = dict[Partition, int]

_IDLE_COMMIT_S = 0.25  # for offsets that moved without a record, past transaction markers
_RECOMMIT_S = 600  # Kafka expires offsets of topics that the group does not subscribe to


@dataclass
class Flow:
    """After any error it is of no more use, and the replica must be opened again."""

    lanes: list[Lane]
    term: int
    replica: Replica
    publisher: Publisher
    narrowing: Narrowing
    around: Surroundings
    committed: Positions = field(default_factory=dict)
    _committed_at: float = 0.0
    _under_way: deque[Iterator[None]] = field(default_factory=deque)

    def advance(self) -> None:
        """Starts a batch, if there is one, and moves those before it a step on."""
        if records := self.around.inbox.take(self.lanes, self.narrowing.most_rows):
            started = self._process(Incoming.of(records))
            next(started)
            self._step()
            self._under_way.append(started)
            return
        self.settle()
        waited_s = time.monotonic() - self._committed_at
        if waited_s > (_RECOMMIT_S if self._positions() == self.committed else _IDLE_COMMIT_S):
            self.commit_positions()

    def settle(self) -> None:
        """Finishes the batches under way."""
        while self._under_way:
            self._step()

    def commit_positions(self) -> None:
        positions = self._positions()
        self._publish([], [], positions)()
        self.committed, self._committed_at = positions, time.monotonic()

    def _process(self, incoming: Incoming) -> Iterator[None]:
        """Yields where another thread has the batch, so that its neighbours can go on."""
        started, positions = time.monotonic(), self._positions()

        # 1. Decide, in RAM alone.
        self.narrowing.mark(incoming)
        deciding = self.around.tagger.start(incoming, self.replica.engine)
        yield
        tagged = deciding()

        # 2. Give Kafka the outputs, the changes and the offsets. Without a transaction the changes
        #    arrive first, so they may vouch only for the offsets committed before.
        safe = positions if self.around.transactional else self.committed
        vouched = {lane.log_name: safe[lane.partition] for lane in self.lanes}
        commit = changelog.Commit(self.replica.recipe, tagged.decision.changes, vouched)
        with self.narrowing.watching(incoming):
            receipt = self._publish(tagged.outputs, changelog.encode(commit, self.term), positions)
            yield
            # 3. Wait until Kafka has them.
            logged = receipt()

        # 4. Only now change the disk, which may lag Kafka but never lead it.
        self.replica.commit(changelog.Written(commit, self.term, logged[0], logged[-1] + 1))
        self.committed, self._committed_at = positions, time.monotonic()

        self.narrowing.widen()
        stages = [stage for stage, _ in incoming.faults.values()]
        verdicts, took_s = tagged.decision.verdicts, time.monotonic() - started
        report = BatchReport(tagged.batch, verdicts, stages, incoming.records.times_ms, took_s)
        self.around.observer.batch_done(report)

    def _step(self) -> None:
        """Oldest first, so that a batch has committed before the next is published."""
        for batch in list(self._under_way):
            if next(batch, self) is self:
                self._under_way.popleft()

    def _publish(self, outputs: Iterable[Outgoing], log: list[bytes], ends: Positions) -> Receipt:
        offsets = [TopicPartition(*partition, offset) for partition, offset in ends.items()]
        return self.publisher.publish(outputs, log, offsets)

    def _positions(self) -> Positions:
        return {lane.partition: lane.position for lane in self.lanes}
