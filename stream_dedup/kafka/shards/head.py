"""The task that decides for a sharded index."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from msgspec.structs import replace

from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.sharding import Share
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Writer
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.failures import TaskAway
from stream_dedup.kafka.output.producing import Outgoing
from stream_dedup.kafka.processing.role import Role
from stream_dedup.kafka.shards.prober import Prober
from stream_dedup.kafka.shards.remote import Remote
from stream_dedup.settings.config import Config
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.head_index import HeadIndex


class Head(Role):
    """It logs a batch's originals in their shards' partitions, and not in its own."""

    name = "head"
    prober: Prober | None = None  # while it is this worker's
    _index: HeadIndex
    _writers: dict[Share, Writer]

    def open_index(self, path: Path, budget: Budget) -> BandIndex:
        self._index = HeadIndex(path, budget, self._remote)
        return self._index

    def limits(self, index: BandIndex, config: Config, parts: int) -> tuple[Config, int]:
        return config, 1  # it moves the floor for all

    def impatience(self) -> AbstractContextManager[None]:
        return prober.impatient() if (prober := self.prober) else nullcontext()

    def require_answers(self) -> None:
        if self.prober:
            self.prober.require_prompt()

    @property
    def awaited(self) -> list[int]:
        return self.prober.away if self.prober and self.prober.is_open else []

    def tend(self, replica: Replica) -> None:
        if self.prober:
            self.prober.raise_failure()

    def prepare(self, replica: Replica) -> None:
        clients, topics = self.context.clients, self.context.topics
        self.prober = Prober(
            clients, topics, lambda: self._index.end_of_shards, lambda: replica.recipe
        )

    def begin(self, term: int) -> None:
        assert self.prober is not None
        self.prober.set_open(True)
        shards = self.context.topics.division.parts
        self._writers = {Share(shard, shards): Writer(term) for shard in range(shards)}

    def split(self, changes: Changes, replica: Replica) -> tuple[Changes, Iterable[Outgoing]]:
        own = replace(changes, records=b"", postings=b"")
        return own, self._blocks(replica.engine.stripped(changes), replica)

    def renew(self) -> None:
        for writer in self._writers.values():
            writer.last = None

    def rest(self) -> None:
        if self.prober:
            self.prober.set_open(False)

    def release(self) -> None:
        if prober := self.prober:
            self.prober = None
            prober.close()

    def _remote(self, floor: int, end: int) -> Remote:
        if not (prober := self.prober):
            raise TaskAway("the head has moved")
        return Remote(prober, self.context.topics.division.parts, floor, end)

    def _blocks(self, changes: Changes, replica: Replica) -> Iterator[Outgoing]:
        topic, division = self.context.topics.changelog.name, replica.division.flag
        erases = changes.ledger.erasures != replica.index.ledger.erasures
        for share, writer in self._writers.items():
            part, last = share.of(changes, erases=erases), writer.last
            if part.count or erases or not last or part.ledger.floor != last.changes.ledger.floor:
                commit = Commit(replica.recipe, part, {}, None, division)
                _, records = writer.write(commit, replica.format)
                yield Outgoing.of(topic, records, None, share.shard)
