"""What a task does with a batch: all decode it, and make dead letters of what they cannot."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import Batch, Deletion
from stream_dedup.engine.engine import Decision, Engine
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.output.counts import count_records
from stream_dedup.kafka.output.producing import Outgoing
from stream_dedup.kafka.output.router import Router
from stream_dedup.kafka.processing.circuit_breaker import CircuitBreaker

log = logging.getLogger(__name__)


@dataclass
class Processed:
    messages: Batch
    decision: Decision
    outputs: Iterable[Outgoing]
    times_ms: NDArray[np.int64]  # of the records that this brings out
    counts: Iterable[Outgoing] = ()


class Processor:
    def __init__(self, job: Job, topics: Topics, decoder: ValueDecoder) -> None:
        self._job, self._topics, self.decoder = job, topics, decoder
        embedder = decoder if job.kafka.emit == "json" else None
        self._router = Router(topics, embedder, drops=job.output.drop_duplicates)
        self._breaker = CircuitBreaker(job.kafka.max_invalid_share)

    def fetch_schemas(self, batch: InputBatch, patience_s: float, read_at: float) -> bool:
        """Returns whether `start` can now do without the Schema Registry."""
        return self.decoder.fetch_schemas(
            batch.values, patience_s, read_at, batch.headers, batch.topics, batch.keys
        )

    def start(self, batch: InputBatch, replica: Replica) -> Callable[[], Processed]:
        """Returns a function that waits for the result. After Delayed, call that again.

        Both add to `batch.faults`. Raises InputError if nearly all recent records are bad.
        """
        raise NotImplementedError

    def learn(self, batch: Batch, replica: Replica) -> Callable[[], Decision]:
        """As `start`, for messages that come from no record."""
        raise NotImplementedError

    def release(self, record: InputBatch, key: bytes, replica: Replica) -> Processed | None:
        """Of a duplicate with this member's key. None, with a fault noted, if it cannot go out."""
        raise NotImplementedError

    def end_summaries(self, names: list[str], replica: Replica) -> Callable[[], Processed]:
        """As `start`, for the tombstones of those of an old group that are not carried on."""
        raise NotImplementedError

    def counts(self, decision: Decision) -> Iterable[Outgoing]:
        topic = self._job.kafka.counts_topic
        return [count_records(topic, decision, len(self._job.config.scopes))] if topic else ()

    def wait(self) -> None:
        """Until no other thread works on a batch."""

    def greetings(self) -> Iterable[Outgoing]:
        """What a task sends each time that it turns active."""
        return ()

    def _decode(self, batch: InputBatch, engine: Engine) -> Batch:
        decoded = self.decoder.decode(batch.values, batch.keys, batch.headers, batch.topics)
        errors = {row: cause for row, cause in decoded.errors.items() if row not in batch.notices}
        has_passed_any = engine.ledger.messages > 0
        self._breaker.check(len(batch.values), list(errors.values()), has_passed_any=has_passed_any)
        batch.faults |= {row: ("decode", cause) for row, cause in errors.items()}
        return decoded

    def _messages(self, batch: InputBatch, decoded: Batch, rows: NDArray[np.intp]) -> Batch:
        """Of the sound rows, with their deletions and those of the notices."""
        found = decoded.deletions.copy()
        if self._job.kafka.forget_tombstones:
            tombstones = np.flatnonzero(batch.values.is_null).tolist()
            found += (Deletion(row + 1, id) for row in tombstones if (id := decoded.ids[row]))
        unsound = {*batch.faults, *batch.notices}
        messages = batch.messages(decoded, scoped_by_key=self._job.config.is_keyed)
        messages.deletions = [each for each in found if each.row - 1 not in unsound]
        messages.deletions += filter(None, batch.notices.values())
        return messages.only(rows)

    def _dead_letters(self, batch: InputBatch) -> Iterable[Outgoing]:
        if not batch.faults:
            return ()
        row, (_, cause) = next(iter(batch.faults.items()))
        count, position = len(batch.faults), batch.position(row)
        log.warning("%d dead letter(s), such as %s: %s", count, position, cause)
        return [self._router.dead_letters(batch)]
