"""Decides a batch of input records: which are sound, their verdicts, and what to send."""

from collections.abc import Callable, Sequence
from concurrent.futures import wait
from itertools import chain

import numpy as np

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision
from stream_dedup.engine.stages import Stages
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.input.batch import InputBatch, pick
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.output.counts import count_records
from stream_dedup.kafka.processing.processor import Processed, Processor

_GLANCE_S = 0.02


class Tagger(Processor):
    def __init__(self, job: Job, topics: Topics, decoder: ValueDecoder) -> None:
        super().__init__(job, topics, decoder)
        self._stages = Stages()

    def start(self, batch: InputBatch, replica: Replica) -> Callable[[], Processed]:
        settings, config = self._job.kafka, self._job.config
        decoded = self._decode(batch, replica.engine)
        self._router.screen(batch)
        rows = batch.sound_rows()
        messages = batch.messages(decoded, rows, scoped_by_key=config.is_keyed)
        forgets = [(int(rows.searchsorted(row)), id) for row, id in batch.notices.items() if id]
        if not settings.transactional:  # an earlier try may have stored what the output refused
            refused = [row for row, (stage, _) in batch.faults.items() if stage == "produce"]
            forgets += [(0, decoded.ids[row] or batch.position(row)) for row in refused]
        decided = self.learn(messages, self._deletions(batch, decoded, rows), replica, forgets)
        labels = decoded.labels and pick(decoded.labels, rows)

        def finish() -> Processed:
            decision, topic = decided(), settings.counts_topic
            times_ms = np.delete(batch.records.times_ms, list(batch.notices))
            if batch.is_silent:
                return Processed(messages, decision, (), times_ms)
            tagged = self._router.outputs(batch, rows, decision.verdicts)
            outputs = chain(tagged, self._dead_letters(batch))
            counts = count_records(topic, decision, len(config.scopes)) if topic else ()
            return Processed(messages, decision, outputs, times_ms, counts, labels)

        return finish

    def learn(
        self,
        batch: Batch,
        deletions: frozenset[int],
        replica: Replica,
        forgets: Sequence[tuple[int, str]] = (),
    ) -> Callable[[], Decision]:
        deciding = self._stages.start(replica.engine, batch, deletions, forgets)

        def result() -> Decision:
            while not wait([deciding], _GLANCE_S).done:
                replica.require_answers()
            return deciding.result()

        return result

    def wait(self) -> None:
        self._stages.wait()
