"""Reads the changelog of a group that has stopped, without an index to restore it to."""

import time
from collections.abc import Iterator
from contextlib import closing
from typing import NamedTuple

from confluent_kafka import (
    Consumer,
    IsolationLevel,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import OffsetSpec

from stream_dedup.kafka.changelog.commit import Commit, Delta
from stream_dedup.kafka.changelog.records import RECORDS_A_READ, Assembler, Written
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.failures import Aborted, stop_if_denied, stop_if_unreadable
from stream_dedup.settings.kafka import CHANGELOG

_PATIENCE_S = 10
_SILENCE_S = 30
_POLL_S = 0.02


class Extent(NamedTuple):
    """Offsets, for each partition. A changelog that does not exist has none."""

    topic: str
    firsts: tuple[int, ...] = ()
    ends: tuple[int, ...] = ()
    has_open_transaction: bool = False


class Entry(NamedTuple):
    offset: int
    commit: Commit
    follows: bool  # no commit is lost between the entry before and this one
    messages: int | None  # that it judged, if it follows


def extent_of(clients: Clients, group: str) -> Extent:
    """Raises Denied, or Aborted if it cannot tell now."""
    admin, topic = clients.admin(lambda error: None), group + CHANGELOG
    earliest, latest = OffsetSpec.earliest(), OffsetSpec.latest()  # type: ignore[no-untyped-call]

    def offsets(spec: OffsetSpec, level: IsolationLevel) -> tuple[int, ...]:
        wanted = dict.fromkeys(places, spec)
        asked = admin.list_offsets(wanted, isolation_level=level, request_timeout=_PATIENCE_S)
        found = {at.partition: each.result().offset for at, each in asked.items()}
        return tuple(found[at.partition] for at in places)

    try:
        asked = admin.describe_topics(TopicCollection([topic]), request_timeout=_PATIENCE_S)
        places = [TopicPartition(topic, n) for n in range(len(asked[topic].result().partitions))]
        ends = offsets(latest, IsolationLevel.READ_UNCOMMITTED)
        is_open = offsets(latest, IsolationLevel.READ_COMMITTED) != ends
        return Extent(topic, offsets(earliest, IsolationLevel.READ_UNCOMMITTED), ends, is_open)
    except KafkaException as error:
        if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART and asked[topic].exception():
            return Extent(topic)
        stop_if_denied(error.args[0], f"read {topic}")
        raise Aborted(f"cannot describe {topic}: {error.args[0].str()}") from None


def entries(clients: Clients, extent: Extent, partition: int) -> Iterator[Entry | None]:
    """Each commit once and whole. None stands for a record or a moment that brought none."""
    last: Commit | None = None
    with closing(clients.follower()) as reader:
        for written in _written(reader, extent, partition):
            entry = _after(last, written) if written else None
            last = entry.commit if entry else last
            yield entry


def _after(last: Commit | None, written: Written) -> Entry | None:
    """As a replica does, it skips what was sent twice, and deltas whose start is lost."""
    commit = written.commit
    if isinstance(commit, Delta):
        if not last or commit.messages_before != last.changes.ledger.messages:
            return None
        commit = commit.applied(last)
    if not last:
        return Entry(written.first_offset, commit, False, None)
    changes, before = commit.changes, last.changes.ledger
    messages = changes.ledger.messages - before.messages
    if messages < 0 or changes.first_number < before.next_number:
        return None
    follows = changes.first_number == before.next_number
    return Entry(written.first_offset, commit, follows, messages if follows else None)


def _written(reader: Consumer, extent: Extent, partition: int) -> Iterator[Written | None]:
    topic, offset = extent.topic, extent.firsts[partition]
    reader.assign([TopicPartition(topic, partition, offset)])
    assembler, waited_s = Assembler(topic, term=0), 0.0
    while offset < extent.ends[partition]:
        started, reached = time.monotonic(), offset
        messages = reader.consume(RECORDS_A_READ, _POLL_S)
        waited_s += time.monotonic() - started
        for message in messages:
            if (error := message.error()) is None:
                offset = (message.offset() or 0) + 1
                yield assembler.add(offset - 1, message.value())
            elif error.code() == KafkaError._PARTITION_EOF:
                offset = message.offset() or 0
            else:
                stop_if_unreadable(error, topic)
                if error.code() == KafkaError._AUTO_OFFSET_RESET:
                    raise Aborted(f"{topic} was trimmed while it was read")
        waited_s = waited_s if offset == reached else 0
        if waited_s > _SILENCE_S:
            raise Aborted(f"the records of {topic} did not arrive")
        yield None
