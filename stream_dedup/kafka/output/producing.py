"""Gives records in columns to a producer: in bulk, or else one at a time."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from confluent_kafka import KafkaError, Message, Producer
from numpy.typing import ArrayLike, NDArray

from stream_dedup import _native
from stream_dedup.kafka.cluster.bulk import takes_bulk
from stream_dedup.kafka.headers import Unpacked
from stream_dedup.sketch.columns import ByteColumn

BY_KEY, NOW = -1, 0  # as librdkafka takes a partition and a timestamp

Report = Callable[[KafkaError | None, Message], None]


class Outgoing(NamedTuple):
    """Records for one topic."""

    topic: str
    values: ByteColumn
    keys: ByteColumn
    headers: ByteColumn  # packed
    partitions: NDArray[np.int64]
    times_ms: NDArray[np.int64]

    @classmethod
    def of(
        cls,
        topic: str,
        values: Sequence[bytes | None] | None,
        keys: Sequence[bytes | None] | None,
        partitions: ArrayLike,
        headers: ByteColumn | None = None,
        times_ms: ArrayLike = NOW,
    ) -> Self:
        """Where a column is None, no record has that. One number stands for each record's."""
        count = len(values or keys or ())
        columns: list[Any] = [
            ByteColumn.of(each) if each else ByteColumn.repeated(None, count)
            for each in (values, keys, headers)
        ]
        numbers = (np.full(count, each, np.int64) for each in (partitions, times_ms))
        return cls(topic, *columns, *numbers)


def produce(
    producer: Producer, records: Outgoing, make_room: Callable[[], None], report: Report | None
) -> None:
    """Calls `make_room` when the producer's queue is full. Raises KafkaException."""
    if report is None and takes_bulk(producer):  # a report is a call of Python for each record
        in_bulk(producer, records, make_room)
    else:
        one_by_one(producer, records, make_room, report)


def in_bulk(producer: Producer, records: Outgoing, make_room: Callable[[], None]) -> None:
    topic, values, keys, headers, partitions, times_ms = records
    columns, row = (values.native, keys.native, headers.native, partitions, times_ms), 0
    while row < len(values):
        row, code = _native.produce(producer, topic, *columns, row)
        if code == KafkaError._QUEUE_FULL:
            make_room()
        elif code:  # the client's own call raises this one's error as it would for any
            one = slice(row, row := row + 1)
            refused = values[one], keys[one], headers[one], partitions[one], times_ms[one]
            one_by_one(producer, Outgoing(topic, *refused), make_room)


def one_by_one(
    producer: Producer,
    records: Outgoing,
    make_room: Callable[[], None],
    report: Report | None = None,
) -> None:
    topic, values, keys, packed, partitions, times_ms = records
    unpacked: Sequence[Any] = Unpacked.of(packed)
    rows = zip(values, keys, partitions.tolist(), times_ms.tolist(), unpacked, strict=True)
    for value, key, partition, time_ms, headers in rows:
        while True:
            try:
                producer.produce(topic, value, key, partition, report, None, time_ms, headers)
                break
            except BufferError:
                make_room()
