"""Holds a directory for one process."""

import fcntl
import os
from pathlib import Path

from stream_dedup.errors import StateError

_held: set[int] = set()


class DirectoryLock:
    def __init__(self, path: Path) -> None:
        self._pid = os.getpid()
        try:
            path.mkdir(parents=True, exist_ok=True)
            self.descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise StateError(f"cannot use {path} for state: {error.strerror}") from None
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(self.descriptor)
            if isinstance(error, BlockingIOError):
                raise StateError(f"{path} is in use by another process") from None
            raise StateError(f"cannot lock {path}: {error.strerror}") from None
        _held.add(self.descriptor)

    @property
    def is_inherited(self) -> bool:
        """In a forked child, which must not release it."""
        return os.getpid() != self._pid

    def release(self) -> None:
        _held.discard(self.descriptor)
        fcntl.flock(self.descriptor, fcntl.LOCK_UN)  # a new child may still have a copy
        os.close(self.descriptor)


def _close_copies() -> None:
    """A child's copy of a descriptor would keep the lock after the parent's death."""
    while _held:
        os.close(_held.pop())


os.register_at_fork(after_in_child=_close_copies)
