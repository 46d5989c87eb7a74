"""What a command sets for its whole process, and a library must leave alone."""

import gc
import logging
import os
import select
import signal
import threading
from types import FrameType

log = logging.getLogger(__name__)

_DRAIN_S = 25  # Kubernetes kills after 30


def tune_process() -> None:
    """Suits the whole process to passing batches between threads. For commands, not libraries."""
    # Once glibc has freed a block this large, it reuses smaller ones. Until then it gives each
    # batch's buffers back to the system, and faulting them in again costs more than decoding.
    bytes(30 * 2**20)
    # A batch is thousands of small objects in no cycle, which each collection would walk in vain.
    gc.freeze()
    gc.set_threshold(100_000)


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
