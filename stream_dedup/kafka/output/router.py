"""Makes the output records and the dead letters of a batch."""

import time
from dataclasses import replace
from functools import partial

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from stream_dedup.engine.verdict import UNIQUE, Reason, Verdict, Verdicts
from stream_dedup.formats.values.decoder import Headers, ValueDecoder
from stream_dedup.formats.values.framing import schema_header
from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.headers import HEADER_FRAMING, named, replaced, without
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.output.headers import PREFIX, batch_headers, verdict_headers
from stream_dedup.kafka.output.producing import NOW, Outgoing
from stream_dedup.sketch.columns import ByteColumn

_ERROR_PREFIX = "__connect.errors."  # Kafka Connect's, which tools for dead letters know
_ERROR_NAMES = "topic", "partition", "offset", "stage", "exception.message"
_SCHEMA_HEADER = schema_header("value")  # it would belie a value that is JSON by now
_RECORD_FRAMING = 100  # a batch's header and a record's, at most
_LARGEST_VERDICT = 16384  # with the longest ids of an original and a story, twice
_LONGEST_UNIQUE = max(UNIQUE[: Reason.EXACT], key=lambda verdict: len(verdict.reason))


class Router:
    """`embedder` puts the verdict into the value too, for `--emit json`."""

    def __init__(self, topics: Topics, embedder: ValueDecoder | None, *, drops: bool) -> None:
        self._topics = topics
        self._embedder = embedder
        self._drops = drops

    def screen(self, batch: InputBatch) -> None:
        """Faults the rows that the output would refuse, before they can be stored as originals."""
        for row in self._suspects(batch, self._topics.output):
            if row not in batch.faults and row not in batch.notices:
                self._check(batch, row, _LONGEST_UNIQUE, self._topics.output)

    def outputs(
        self, batch: InputBatch, rows: NDArray[np.intp], verdicts: Verdicts
    ) -> list[Outgoing]:
        """Also faults the duplicates that their topic would refuse."""
        output, duplicates = self._topics.output, self._topics.duplicates
        verdicts = self._fitted(batch, rows, verdicts)
        is_duplicate = verdicts.reasons >= Reason.EXACT
        is_sent = ~is_duplicate if self._drops else np.ones(len(rows), np.bool_)
        suspects = set() if self._drops else self._suspects(batch, duplicates)
        for place, verdict in enumerate(verdicts.to_list() if suspects else ()):
            if verdict.is_duplicate and rows[place] in suspects:
                is_sent[place] = self._check(batch, int(rows[place]), verdict, duplicates)

        records, homes = batch.records[rows], batch.partitions[rows]
        values, own = records.values, records.headers
        if self._embedder:
            columns = values, verdicts.to_list(), batch.headers[rows], batch.topics[rows]
            values = ByteColumn.of(list(map(self._embedder.with_verdict, *columns)))
            own = without(own, _SCHEMA_HEADER, _SCHEMA_HEADER.__eq__)
        headers = replaced(own, PREFIX, batch_headers(verdicts))

        def to(topic: Topic, is_its: NDArray[np.bool_]) -> Outgoing:
            at = slice(None) if is_its.all() else is_its
            places = homes[at] % topic.partitions, headers[at], records.times_ms[at].clip(min=NOW)
            return Outgoing.of(topic.name, values[at], records.keys[at], *places)

        if duplicates.name == output.name:
            return [to(output, is_sent)]
        return [to(output, is_sent & ~is_duplicate), to(duplicates, is_sent & is_duplicate)]

    def dead_letters(self, batch: InputBatch) -> Outgoing:
        topic, rows = self._topics.dead_letters, sorted(batch.faults)
        facts = zip(*((*batch.place(row), *batch.faults[row]) for row in rows), strict=True)
        added = [
            part
            for name, column in zip(_ERROR_NAMES, facts, strict=True)
            for part in named(_ERROR_PREFIX + name, ByteColumn.of(list(map(str, column))))
        ]
        records = batch.records[np.array(rows)]
        headers = replaced(records.headers, _ERROR_PREFIX, added)
        stamps = [t if t > 0 and _takes_time(topic, t) else NOW for t in records.times_ms.tolist()]
        partitions = batch.partitions[rows] % topic.partitions
        return Outgoing.of(topic.name, records.values, records.keys, partitions, headers, stamps)

    def _fitted(self, batch: InputBatch, rows: NDArray[np.intp], verdicts: Verdicts) -> Verdicts:
        """Without each `similar_to`, and then each `story`, that would make its record too large.

        The message is an original by now, so it must go out. For `screen` to keep room for the
        longest id would make dead letters of records that fit.
        """
        output = self._topics.output
        if not (verdicts.similar_to or verdicts.stories):
            return verdicts
        if not (self._suspects(batch, output) or self._suspects(batch, self._topics.duplicates)):
            return verdicts
        similar_to, stories = dict(verdicts.similar_to), list(verdicts.stories or ())
        for place, verdict in enumerate(verdicts.to_list()):
            topic = self._topics.duplicates if verdict.is_duplicate else output
            size_with = partial(self._size, batch, int(rows[place]))
            if (verdict.similar_to or verdict.story) and size_with(verdict) > topic.largest_record:
                similar_to.pop(place, None)
                plainer = structs.replace(verdict, similar_to=None)
                if stories and size_with(plainer) > topic.largest_record:
                    stories[place] = None
        return replace(verdicts, similar_to=similar_to, stories=stories or None)

    def _suspects(self, batch: InputBatch, topic: Topic) -> set[int]:
        """A quick first look, that most batches pass whole."""
        # Escapes, Avro and Protobuf make a value grow when it is written as JSON.
        safe_bytes = (topic.largest_record - _LARGEST_VERDICT) // (48 if self._embedder else 1)
        times_ms = batch.records.times_ms
        is_safe = (
            batch.records.sizes.max() < safe_bytes
            and _takes_time(topic, int(times_ms.min()))
            and _takes_time(topic, int(times_ms.max()))
            and not (topic.is_compacted and batch.keys.is_null.any())
        )
        return set() if is_safe else set(range(len(times_ms)))

    def _size(self, batch: InputBatch, row: int, verdict: Verdict) -> int:
        value, key, own = batch.values[row], batch.keys[row], batch.headers[row]
        if self._embedder:
            value = self._embedder.with_verdict(value, verdict, own, batch.place(row)[0])
            own = [each for each in own or () if each[0] != _SCHEMA_HEADER]
        headers = [each for each in own or () if not each[0].startswith(PREFIX)]
        headers += verdict_headers(verdict)
        return _RECORD_FRAMING + len(value or b"") + len(key or b"") + _header_bytes(headers)

    def _check(self, batch: InputBatch, row: int, verdict: Verdict, topic: Topic) -> bool:
        size = self._size(batch, row, verdict)
        if size > topic.largest_record:
            cause = f"tagged it has {size} bytes, and {topic.name} takes {topic.largest_record}"
        elif not _takes_time(topic, int(batch.records.times_ms[row])):
            cause = f"its timestamp is further from now than {topic.name} allows"
        elif topic.is_compacted and batch.keys[row] is None:
            cause = f"it has no key, and {topic.name} is compacted"
        else:
            return True
        batch.faults[row] = "produce", cause
        return False


def _header_bytes(headers: Headers) -> int:
    sizes = (len(name.encode()) + len(value or b"") for name, value in headers or ())
    return sum(sizes) + HEADER_FRAMING * len(headers or ())


def _takes_time(topic: Topic, time_ms: int) -> bool:
    ahead_ms = time_ms - time.time_ns() // 10**6
    return time_ms <= 0 or -topic.most_behind_ms <= ahead_ms <= topic.most_ahead_ms
