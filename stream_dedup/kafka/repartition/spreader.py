"""The first stage: sends each record to the task of its scope, and each deletion to them all."""

from collections.abc import Callable, Iterable
from itertools import chain

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster import groups
from stream_dedup.kafka.cluster.topics import label_in
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.producing import Outgoing
from stream_dedup.kafka.processing.processor import Processed, Processor
from stream_dedup.kafka.processing.role import Role
from stream_dedup.kafka.repartition import envelopes
from stream_dedup.kafka.takeover.silence import parts_of
from stream_dedup.settings.kafka import REPARTITION
from stream_dedup.sketch.columns import ByteColumn


class SpreaderRole(Role):
    name = "spreader"

    def resume(self, replica: Replica, *, takes_over: bool) -> list[RecordQueue]:
        self._require_no_loss(replica.checkpoint.positions)
        queues = super().resume(replica, takes_over=takes_over)
        if (ends := self.context.ends) is not None:  # or the others would never finish
            for queue in queues:
                queue.stop = ends.get(queue.partition, 0)
        return queues

    def _require_no_loss(self, logged: dict[str, int]) -> None:
        """A reset of the group's offsets takes our note off them, and is the user's decision."""
        [mark], clients, inputs = self.plan.marks, self.context.clients, self.plan.reads
        if mark in logged or label_in(mark) not in map(label_in, logged):
            return
        has_offsets = groups.offsets_of(clients, clients.group, inputs)
        if has_offsets and not groups.repartition_of(clients, clients.group, inputs):
            return
        raise BrokerError(
            f"{self.context.topics.internal[REPARTITION].name} was deleted, with any records that "
            f"waited in it. Stop every worker, and reset the offsets of {clients.group} for the "
            "whole input: to a time before the last output to read those records again, with "
            "some repeats, or with --shift-by 0 to go on without them"
        )


class Spreader(Processor):
    """There is one, so that each task gets its records in the order that one index would.

    Its own index stays empty. Its changelog has its offsets, and how far a take-over has come.
    """

    def start(self, batch: InputBatch, replica: Replica) -> Callable[[], Processed]:
        engine = replica.engine
        decoded = self._decode(batch, engine)
        rows = batch.sound_rows()
        records = self._records(batch, rows, self._messages(batch, decoded, rows))

        ledger = replace(engine.ledger, messages=engine.ledger.messages + len(rows))
        decision = Decision(Verdicts.none(), engine.take_in(Changes.none(ledger)))
        outputs = chain([records], () if batch.is_silent else self._dead_letters(batch))
        times_ms = batch.records.times_ms[list(batch.faults)]
        processed = Processed(Batch([], []), decision, outputs, times_ms)
        return lambda: processed

    def end_summaries(self, names: list[str], replica: Replica) -> Callable[[], Processed]:
        """Only the task of a summary's scope can say whether it carries that on."""
        topic, engine = self._topics.internal[REPARTITION], replica.engine
        tasks = (parts_of(name)[1] % topic.partitions for name in names)
        keys = list(map(envelopes.summary_notice, names))
        notices = [Outgoing.of(topic.name, None, keys, list(tasks))]
        decision = Decision(Verdicts.none(), engine.take_in(Changes.none(engine.ledger)))
        return lambda: Processed(Batch([], []), decision, notices, np.empty(0, np.int64))

    def greetings(self) -> Iterable[Outgoing]:
        """A task that has had nothing but silent records learns from this that it is warm."""
        topic = self._topics.internal[REPARTITION]
        keys = [envelopes.notice()] * topic.partitions
        return [Outgoing.of(topic.name, None, keys, range(topic.partitions))]

    def _records(self, batch: InputBatch, rows: NDArray[np.intp], messages: Batch) -> Outgoing:
        """A deletion holds in every scope, and seldom says which one it is meant for.

        So each other task gets a notice of it, right after its record.
        """
        topic, records = self._topics.internal[REPARTITION], batch.records[rows]
        tasks = envelopes.tasks_of(messages.scopes or [], topic.partitions).astype(np.int64)
        keys = list(envelopes.sealed(batch, rows))
        notices = [
            (each.row - 1, task, envelopes.notice(each, is_silent=batch.is_silent))
            for each in messages.deletions
            for task in range(topic.partitions)
            if task != tasks[each.row - 1]
        ]
        if not notices:
            return Outgoing.of(topic.name, records.values, keys, tasks, records.headers)
        after, others, theirs = zip(*notices, strict=True)
        order = np.argsort(np.append(np.arange(len(rows)), after), kind="stable")
        own = records.values, records.headers
        values, headers = (each.spread(order < len(rows), len(order)) for each in own)
        every = ByteColumn.of([*keys, *theirs])[order]
        return Outgoing.of(topic.name, values, every, np.append(tasks, others)[order], headers)
