"""The indexes in a worker's state directory: it opens them, and knows how fresh each one is."""

from collections.abc import Collection

from stream_dedup.engine.known import KnownLists, no_list
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.group.announcement import Holding
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.capacity import Budgets
from stream_dedup.kafka.processing.role import Role
from stream_dedup.store.disk.directory import StateDirectory
from stream_dedup.store.disk.folder import mark_warm, was_warm


class LocalIndexes:
    def __init__(
        self,
        job: Job,
        division: Division,
        directory: StateDirectory,
        budgets: Budgets,
        known: KnownLists = no_list,
    ) -> None:
        self._job, self._division, self._directory = job, division, directory
        self._budgets, self._known, self._manifest = budgets, known, directory.manifest()
        tasks = (task for task in directory.tasks if task < division.tasks)
        self._were_warm = {task: was_warm(directory.task_path(task)) for task in tasks}
        self.interrupted: dict[int, Holding] = {}  # warm ones, closed to be taken up afresh

    def open(self, role: Role, *, judges: bool, is_warm: bool) -> Replica:
        is_part = role.task < self._division.parts
        self._were_warm.setdefault(role.task, False)
        return Replica(
            self._directory.task_path(role.task),
            self._job.config,
            self._budgets.parts if is_part else self._budgets.lead,
            self._division,
            self._manifest,
            kind=role,
            is_warm=is_warm,
            summarises=judges and self._job.summarises,
            known=self._known if judges else no_list,
        )

    def holdings(self, opened: Collection[int]) -> list[Holding]:
        """For each task, as far as the disk shows."""
        found = [Holding.NONE] * self._division.tasks
        for task, is_recent in self._were_warm.items():
            if task in opened:
                found[task] = Holding.RESUMING if is_recent else Holding.RESTORING
            else:
                found[task] = Holding.RECENT if is_recent else Holding.LEFTOVER
        return found

    def note(self, task: int, *, is_warm: bool) -> None:
        if self._were_warm[task] != is_warm:
            self._were_warm[task] = is_warm
            mark_warm(self._directory.task_path(task), is_warm=is_warm)

    def remove_all_but(self, kept: Collection[int]) -> None:
        self._directory.remove_tasks_but(kept)
        self._were_warm = {task: was for task, was in self._were_warm.items() if task in kept}
