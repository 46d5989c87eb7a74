"""The loop of one process: it gives each task a turn, and restarts one that fails."""

import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from stream_dedup.errors import DamagedStateError
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.failures import (
    Aborted,
    Delayed,
    Fenced,
    Incompressible,
    InputLost,
    Rejected,
    Stopping,
    TaskAway,
)
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.processing.assignment import Assignment
from stream_dedup.kafka.processing.backoff import Backoff
from stream_dedup.kafka.processing.layout import Layout
from stream_dedup.kafka.processing.live_duties import LiveDuties
from stream_dedup.kafka.processing.local_indexes import LocalIndexes
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.processing.task import Task
from stream_dedup.monitor.observer import Status, TaskStatus

log = logging.getLogger(__name__)

_BATCH_WAIT_S = 0.005  # the most that a record waits for others to share its transaction
_IDLE_WAIT_S = 0.05
_REPORT_EVERY_S = 0.2
_OFFSETS_WAIT_S = 2  # only a claim ends a dead worker's transaction, and that may be ours to make


class Worker:
    def __init__(self, layout: Layout, indexes: LocalIndexes, stop: threading.Event) -> None:
        self._context = context = layout.context
        self.layout, self._stop = layout, stop
        self._reported_at = self._asked_at = 0.0
        self._backoffs: dict[int, Backoff] = {}
        self._assignment = assignment = Assignment(layout, indexes, self._attempt, self._keep_alive)
        self.tasks = assignment.tasks
        self._live = context.live and LiveDuties(
            context.live, context, layout.routes, assignment, self._attempt
        )
        self.has_been_rejected = False  # a topic's limits may have changed

    def step(self) -> None:
        """Takes a few milliseconds, unless the broker keeps it waiting."""
        self._unless_fenced(self._assignment.follow_group)
        if self._context.obstacle():
            self._backoffs.clear()
            self.drain()
            self._stop.wait(_IDLE_WAIT_S)
        else:
            self._unless_fenced(self._give_turns)
            if self._live:
                self._unless_fenced(self._live.do)
            self._assignment.heed_erasures()
        if time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self.report()

    def drain(self) -> None:
        """Finishes the batches under way."""
        self._unless_fenced(lambda: self._finish(list(self.tasks.values()), Pipeline.drain))

    def level(self) -> None:
        """Before an exit, since an export needs the parts to have all that their lead has."""
        lead = self.tasks.get(self._context.topics.division.tasks - 1)
        if lead and not self._context.obstacle():
            for task in self.tasks.values():
                self._attempt(task, partial(task.catch_up_with, lead.replica))

    def _unless_fenced(self, action: Callable[[], None]) -> None:
        try:
            action()
        except (Stopping, InputLost):
            self.close()
        except Fenced as setback:
            if isinstance(setback, Incompressible):
                self._context.clients.stop_compressing(str(setback))
            cause = self._context.obstacle() or setback
            log.warning("giving up the tasks until the group deals them again: %s", cause)
            self._context.observer.aborted()
            self._assignment.give_up()

    def _give_turns(self) -> None:
        by_inputs = defaultdict[PartitionGroup, list[Task]](list)
        for task, _ in self._pipelines():
            by_inputs[task.context.inputs].append(task)
        for task in (task for task in self._in_turn() if task.lacks_claim):
            self._attempt(task, task.claim)
            if not task.lacks_claim or task.number in self._backoffs:
                break  # that took time, and the others are due a turn
        following = self._followers()
        for task in following:
            wait_s = _BATCH_WAIT_S if task.is_owned and task.state != "active" else _IDLE_WAIT_S
            may_wait = not by_inputs and task is following[0]
            self._attempt(task, partial(task.follow, wait_s if may_wait else 0))
            if task.pipeline:
                self.report()  # what its first batches evict counts from here
        for inputs, tasks in by_inputs.items():
            inputs.fill(_BATCH_WAIT_S)
            for task in tasks:
                self._attempt(task, task.advance)
            if not inputs.may_overlap:
                self._finish(tasks, Pipeline.settle)
        if not by_inputs and not following:
            self._stop.wait(_IDLE_WAIT_S)

    def _followers(self) -> list[Task]:
        """One restore at a time bounds the memory that its buffers take."""
        tasks = [task for task in self._in_turn() if not task.pipeline]
        warm = [task for task in tasks if task.replica.is_warm]
        is_calm = self._assignment.is_calm  # else a further replica would slow a take-over down
        behind = [task for task in tasks if task not in warm and (is_calm or task.is_owned)]
        is_taking_over = any(task.is_owned and task.role.claims for task in warm)
        return warm if is_taking_over else behind[:1] + warm

    def _in_turn(self) -> list[Task]:
        """First what the stream waits for, and of that the lead, which all the others need."""
        parts = self._context.topics.division.parts
        return sorted(self.tasks.values(), key=lambda t: (not t.is_owned, t.number < parts))

    def _finish(self, tasks: list[Task], how: Callable[[Pipeline], None]) -> None:
        for task in tasks:
            if task.pipeline:
                self._attempt(task, partial(how, task.pipeline))

    def _pipelines(self) -> list[tuple[Task, Pipeline]]:
        return [(task, task.pipeline) for task in self.tasks.values() if task.pipeline]

    def has_reached(self, ends: dict[Partition, int]) -> bool:
        """Whether the group has committed up to these offsets."""
        committers = (pipeline.committer for _, pipeline in self._pipelines())
        reached = {p: at for committer in committers for p, at in committer.committed.items()}
        if not self._assignment.is_ready or any(
            reached.get(p, end) < end for p, end in ends.items()
        ):
            return False
        others = [partition for partition in ends if partition not in reached]
        if others and time.monotonic() - self._asked_at > _REPORT_EVERY_S:
            self._asked_at = time.monotonic()
            with suppress(Aborted):
                consumer = self._context.inputs.fetcher.consumer
                reached |= offsets.committed(consumer, others, _OFFSETS_WAIT_S)
        return all(reached.get(partition, -1) >= end for partition, end in ends.items())

    def report(self) -> None:
        self._reported_at = time.monotonic()
        if self._live:
            self._live.show_tasks()
        if versions := [
            t.replica.recipe.version for t in self.tasks.values() if t.state != "restoring"
        ]:
            self._context.observer.recipe_known(min(versions))
        tasks = [self._status_of(task) for task in self.tasks.values()]
        away = [other for task in self.tasks.values() for other in task.role.awaited]
        is_ready, obstacle = self._assignment.is_ready, self._context.obstacle()
        self._context.observer.update(Status(is_ready, tasks, away, obstacle))

    def close(self) -> None:
        self._assignment.close()

    def _attempt(self, task: Task, action: Callable[[], object]) -> None:
        try:
            action()
            if task.has_made_progress:
                self._backoffs.pop(task.number, None)
        except TaskAway:
            self._backoffs.pop(task.number, None)  # a long restore elsewhere is no fault of its own
        except Delayed:
            pass
        except Aborted as setback:
            log.warning("task %d goes back to its last commit: %s", task.number, setback)
            self._context.observer.aborted()
            if isinstance(setback, Rejected) and task.is_bisecting and task.pipeline:
                self.has_been_rejected = True
            else:
                self._back_off(task, setback)
            task.restart()
        except DamagedStateError as damage:
            self._back_off(task, damage)
            task.restart(str(damage))
        except Fenced as setback:
            self._back_off(task, setback)
            raise

    def _back_off(self, task: Task, cause: Exception) -> None:
        backoff = self._backoffs.setdefault(task.number, Backoff(task.number))
        self._stop.wait(backoff.wait_after(cause))

    def _keep_alive(self) -> None:
        if self._stop.is_set():
            raise Stopping
        self._context.member.poll()
        self.report()

    def _status_of(self, task: Task) -> TaskStatus:
        index = task.replica.index
        queues = task.pipeline.committer.queues if task.pipeline else []
        return TaskStatus(
            number=task.number,
            state=task.state,
            role=task.role.name,
            lags={queue.partition: queue.lag for queue in queues},
            knows_lags=all(queue.end >= 0 for queue in queues),
            changelog_lag=task.follower.remaining if task.follower else 0,
            ledger=index.ledger,
            disk_bytes=index.disk_bytes,
            filter_bytes=index.sealed.filters.needed_bytes,
            missing_originals=0 if task.state == "restoring" else task.replica.missing_originals,
        )
