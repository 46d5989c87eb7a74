"""Whether the loop advances, and whether the worker could do its job now."""

import time
from collections.abc import Callable, Sequence

from stream_dedup.monitor.observer import BatchReport, Status
from stream_dedup.monitor.trouble import DeadLetters, Trouble, trouble_of

# Longer than the loop can wait on a dead broker in one step: a restart would not mend that.
STALLED_AFTER_S = 120


class Health:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.has_lost_kafka = False
        self.missing_inputs: Sequence[str] | None = None  # until Kafka has been reached
        self._dead_letters = DeadLetters()
        self._clock = clock
        self._advanced_at = clock()
        self._status = Status(is_ready=False, tasks=[])

    def update(self, status: Status) -> None:
        self._status, self._advanced_at = status, self._clock()
        self._dead_letters.update(status, self._clock())

    def batch_done(self, report: BatchReport) -> None:
        self._dead_letters.batch_done(report, self._clock())

    @property
    def trouble(self) -> Trouble | None:
        """For the page. It can be there while the probes pass."""
        state = self.state
        found = trouble_of(state, self._status, self.missing_inputs)
        return found or (self._dead_letters.trouble if state == "active" else None)

    @property
    def is_cut_off(self) -> bool:
        """The loop may go on, but what it reports says nothing of the stream."""
        return self.has_lost_kafka or bool(self._status.obstacle)

    @property
    def knows_lag(self) -> bool:
        tasks = self._status.tasks
        if self.is_cut_off or self.missing_inputs:
            return False
        is_heard = self._status.is_ready and all(task.knows_lags for task in tasks)
        return is_heard and any(task.lags for task in tasks)

    @property
    def is_live(self) -> bool:
        return self._clock() - self._advanced_at < STALLED_AFTER_S

    @property
    def is_ready(self) -> bool:
        return self.state in ("active", "standby", "idle")

    @property
    def state(self) -> str:
        """One of those in docs/reference/metrics.md."""
        states = {task.state for task in self._status.tasks}
        if not self.is_live:
            return "stalled"
        if self.has_lost_kafka:
            return "disconnected"
        if self._status.obstacle:
            return "blocked"
        if "restoring" in states and not self._status.is_ready:
            return "restoring"
        if self._status.away_shards:
            return "waiting"
        if not self._status.is_ready:
            return "starting"
        return next((state for state in ("active", "standby") if state in states), "idle")
