"""Decides a batch of input records: which are sound, their verdicts, and what to send."""

import logging
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision, Engine
from stream_dedup.engine.stages import Stages
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.input.batch import InputBatch, pick
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.output.counts import count_records
from stream_dedup.kafka.output.publisher import OutputRecord
from stream_dedup.kafka.output.router import Router
from stream_dedup.kafka.processing.circuit_breaker import CircuitBreaker

log = logging.getLogger(__name__)


@dataclass
class Tagged:
    messages: Batch
    decision: Decision
    outputs: Iterable[OutputRecord]
    counts: Iterable[OutputRecord]
    labels: list[str] | None  # for each of `messages`


class Tagger:
    def __init__(self, job: Job, topics: Topics, decoder: ValueDecoder) -> None:
        settings, drops = job.kafka, job.output.drop_duplicates
        self._counts_topic, self._scope_parts = settings.counts_topic, len(job.config.scopes)
        self._decoder = decoder
        self._is_keyed = topics.is_keyed
        self._transactional = settings.transactional
        self._forgets = settings.forget_tombstones
        self._router = Router(topics, decoder if settings.emit == "json" else None, drops=drops)
        self._breaker = CircuitBreaker(settings.max_invalid_share)
        self._stages = Stages()

    def fetch_schemas(self, batch: InputBatch, patience_s: float, read_at: float) -> bool:
        """Returns whether `start` can now do without the Schema Registry."""
        return self._decoder.fetch_schemas(batch.values, patience_s, read_at, batch.headers)

    def start(self, batch: InputBatch, engine: Engine, *, is_silent: bool) -> Callable[[], Tagged]:
        """Decides in other threads, and returns a function that waits for it.

        Both add to `batch.faults`. Raises InputError if nearly all recent records are bad.
        """
        decoded = self._decoder.decode(batch.values, batch.keys, batch.headers)
        causes = list(decoded.errors.values())
        self._breaker.check(len(batch.values), causes, has_passed_any=engine.ledger.messages > 0)
        batch.faults |= {row: ("decode", cause) for row, cause in decoded.errors.items()}
        self._router.screen(batch)

        rows = batch.sound_rows()
        messages = batch.messages(decoded, rows, is_keyed=self._is_keyed)
        values = pick(batch.values, rows) if self._forgets else []
        tombstones = frozenset(place for place, value in enumerate(values) if value is None)
        deletions = tombstones | decoded.deletions(rows)
        # Without a transaction, an earlier try may have stored what the output then refused.
        refused = [row for row, (stage, _) in batch.faults.items() if stage == "produce"]
        withdrawn = [decoded.ids[row] or batch.position(row) for row in refused]
        withdrawn = [] if self._transactional else withdrawn
        deciding = self._stages.start(engine, messages, deletions, withdrawn)
        labels = decoded.labels and pick(decoded.labels, rows)

        def finish() -> Tagged:
            decision, topic = deciding.result(), self._counts_topic
            if is_silent:
                return Tagged(messages, decision, (), (), None)
            counts = count_records(topic, decision, self._scope_parts) if topic else ()
            return Tagged(messages, decision, self._outputs(batch, rows, decision), counts, labels)

        return finish

    def wait(self) -> None:
        """Until no batch is being decided."""
        self._stages.wait()

    def _outputs(
        self, batch: InputBatch, rows: NDArray[np.intp], decision: Decision
    ) -> Iterable[OutputRecord]:
        outputs = self._router.outputs(batch, rows, decision.verdicts)
        if batch.faults:
            row, (_, cause) = next(iter(batch.faults.items()))
            count, position = len(batch.faults), batch.position(row)
            log.warning("%d dead letter(s), such as %s: %s", count, position, cause)
        return chain(outputs, self._router.dead_letters(batch))
