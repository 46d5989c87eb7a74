"""A task's index on this machine: a copy of its changelog, up to some offset."""

import logging
import shutil
from contextlib import suppress
from pathlib import Path

import msgspec

from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.kafka.changelog.records import Written
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.open import engine_on

log = logging.getLogger(__name__)


class Checkpoint(msgspec.Struct, frozen=True):
    """Persisted, in one write with the data that it covers."""

    offset: int = 0  # the changelog's next
    term: int = 0
    positions: dict[str, int] = {}
    # Places to trim at: the changelog from that offset has every original from that number on.
    marks: tuple[tuple[int, int], ...] = ()


class Replica:
    """A damaged one starts empty: the changelog has everything."""

    def __init__(self, path: Path, config: Config, budget: Budget, tasks: int) -> None:
        self._path = path
        self._config = config
        self._budget = budget
        self._tasks = tasks
        self.recipe = resolve(config)[0]
        self._index: BandIndex | None = None
        self.reopen()

    @property
    def index(self) -> BandIndex:
        assert self._index is not None
        return self._index

    def reopen(self) -> None:
        """Takes back whatever was decided and not committed."""
        try:
            self._open()
        except DamagedStateError as error:
            self.wipe(str(error))

    def wipe(self, why: str) -> None:
        log.warning("%s; rebuilding it from the changelog", why)
        self.close()
        doomed = self._path.with_name("new-" + self._path.name)  # never opened, if we die now
        shutil.rmtree(doomed, ignore_errors=True)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._path.rename(doomed))
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._open()

    def commit(self, written: Written) -> None:
        """Stores what this replica's own engine decided, once Kafka has it."""
        self.engine.commit(written.commit.changes, self._advance(written))

    def apply(self, written: Written) -> None:
        """Stores what it read in the changelog."""
        changes, ledger = written.commit.changes, self.engine.ledger
        self.recipe.require_same(written.commit.recipe, "the changelog", "another --group")
        if changes.ledger.messages < ledger.messages or changes.first_number < ledger.next_number:
            return  # sent twice by a producer that is not idempotent
        if ledger.messages and changes.first_number != ledger.next_number:
            raise StateError(
                f"the changelog lacks records before offset {written.first_offset}. "
                "Use another --group, or delete the changelog topic to start a new index"
            )
        self.engine.apply(changes, self._advance(written))

    @property
    def trim_offset(self) -> int:
        """The changelog before this offset holds only expired originals."""
        number, offset = self.checkpoint.marks[0] if self.checkpoint.marks else (0, 0)
        return offset if number <= self.index.ledger.floor else 0

    def close(self) -> None:
        if self._index:
            self._index.close()
            self._index = None

    def _open(self) -> None:
        self.close()
        self._index = BandIndex(self._path, self._budget)
        self.engine = engine_on(self._index, self._config, self._tasks)
        stored = self._index.head.checkpoint
        self.checkpoint = (
            msgspec.msgpack.decode(stored, type=Checkpoint) if stored else Checkpoint()
        )

    def _advance(self, written: Written) -> bytes:
        changes, marks = written.commit.changes, self.checkpoint.marks
        if changes.ledger.epochs[-1:] != self.index.ledger.epochs[-1:]:
            marks = (*marks, (changes.first_number, written.first_offset))
        passed = sum(number <= changes.ledger.floor for number, _ in marks)
        marks = marks[max(passed - 1, 0) :]
        positions = written.commit.positions
        self.checkpoint = Checkpoint(written.end_offset, written.term, positions, marks)
        return msgspec.msgpack.encode(self.checkpoint)
