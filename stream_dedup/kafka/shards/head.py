"""The task that decides for a sharded index."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain

from msgspec.structs import replace

from stream_dedup.engine.engine import Engine
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.sharding import Share
from stream_dedup.kafka.changelog.commit import Commit, WarmUp
from stream_dedup.kafka.changelog.records import Writer, Written
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.publisher import OutputRecord, Publisher
from stream_dedup.kafka.processing.committer import Committer, Positions
from stream_dedup.kafka.processing.task import Task
from stream_dedup.kafka.shards.prober import Prober
from stream_dedup.kafka.shards.remote import Remote
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.head_index import HeadIndex


class HeadReplica(Replica):
    """Its commits have no records. It has a prober once it has been active."""

    prober: Prober | None = None
    _head: HeadIndex

    def end_of_shards(self) -> int:
        return self._head.end_of_shards

    @contextmanager
    def asked(self) -> Iterator[None]:
        with self.lock, self.prober.impatient() if self.prober else nullcontext():
            yield

    def require_answers(self) -> None:
        if self.prober:
            self.prober.require_prompt()

    def _replay(self, commit: Commit, written: Written) -> int:
        changes = replace(commit.changes, first_number=commit.changes.ledger.next_number)
        self.engine.apply(changes, self._advance(commit, written))
        return 0

    def _open_index(self) -> BandIndex:
        self._head = HeadIndex(self._path, self._budget, self._remote)
        return self._head

    def _engine_on(self, index: BandIndex, parts: int) -> Engine:
        return super()._engine_on(index, 1)  # it moves the floor for all

    def _remote(self, floor: int, end: int) -> Remote:
        assert self.prober is not None
        return Remote(self.prober, self.division.parts, floor, end)


class HeadCommitter(Committer):
    """Each transaction also has the batch's originals, in their shards' changelog partitions."""

    def __init__(
        self,
        queues: list[RecordQueue],
        term: int,
        replica: Replica,
        publisher: Publisher,
        warm_up: WarmUp | None,
        changelog: str,
    ) -> None:
        super().__init__(queues, term, replica, publisher, warm_up)
        shards, self._topic = replica.division.parts, changelog
        self._shards = {Share(shard, shards): Writer(term) for shard in range(shards)}

    def publish(
        self,
        changes: Changes,
        ends: Positions,
        outputs: Iterable[OutputRecord] = (),
        counts: Iterable[OutputRecord] = (),
    ) -> Callable[[], None]:
        own = replace(changes, records=b"", postings=b"")
        return super().publish(
            own, ends, chain(self._blocks(self.replica.engine.stripped(changes)), outputs), counts
        )

    def _blocks(self, changes: Changes) -> Iterator[OutputRecord]:
        recipe, division = self.replica.recipe, self.replica.division.flag
        erases = changes.ledger.erasures != self.replica.index.ledger.erasures
        for share, writer in self._shards.items():
            part, last = share.of(changes, erases=erases), writer.last
            if part.count or erases or not last or part.ledger.floor != last.changes.ledger.floor:
                _, records = writer.write(
                    Commit(recipe, part, {}, None, division), self.replica.format
                )
                yield from ((self._topic, each, None, share.shard, 0, None) for each in records)


class HeadTask(Task):
    replica: HeadReplica

    @property
    def away_shards(self) -> list[int]:
        return self.replica.prober.away if self.replica.prober and self.pipeline else []

    def advance(self) -> None:
        if self.replica.prober:
            self.replica.prober.raise_failure()
        super().advance()

    def note_currency(self, owned_at: float) -> None:
        if self.pipeline:  # else it does not hear the shards
            super().note_currency(owned_at)

    def close(self) -> None:
        super().close()
        if self.replica.prober:
            self.replica.prober.close()

    def _committer(
        self, queues: list[RecordQueue], term: int, publisher: Publisher, warm_up: WarmUp | None
    ) -> Committer:
        replica, context = self.replica, self.context
        replica.prober = replica.prober or Prober(
            context.clients, context.topics, replica.end_of_shards, lambda: replica.recipe
        )
        replica.prober.set_open(True)
        return HeadCommitter(
            queues, term, replica, publisher, warm_up, context.topics.changelog.name
        )

    def _stand_down(self) -> None:
        if self.replica.prober:
            self.replica.prober.set_open(False)  # first, as the lookups under way are waited for
        super()._stand_down()
