import threading
import weakref
from contextlib import suppress

import pytest

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.failures import Fenced, InputLost
from stream_dedup.kafka.output.commit_thread import CommitThread
from tests.kafka.harness import wait_until


def test_a_result_or_an_error_reaches_the_caller():
    thread = CommitThread(patience_s=60)
    failing, sound = thread.start(lambda: 1 / 0), thread.start(lambda: 7)
    assert sound() == 7
    with pytest.raises(ZeroDivisionError):
        failing()
    thread.close()


def test_a_call_that_never_returns_gives_the_task_up():
    thread, release = CommitThread(patience_s=0.01), threading.Event()
    with pytest.raises(Fenced):
        thread.start(release.wait)()
    release.set()
    thread.close()


def test_a_call_is_not_waited_for_once_an_input_is_lost():
    thread, release = CommitThread(patience_s=0.01, has_lost_input=lambda: True), threading.Event()
    with pytest.raises(InputLost):
        thread.start(release.wait)()
    release.set()
    thread.close()


def test_calls_that_never_return_do_not_pile_up():
    release, threads = threading.Event(), [CommitThread(patience_s=0.01) for _ in range(5)]
    try:
        with pytest.raises(BrokerError, match="commits hang"):  # noqa: PT012
            for thread in threads:
                with suppress(Fenced):
                    thread.start(release.wait)()
    finally:
        release.set()
        for thread in threads:
            thread.close()


def test_an_idle_thread_holds_nothing_of_its_last_call():
    thread, batch = CommitThread(60), set()
    is_held = weakref.ref(batch)
    thread.start(batch.copy)()
    del batch
    wait_until(lambda: is_held() is None, patience_s=10)
    thread.close()
