"""What a task does with its index. A way of spreading has roles that override what differs."""

from collections.abc import Iterable

from stream_dedup.engine.index.interface import Changes
from stream_dedup.kafka.changelog.replica import IndexKind, Replica
from stream_dedup.kafka.cluster.topics import Plan
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.producing import Outgoing
from stream_dedup.kafka.processing.context import TaskContext


class Role(IndexKind):
    """A decider's. One serves a task for as long as that is open."""

    name = "decider"
    claims = True  # one worker at a time writes its partition of the changelog

    def __init__(self, task: int, plan: Plan, context: TaskContext) -> None:
        self.task, self.plan, self.context = task, plan, context

    @property
    def awaited(self) -> list[int]:
        """The tasks that hold it up."""
        return []

    def tend(self, replica: Replica) -> None:
        """Before each of the task's turns."""

    def resume(self, replica: Replica, *, takes_over: bool) -> list[RecordQueue]:
        """Where its input goes on."""
        context, checkpoint = self.context, replica.checkpoint
        return offsets.resume(
            context.clients,
            context.inputs.fetcher.consumer,
            context.topics,
            self.plan,
            checkpoint.positions,
            takes_over=takes_over,
            has_begun=bool(checkpoint.offset),
        )

    def prepare(self, replica: Replica) -> None:
        """It is about to be claimed. `release` undoes this."""

    def begin(self, term: int) -> None:
        """It has turned active."""

    def split(self, changes: Changes, replica: Replica) -> tuple[Changes, Iterable[Outgoing]]:
        """Into what its own changelog gets, and records that take the rest elsewhere."""
        return changes, ()

    def renew(self) -> None:
        """What it logs elsewhere must next be whole too."""

    def needed_by(self, lead: Replica) -> int:
        """How many originals it must have to be level with the lead."""
        return 0

    def rest(self) -> None:
        """It stands down, or its index is about to close."""

    def release(self) -> None:
        """After `rest`, when the task goes to another worker."""
