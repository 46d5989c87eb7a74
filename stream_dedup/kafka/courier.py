"""Makes a producer's blocking calls in another thread, so that the loop can go on or give up."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from stream_dedup.kafka.failures import Fenced

T = TypeVar("T")


class Courier:
    """Runs errands in order.

    librdkafka can block for ever in send_offsets_to_transaction, whatever its timeout, when the
    group's coordinator restarts. A thread pool would then keep the process from exiting.
    """

    def __init__(self, patience_s: float) -> None:
        self._patience_s = patience_s
        self._errands: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._errands = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="courier", daemon=True).start()

    def start(self, errand: Callable[[], T]) -> Callable[[], T]:
        """Returns a function that waits for the result. It raises Fenced if none comes."""
        outcome: Future[T] = Future()
        self._errands.put((errand, outcome))

        def result() -> T:
            if not wait([outcome], self._patience_s).done:
                raise Fenced("the broker does not answer")
            return outcome.result()

        return result

    def close(self) -> None:
        self._errands.put(None)

    def _serve(self) -> None:
        for errand, outcome in iter(self._errands.get, None):
            try:
                outcome.set_result(errand())
            except BaseException as error:
                outcome.set_exception(error)
