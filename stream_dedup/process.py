"""What a command sets for its whole process, and the Python API leaves alone."""

import ctypes
import gc
import logging
import os
import resource
import select
import signal
import sys
import threading
from contextlib import suppress
from types import FrameType

log = logging.getLogger(__name__)

_DRAIN_S = 25  # Kubernetes kills after 30
_SWITCH_S = 0.0001
_MOST_FILES = 2**16
_MOST_ARENAS = 4  # glibc allows 8 a core, and each keeps what its threads have freed
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8  # from malloc.h
_REUSED_SHARE = 48  # malloc keeps freed buffers of up to this fraction of the memory
_LARGEST_REUSED = 30 * 2**20  # about the most that glibc takes


def tune_process(memory_bytes: int) -> None:
    """Suits the whole process to passing batches between threads. For commands, not libraries."""
    # Left alone, glibc first gives each batch's buffers back to the system, and faulting them in
    # again costs more than decoding. After a huge message it keeps 64 MB for each thread instead.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        reused = min(memory_bytes // _REUSED_SHARE, _LARGEST_REUSED)
        mallopt(_M_MMAP_THRESHOLD, reused)
        mallopt(_M_TRIM_THRESHOLD, 2 * reused)
        mallopt(_M_ARENA_MAX, _MOST_ARENAS)
    raise_file_limit()
    # A batch is thousands of small objects in no cycle, which each collection would walk in vain.
    gc.freeze()
    gc.set_threshold(100_000)


def favour_requests() -> None:
    """A request takes the GIL dozens of times, and by default waits up to 5 ms for each."""
    sys.setswitchinterval(_SWITCH_S)


def raise_file_limit() -> int:
    """Returns the new soft limit. It is often 1,024, under a far higher hard one."""
    soft, hard = (
        _MOST_FILES if limit == resource.RLIM_INFINITY else limit
        for limit in resource.getrlimit(resource.RLIMIT_NOFILE)
    )
    # macOS refuses more than a limit of its own, whatever the hard one says.
    for wanted in (wanted for wanted in (min(hard, _MOST_FILES), 10_240) if soft < wanted <= hard):
        with suppress(ValueError, OSError):
            limits = wanted, resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(resource.RLIMIT_NOFILE, limits)
            return wanted
    return soft


def release_freed_memory() -> None:
    """glibc keeps what usual batches freed, where the buffers of a huge message cannot use it."""
    if malloc_trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        malloc_trim(0)


def stop_on_signal() -> threading.Event:
    """The first signal sets the event. A second, or a stop that takes too long, exits at once.

    That is as safe as any crash. A thread watches, because a blocked Kafka call delays handlers.
    """
    stop = threading.Event()
    received, notify = os.pipe()
    os.set_blocking(notify, False)
    signal.set_wakeup_fd(notify)

    def leave_to_the_watcher(number: int, frame: FrameType | None) -> None:
        pass

    def watch() -> None:
        os.read(received, 1)
        stop.set()
        select.select([received], [], [], _DRAIN_S)
        log.error("stopped before the work in hand was done; nothing is lost")
        os._exit(1)

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, leave_to_the_watcher)
    threading.Thread(target=watch, name="signals", daemon=True).start()
    return stop
