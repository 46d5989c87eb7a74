"""Looks up one batch's schemas in the background, a bounded number at a time."""

import threading
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

from stream_dedup.formats.values.framing import SchemaKey

T = TypeVar("T")

MOST_LOOKUPS = 32  # each takes a thread and a connection


class Lookups(Generic[T]):
    """The schemas of one batch. `answers` is whole once `wait` has said True."""

    def __init__(
        self,
        keys: Iterable[SchemaKey],
        look_up: Callable[[SchemaKey], T],
        known: dict[SchemaKey, T],
    ) -> None:
        self.waiting = deque(keys)
        self.look_up = look_up
        self.answers = known
        self.error: Exception | None = None
        self.done = threading.Event()
        self.count = len(known) + len(self.waiting)

    def wait(self, patience_s: float | None) -> bool:
        """Raises the error that ended the lookups, if one did."""
        is_done = self.done.wait(patience_s)
        if self.error:
            raise self.error
        return is_done


class LookupPool:
    """Its threads are daemons, so that no exit waits for them, and they end with the work."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._threads = 0
        self._current: Lookups[Any]

    def start(self, lookups: Lookups[Any]) -> None:
        """Gives up what is left of the lookups before."""
        with self._lock:
            self._current = lookups
            if not lookups.waiting:
                lookups.done.set()
            for _ in range(min(len(lookups.waiting), MOST_LOOKUPS - self._threads)):
                threading.Thread(target=self._work, name="registry", daemon=True).start()
                self._threads += 1

    def _work(self) -> None:
        while True:
            with self._lock:
                lookups = self._current
                if not lookups.waiting:
                    self._threads -= 1
                    return
                key = lookups.waiting.popleft()
            try:
                lookups.answers[key] = lookups.look_up(key)
            except Exception as error:
                with self._lock:
                    if lookups is self._current:
                        return self._retire(key, error)
            if len(lookups.answers) == lookups.count:
                lookups.done.set()

    def _retire(self, key: SchemaKey, error: Exception) -> None:
        """A registry may fail under many calls and bear a few, so only the last thread gives up."""
        self._current.waiting.appendleft(key)
        self._threads -= 1
        if not self._threads:
            self._current.error = error
            self._current.done.set()
