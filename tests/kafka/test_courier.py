import threading

import pytest

from stream_dedup.kafka.courier import Courier
from stream_dedup.kafka.failures import Fenced


def test_a_result_or_an_error_reaches_the_caller():
    courier = Courier(patience_s=60)
    failing, sound = courier.start(lambda: 1 / 0), courier.start(lambda: 7)
    assert sound() == 7
    with pytest.raises(ZeroDivisionError):
        failing()
    courier.close()


def test_a_call_that_never_returns_gives_the_task_up():
    courier, release = Courier(patience_s=0.01), threading.Event()
    with pytest.raises(Fenced):
        courier.start(release.wait)()
    release.set()
    courier.close()
