"""An active task's commits: to Kafka first, and then to its disk, which may lag but never lead."""

import math
import time
from collections.abc import Callable, Iterable
from itertools import chain
from typing import Any

from confluent_kafka import TopicPartition
from msgspec.structs import replace

from stream_dedup.engine.index.interface import Changes
from stream_dedup.kafka.changelog.commit import Commit, WarmUp
from stream_dedup.kafka.changelog.records import Writer, Written
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.input.offsets import former
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.producing import Outgoing
from stream_dedup.kafka.output.publisher import ExactlyOnce, Publisher
from stream_dedup.kafka.processing.role import Role

Positions = dict[Partition, int]


class Committer:
    """Its methods may raise what the publisher's do."""

    def __init__(
        self,
        queues: list[RecordQueue],
        term: int,
        replica: Replica,
        publisher: Publisher,
        warm_up: WarmUp | None,
        role: Role,
    ) -> None:
        self.role, note, marks = role, role.plan.note, role.plan.marks
        self.queues, self.replica, self.warm_up = queues, replica, warm_up
        self._changelog, self._publisher = Writer(term), publisher
        self._note: dict[str, Any] = {"metadata": note} if note else {}
        names = [*(queue.log_name for queue in queues), *marks]
        self._former = former(replica.checkpoint.positions, names) | dict.fromkeys(marks, 0)
        self.committed = self.positions()
        self.committed_at = -math.inf  # when its last commit began
        self.renewed_at = -math.inf

    def positions(self) -> Positions:
        return {queue.partition: queue.position for queue in self.queues}

    def publish(
        self,
        changes: Changes,
        ends: Positions,
        outputs: Iterable[Outgoing] = (),
        counts: Iterable[Outgoing] = (),
    ) -> Callable[[], None]:
        """Returns a function that waits for Kafka and stores. Call it before publishing again."""
        if self._is_needless(changes):
            return self._publish_positions(ends, chain(outputs, counts), changes)
        changes, others = self.role.split(changes, self.replica)
        outputs = chain(others, outputs)
        # Without a transaction the changes arrive first, so they vouch only for earlier offsets.
        safe = ends if isinstance(self._publisher, ExactlyOnce) else self.committed
        vouched = {queue.log_name: safe[queue.partition] for queue in self.queues}
        recipe, division = self.replica.recipe, self.replica.division.flag
        commit = Commit(recipe, changes, vouched | self._former, self.warm_up, division)
        format, started = self.replica.format, time.monotonic()
        logged = replace(commit, changes=self.replica.engine.stripped(changes))
        entry, records = self._changelog.write(logged, format)
        receipt = self._publisher.publish(outputs, records, self._offsets(ends), counts)

        def store() -> None:
            offsets = receipt()
            written = Written(entry, self._changelog.term, offsets[0], offsets[-1] + 1, format)
            self.replica.commit(commit, written)
            self.committed, self.committed_at = ends, started

        return store

    def commit(self, changes: Changes) -> None:
        """Of changes that come from no input record, while no batch is under way."""
        self.publish(changes, self.committed)()

    def renew(self) -> None:
        """Logs a whole commit, at which a restore can start. As `commit`, between batches."""
        self._changelog.last, engine = None, self.replica.engine
        self.role.renew()
        self.commit(engine.take_in(Changes.none(engine.ledger)))
        self.renewed_at = time.monotonic()

    def commit_positions(self, outputs: Iterable[Outgoing] = ()) -> None:
        self._publish_positions(self.positions(), outputs)()

    def _is_needless(self, changes: Changes) -> bool:
        """Other tasks' notices would fill the changelog of a quiet one that is fed."""
        last = self._changelog.last
        if not self.role.plan.is_fed or changes.forgets or not last:
            return False
        return (last.changes.ledger, last.warm_up) == (changes.ledger, self.warm_up)

    def _publish_positions(
        self, ends: Positions, outputs: Iterable[Outgoing], unlogged: Changes | None = None
    ) -> Callable[[], None]:
        started, receipt = (
            time.monotonic(),
            self._publisher.publish(outputs, [], self._offsets(ends)),
        )

        def confirm() -> None:
            receipt()
            if unlogged is not None:
                self.replica.engine.commit(unlogged, self.replica.index.head.checkpoint)
            self.committed, self.committed_at = ends, started

        return confirm

    def _offsets(self, positions: Positions) -> list[TopicPartition]:
        """The group's offsets say how far the output goes, even while we read what lies before."""
        handover = self.warm_up.handover if self.warm_up else {}
        ends = (max(positions[q.partition], handover.get(q.log_name, 0)) for q in self.queues)
        places = zip(self.queues, ends, strict=True)
        return [TopicPartition(*queue.partition, end, **self._note) for queue, end in places]
