"""The changes that other threads ask for, until the loop has committed them."""

import queue
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, field

from stream_dedup.engine.review.messages import Kept
from stream_dedup.kafka.input.batch import InputBatch

_MOST_WAITING = 256
_REST = 3  # times as long as a round of requests took, in which the stream has the loop to itself
_LONGEST_REST_S = 1


@dataclass(kw_only=True)
class Request:
    committed_in: set[int] = field(default_factory=set)  # the loop adds the tasks
    served: Future[None] = field(default_factory=Future)


@dataclass
class Forget(Request):
    id: str


@dataclass
class Erase(Request):
    author: int  # a hash


@dataclass
class Release(Request):
    task: int
    kept: Kept
    record: InputBatch  # the loop notes a fault there, if it cannot go out
    is_gone: bool = False  # it was forgotten, or expired, before its turn came


class Requests:
    def __init__(self) -> None:
        self._waiting: queue.Queue[Request] = queue.Queue(_MOST_WAITING)
        self._rested_at = 0.0

    def add(self, request: Request) -> None:
        """Raises queue.Full."""
        self._waiting.put_nowait(request)

    @contextmanager
    def round(self) -> Iterator[list[Request]]:
        started = time.monotonic()
        due = self._waiting.qsize() if started > self._rested_at else 0
        taken = [self._waiting.get() for _ in range(due)]
        taken = [each for each in taken if each.served.set_running_or_notify_cancel()]
        try:
            yield taken
        finally:
            for each in taken:
                each.served.set_result(None)
            if any(each.committed_in for each in taken):
                now = time.monotonic()
                self._rested_at = now + min(_REST * (now - started), _LONGEST_REST_S)
