"""Whether the loop advances, and whether the worker could do its job now."""

import time
from collections.abc import Callable

from stream_dedup.monitor.observer import Status

# Longer than the loop can wait on a dead broker in one step: a restart would not mend that.
STALLED_AFTER_S = 120


class Health:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.has_lost_kafka = False
        self._clock = clock
        self._advanced_at = clock()
        self._status = Status(is_ready=False, tasks=[])

    def update(self, status: Status) -> None:
        self._status, self._advanced_at = status, self._clock()

    @property
    def is_live(self) -> bool:
        return self._clock() - self._advanced_at < STALLED_AFTER_S

    @property
    def is_ready(self) -> bool:
        return self.state in ("active", "standby", "idle")

    @property
    def state(self) -> str:
        """One of those in docs/metrics.md."""
        states = {task.state for task in self._status.tasks}
        if not self.is_live:
            return "stalled"
        if self.has_lost_kafka:
            return "disconnected"
        if self._status.is_blocked:
            return "blocked"
        if "restoring" in states:
            return "restoring"
        if self._status.away_shards:
            return "waiting"
        if not self._status.is_ready:
            return "starting"
        return next((state for state in ("active", "standby") if state in states), "idle")
