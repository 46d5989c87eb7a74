"""Decides a batch of input records: which are sound, their verdicts, and what to send."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from dataclasses import replace
from itertools import chain

import numpy as np

from stream_dedup.engine.batch import Batch, Deletion
from stream_dedup.engine.engine import Decision
from stream_dedup.engine.groups.rows import key_in_scope
from stream_dedup.engine.stages import Stages
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.output.producing import Outgoing
from stream_dedup.kafka.processing.processor import Processed, Processor
from stream_dedup.kafka.takeover.silence import Silence

_GLANCE_S = 0.02


class Tagger(Processor):
    def __init__(self, job: Job, topics: Topics, decoder: ValueDecoder) -> None:
        super().__init__(job, topics, decoder)
        self._stages = Stages()

    def start(self, batch: InputBatch, replica: Replica) -> Callable[[], Processed]:
        decoded = self._decode(batch, replica.engine)
        self._router.screen(batch)
        rows = batch.sound_rows()
        messages, engine = self._messages(batch, decoded, rows), replica.engine
        if not self._job.kafka.transactional:  # an earlier try may have stored what was refused
            refused = [row for row, (stage, _) in batch.faults.items() if stage == "produce"]
            ids = (decoded.ids[row] or batch.position(row) for row in refused)
            messages.deletions += (Deletion(0, id) for id in ids)
        silence = Silence(engine, replica.index, messages, batch.old_summaries)
        amend = silence if batch.is_silent else None
        decided = _awaited(self._stages.start(engine, messages, amend), replica)

        def finish() -> Processed:
            decision = decided()
            times_ms = np.delete(batch.records.times_ms, list(batch.notices))
            if batch.is_silent:
                return Processed(messages, decision, (), times_ms, self.counts(decision))
            tagged = self._router.outputs(batch, rows, decision.verdicts)
            early, late = self._counts_around_the_changelog(decision, messages)
            outputs = chain(tagged, self._dead_letters(batch), late)
            return Processed(messages, decision, outputs, times_ms, early)

        return finish

    def learn(self, batch: Batch, replica: Replica) -> Callable[[], Decision]:
        return _awaited(self._stages.start(replica.engine, batch), replica)

    def release(self, record: InputBatch, key: bytes, replica: Replica) -> Processed | None:
        decoded = self._decode(record, replica.engine)
        self._router.screen(record)
        if record.faults:
            return None
        rows = record.sound_rows()
        message = replace(self._messages(record, decoded, rows), deletions=[])
        if key_in_scope(message.ids[0], message.scopes[0] if message.scopes else b"") != key:
            record.faults[0] = "decode", "the present settings give it another id or scope"
            return None
        decision = replica.engine.release(message)
        outputs, counts = (
            self._router.outputs(record, rows, decision.verdicts),
            self.counts(decision),
        )
        untimed = np.full(1, -1)  # its wait for a person is no latency
        return Processed(message, decision, outputs, untimed, counts)

    def end_summaries(self, names: list[str], replica: Replica) -> Callable[[], Processed]:
        empty = Batch([], [])
        silence = Silence(replica.engine, replica.index, empty, names)
        decided = _awaited(self._stages.start(replica.engine, empty, amend=silence), replica)

        def finish() -> Processed:
            decision = decided()
            return Processed(empty, decision, (), np.empty(0, np.int64), self.counts(decision))

        return finish

    def wait(self) -> None:
        self._stages.wait()

    def _counts_around_the_changelog(
        self, decision: Decision, messages: Batch
    ) -> tuple[Iterable[Outgoing], Iterable[Outgoing]]:
        """Without a transaction, a summary waits until its group's first message is logged.

        After a crash another message may come first, and nothing would end that summary.
        """
        if self._job.kafka.transactional or not decision.summaries:
            return self.counts(decision), ()
        ids, ended = set(messages.ids), set(decision.ended)
        early, late = replace(decision, summaries=[]), replace(decision, summaries=[], ended=[])
        for each in decision.summaries:
            (late if each.id in ids and each.name not in ended else early).summaries.append(each)
        return self.counts(early), self.counts(late)


def _awaited(deciding: Future[Decision], replica: Replica) -> Callable[[], Decision]:
    def result() -> Decision:
        while not wait([deciding], _GLANCE_S).done:
            replica.kind.require_answers()
        return deciding.result()

    return result
