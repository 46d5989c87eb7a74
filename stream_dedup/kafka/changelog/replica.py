"""A task's index on this machine: a copy of its changelog, up to some offset."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from stream_dedup.engine.engine import Engine
from stream_dedup.engine.known import KnownList
from stream_dedup.errors import DamagedStateError, SettingsError, StateError
from stream_dedup.kafka.changelog.commit import Commit, Delta, WarmUp
from stream_dedup.kafka.changelog.records import Written
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store import audit
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.disk.folder import remove_index
from stream_dedup.store.inspect import forgetting
from stream_dedup.store.open import engine_on

log = logging.getLogger(__name__)

_MOST_REBUILDS = 3  # in a day; more point to the disk, and another would not help
_DAY_S = 86_400


class Checkpoint(msgspec.Struct, frozen=True):
    """Persisted, in one write with the data that it covers."""

    offset: int = 0  # the changelog's next
    term: int = 0
    positions: dict[str, int] = {}
    # Places to trim at: the changelog from that offset has every original from that number on.
    marks: tuple[tuple[int, int], ...] = ()
    warm_up: WarmUp | None = None
    versions_end: int = 0  # in a shard, no original from this number on has a version key


class Replica:
    """A damaged one starts empty: the changelog has everything."""

    def __init__(
        self,
        path: Path,
        config: Config,
        budget: Budget,
        division: Division = Division(),  # noqa: B008 (immutable)
        *,
        summarises: bool = False,
        known: KnownList | None = None,
    ) -> None:
        self._path = path
        self._config = config
        self._budget = budget
        self.division = division
        self._summarises = summarises
        self._known = known
        self.lock = threading.Lock()  # another thread holds it while it reads, which delays `close`
        self.current_at = -math.inf  # when it was last known to have all that is committed
        self.recipe = resolve(config)[0]
        self._index: BandIndex | None = None
        self._damaged_at: list[float] = []
        self.reopen()

    @property
    def index(self) -> BandIndex:
        assert self._index is not None
        return self._index

    @contextmanager
    def asked(self) -> Iterator[None]:
        """Around a question from another thread."""
        with self.lock:
            yield

    def require_answers(self) -> None:
        """Raises Delayed if a lookup may have long to wait."""

    def reopen(self) -> None:
        """Takes back whatever was decided and not committed."""
        try:
            self._open()
        except DamagedStateError as error:
            self.repair(str(error))

    def repair(self, damage: str) -> None:
        """Raises StateError if it has been damaged too often."""
        self._damaged_at = [at for at in self._damaged_at if time.monotonic() - at < _DAY_S]
        if len(self._damaged_at) >= _MOST_REBUILDS:
            raise StateError(f"{damage}, after {_MOST_REBUILDS} rebuilds in a day. Check the disk")
        self._damaged_at.append(time.monotonic())
        self.wipe(damage)

    def wipe(self, why: str) -> None:
        log.warning("%s; rebuilding it from the changelog", why)
        self.close()
        remove_index(self._path)
        self._open()

    def commit(self, commit: Commit, written: Written) -> None:
        """Stores what this replica's own engine decided, once Kafka has it."""
        self.engine.commit(commit.changes, self._advance(commit, written))

    def apply(self, written: Written) -> int:
        """Stores what it read in the changelog. Returns the number of originals."""
        commit, ledger, last = written.commit, self.engine.ledger, self.checkpoint
        is_empty, is_next = not last.offset, True
        if isinstance(commit, Delta):
            if is_empty or commit.messages_before < ledger.messages:
                return 0  # its start is lost, or a producer that is not idempotent sent it twice
            is_next = commit.messages_before == ledger.messages
            own = self.recipe, forgetting(ledger, []), last.positions, last.warm_up
            commit = commit.applied(Commit(*own, self.division.flag))
        changes = commit.changes
        self._require_own(commit.recipe)
        self.division.require_same(commit.division, "the changelog")
        if changes.ledger.messages < ledger.messages or changes.first_number < ledger.next_number:
            return 0  # sent twice
        if not is_empty and not (is_next and changes.first_number == ledger.next_number):
            raise StateError(
                f"the changelog lacks records before offset {written.first_offset}. "
                "Use another --group, or delete the changelog topic to start a new index"
            )
        return self._replay(commit, written)

    @property
    def missing_originals(self) -> int:
        """Live ones from before the changelog's start. Not zero, too, while a restore goes on."""
        return len(audit.missing_originals(self.index))

    @property
    def trim_offset(self) -> int:
        """The changelog before this offset holds only expired originals."""
        number, offset = self.checkpoint.marks[0] if self.checkpoint.marks else (0, 0)
        return offset if number <= self.index.ledger.tally_floor else 0

    def close(self) -> None:
        with self.lock:
            self.current_at = -math.inf
        if self._index:
            self._index.close()
            self._index = None

    def _replay(self, commit: Commit, written: Written) -> int:
        self.engine.apply(commit.changes, self._advance(commit, written))
        return commit.changes.count

    def _require_own(self, logged: Recipe) -> None:
        if logged.version != self.recipe.version:
            raise SettingsError(
                f"the changelog has recipe {logged.version}, and this worker started with recipe "
                f"{self.recipe.version}. Start it again with an empty state directory and "
                "without --recipe, or use another --group"
            )
        self.recipe.require_same(logged, "the changelog", "another --group")

    def _open(self) -> None:
        self.close()
        self._index = self._open_index()
        self.engine = self._engine_on(self._index, self.division.parts)
        stored = self._index.head.checkpoint
        self.checkpoint = (
            msgspec.msgpack.decode(stored, type=Checkpoint) if stored else Checkpoint()
        )

    def _open_index(self) -> BandIndex:
        return BandIndex(self._path, self._budget)

    def _engine_on(self, index: BandIndex, parts: int) -> Engine:
        """`parts` indexes share the size limit."""
        return engine_on(index, self._config, parts, summarises=self._summarises, known=self._known)

    def _advance(self, commit: Commit, written: Written) -> bytes:
        changes, marks = commit.changes, self.checkpoint.marks
        is_whole = isinstance(written.commit, Commit)
        is_due = changes.ledger.epochs[-1:] != self.index.ledger.epochs[-1:]
        if is_whole and (is_due or not changes.ledger.next_number):  # a spreader stores nothing
            marks = (*marks, (changes.first_number, written.first_offset))
        passed = sum(number <= changes.ledger.tally_floor for number, _ in marks)
        self.checkpoint = replace(
            self.checkpoint,
            offset=written.end_offset,
            term=written.term,
            positions=commit.positions,
            marks=marks[max(passed - 1, 0) :],
            warm_up=commit.warm_up,
        )
        return msgspec.msgpack.encode(self.checkpoint)
