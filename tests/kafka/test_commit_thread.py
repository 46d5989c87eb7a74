import threading

import pytest

from stream_dedup.kafka.failures import Fenced
from stream_dedup.kafka.output.commit_thread import CommitThread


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
