"""Runs the stages of a pipeline side by side, with short queues between them."""

import math
import queue
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import TypeVar

T = TypeVar("T")

_DEPTH = 2  # enough to keep both sides busy
_POLL_SECONDS = 0.05


class Quota:
    """The bytes that are on their way between threads."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes: float = most_bytes
        self._taken = 0
        self._changed = threading.Condition()

    def take(self, size: int) -> None:
        """Blocks until this much more fits. What can never fit waits until it is alone."""
        with self._changed:
            self._changed.wait_for(
                lambda: not self._taken or self._taken + size <= self._most_bytes
            )
            self._taken += size

    def give_back(self, size: int) -> None:
        with self._changed:
            self._taken -= size
            self._changed.notify_all()

    def close(self) -> None:
        """Nothing blocks any more."""
        self._most_bytes = math.inf
        self.give_back(0)


def ahead(items: Iterator[T], stop: threading.Event) -> Iterator[T]:
    """Draws `items` in another thread, until they end, fail or `stop` is set."""
    ready: queue.Queue[tuple[T] | BaseException] = queue.Queue(_DEPTH)
    abandoned = threading.Event()

    def offer(entry: tuple[T] | BaseException) -> None:
        while not abandoned.is_set():
            with suppress(queue.Full):
                return ready.put(entry, timeout=_POLL_SECONDS)

    def draw() -> None:
        try:
            while not abandoned.is_set():
                offer((next(items),))
        except BaseException as error:  # StopIteration too; the consumer deals with each
            offer(error)

    # A daemon, since nothing can wake it from a read of a silent pipe.
    threading.Thread(target=draw, name="read", daemon=True).start()
    try:
        while not stop.is_set():
            try:
                entry = ready.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                continue
            if isinstance(entry, StopIteration):
                return
            if isinstance(entry, BaseException):
                raise entry
            yield entry[0]
            del entry  # it may be large, and the next is long in coming
    finally:
        abandoned.set()


@contextmanager
def behind(work: Callable[[T], object]) -> Iterator[Callable[[T], None]]:
    """Gives a function that hands items to `work`, in order, in another thread.

    Leaving waits for them all. After a failure none is worked on, and the caller gets the error.
    """
    pending: list[Future[None]] = []

    def work_after(previous: Future[None] | None, item: T) -> None:
        if previous:
            previous.result()
        work(item)

    def submit(item: T) -> None:
        while pending and (pending[0].done() or len(pending) >= _DEPTH):
            pending[0].result()
            del pending[0]
        pending.append(thread.submit(work_after, pending[-1] if pending else None, item))

    with ThreadPoolExecutor(1, thread_name_prefix="commit") as thread:
        yield submit
    for future in pending:
        future.result()
