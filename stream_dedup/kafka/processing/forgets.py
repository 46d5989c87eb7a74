"""The ids that other threads want forgotten, until the loop has committed that."""

import queue
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import NamedTuple

_MOST_WAITING = 256
_REST = 3  # times as long as a round of forgets took, in which the stream has the loop to itself
_LONGEST_REST_S = 1


class Round(NamedTuple):
    ids: list[str]
    committed_in: set[int]  # the loop adds the tasks


class Forgets:
    def __init__(self) -> None:
        self._waiting: queue.Queue[tuple[str, Future[set[int]]]] = queue.Queue(_MOST_WAITING)
        self._rested_at = 0.0

    def add(self, id: str) -> Future[set[int]]:
        """The result is the tasks in which it has committed. Raises queue.Full."""
        outcome: Future[set[int]] = Future()
        self._waiting.put_nowait((id, outcome))
        return outcome

    @contextmanager
    def round(self) -> Iterator[Round]:
        started = time.monotonic()
        due = self._waiting.qsize() if started > self._rested_at else 0
        taken = [self._waiting.get() for _ in range(due)]
        taken = [(id, outcome) for id, outcome in taken if outcome.set_running_or_notify_cancel()]
        current = Round([id for id, _ in taken], set())
        try:
            yield current
        finally:
            for _, outcome in taken:
                outcome.set_result(current.committed_in)
            if current.committed_in:
                now = time.monotonic()
                self._rested_at = now + min(_REST * (now - started), _LONGEST_REST_S)
