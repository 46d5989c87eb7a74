"""Fills a new index before it gives any verdict: from files, and from what an old group has read.

Each commit on the way carries a `WarmUp`, so whoever gets the task next knows what is left to do.
"""

import logging
import time
from collections.abc import Callable, Iterator

from msgspec.structs import replace

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.interface import Changes
from stream_dedup.kafka.changelog.commit import WarmUp
from stream_dedup.kafka.changelog.replica import Checkpoint
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.takeover.succession import Succession

log = logging.getLogger(__name__)

_REPORT_EVERY_S = 5


def warm_up_after(checkpoint: Checkpoint, context: TaskContext) -> WarmUp | None:
    """The settings count only for an index without a commit, so they can stay in place."""
    if checkpoint.offset or not (context.preload or context.old_group):
        return checkpoint.warm_up
    return WarmUp(context.preload is not None, context.old_group)


class WarmStart:
    """Drives a pipeline whose committer has a warm-up. Making it commits that warm-up."""

    def __init__(self, pipeline: Pipeline, context: TaskContext, warm_up: WarmUp) -> None:
        self._pipeline, self._committer, self._context = pipeline, pipeline.committer, context
        self._engine = self._committer.replica.engine
        self._reported_at = time.monotonic()
        self._batches: Iterator[Batch] = iter(())
        self._decided: Callable[[], Decision] | None = None
        self._succession: Succession | None = None
        ledger = self._engine.ledger
        if warm_up.is_preloading:
            self._batches = context.preload() if context.preload else self._batches
            if ledger.originals:
                log.warning("an earlier --preload was cut short; dropping what it had loaded")
                ledger = ledger.emptied()
        # A task takes over for those that it feeds.
        if warm_up.old_group and not self._committer.role.plan.is_fed:
            self._succession = Succession(pipeline, warm_up.old_group, warm_up)
            warm_up = replace(warm_up, handover=self._succession.handover)
        for queue in self._committer.queues:
            queue.stop = warm_up.handover.get(queue.log_name, 0)
        self._warm_up = warm_up
        self._commit(warm_up, ledger)

    def advance(self) -> bool:
        """Takes a batch. After true, the task must resume from its last commit."""
        if self._warm_up.is_preloading:
            self._preload()
        elif not self._succession:
            self._pipeline.confirm()
            rest = self._warm_up if self._warm_up.old_group else None  # until it is told
            self._commit(rest, self._engine.ledger)
            return True
        elif self._succession.advance():
            self._commit(self._committer.warm_up, self._engine.ledger)
            return True
        if time.monotonic() - self._reported_at > _REPORT_EVERY_S:
            self._reported_at, task = time.monotonic(), self._pipeline.task
            left = sum(max(queue.stop - queue.position, 0) for queue in self._committer.queues)
            originals = self._engine.ledger.originals
            log.info("warming task %d: %d originals, %d offsets to go", task, originals, left)
        return False

    def _preload(self) -> None:
        if not self._decided and (preloaded := next(self._batches, None)):
            self._decided = self._context.processor.learn(preloaded, self._committer.replica)
        if self._decided:
            changes, self._decided = self._decided().changes, None
            self._committer.commit(changes)
            return
        self._warm_up = replace(self._warm_up, is_preloading=False)
        self._commit(self._warm_up, self._engine.ledger)

    def _commit(self, warm_up: WarmUp | None, ledger: Ledger) -> None:
        self._committer.warm_up = warm_up
        self._committer.commit(self._engine.take_in(Changes.none(ledger)))
