"""Which tasks a group has, and what each does. All the ways of spreading come in through this.

A task's number is its partition of the changelog, and the end of its transactional id. The parts
of the index come first. A lead task, which reads the input for them all, comes last.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.own_topics import OwnTopic
from stream_dedup.kafka.cluster.topics import Partition, Plan, Topic
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.live_index import Routes
from stream_dedup.kafka.processing.role import Role


@dataclass
class Layout:
    """One decider, or under --scope key one for each partition number."""

    job: Job
    context: TaskContext
    open_inputs: Callable[[type[PartitionGroup], int], PartitionGroup]  # for so many partitions

    readers = 1  # of the process, which share the memory for input
    clients_a_task = 1
    lead_has_index = False
    seats: ClassVar[str | None] = None  # which of `between` has a partition for each part

    @staticmethod
    def between(job: Job) -> dict[str, OwnTopic]:
        """The topics between the tasks, by their endings."""
        return {}

    @property
    def outputs(self) -> list[Topic]:
        """What a task that gives verdicts writes."""
        topics = self.context.topics
        own = topics.changelog, topics.dead_letters, topics.output, topics.duplicates
        return [*own, *filter(None, [topics.counts])]

    @property
    def routes(self) -> Routes:
        division = self.context.topics.division
        return Routes(frozenset(range(division.parts)), is_keyed=division.by == "key")

    @property
    def relays(self) -> list[Partition]:
        """Those in which records wait that have been read from the input."""
        return []

    def role(self, task: int) -> Role:
        topics = self.context.topics
        is_keyed = topics.division.by == "key"
        reads = [(name, task) for name in topics.inputs] if is_keyed else topics.input_partitions
        return Role(task, Plan(reads, self.outputs), self.context)

    def look(self, cluster: Cluster) -> None:
        """Called every few seconds, in a thread that may wait for Kafka."""
