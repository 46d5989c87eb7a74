"""What the loop does for the API: it shows which tasks are current, and commits the requests."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from stream_dedup.kafka.input.reread import reread
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.live_index import Held, LiveIndex
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.processing.requests import Erase, Forget, Release, Request
from stream_dedup.kafka.processing.task import Task
from stream_dedup.kafka.repartition.broadcast import broadcast_erasure
from stream_dedup.settings.kafka import REPARTITION

_CONFIRM_EVERY_S = 2  # on a quiet input, to learn that the tasks are still ours


@dataclass
class LiveDuties:
    live: LiveIndex
    context: TaskContext
    tasks: dict[int, Task]  # the worker's own
    attempt: Callable[[Task, Callable[[], object]], None]  # restarts a task whose action fails

    def do(self) -> None:
        self._note_currency()
        self.show_tasks()
        with self.live.requests.round() as requests:
            for task in self.tasks.values() if requests else ():
                if task.pipeline and task.state == "active" and task.plan.role != "spreader":
                    self.attempt(task, partial(_serve, task.pipeline, requests))

    def show_tasks(self) -> None:
        member, topology = self.context.member, self.context.topology
        judges, owned = topology.judges, topology.tasks_of(member.owned)
        asked = (t for t in self.tasks.values() if t.is_owned or t.plan.role != "head")
        clients, topics = self.context.clients, self.context.topics
        via = topics.internal.get(REPARTITION)
        self.live.held = Held(
            replicas={task.number: task.replica for task in asked if task.number in judges},
            owned=owned & judges if member.has_joined else None,
            tasks=len(judges),
            obstacle=self.context.obstacle(),
            by=topics.division.by,
            reread=partial(reread, clients, topics),
            broadcast_erasure=partial(broadcast_erasure, clients, via) if via else None,
        )

    def _note_currency(self) -> None:
        active = next((task for task in self.tasks.values() if task.pipeline), None)
        if active and active.pipeline and time.monotonic() - self._owned_at() > _CONFIRM_EVERY_S:
            self.attempt(active, active.pipeline.confirm)
        owned_at = self._owned_at()
        for task in self.tasks.values():
            task.note_currency(owned_at)

    def _owned_at(self) -> float:
        """Any task's commit shows it for them all, as it carries the group's generation."""
        pipelines = filter(None, (task.pipeline for task in self.tasks.values()))
        return max((each.committer.committed_at for each in pipelines), default=-math.inf)


def _serve(pipeline: Pipeline, requests: list[Request]) -> None:
    if ids := [each.id for each in requests if isinstance(each, Forget)]:
        pipeline.forget(ids)
    for each in requests:
        if isinstance(each, Erase):
            pipeline.erase(each.author)
        elif isinstance(each, Release) and not (
            each.task == pipeline.task and pipeline.release(each)
        ):
            continue
        each.committed_in.add(pipeline.task)
