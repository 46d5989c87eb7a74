"""Makes the output records and the dead letters of a batch."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import compress

import numpy as np
from msgspec import structs
from numpy.typing import NDArray

from stream_dedup.engine.verdict import UNIQUE, Reason, Verdict, Verdicts
from stream_dedup.formats.values.decoder import Headers, ValueDecoder
from stream_dedup.formats.values.framing import without_schema_header
from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.input.batch import InputBatch, pick
from stream_dedup.kafka.input.headers import Unpacked, unpack
from stream_dedup.kafka.input.records import HEADER_FRAMING
from stream_dedup.kafka.output.headers import PREFIX, Header, batch_headers, joined, verdict_headers
from stream_dedup.kafka.output.publisher import OutputRecord

_ERROR_PREFIX = "__connect.errors."  # Kafka Connect's, which tools for dead letters know
_PACKED_PREFIX = PREFIX.encode()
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
    ) -> Iterable[OutputRecord]:
        """Also faults the duplicates that their topic would refuse."""
        output, duplicates = self._topics.output, self._topics.duplicates
        verdicts = self._fitted(batch, rows, verdicts)
        is_duplicate = verdicts.reasons >= Reason.EXACT
        is_sent = ~is_duplicate if self._drops else np.ones(len(rows), np.bool_)
        suspects = set() if self._drops else self._suspects(batch, duplicates)
        headers: Iterable[list[Header]] = batch_headers(verdicts, with_duplicates=not self._drops)
        topics = list(map((output.name, duplicates.name).__getitem__, is_duplicate.tolist()))
        for place, verdict in enumerate(verdicts.to_list() if suspects else ()):
            if verdict.is_duplicate and rows[place] in suspects:
                is_sent[place] = self._check(batch, int(rows[place]), verdict, duplicates)

        values: Iterable[bytes | None] = pick(batch.values, rows)
        own = pick(batch.records.headers, rows)
        if self._embedder:
            records = values, verdicts.to_list(), Unpacked(own), pick(batch.topics, rows)
            values = list(map(self._embedder.with_verdict, *records))
        if any(own):  # one at a time, as they are sent
            headers = map(self._joined, own, headers)
        counts = np.where(is_duplicate, duplicates.partitions, output.partitions)
        partitions = (batch.partitions[rows] % counts).tolist()
        stamps = batch.records.times_ms[rows].clip(min=0).tolist()
        columns = topics, values, pick(batch.keys, rows), partitions, stamps, headers
        every = zip(*columns, strict=True)
        return every if is_sent.all() else compress(every, is_sent.tolist())

    def dead_letters(self, batch: InputBatch) -> Iterator[OutputRecord]:
        topic = self._topics.dead_letters
        for row, (stage, cause) in sorted(batch.faults.items()):
            (source, partition, offset), stamp = batch.place(row), int(batch.records.times_ms[row])
            facts = {
                "topic": source,
                "partition": partition,
                "offset": offset,
                "stage": stage,
                "exception.message": cause,
            }
            added: list[Header] = [
                (_ERROR_PREFIX + name, str(fact).encode()) for name, fact in facts.items()
            ]
            headers = joined(batch.headers[row], _ERROR_PREFIX, added)
            partition %= topic.partitions
            stamp = stamp if stamp > 0 and _takes_time(topic, stamp) else 0  # 0 stands for now
            yield topic.name, batch.values[row], batch.keys[row], partition, stamp, headers

    def _joined(self, packed: bytes | None, new: list[Header]) -> list[Header]:
        if not packed:
            return new
        own = unpack(packed)
        if self._embedder:  # the value is JSON now, which a schema's id would belie
            return joined(without_schema_header(own), PREFIX, new)
        if packed.find(_PACKED_PREFIX) >= 0:
            return joined(own, PREFIX, new)
        own += new
        return own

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
            and not (topic.is_compacted and None in batch.keys)
        )
        return set() if is_safe else set(range(len(times_ms)))

    def _size(self, batch: InputBatch, row: int, verdict: Verdict) -> int:
        value, key, own = batch.values[row], batch.keys[row], batch.headers[row]
        if self._embedder:
            value = self._embedder.with_verdict(value, verdict, own, batch.place(row)[0])
            own = without_schema_header(own)
        headers = joined(own, PREFIX, verdict_headers(verdict))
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
