"""Tries the field settings on a topic's newest records."""

import time
from collections import Counter
from collections.abc import Iterator

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, TopicPartition

from stream_dedup.engine.batch import NO_TIME, Batch
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.check.findings import Finding
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.kafka.headers import BAD_HEADER, Unpacked
from stream_dedup.kafka.input.consuming import records_of

_SAMPLE_SIZE = 200
_LEAST_OFFSETS = 10  # of a partition; transaction markers take offsets too
_MOST_PARTITIONS = 20  # that hold anything
_MOST_CAUSES = 3
_PATIENCE_S = 10


def newest_records(reader: Consumer, topic: Topic) -> list[Message]:
    """Assigns itself the partitions and commits nothing, so the group does not notice."""
    spans: dict[int, tuple[int, int]] = {}
    for number in range(topic.partitions):
        first, end = reader.get_watermark_offsets(TopicPartition(topic.name, number), _PATIENCE_S)
        if end > first:
            spans[number] = first, end
        if len(spans) == _MOST_PARTITIONS:
            break
    each = max(_SAMPLE_SIZE // (len(spans) or 1), _LEAST_OFFSETS)
    starts = {number: max(first, end - each) for number, (first, end) in spans.items()}
    reader.assign([TopicPartition(topic.name, *start) for start in starts.items()])

    records, deadline = list[Message](), time.monotonic() + _PATIENCE_S
    while spans and len(records) < _SAMPLE_SIZE and time.monotonic() < deadline:
        for message in reader.consume(_SAMPLE_SIZE, 0.1):
            error, number = message.error(), message.partition() or 0
            if error is None:
                if number in spans and (message.offset() or 0) < spans[number][1]:
                    records.append(message)
                else:
                    spans.pop(number, None)
            elif error.code() == KafkaError._PARTITION_EOF:
                spans.pop(number, None)
            elif error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:  # has a check of its own
                raise KafkaException(error)
    if spans and not records:
        raise KafkaException(KafkaError(KafkaError._TIMED_OUT, "its records did not arrive"))
    return records


def judge_sample(
    subject: str, records: list[Message], decoder: ValueDecoder, max_invalid_share: float
) -> Iterator[Finding]:
    if not records:
        yield Finding("warning", subject, "no records, so the field settings go unchecked")
        return
    held, total = records_of(records), len(records)
    errors = {row: BAD_HEADER for row, each in enumerate(held.headers) if each is None}
    topics = [each.topic() or "" for each in records]
    columns = held.values, held.keys, Unpacked.of(held.headers), topics
    decoded = decoder.decode(*columns)
    errors |= decoded.errors

    if not errors:
        yield Finding("ok", subject, f"all of the newest {total} records can be read")
    else:
        causes = Counter(errors.values()).most_common(_MOST_CAUSES)
        listed = "; ".join(f"{count} × {cause}" for cause, count in causes)
        detail = f"{len(errors)} of the newest {total} records cannot be read: {listed}"
        would_stop = len(errors) > max_invalid_share * total
        yield Finding("failed" if would_stop else "warning", subject, detail)
    for gap in _gaps(decoded, [row for row in range(total) if row not in errors]):
        yield Finding("warning", subject, gap)
    for flag, path in decoder.unused_paths(*columns) if len(errors) < total else ():
        yield Finding("warning", subject, f"none has a value at {quoted(path)}; see {flag}")


def _gaps(decoded: Batch, rows: list[int]) -> Iterator[str]:
    """What no record has. A run would go on, but a field is likely misnamed."""
    if not rows:
        return
    if not any(decoded.contents[row] for row in rows):
        yield "every text is empty, so none would be a duplicate; see --text-field"
    if not any(decoded.ids[row] for row in rows):
        yield "none has an id, so each would be named topic:partition:offset; see --id-field"
    if decoded.times_ms is not None and (decoded.times_ms[rows] == NO_TIME).all():
        yield "none has a time, so the records' timestamps would stand in; see --time-field"
    if decoded.links is not None and not any(decoded.links[row] for row in rows):
        yield "none has a link outside its text; see --link-field"
