"""Puts each task together, from the parts that its role needs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path

from stream_dedup.engine.known import KnownLists, no_list
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.input.preload import share_of
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.capacity import Budgets
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.task import Task
from stream_dedup.kafka.repartition.tasks import FedTask, SpreaderTask
from stream_dedup.kafka.shards.head import HeadReplica, HeadTask
from stream_dedup.kafka.shards.shard import ShardReplica, ShardTask
from stream_dedup.store.disk.directory import Manifest


@dataclass
class Assembly:
    job: Job
    context: TaskContext
    spreading: TaskContext | None  # the spreader's own
    path_of: Callable[[int], Path]
    budgets: Budgets
    known: KnownLists = no_list
    manifest: Manifest | None = None
    remove_tasks_but: Callable[[Collection[int]], None] = lambda kept: None

    def task(self, number: int, keep_alive: Callable[[], None]) -> Task:
        context, plan = self.context, self.context.topology.tasks[number]
        division = context.topics.division
        budget = self.budgets.parts if number < division.parts else self.budgets.lead
        place = self.path_of(number), self.job.config, budget, division, self.manifest
        if plan.role == "shard":
            context = replace(context, preload=None, old_group=None)
            return ShardTask(number, ShardReplica(*place), context, keep_alive)
        if plan.role == "spreader":
            assert self.spreading is not None
            return SpreaderTask(number, Replica(*place), self.spreading, keep_alive)
        summarises, known = self.job.summarises, self.known
        if plan.role == "head":
            head = HeadReplica(*place, summarises=summarises, known=known)
            return HeadTask(number, head, context, keep_alive)
        if plan.is_fed and (read := context.preload):
            context = replace(
                context, preload=lambda: (share_of(each, number, division.parts) for each in read())
            )
        replica = Replica(*place, summarises=summarises, known=known)
        return (FedTask if plan.is_fed else Task)(number, replica, context, keep_alive)
