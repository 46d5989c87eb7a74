"""How the tasks on either side of the repartition topic differ from a plain one."""

from collections.abc import Callable, Iterable
from itertools import chain

from stream_dedup.engine.index.interface import Changes
from stream_dedup.kafka.changelog.commit import WarmUp
from stream_dedup.kafka.cluster.groups import SPREAD_TO
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.publisher import OutputRecord, Publisher
from stream_dedup.kafka.processing.committer import Committer, Positions
from stream_dedup.kafka.processing.task import Task
from stream_dedup.settings.kafka import REPARTITION


class SpreaderTask(Task):
    def _resume(self, warm_up: WarmUp | None) -> list[RecordQueue]:
        queues = super()._resume(warm_up)
        if (stops := self.context.stops) is not None:
            for queue in queues:
                queue.stop = stops.get(queue.partition, 0)
        return queues

    def _committer(
        self, queues: list[RecordQueue], term: int, publisher: Publisher, warm_up: WarmUp | None
    ) -> Committer:
        note = SPREAD_TO + self.context.topics.internal[REPARTITION].name
        return Committer(queues, term, self.replica, publisher, warm_up, note)


class FedTask(Task):
    """The spreader takes over for it."""

    @property
    def spent(self) -> dict[Partition, int]:
        return super().spent | (self.pipeline.committer.committed if self.pipeline else {})

    def _resume(self, warm_up: WarmUp | None) -> list[RecordQueue]:
        return self._queues(takes_over=False)

    def _committer(
        self, queues: list[RecordQueue], term: int, publisher: Publisher, warm_up: WarmUp | None
    ) -> Committer:
        return _FedCommitter(queues, term, self.replica, publisher, warm_up)


class _FedCommitter(Committer):
    """Logs no batch that changes nothing, or other tasks' notices would fill a quiet one's log."""

    def publish(
        self,
        changes: Changes,
        ends: Positions,
        outputs: Iterable[OutputRecord] = (),
        counts: Iterable[OutputRecord] = (),
    ) -> Callable[[], None]:
        last, now = self._changelog.last, (changes.ledger, self.warm_up)
        if changes.forgets or not last or (last.changes.ledger, last.warm_up) != now:
            return super().publish(changes, ends, outputs, counts)
        confirm = self._publish_positions(ends, chain(outputs, counts))

        def store() -> None:
            confirm()
            self.replica.engine.commit(changes, self.replica.index.head.checkpoint)

        return store
