"""Spaces out a task's retries, and ends them when they lead nowhere."""

import time
from collections.abc import Callable

from stream_dedup.errors import BrokerError

_FIRST_WAIT_S = 0.1
_LONGEST_WAIT_S = 5
_LONGEST_FAILURE_S = 600
_LEAST_FAILURES = 10  # so that a process that was frozen between two does not give up


class Backoff:
    def __init__(self, task: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._task = task
        self._clock = clock
        self._failures = 0
        self._failing_since = 0.0

    def wait_after(self, cause: Exception) -> float:
        """In seconds. Raises BrokerError once the task has done nothing but fail for long."""
        if not self._failures:
            self._failing_since = self._clock()
        self._failures += 1
        failing_s = self._clock() - self._failing_since
        if self._failures >= _LEAST_FAILURES and failing_s > _LONGEST_FAILURE_S:
            raise BrokerError(
                f"task {self._task} has failed {self._failures} times in {failing_s:.0f} s without "
                f"a commit, though Kafka answers. The last cause: {cause}"
            )
        return float(min(_FIRST_WAIT_S * 2 ** (self._failures - 1), _LONGEST_WAIT_S))
