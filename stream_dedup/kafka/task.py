"""One task: it follows its changelog, and once it is ours and restored, processes its input."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from confluent_kafka import TopicPartition

from stream_dedup.errors import BrokerError
from stream_dedup.kafka import changelog, offsets
from stream_dedup.kafka.clients import Clients
from stream_dedup.kafka.failures import Rejected
from stream_dedup.kafka.follower import Follower
from stream_dedup.kafka.inbox import MOST_ROWS, Inbox, Records
from stream_dedup.kafka.incoming import Incoming
from stream_dedup.kafka.lane import Lane
from stream_dedup.kafka.membership import Membership
from stream_dedup.kafka.publisher import AtLeastOnce, ExactlyOnce, Outgoing, Publisher, Receipt
from stream_dedup.kafka.replica import Replica
from stream_dedup.kafka.tagger import Tagger
from stream_dedup.kafka.topics import Partition, Topics
from stream_dedup.monitor.observer import BatchReport, Observer

log = logging.getLogger(__name__)

_IDLE_COMMIT_S = 0.25  # for offsets that moved without a record, past transaction markers
_RECOMMIT_S = 600  # Kafka expires offsets of topics that the group does not subscribe to


@dataclass
class Surroundings:
    """What the tasks of one worker share."""

    clients: Clients
    topics: Topics
    member: Membership
    inbox: Inbox
    tagger: Tagger
    observer: Observer
    transactional: bool


class Task:
    def __init__(self, number: int, replica: Replica, around: Surroundings) -> None:
        self.number = number
        self.replica = replica
        self.is_owned = False
        self.lanes: list[Lane] = []
        self.committed: dict[Partition, int] = {}
        self.follower: Follower | None = None
        self._around = around
        self._publisher: Publisher | None = None
        self._term: int | None = None
        self._committed_at = 0.0
        self._finish: Callable[[], None] | None = None  # the batch that is on its way to Kafka
        self._most_rows = MOST_ROWS
        self._refused: dict[str, str] = {}  # the one record that the broker last rejected, and why

    @property
    def state(self) -> Literal["active", "restoring", "standby"]:
        if self.lanes:
            return "active"
        is_current = self.follower and self.follower.has_caught_up and not self.is_owned
        return "standby" if is_current else "restoring"

    def follow(self, wait_s: float) -> None:
        """Replays a slice of the changelog. An owned task turns active on reaching its claim."""
        around = self._around
        if self.is_owned and self._term is None:
            self._claim()
        if self.follower is None:
            topic = around.topics.changelog.name
            self.follower = Follower(around.clients.follower(), topic, self.number, self.replica)
        around.observer.restored(self.follower.read_slice(wait_s))
        if self._term is not None and self.follower.offset > self._term:
            self._activate()

    def work(self) -> None:
        """Starts one batch on its way, if there is one. `settle` finishes it, as does the next."""
        records = self._around.inbox.take(self.lanes, self._most_rows)
        if records:
            self._process(records)
            return
        self.settle()
        waited_s = time.monotonic() - self._committed_at
        if waited_s > (_RECOMMIT_S if self._positions() == self.committed else _IDLE_COMMIT_S):
            self._commit_positions()

    def settle(self) -> None:
        finish, self._finish = self._finish, None
        if finish:
            finish()

    def restart(self, damage: str | None = None) -> None:
        """Goes back to what Kafka has committed."""
        self._stand_down()
        if damage:
            self.replica.wipe(damage)
        else:
            self.replica.reopen()

    def close(self) -> None:
        self._stand_down()
        if self._publisher:
            self._publisher.close()
        self.replica.close()

    def _process(self, records: Records) -> None:
        started, incoming = time.monotonic(), Incoming.of(records)
        for row in range(len(incoming.values)) if self._refused else ():
            if cause := self._refused.get(incoming.position(row)):
                incoming.faults[row] = "produce", cause

        # 1. Decide, in RAM alone. The batch before may still be on its way to Kafka.
        tagged = self._around.tagger.tag(incoming, self.replica.engine)
        self.settle()
        # 2. Give Kafka the outputs, the changes and the offsets. Without a transaction the changes
        #    arrive first, so they may vouch only for the offsets committed before.
        positions, term = self._positions(), self._term
        safe = positions if self._around.transactional else self.committed
        logged_positions = {lane.log_name: safe[lane.partition] for lane in self.lanes}
        commit = changelog.Commit(self.replica.recipe, tagged.decision.changes, logged_positions)
        assert term is not None
        with self._narrowing_down(incoming):
            receipt = self._publish(tagged.outputs, changelog.encode(commit, term))

        def finish() -> None:
            # 3. Wait until Kafka has them.
            with self._narrowing_down(incoming):
                logged = receipt()
            # 4. Only now change the disk, which may lag Kafka but never lead it.
            self.replica.commit(changelog.Written(commit, term, logged[0], logged[-1] + 1))
            self.committed, self._committed_at = positions, time.monotonic()

            self._most_rows = min(self._most_rows + self._most_rows // 4 + 1, MOST_ROWS)
            stages = [stage for stage, _ in incoming.faults.values()]
            verdicts, took_s = tagged.decision.verdicts, time.monotonic() - started
            report = BatchReport(tagged.batch, verdicts, stages, records.times_ms, took_s)
            self._around.observer.batch_done(report)

        self._finish = finish

    def _publish(self, outputs: Iterable[Outgoing], records: list[bytes]) -> Receipt:
        assert self._publisher is not None
        commits = [TopicPartition(*partition, at) for partition, at in self._positions().items()]
        return self._publisher.publish(outputs, records, commits)

    def _commit_positions(self) -> None:
        self._publish([], [])()
        self.committed, self._committed_at = self._positions(), time.monotonic()

    @contextmanager
    def _narrowing_down(self, incoming: Incoming) -> Iterator[None]:
        """The broker does not say which record it rejects, so halve the batch until one is left."""
        try:
            yield
        except Rejected as cause:
            self._most_rows = max(len(incoming.values) // 2, 1)
            if len(incoming.values) == 1 and incoming.faults:
                raise BrokerError(
                    f"{self._around.topics.dead_letters.name} rejects the dead letter for "
                    f"{incoming.position(0)}: {cause}. Raise that topic's limits and start again"
                ) from None
            if len(incoming.values) == 1:
                self._refused = {incoming.position(0): f"the broker rejected it: {cause}"}
            raise

    def _positions(self) -> dict[Partition, int]:
        return {lane.partition: lane.position for lane in self.lanes}

    def _claim(self) -> None:
        around = self._around
        if self._publisher is None:
            kind = ExactlyOnce if around.transactional else AtLeastOnce
            producer = around.clients.producer(self.number, around.topics.smallest_limit)
            topic = around.topics.changelog.name
            self._publisher = kind(producer, around.member, topic, self.number)
        self._term = self._publisher.claim()
        around.observer.restore_started()
        if self.replica.checkpoint.offset > self._term:
            self.replica.wipe("the local index is ahead of the changelog")
            if self.follower:
                self.follower.start_over()

    def _activate(self) -> None:
        around, logged = self._around, self.replica.checkpoint.positions
        reader, at_end = around.inbox.consumer, around.clients.starts_at_end
        self.lanes = offsets.resume(reader, around.topics, self.number, logged, at_end=at_end)
        around.inbox.open(self.lanes)
        self._stop_following()
        self._commit_positions()  # fixes the starting point of a new group
        originals = self.replica.engine.ledger.originals
        log.info("task %d is active, with %d originals", self.number, originals)

    def _stand_down(self) -> None:
        self._around.inbox.close(self.lanes)
        self.lanes, self.committed, self._term, self._finish = [], {}, None, None
        self._stop_following()

    def _stop_following(self) -> None:
        if self.follower:
            self.follower.close()
            self.follower = None
