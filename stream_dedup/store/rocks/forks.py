"""Keeps a forked child away from its parent's databases, and lets it open its own if it can.

RocksDB has one pool of threads for the process. A child would inherit the pool without the threads,
wait for them for ever, and crash on joining them at exit. So the pool is emptied for each fork.
"""

import ctypes
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import rocksdict as rocks

from stream_dedup.errors import StateError

_MOST_WAIT_S = 10  # a thread first ends the flush or compaction that it has in hand
_THREADS = Path("/proc/self/task")
_LOW, _HIGH = "rocksdb:low\n", "rocksdb:high\n"


class _Process:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.databases: set[object] = set()
        self.has_pool = False
        self.stopped_threads: Counter[str] | None = None
        self.is_safe_to_fork = True
        self.can_open = True


_process = _Process()


def require_usable() -> None:
    if not _process.can_open:
        raise StateError(
            "this process was forked while RocksDB was in use, so it cannot open an index. "
            "Close every Deduplicator before the fork, or use the 'spawn' or 'forkserver' "
            "start method"
        )


@contextmanager
def opening(database: object) -> Iterator[None]:
    """Holds up forks, since opening fills the pool."""
    require_usable()
    with _process.lock:
        _process.databases.add(database)
        _process.has_pool = True
        yield


def closed(database: object) -> None:
    with _process.lock:
        _process.databases.discard(database)


def _before_fork() -> None:
    _process.lock.acquire()
    _process.is_safe_to_fork = not _process.has_pool
    if _process.has_pool and _process.can_open and _THREADS.is_dir():
        _process.stopped_threads = _pool_threads()
        _resize_pool(Counter())
        give_up_at = time.monotonic() + _MOST_WAIT_S
        while (left := _pool_threads()) and time.monotonic() < give_up_at:
            time.sleep(0.001)
        # The queue may have an open database's jobs, which a child's threads would run.
        _process.is_safe_to_fork = not left and not _process.databases


def _after_fork_in_parent() -> None:
    if _process.stopped_threads:
        _resize_pool(_process.stopped_threads)
    _process.stopped_threads = None
    _process.lock.release()


def _after_fork_in_child() -> None:
    # Never freed, not even at exit: that would flush and close what the parent is using.
    for database in _process.databases:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(database))
    _process.can_open = _process.is_safe_to_fork
    _process.stopped_threads = None
    _process.lock = threading.RLock()


def _pool_threads() -> Counter[str]:
    names = []
    for thread in _THREADS.iterdir():
        with suppress(OSError):  # it has just ended
            names.append((thread / "comm").read_text(errors="replace"))
    return Counter(name for name in names if name in (_LOW, _HIGH))


def _resize_pool(threads: Counter[str]) -> None:
    pool = rocks.Env()
    pool.set_low_priority_background_threads(threads[_LOW])
    pool.set_high_priority_background_threads(threads[_HIGH])


os.register_at_fork(
    before=_before_fork, after_in_parent=_after_fork_in_parent, after_in_child=_after_fork_in_child
)
