"""Brokers that refuse some of the settings that the dead-letter topic would like."""

from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.own_topics import dead_letter_choices
from stream_dedup.settings.kafka import KafkaSettings

TIMES, SIZE = "message.timestamp.after.max.ms", "max.message.bytes"


class Broker:
    """Stands in for the clients, and for the admin client that they make."""

    def __init__(self, refusal_of):
        self._refusal_of, self.created = refusal_of, []

    def admin(self, _):
        return self

    def describe(self, error):
        return error.name()

    def list_topics(self, timeout):
        return SimpleNamespace(cluster_id="id", brokers=[1])

    def create_topics(self, topics, **_):
        [new], outcome = topics, Future()
        if code := self._refusal_of(new.config):
            outcome.set_exception(KafkaException(KafkaError(code)))
        else:
            outcome.set_result(self.created.append(new.config))
        return {new.topic: outcome}


def settings_created(refusal_of):
    broker = Broker(refusal_of)
    Cluster(broker, KafkaSettings()).create([dead_letter_choices("letters")])
    [created] = broker.created
    return TIMES in created, int(created[SIZE]) // 2**20


def test_only_what_the_broker_refuses_is_given_up():
    def old(config):
        return TIMES in config and KafkaError.INVALID_CONFIG

    def hosted(config):
        return int(config[SIZE]) > 8 * 2**20 and KafkaError.POLICY_VIOLATION

    assert settings_created(lambda config: None) == (True, 64)
    assert settings_created(old) == (False, 64)
    assert settings_created(hosted) == (True, 8)


def test_another_refusal_says_how_to_create_the_topic():
    with pytest.raises(BrokerError, match=rf"AUTHORIZATION_FAILED.*Create letters .*{SIZE}"):
        settings_created(lambda config: KafkaError.TOPIC_AUTHORIZATION_FAILED)
