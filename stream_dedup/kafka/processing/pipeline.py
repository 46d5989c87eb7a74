"""An active task's batches, from the input to their commit."""

import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from stream_dedup.engine.engine import Decision
from stream_dedup.engine.index.records import details_of
from stream_dedup.kafka.changelog.commit import WarmUp
from stream_dedup.kafka.failures import Delayed, TaskAway
from stream_dedup.kafka.input.batch import InputBatch
from stream_dedup.kafka.input.limits import MOST_LISTED_ROWS
from stream_dedup.kafka.output.bisection import Bisection
from stream_dedup.kafka.processing.committer import Committer, Positions
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.processor import Processed
from stream_dedup.kafka.processing.requests import Release
from stream_dedup.kafka.takeover.legacy import Legacy
from stream_dedup.monitor.observer import BatchReport

_SCHEMA_WAIT_S = 0.2
_RELEASE_SCHEMA_WAIT_S = 2
_DRAIN_S = 5
_IDLE_COMMIT_S = 0.25  # for offsets that moved without a record, past transaction markers
_RECOMMIT_S = 600  # Kafka expires offsets of topics that the group does not subscribe to
_RENEW_S = 3600  # or retention could take a quiet task's last whole commit


class _Read(NamedTuple):
    batch: InputBatch
    ends: Positions
    started: float


class _Deciding(NamedTuple):
    read: _Read
    result: Callable[[], Processed]


class _Publishing(NamedTuple):
    read: _Read
    processed: Processed
    store: Callable[[], None]


@dataclass
class Pipeline:
    """A batch is read, decided, published and stored. Other threads do the middle two.

    During a warm-up nothing comes out. After any error but Delayed it is of no more use,
    and the replica must be opened again.
    """

    task: int
    committer: Committer
    bisection: Bisection
    context: TaskContext
    keep_alive: Callable[[], None]  # does the loop's duties while a batch waits
    batches: int = 0  # that it has stored
    legacy: Legacy | None = None  # while it reads what an old group has read
    _deciding: deque[_Deciding] = field(default_factory=deque)
    _publishing: _Publishing | None = None
    _is_delayed: bool = False

    @property
    def is_settled(self) -> bool:
        return not (self._deciding or self._publishing)

    def advance(self) -> None:
        """Starts a batch, if there is one, and moves those before it a stage on."""
        if self._is_delayed:
            self.settle()
        is_due = time.monotonic() - self.committer.renewed_at > _RENEW_S
        if is_due and self.context.topics.changelog.may_expire and not self.committer.warm_up:
            self.settle()
            self.committer.renew()
        if read := self._read():
            self._deciding.append(self._decide(read))
            self._shift(kept=1)
            if self.bisection.is_searching:
                self.settle()  # the outcome sets the size of the next batch
            return
        self.settle()
        committer = self.committer
        has_moved = committer.positions() != committer.committed
        if time.monotonic() - committer.committed_at > (
            _IDLE_COMMIT_S if has_moved else _RECOMMIT_S
        ):
            committer.commit_positions()

    def settle(self) -> None:
        """Finishes the batches under way."""
        while not self.is_settled:
            self._shift(kept=0)

    def drain(self) -> None:
        """As `settle`, but it bears with other tasks that are only slow."""
        deadline = time.monotonic() + _DRAIN_S
        while True:
            try:
                return self.settle()
            except Delayed as delay:
                if isinstance(delay, TaskAway) or time.monotonic() > deadline:
                    raise

    def confirm(self) -> None:
        """Commits, if only the offsets."""
        self.drain()
        self.committer.commit_positions()

    def forget(self, ids: list[str]) -> None:
        self.drain()
        with self.committer.replica.asked():  # so that it waits for no task that is away
            decision = self.committer.replica.engine.forget(ids)
        self._commit_forgetting(decision)

    def erase(self, author: int) -> None:
        self.drain()
        steps = self.committer.replica.engine.erase(author)
        while True:
            with self.committer.replica.asked():
                if not (decision := next(steps, None)):
                    break
            self._commit_forgetting(decision)
        self.context.observer.erased()

    def release(self, request: Release) -> bool:
        """Writes nothing unless the copy is still hidden. False if its schema has yet to come."""
        self.drain()
        committer, processor, started = self.committer, self.context.processor, time.monotonic()
        kept, record, review = request.kept, request.record, committer.replica.engine.review
        now = review.kept(kept.key)
        if not now or not now.is_hidden or now.membership.arrival != kept.membership.arrival:
            with committer.replica.asked():
                request.is_gone = not review.find(kept.copy.id, details_of(kept.copy.details).scope)
            return True
        if not processor.fetch_schemas(record, _RELEASE_SCHEMA_WAIT_S, started):
            return False
        with committer.replica.asked():
            processed = processor.release(record, kept.key, committer.replica)
        if processed:
            # Without a transaction it goes out first, since a repeat would not send it again.
            first = chain(processed.outputs, processed.counts)
            committer.publish(processed.decision.changes, committer.committed, (), first)()
            self._report(record, processed, started)
        return True

    def _commit_forgetting(self, decision: Decision) -> None:
        counts = self.context.processor.counts(decision)
        self.committer.publish(decision.changes, self.committer.committed, (), counts)()
        self.context.observer.forgot(decision.summaries, decision.ended)

    @property
    def _is_fed(self) -> bool:
        return self.committer.role.plan.is_fed

    def _shift(self, kept: int) -> None:
        """Oldest first, so that a batch has committed before the next is published."""
        if self._publishing:
            self._store(*self._publishing)
            self._publishing = None
        if len(self._deciding) > kept:
            self._is_delayed = True  # unless the result comes
            processed, self._is_delayed = self._deciding[0].result(), False
            self._publishing = self._publish(self._deciding.popleft().read, processed)

    def _read(self) -> _Read | None:
        """1. Takes the next records, in the order of their timestamps, and gets their schemas."""
        inputs, started = self.context.inputs, time.monotonic()
        if not self.context.may_read():
            return None
        most_rows = self.bisection.most_rows
        if self.committer.replica.engine.lists_members:
            most_rows = min(most_rows, MOST_LISTED_ROWS)
        batch = inputs.take(self.committer.queues, most_rows)
        if batch is None:
            return None
        while not self.context.processor.fetch_schemas(
            batch, _SCHEMA_WAIT_S, inputs.fetcher.fetched_at
        ):
            with suppress(Delayed):
                self.settle()
            self.keep_alive()
        for author in batch.erasures:
            self.erase(author)
        if not self._is_fed:  # else the task that feeds it says so
            batch.is_silent = self.committer.warm_up is not None
            if self.legacy:
                self.legacy.mark(batch)
        return _Read(batch, self.committer.positions(), started)

    def _decide(self, read: _Read) -> _Deciding:
        """2. Judges them, in RAM alone."""
        self.bisection.mark(read.batch)
        return _Deciding(read, self.context.processor.start(read.batch, self.committer.replica))

    def _publish(self, read: _Read, processed: Processed) -> _Publishing:
        """3. Gives Kafka the outputs, the changes to the index and the offsets."""
        changes = processed.decision.changes
        if self._is_fed:
            self.committer.warm_up = WarmUp() if read.batch.is_silent else None
        with self.bisection.watching(read.batch):
            store = self.committer.publish(changes, read.ends, processed.outputs, processed.counts)
        return _Publishing(read, processed, store)

    def _store(self, read: _Read, processed: Processed, store: Callable[[], None]) -> None:
        """4. Waits for Kafka, and then changes the disk."""
        with self.bisection.watching(read.batch):
            store()
        self.batches += 1
        self.bisection.note_committed(read.batch)
        if self.context.live:
            self.context.live.note(self.task, processed.messages)
        if not read.batch.is_silent:
            self._report(read.batch, processed, read.started)

    def _report(self, batch: InputBatch, processed: Processed, started: float) -> None:
        stages = [stage for stage, _ in batch.faults.values()]
        verdicts, times_ms = processed.decision.verdicts, processed.times_ms
        took_s = time.monotonic() - started
        extras = processed.decision.summaries, processed.decision.ended
        report = BatchReport(processed.messages, verdicts, stages, times_ms, took_s, *extras)
        self.context.observer.batch_done(report)
