"""Learns what a changelog was made with, for a worker whose own directory cannot say."""

import time
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Assembler
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.kafka.failures import stop_if_unreadable

_PATIENCE_S = 15
_POLL_S = 0.1


def first_commit(cluster: Cluster, clients: Clients, changelog: Topic) -> Commit | None:
    """The first whole commit in any partition, or None if there is no such commit.

    Joins no group and writes nothing. Raises BrokerError rather than guess, and StateError for a
    record that is not ours.
    """
    partitions = cluster.used_partitions(changelog)
    if not partitions:
        return None
    with closing(clients.reader()) as reader:
        return _first_of(reader, changelog.name, partitions)


def _first_of(reader: Consumer, topic: str, partitions: list[int]) -> Commit | None:
    deadline = time.monotonic() + _PATIENCE_S
    unread = _from_the_start(reader, topic, partitions)
    while unread:
        if time.monotonic() > deadline:
            raise BrokerError(f"cannot learn the recipe of {topic}: its records did not arrive")
        if (message := reader.poll(_POLL_S)) is None:
            continue
        error, partition = message.error(), message.partition() or 0
        if error is None:
            assembler = unread.get(partition)
            written = assembler and assembler.add(message.offset() or 0, message.value())
            if written and isinstance(written.commit, Commit):
                return written.commit
        elif error.code() == KafkaError._PARTITION_EOF:
            unread.pop(partition, None)
        elif error.code() == KafkaError._AUTO_OFFSET_RESET:  # the active worker has just trimmed it
            unread = _from_the_start(reader, topic, list(unread))
        elif error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:  # reading needs no group
            stop_if_unreadable(error, topic)
    return None


def _from_the_start(reader: Consumer, topic: str, partitions: list[int]) -> dict[int, Assembler]:
    reader.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in partitions])
    return {number: Assembler(topic, term=0) for number in partitions}
