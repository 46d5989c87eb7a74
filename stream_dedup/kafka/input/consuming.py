"""Takes records from a consumer into columns: in bulk, or else a message at a time."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from confluent_kafka import Consumer, KafkaError, Message

from stream_dedup import _native
from stream_dedup.kafka.cluster.bulk import takes_bulk
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.headers import pack
from stream_dedup.kafka.input.records import Records
from stream_dedup.sketch.columns import ByteColumn

_UNREADABLE = ()


class Event(NamedTuple):
    """An error, or a partition's end."""

    error: KafkaError
    partition: Partition
    offset: int


class Consumed(NamedTuple):
    records: Records
    runs: list[tuple[Partition, int]]  # whose the records are, so many after another
    events: list[Event]


def consume(consumer: Consumer, count: int, wait_s: float) -> Consumed:
    """Blocks until so many records and events have come, or the time is up."""
    return (in_bulk if takes_bulk(consumer) else one_by_one)(consumer, count, wait_s)


def in_bulk(consumer: Consumer, count: int, wait_s: float) -> Consumed:
    bounds, figures = np.empty((3, count, 2), np.int64), np.empty((count, 3), np.int64)
    runs, found = list[tuple[Partition, int]](), list[Any]()
    rows, data = _native.consume(consumer, int(1000 * wait_s), bounds, figures, runs, found)
    parts = list(map(ByteColumn, data, bounds[:, :rows].copy()))
    events = [
        Event(KafkaError(code, text.decode(errors="replace")), partition, offset)
        for code, text, partition, offset in found
    ]
    return Consumed(Records.of(parts, figures[:rows]), runs, events)


def one_by_one(consumer: Consumer, count: int, wait_s: float) -> Consumed:
    messages, events = [], []
    for message in consumer.consume(count, wait_s):
        if error := message.error():
            events.append(Event(error, _partition_of(message), message.offset() or 0))
        else:
            messages.append(message)
    runs = [(each, len(list(run))) for each, run in groupby(messages, _partition_of)]
    return Consumed(records_of(messages), runs, events)


def records_of(messages: list[Message]) -> Records:
    headers = list(_headers_of(messages))
    packed = [None if each is _UNREADABLE else pack(each) for each in headers]
    parts = list(map(Message.value, messages)), list(map(Message.key, messages)), packed
    figures = [
        (message.offset() or 0, message.timestamp()[1], len(own or ()))
        for message, own in zip(messages, headers, strict=True)
    ]
    return Records.of(list(map(ByteColumn.of, parts)), np.array(figures, np.int64).reshape(-1, 3))


def _partition_of(message: Message) -> Partition:
    return message.topic() or "", message.partition() or 0


def _headers_of(messages: list[Message]) -> Iterator[Any]:
    """Ask only once of a message.

    For a name that is not UTF-8 the client both sets an error and returns a list that is not safe
    to touch. Python sees that in a call that `map` makes, but not in a direct one in a hot loop.
    """
    each = map(Message.headers, messages)
    while True:
        try:
            yield from each
            return
        except (UnicodeDecodeError, SystemError):
            yield _UNREADABLE
