"""One task's take-over: the old changelog, then the input in silence, then the old summaries."""

from collections.abc import Callable, Iterator

from msgspec.structs import replace

from stream_dedup.engine.batch import source_of
from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.commit import WarmUp
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.processing.processor import Processed
from stream_dedup.kafka.takeover.handover import first_handover, later_handover


class Succession:
    """Its calls raise BrokerError if the old group has members, and Aborted if they must wait."""

    def __init__(self, pipeline: Pipeline, group: str, warm_up: WarmUp) -> None:
        self._pipeline, self._group = pipeline, group
        self._context = context = pipeline.context
        assert context.predecessor is not None
        self._predecessor, self._committer = context.predecessor, pipeline.committer
        self._predecessor.settle(group)
        self.handover = warm_up.handover or first_handover(context, group, self._committer.queues)
        self._legacy = self._predecessor.legacy(group, pipeline.task)
        self._names: Iterator[list[str]] | None = None
        self._ending: Callable[[], Processed] | None = None

    def advance(self) -> bool:
        """Takes a step. After true, the committer's warm-up is what is left to do, if anything."""
        pipeline = self._pipeline
        if not self._legacy.is_read:
            self._legacy.read_slice()
        elif not pipeline.legacy:
            self._adopt_legacy()
        elif any(queue.position < queue.stop for queue in self._committer.queues):
            pipeline.advance()
        elif self._names is None:
            pipeline.confirm()
            if self._has_run_again():  # and its summaries are still its own
                return True
            self._names = self._own_summaries()
        elif not self._end_summaries(self._names):
            if not self._has_run_again():
                self._committer.warm_up = None
                self._predecessor.release(pipeline.task)
            return True
        return False

    def _adopt_legacy(self) -> None:
        warm_up = self._committer.warm_up
        assert warm_up is not None
        if self._legacy.may_have_erased_since(warm_up.old_ends):
            raise BrokerError(
                f"{self._group} has run since this take-over began, and may have forgotten posts "
                "that this index already has. Take over under a new --group, on empty state "
                "directories"
            )
        self._committer.warm_up = replace(warm_up, old_ends=list(self._legacy.extent.ends))
        self._pipeline.forget([])  # which commits that
        self._pipeline.legacy = self._legacy

    def _own_summaries(self) -> Iterator[list[str]]:
        """Under --scope key, only the task that has read a summary's copies can carry it on."""
        topics = self._context.topics
        own = {queue.source for queue in self._committer.queues}
        every = {source_of(topics.log_name(each)) for each in topics.input_partitions}
        takes_rest = own == every or self._pipeline.task == 0
        return self._legacy.names(lambda source: source in own if source in every else takes_rest)

    def _end_summaries(self, names: Iterator[list[str]]) -> bool:
        """Returns false when none is left. After a crash they all come again, to no harm."""
        committer = self._committer
        if not self._ending:
            if not self._context.may_read():
                return True
            if not (some := next(names, None)):
                return False
            self._ending = self._context.processor.end_summaries(some, committer.replica)
        done, self._ending = self._ending(), None
        committer.publish(done.decision.changes, committer.committed, done.outputs, done.counts)()
        return True

    def _has_run_again(self) -> bool:
        """Then there is more to read, of its changelog at least."""
        committer, group = self._committer, self._group
        self._predecessor.settle(group)
        handover = later_handover(self._context, group, committer.queues)
        if handover and committer.warm_up:
            committer.warm_up = replace(committer.warm_up, handover=handover)
        legacy = self._predecessor.legacy(group, self._pipeline.task)
        return bool(handover) or legacy is not self._legacy
