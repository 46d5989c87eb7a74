"""The tasks that a worker has open: it takes them up and hands them over as its share changes."""

import logging
import math
import time
from collections.abc import Callable

from stream_dedup.kafka.group.announcement import CLAIMED, Holding
from stream_dedup.kafka.group.placement import Share
from stream_dedup.kafka.processing.layout import Layout
from stream_dedup.kafka.processing.local_indexes import LocalIndexes
from stream_dedup.kafka.processing.task import Attempt, Task

log = logging.getLogger(__name__)

_CALM_AFTER_S = 1


class Assignment:
    def __init__(
        self,
        layout: Layout,
        indexes: LocalIndexes,
        attempt: Attempt,
        keep_alive: Callable[[], None],
    ) -> None:
        self._layout, self._indexes, self._member = layout, indexes, layout.context.member
        self._attempt, self._keep_alive = attempt, keep_alive
        self._erasures: dict[int, int] = {}  # that each task had when it was last looked at
        self.has_share = self._has_been_warm = False
        self._moved_at = -math.inf
        self.tasks: dict[int, Task] = {}

    @property
    def is_calm(self) -> bool:
        """No task has just changed hands. A rolling restart should not stop one that takes it."""
        return time.monotonic() - self._moved_at > _CALM_AFTER_S

    @property
    def is_ready(self) -> bool:
        """Once all is warm. A further copy that it takes on later leaves its other tasks usable."""
        restoring = [task for task in self.tasks.values() if task.state == "restoring"]
        self._has_been_warm |= self.has_share and self.is_calm and not restoring
        is_needed = any(task.is_owned for task in restoring)
        return self._has_been_warm and not is_needed and len(restoring) < max(len(self.tasks), 1)

    def follow_group(self) -> None:
        self._member.poll()
        while self._indexes.interrupted:  # the group need not hear of that
            number, holding = self._indexes.interrupted.popitem()
            self._open(number, is_warm=True).is_owned = holding == Holding.ACTIVE
        if share := self._member.share(self._holdings()):
            for task in self.tasks.values():
                if task.is_owned and task.number not in share.owned:
                    self._hand_over(task)
                task.is_owned = task.number in share.owned
        elif not self.tasks and self._layout.context.topics.division.tasks == 1:
            self._open(0)  # it is needed here, whatever the group will say
        self._member.announce(self._holdings())  # before the slow part, as others wait for it
        if share:
            self._take_up(share)

    def give_up(self) -> None:
        """After a fence. The tasks stand by until the group has been asked again."""
        for task in self.tasks.values():
            if task.is_owned:
                task.hand_over(has_failed=True)
        self._member.doubt(self._holdings())

    def heed_erasures(self) -> None:
        """Nothing would purge the folders of tasks that have moved to other workers."""
        now = {number: task.replica.index.ledger.erasures for number, task in self.tasks.items()}
        if not now.items() <= self._erasures.items():
            self._indexes.remove_all_but(self.tasks.keys())
            self._erasures |= now

    def close(self) -> None:
        while self.tasks:
            number, task = self.tasks.popitem()
            if task.replica.is_open and task.holding:
                self._indexes.interrupted[number] = task.holding
            task.close()

    def _hand_over(self, task: Task) -> None:
        if task.pipeline:
            log.info("task %d goes to another worker", task.number)
            self._attempt(task, task.pipeline.settle)
        task.hand_over()

    def _take_up(self, share: Share) -> None:
        for number in self.tasks.keys() - share.held:
            self.tasks.pop(number).close()
            self._indexes.note(number, is_warm=False)
        for number in sorted(share.held - self.tasks.keys()):
            self._open(number).is_owned = number in share.owned
        for number, task in self.tasks.items():
            if task.holding or not task.replica.checkpoint.offset:
                self._indexes.note(number, is_warm=bool(task.holding))
        self.has_share = True
        self._moved_at = time.monotonic() if share.is_moving else self._moved_at

    def _open(self, number: int, *, is_warm: bool = False) -> Task:
        role = self._layout.role(number)
        judges = number in self._layout.routes.judges
        replica = self._indexes.open(role, judges=judges, is_warm=is_warm)
        self.tasks[number] = task = Task(role, replica, self._keep_alive)
        self._erasures[number] = replica.index.ledger.erasures
        return task

    def _holdings(self) -> str:
        letters = self._indexes.holdings(opened=self.tasks.keys())
        for number, task in self.tasks.items():
            is_claimed = task.is_owned and task.role.claims
            cold = CLAIMED[letters[number]] if is_claimed else letters[number]
            letters[number] = task.holding or cold
        return "".join(letters)
