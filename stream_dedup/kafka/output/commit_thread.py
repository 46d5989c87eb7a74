"""Makes a producer's blocking calls in another thread, so that the loop can go on or give up."""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.failures import Fenced, InputLost

T = TypeVar("T")

UNCONFIRMED = "Kafka did not confirm a write in time"
_MOST_STUCK = 3  # each holds a producer, with its threads, files and records, until the exit
_GLANCE_S = 0.25
_stuck: set[Future[Any]] = set()


class CommitThread:
    """Runs calls in order.

    librdkafka can block for ever in send_offsets_to_transaction, whatever its timeout, when the
    group's coordinator restarts. A thread pool would then keep the process from exiting. It
    also uses up that timeout on the offsets of a deleted topic, which `has_lost_input` cuts short.
    """

    def __init__(
        self, patience_s: float, has_lost_input: Callable[[], bool] = lambda: False
    ) -> None:
        self._has_lost_input = has_lost_input
        self._patience_s = patience_s
        self._calls: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]] | None]
        self._calls = queue.SimpleQueue()
        threading.Thread(target=self._serve, name="commit", daemon=True).start()

    def start(self, call: Callable[[], T]) -> Callable[[], T]:
        """Returns a function that waits for the result. It raises Fenced if none comes."""
        outcome: Future[T] = Future()
        self._calls.put((call, outcome))

        def result() -> T:
            if not self._arrives(outcome):
                _stuck.add(outcome)
                outcome.add_done_callback(_stuck.discard)
                if len(_stuck) > _MOST_STUCK:
                    raise BrokerError(
                        f"{len(_stuck)} commits hang in the Kafka client. Start again"
                    )
                raise Fenced(UNCONFIRMED)
            return outcome.result()

        return result

    def close(self) -> None:
        self._calls.put(None)

    def _arrives(self, outcome: Future[Any]) -> bool:
        deadline = time.monotonic() + self._patience_s
        while not wait([outcome], min(_GLANCE_S, self._patience_s)).done:
            if self._has_lost_input():
                raise InputLost
            if time.monotonic() > deadline:
                return False
        return True

    def _serve(self) -> None:
        for call, outcome in iter(self._calls.get, None):
            try:
                outcome.set_result(call())
            except BaseException as error:
                outcome.set_exception(error)
            del call, outcome  # they hold a batch, and the next may be long in coming
