"""The thread that seals, merges and drops an index's files."""

import threading
from collections.abc import Callable

from stream_dedup.errors import StateError

_LOOK_EVERY_S = 1  # since a chore may come due with time alone


class Compactor:
    """Does chores while there are any. Its first failure ends it, and is raised to the others."""

    def __init__(self, has_chores: Callable[[], bool], do_a_chore: Callable[[], None]) -> None:
        self.changed = threading.Condition()  # guards what `has_chores` reads
        self.is_stopping = False
        self._has_chores = has_chores
        self._do_a_chore = do_a_chore
        self._is_working = False
        self._failure: BaseException | None = None
        self._thread = threading.Thread(target=self._keep, name="compactor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wait_until(self, is_done: Callable[[], bool]) -> None:
        with self.changed:
            self.changed.wait_for(lambda: self._failure or self.is_stopping or is_done())
        self.raise_failure()
        if self.is_stopping:
            raise StateError("the index is closed")

    def settle(self) -> None:
        with self.changed:
            self.changed.notify_all()
        self.wait_until(lambda: not self._is_working and not self._has_chores())

    def raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    def stop(self) -> None:
        """Waits for the chore in hand."""
        with self.changed:
            self.is_stopping = True
            self.changed.notify_all()
        self._thread.join()

    def _keep(self) -> None:
        try:
            while True:
                with self.changed:
                    self._is_working = False
                    self.changed.notify_all()
                    while not (self.is_stopping or self._has_chores()):
                        self.changed.wait(_LOOK_EVERY_S)
                    self._is_working = True
                if self.is_stopping:
                    return
                self._do_a_chore()
        except BaseException as error:
            with self.changed:
                self._failure = error
                self.changed.notify_all()
