"""Where a task resumes its input, and whether the group has reached given ends."""

import logging
from itertools import islice

from confluent_kafka import Consumer, KafkaException, TopicPartition

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.division import HOW_TO_CHANGE
from stream_dedup.kafka.cluster.groups import repartition_in
from stream_dedup.kafka.cluster.topics import Partition, Plan, Topics, label_in, label_of
from stream_dedup.kafka.failures import Aborted, stop_if_denied
from stream_dedup.kafka.input.record_queue import RecordQueue

log = logging.getLogger(__name__)

_PATIENCE_S = 10
_MOST_FORMER = 256  # partitions; every whole commit repeats them


def resume(
    clients: Clients,
    consumer: Consumer,
    topics: Topics,
    plan: Plan,
    logged: dict[str, int],
    *,
    takes_over: bool = False,
    has_begun: bool = False,
) -> list[RecordQueue]:
    """The group's offsets count first. Kafka expires those, so the changelog's stand in.

    During a take-over the group's are already at the handover, and only the changelog's count.
    Once a group `has_begun`, a partition without either is new, and is read from its start.
    """
    queues, found = [], _committed(consumer, plan.reads)
    if not plan.note and any(map(repartition_in, found)):
        raise SettingsError(
            "the group's offsets were committed with --tasks, and the records before them may "
            f"not all have come out. {HOW_TO_CHANGE}"
        )
    offsets = {(each.topic, each.partition): each.offset for each in found}
    offsets = dict.fromkeys(offsets, -1) if takes_over and logged else offsets
    is_new = not (logged or has_begun or takes_over or plan.is_fed)
    is_new &= max(offsets.values(), default=-1) < 0
    logged_labels = set(map(label_in, logged))
    for partition, offset in offsets.items():
        name, label = topics.log_name(partition), label_of(partition)
        first, end = watermarks(consumer, partition)
        if name not in logged and label in logged_labels:
            log.warning("%s was deleted and created again; its old offsets no longer count", label)
            offset = first
        elif offset < 0:
            offset = logged.get(name, end if is_new and clients.starts_at_end else first)
            if plan.is_fed and not topics.named(partition[0]).expires:
                offset = max(offset, first)  # we may have trimmed further
        elif offset < logged.get(name, 0):
            log.warning("%s was reset to offset %d: its originals will stay unique", label, offset)
        if plan.is_fed and offset < first:
            raise BrokerError(
                f"{label} lost offsets {offset} to {first - 1} before they came out. Stop every "
                "worker, and reset the group's offsets: for that topic to the earliest, and for "
                "the input to a time before the last output, unless those records can be spared"
            )
        warn_if_lost(partition, offset, first)
        if is_past_end(clients, partition, offset, end):
            raise BrokerError(
                f"the group's offset for {label} is {offset}, past its end at {end}. "
                "Reset the group's offsets to where it should go on"
            )
        queues.append(RecordQueue(partition, name, max(offset, first)))
    return queues


def former(logged: dict[str, int], names: list[str]) -> dict[str, int]:
    """The logged offsets of partitions that are not read now, those that went last first.

    One that was only hidden resumes from there. For one that is created again, the old name shows
    that an offset which the group may still have is not of this topic.
    """
    current = set(map(label_in, names))
    others = (each for each in logged.items() if label_in(each[0]) not in current)
    return dict(islice(others, _MOST_FORMER))


def committed(
    consumer: Consumer, partitions: list[Partition], patience_s: float = _PATIENCE_S
) -> dict[Partition, int]:
    """Negative where the group has none. It waits for a transaction that has some of them."""
    found = _committed(consumer, partitions, patience_s)
    return {(each.topic, each.partition): each.offset for each in found}


def _committed(
    consumer: Consumer, partitions: list[Partition], patience_s: float = _PATIENCE_S
) -> list[TopicPartition]:
    try:
        found = consumer.committed([TopicPartition(*each) for each in partitions], patience_s)
        for failed in (each.error for each in found if each.error):
            raise KafkaException(failed)
    except KafkaException as error:
        stop_if_denied(error.args[0], "read the group's offsets")
        raise Aborted(f"cannot read the group's offsets: {error.args[0].str()}") from None
    return found


def watermarks(consumer: Consumer, partition: Partition) -> tuple[int, int]:
    try:
        return consumer.get_watermark_offsets(TopicPartition(*partition), _PATIENCE_S)
    except KafkaException as error:
        stop_if_denied(error.args[0], f"read {partition[0]}")
        raise Aborted(f"cannot find the ends of {partition[0]}: {error.args[0].str()}") from None


def warn_if_lost(partition: Partition, offset: int, first: int) -> None:
    if offset < first:
        label = label_of(partition)
        log.warning("%s lost offsets %d to %d before they were read", label, offset, first - 1)


def is_past_end(clients: Clients, partition: Partition, offset: int, end: int) -> bool:
    """`end` is the watermark, which an open transaction holds back."""
    try:
        return offset > end and offset > clients.last_offsets([partition])[partition]
    except KafkaException as error:
        raise Aborted(f"cannot find the end of {partition[0]}: {error.args[0].str()}") from None


def ends(consumer: Consumer, partitions: list[Partition]) -> dict[Partition, int]:
    """Of the partitions that hold anything."""
    try:
        spans = {each: watermarks(consumer, each) for each in partitions}
    except Aborted as error:
        raise BrokerError(str(error)) from None
    return {partition: end for partition, (first, end) in spans.items() if end > first}


def remaining(ends: dict[Partition, int], at_start: Topics, now: Topics) -> dict[Partition, int]:
    """Without the ends of a pattern's topics that have been deleted since, which never come."""
    gone = at_start.matched - now.shared_inputs(at_start)
    return {partition: end for partition, end in ends.items() if partition[0] not in gone}
