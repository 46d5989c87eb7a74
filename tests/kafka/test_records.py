"""Records in columns, and the loops in C that move them, against those in Python."""

import itertools
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from confluent_kafka import KafkaError, KafkaException, Message, TopicPartition

from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.kafka.cluster.bulk import takes_bulk
from stream_dedup.kafka.headers import HEADER_FRAMING, Unpacked, pack
from stream_dedup.kafka.input import consuming
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output import producing
from stream_dedup.kafka.output.headers import batch_headers, verdict_headers
from stream_dedup.sketch.columns import ByteColumn
from tests.kafka.harness import wait_until

HEADERS = [
    None,
    [("a", b"1"), ("a", None), ("", b"")],
    [("é" * 40, b"\xff" * 300)],
    [("", None)] * 99,
]
ROWS = list(itertools.product([b"{}", None, b"", b"\0" * 5000], [b"key", None, b""], HEADERS)) * 6


def records_of(rows):
    messages = (
        Message(value=value, key=key, offset=n, timestamp=(1, 7), headers=own)
        for n, (value, key, own) in enumerate(rows)
    )
    return consuming.records_of(list(messages))


def rows_of(records):
    return list(zip(records.values, records.keys, Unpacked.of(records.headers), strict=True))


def outgoing(topic, rows, partitions):
    values, keys, headers = zip(*rows, strict=True)
    packed = ByteColumn.of(list(map(pack, headers)))
    return producing.Outgoing.of(topic, values, keys, partitions, packed, np.arange(len(rows)) + 1)


def test_a_size_is_never_too_low():
    for (value, key, own), size in zip(ROWS, records_of(ROWS).sizes, strict=True):
        headers = sum(len(n.encode()) + len(v or b"") + HEADER_FRAMING for n, v in own or ())
        assert size >= len(value or b"") + len(key or b"") + headers


def test_a_queue_keeps_no_more_alive_than_its_records_weigh():
    queue = RecordQueue(("in", 0), "in", 0)
    queue.add(records_of([(b"x" * 5000, None, None)] * 100)[:50])
    for cut, count in (queue.truncate, 20), (queue.take, 15), (queue.take, 4):
        assert sum(len(part.values.data) for part in queue._parts) <= queue.weight
        cut(count)
    assert [len(part.values.data) for part in queue._parts] == [5000]


@pytest.mark.parametrize("produce", [producing.in_bulk, producing.one_by_one])
def test_either_loop_reads_what_either_has_written(pipeline, produce):
    producer = pipeline.create(2).use_producer(queue_buffering_max_messages=200).producer
    half, flushes = len(ROWS) // 2, []
    assert takes_bulk(producer)
    records = outgoing(pipeline.input, ROWS, [0] * half + [1] * half)
    produce(producer, records, lambda: flushes.append(producer.flush()))
    assert (flushes, producer.flush()) == ([0], 0)

    def read(consume):
        rows, figures, ends = [], [], []

        def has_both_ends():
            records, runs, events = consume(consumer, 200, 0.02)
            homes = [partition for partition, count in runs for _ in range(count)]
            rows.extend(zip(homes, records.times_ms.tolist(), rows_of(records), strict=True))
            figures.extend(records.figures.T.tolist())
            ends.extend((event.error.code(), *event[1:]) for event in events)
            return len(ends) == 2

        with pipeline.consumer("reader", **{"enable.partition.eof": True}) as consumer:
            consumer.assign([TopicPartition(pipeline.input, n, 0) for n in range(2)])
            wait_until(has_both_ends)
        return sorted(rows), sorted(figures), sorted(ends)

    rows, _, ends = in_bulk = read(consuming.in_bulk)
    assert rows == [((pipeline.input, n // half), n + 1, row) for n, row in enumerate(ROWS)]
    assert ends == [(KafkaError._PARTITION_EOF, (pipeline.input, n), half) for n in range(2)]
    assert in_bulk == read(consuming.one_by_one)


@pytest.mark.parametrize("produce", [producing.in_bulk, producing.one_by_one])
def test_a_record_that_the_client_refuses_raises_and_ends_the_loop(pipeline, produce):
    producer = pipeline.create().use_producer(message_max_bytes=2000).producer
    rows = [(value, None, HEADERS[1]) for value in (b"first", b"x" * 3000, b"last")]
    assert takes_bulk(producer)
    with pytest.raises(KafkaException) as raised:
        produce(producer, outgoing(pipeline.input, rows, 0), producer.flush)
    assert (raised.value.args[0].code(), producer.flush()) == (KafkaError.MSG_SIZE_TOO_LARGE, 0)
    assert [each.value() for each in pipeline.read(pipeline.input)] == [b"first"]


def test_the_clients_callbacks_run_during_a_bulk_call_and_may_raise(pipeline):
    def refuse(_):
        raise LookupError

    with pipeline.consumer("reader", stats_cb=refuse, **{"statistics.interval.ms": 50}) as consumer:
        assert takes_bulk(consumer)
        with pytest.raises(LookupError):
            wait_until(lambda: not consuming.consume(consumer, 10, 0.05))
        with suppress(LookupError):
            consumer.close()
        with pytest.raises(ValueError, match="a client that is open"):
            consuming.consume(consumer, 10, 0)


def test_a_batchs_headers_are_those_of_each_verdict():
    count = 10_001  # every similarity
    others = [Reason.NEW, Reason.EMPTY, Reason.ALLOWED, Reason.CHANGED]
    reasons = np.array(others + [Reason.EXACT + n % 6 for n in range(count)], np.uint8)
    ids, numbers = [f"é{n}" for n in range(count)], np.arange(count)
    named = Verdicts(reasons, numbers + len(others), ids, (numbers / (count - 1)).round(4))
    counted = replace(named, similar_to={3: "a", 2: "b"}, copy_numbers=numbers)
    for verdicts in named, replace(counted, stories=["s", None, "t", None, *ids]), Verdicts.none():
        headers = Unpacked.zipped(batch_headers(verdicts))
        assert list(headers) == list(map(verdict_headers, verdicts.to_list()))
