from concurrent.futures import Future

import pytest
from confluent_kafka import KafkaError, KafkaException

from stream_dedup.kafka.cluster import groups


class Coordinator:
    """A real one loads too briefly to be caught at it."""

    def __init__(self, *codes):
        self._codes = list(codes)

    def describe_consumer_groups(self, names, **_):
        outcome = Future()
        if self._codes:
            outcome.set_exception(KafkaException(KafkaError(self._codes.pop(0))))
        else:
            outcome.set_result("described")
        return {names[0]: outcome}


def test_a_coordinator_that_is_loading_is_waited_for_and_a_denial_is_not():
    loading = Coordinator(KafkaError.COORDINATOR_LOAD_IN_PROGRESS, KafkaError.NOT_COORDINATOR)
    assert groups.describe(loading, "a") == "described"
    with pytest.raises(KafkaException, match="GROUP_AUTHORIZATION_FAILED"):
        groups.describe(Coordinator(KafkaError.GROUP_AUTHORIZATION_FAILED), "a")
