"""What the loop does for the API: it shows which tasks are current, and commits the requests."""

from dataclasses import dataclass
from functools import partial

from stream_dedup.kafka.group.announcement import Holding
from stream_dedup.kafka.input.reread import reread
from stream_dedup.kafka.processing.assignment import Assignment
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.live_index import Held, LiveIndex, Routes
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.processing.requests import Erase, Forget, Release, Request
from stream_dedup.kafka.processing.task import Attempt, Task


@dataclass
class LiveDuties:
    live: LiveIndex
    context: TaskContext
    routes: Routes
    assignment: Assignment
    attempt: Attempt

    def do(self) -> None:
        for task in self._asked():
            task.note_currency()
        self.show_tasks()
        if any(task.holding == Holding.ACTIVE and not task.pipeline for task in self._asked()):
            return  # the requests can wait for that moment
        with self.live.requests.round() as requests:
            for task in self._asked() if requests else ():
                if task.pipeline and task.state == "active":
                    self.attempt(task, partial(_serve, task.pipeline, requests))

    def show_tasks(self) -> None:
        context, asked = self.context, self._asked()
        owned = {task.number for task in asked if task.is_owned}
        self.live.held = Held(
            replicas={task.number: task.replica for task in asked},
            owned=owned if self.assignment.has_share else None,
            obstacle=context.obstacle(),
            routes=self.routes,
            reread=partial(reread, context.clients, context.topics),
        )

    def _asked(self) -> list[Task]:
        """Among several tasks no standby answers: to ask how current it is holds the others up."""
        is_alone = self.context.topics.division.tasks == 1
        judges = (
            task for task in self.assignment.tasks.values() if task.number in self.routes.judges
        )
        return [task for task in judges if task.is_owned or is_alone]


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
