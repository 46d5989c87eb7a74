"""Lets many threads read the sealed files while one replaces them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Readers:
    def __init__(self) -> None:
        self._left = threading.Condition()
        self._inside: set[object] = set()

    @contextmanager
    def reading(self) -> Iterator[None]:
        with self._left:
            self._inside.add(reader := object())
        try:
            yield
        finally:
            with self._left:
                self._inside.remove(reader)
                self._left.notify_all()

    def wait(self) -> None:
        """Until those that are reading now have left. Others may come meanwhile."""
        with self._left:
            earlier = set(self._inside)
            self._left.wait_for(lambda: earlier.isdisjoint(self._inside))
