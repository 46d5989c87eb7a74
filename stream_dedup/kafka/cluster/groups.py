"""Describes consumer groups, and learns where one has stopped."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from confluent_kafka import ConsumerGroupTopicPartitions, KafkaError, KafkaException, TopicPartition
from confluent_kafka.admin import AdminClient, ConsumerGroupDescription

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.failures import Aborted, is_denied, stop_if_denied

_PATIENCE_S = 10
_RETRY_S = 0.2
# librdkafka aborts the process if a request to a coordinator times out and the broker then comes
# back (its issue 4605). So none times out. Whoever gives up on one must drop its client.
NEVER_S = 3600
# Persisted, in the metadata of a spreader's offsets, before the name of its repartition topic.
SPREAD_TO = "stream-dedup spread to "


class StillRunning(BrokerError):
    pass


def is_final(error: KafkaError) -> bool:
    return is_denied(error) or error.code() == KafkaError._UNSUPPORTED_FEATURE


def describe(admin: AdminClient, group: str) -> ConsumerGroupDescription:
    """Raises KafkaException. Tries again for a while, as a coordinator may be loading."""
    deadline = time.monotonic() + _PATIENCE_S
    while True:
        [asked] = admin.describe_consumer_groups(
            [group], include_authorized_operations=True, request_timeout=NEVER_S
        ).values()
        try:
            described: ConsumerGroupDescription = answer_to(asked)
        except KafkaException as error:
            if is_final(error.args[0]) or time.monotonic() > deadline:
                raise
            time.sleep(_RETRY_S)
        else:
            return described


def stopped_at(clients: Clients, group: str, partitions: list[Partition]) -> dict[Partition, int]:
    """The offsets that the group has. Raises StillRunning while it has members.

    Raises Aborted while a member that has died still has a transaction open, which may commit.
    """
    require_stopped(clients, group)
    return offsets_of(clients, group, partitions, must_be_stable=True)


def require_stopped(clients: Clients, group: str) -> None:
    admin = clients.admin(lambda error: None)
    with _asking_about(group):
        if members := describe(admin, group).members:
            raise StillRunning(
                f"cannot take over from {group}, which still has {len(members)} member(s). Stop "
                "them all first. One that was killed counts until its session ends, in about 6 s"
            )


def offsets_of(
    clients: Clients, group: str, partitions: list[Partition], *, must_be_stable: bool = False
) -> dict[Partition, int]:
    found = _listed(clients, group, partitions, must_be_stable)
    return {(each.topic, each.partition): each.offset for each in found if each.offset >= 0}


def repartition_of(clients: Clients, group: str, inputs: list[Partition]) -> str | None:
    """The topic in which records may wait that lie before the group's offsets."""
    return next(filter(None, map(repartition_in, _listed(clients, group, inputs, False))), None)


def repartition_in(offset: TopicPartition) -> str | None:
    before, _, topic = (offset.metadata or "").partition(SPREAD_TO)
    return topic if topic and not before else None


def _listed(
    clients: Clients, group: str, partitions: list[Partition], must_be_stable: bool
) -> list[TopicPartition]:
    if not partitions:  # which the client refuses to ask about
        return []
    admin = clients.admin(lambda error: None)
    wanted = ConsumerGroupTopicPartitions(group, [TopicPartition(*each) for each in partitions])
    with _asking_about(group):
        listed = admin.list_consumer_group_offsets(
            [wanted], require_stable=must_be_stable, request_timeout=NEVER_S
        )
        found: list[TopicPartition] = answer_to(listed[group]).topic_partitions
        for failed in (each.error for each in found if each.error):
            raise KafkaException(failed)
    return found


def answer_to(asked: Future[Any]) -> Any:
    try:
        return asked.result(_PATIENCE_S)
    except TimeoutError:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT)) from None


def no_offsets(group: str) -> BrokerError:
    return BrokerError(
        f"cannot take over from {group}, which has no offsets for the input. Check its name. "
        "If Kafka has expired them, run one of its workers for a moment, which commits them again"
    )


@contextmanager
def _asking_about(group: str) -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        stop_if_denied(error.args[0], f"describe the group {group}")
        raise Aborted(f"cannot read the offsets of {group}: {error.args[0].str()}") from None
