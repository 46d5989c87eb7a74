"""Refuses to take over from a group whose spreader has sent on more than has come out."""

import time
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, KafkaException, TopicPartition

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster import groups
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.failures import Aborted, stop_if_unreadable
from stream_dedup.kafka.repartition.envelopes import is_notice

_PATIENCE_S = 15
_POLL_S = 0.1


def require_none(clients: Clients, group: str, inputs: list[Partition]) -> None:
    """For a group that has stopped. Raises BrokerError, or Aborted if it cannot tell now."""
    if not (topic := groups.repartition_of(clients, group, inputs)):
        return
    with closing(clients.reader()) as reader:
        partitions = _partitions_of(reader, topic)
        read = groups.offsets_of(clients, group, partitions, must_be_stable=True)
        starts = [TopicPartition(*each, read.get(each, OFFSET_BEGINNING)) for each in partitions]
        if _has_records(reader, topic, starts):
            raise BrokerError(
                f"cannot take over from {group}, which has left records in {topic}. Run it once "
                "more with --exit-at-end, which brings them out"
            )


def _partitions_of(reader: Consumer, topic: str) -> list[Partition]:
    try:
        listed = reader.list_topics(topic, _PATIENCE_S).topics[topic]
    except KafkaException as error:
        raise Aborted(f"cannot describe {topic}: {error.args[0].str()}") from None
    if listed.error:
        stop_if_unreadable(listed.error, topic)
        raise BrokerError(f"cannot learn what is left in {topic}: {listed.error.str()}")
    return [(topic, number) for number in listed.partitions]


def _has_records(reader: Consumer, topic: str, starts: list[TopicPartition]) -> bool:
    reader.assign(starts)
    unread, deadline = {each.partition for each in starts}, time.monotonic() + _PATIENCE_S
    while unread:
        if time.monotonic() > deadline:
            raise Aborted(f"cannot learn what is left in {topic}: its records did not arrive")
        if (message := reader.poll(_POLL_S)) is None:
            continue
        if (error := message.error()) is None:
            if not is_notice(message.key()):
                return True
        elif error.code() == KafkaError._PARTITION_EOF:
            unread.discard(message.partition() or 0)
        else:
            stop_if_unreadable(error, topic)
    return False
