"""A task's index on this machine: a copy of its changelog, up to some offset."""

import logging
import math
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from itertools import chain
from pathlib import Path

import msgspec
from msgspec.structs import replace

from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.known import KnownLists, no_list
from stream_dedup.engine.rehashing import Rehasher
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.kafka.changelog.commit import Commit, Delta, WarmUp
from stream_dedup.kafka.changelog.records import FORMAT, TEXTLESS_FORMAT, Written, runs_of
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.stored import differences, require_convertible, version_for
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe
from stream_dedup.store import audit
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import Budget
from stream_dedup.store.disk.directory import Manifest
from stream_dedup.store.disk.folder import remove_index
from stream_dedup.store.open import STORES_TEXT, engine_on

log = logging.getLogger(__name__)

NEW_INDEX = "another state directory and --group, with --take-over-from to go on from this group"

_MOST_REBUILDS = 3  # in a day; more point to the disk, and another would not help
_DAY_S = 86_400
_REHASHERS = 2


class Checkpoint(msgspec.Struct, frozen=True):
    """Persisted, in one write with the data that it covers."""

    offset: int = 0  # the changelog's next
    term: int = 0
    positions: dict[str, int] = {}
    # Places to trim at: the changelog from that offset has every original from that number on.
    marks: tuple[tuple[int, int], ...] = ()
    warm_up: WarmUp | None = None
    versions_end: int = 0  # in a shard, no original from this number on has a version key
    recipe: Recipe | None = None  # that the last commit was written with
    format: int = TEXTLESS_FORMAT  # the highest that the changelog has had


class IndexKind:
    """How a replica keeps its index, if that has all that it judges by."""

    chooses_recipe = True

    def open_index(self, path: Path, budget: Budget) -> BandIndex:
        return BandIndex(path, budget)

    def limits(self, index: BandIndex, config: Config, parts: int) -> tuple[Config, int]:
        """The engine's settings, and the number of indexes that share their size limit."""
        return config, parts

    def noting(self, checkpoint: Checkpoint, changes: Changes) -> Checkpoint:
        """What to remember of changes that are restored."""
        return checkpoint

    def impatience(self) -> AbstractContextManager[None]:
        """Within it, a lookup fails rather than wait for another task."""
        return nullcontext()

    def require_answers(self) -> None:
        """Raises Delayed if a lookup may have long to wait."""


class Replica:
    """A damaged one starts empty: the changelog has everything."""

    def __init__(
        self,
        path: Path,
        config: Config,
        budget: Budget,
        division: Division = Division(),  # noqa: B008 (immutable)
        manifest: Manifest | None = None,
        *,
        kind: IndexKind = IndexKind(),  # noqa: B008 (it has no state)
        is_warm: bool = False,
        summarises: bool = False,
        known: KnownLists = no_list,
    ) -> None:
        self._former = manifest.former if manifest else None
        self._path = path
        self._config = config
        self._budget = budget
        self.division, self.kind = division, kind
        self._summarises = summarises
        self._known = known
        self.lock = threading.Lock()  # another thread holds it while it reads, which delays `close`
        self.current_at = -math.inf  # when it was last known to have all that is committed
        self.recipe = manifest.recipe if manifest else resolve(config)[0]  # for an empty index
        self.is_open = False
        self.is_warm = is_warm  # it has had the whole changelog, and follows or writes it since
        self.checkpoint = Checkpoint()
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
        with self.lock, self.kind.impatience():
            yield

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

    def wipe(self, why: str | None) -> None:
        if why:
            log.warning("%s; rebuilding it from the changelog", why)
        self.close()
        remove_index(self._path)
        self.is_warm = False
        self._open()

    def commit(self, commit: Commit, written: Written) -> None:
        """Stores what this replica's own engine decided, once Kafka has it."""
        self.engine.commit(commit.changes, self._advance(commit, written))

    @property
    def logged_recipe(self) -> Recipe:
        """That of the last commit. The originals that lack their text all have it."""
        return self.checkpoint.recipe or self.recipe

    @property
    def can_move_on(self) -> bool:
        """Whether nothing holds it to an older recipe any more."""
        is_free = self.kind.chooses_recipe and not self.index.ledger.lacks_text
        return is_free and self.recipe.version < RECIPE_VERSION

    def follow_recipe(self) -> bool:
        """Once it has the whole changelog. True if it must be restored again, under another recipe.

        Raises SettingsError if the settings differ from those of originals that lack their text.
        """
        if self.logged_recipe == self.recipe and not self.can_move_on:
            return False
        version = self._due_version()
        if version == self.recipe.version:
            return False
        self.recipe = resolve(self._config, version)[0]
        self.wipe(f"the index is to have recipe {version}")
        return True

    def use_newest_format(self) -> None:
        """From here on an earlier release cannot read the changelog."""
        self.format = FORMAT
        self.engine.keeps_text = self._config.keeps_text

    def restore(self, logged: Sequence[Written]) -> int:
        """Stores the changelog's next commits, under its own recipe. Returns their originals."""
        runs = list(runs_of(logged, self.logged_recipe))
        for written_with in {recipe for recipe, _ in runs} - {self.recipe}:
            require_convertible(self._config, written_with, "the changelog", NEW_INDEX)
        with ThreadPoolExecutor(_REHASHERS, "rehash") as pool, self.index.deferring():
            each = pool.map if len(runs) > 1 else map  # ahead of the storing
            return sum(map(self._apply, chain.from_iterable(each(self._rehashed, runs))))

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
            self.current_at, self.is_open = -math.inf, False
        if self._index:
            self._index.close()
            self._index = None

    def _rehashed(self, run: tuple[Recipe, list[Written]]) -> list[Written]:
        written_with, logged = run
        try:
            blocks = self._rehash([each.block for each in logged], written_with)
        except (ValueError, msgspec.DecodeError):
            raise StateError(
                f"the changelog has a damaged original after offset {logged[0].first_offset}. "
                "Use another --group, or delete the changelog topic to start a new index"
            ) from None
        return list(map(Written.with_block, logged, blocks))

    def _apply(self, written: Written) -> int:
        commit, ledger, last = written.commit, self.engine.ledger, self.checkpoint
        is_empty, is_next = not last.offset, True
        if isinstance(commit, Delta):
            if is_empty or commit.messages_before < ledger.messages:
                return 0  # its start is lost, or a producer that is not idempotent sent it twice
            is_next = commit.messages_before == ledger.messages
            own = self.logged_recipe, Changes.none(ledger), last.positions, last.warm_up
            commit = commit.applied(Commit(*own, self.division.flag))
        changes = commit.changes
        self.division.require_same(commit.division, "the changelog")
        if changes.ledger.messages < ledger.messages or changes.first_number < ledger.next_number:
            return 0  # sent twice
        if not is_empty and not (is_next and changes.first_number == ledger.next_number):
            raise StateError(
                f"the changelog lacks records before offset {written.first_offset}. "
                "Use another --group, or delete the changelog topic to start a new index"
            )
        if not changes.records:  # any originals that it numbers went to other tasks
            changes = replace(changes, first_number=changes.ledger.next_number)
        self.checkpoint = self.kind.noting(self.checkpoint, changes)
        self.engine.apply(changes, self._advance(commit, written))
        self._note_format()
        return changes.count

    def _due_version(self) -> int:
        if not self.kind.chooses_recipe and not differences(self._config, self.logged_recipe):
            return self.logged_recipe.version
        stored = self.logged_recipe, self.index.ledger
        return version_for(self._config, *stored, "the changelog", NEW_INDEX)

    def _open(self) -> None:
        self.close()
        self._index = index = self.kind.open_index(self._path, self._budget)
        stored, checkpoint = index.sealed.layout.recipe, index.head.checkpoint
        stored = stored or (self._former if checkpoint else None)
        if stored and (changed := differences(self._config, stored)):
            return self.wipe(f"{self._path} has other settings: {'; '.join(changed)}")
        self.recipe = stored or self.recipe
        index.sealed.mark(self.recipe)
        index.resume_purge()
        self._rehash = Rehasher(self.recipe, keeps_text=self._config.keeps_text)
        version, limits = (
            self.recipe.version,
            self.kind.limits(index, self._config, self.division.parts),
        )
        self.engine = engine_on(
            index, *limits, summarises=self._summarises, known=self._known(version), version=version
        )
        self.checkpoint = (
            msgspec.msgpack.decode(checkpoint, type=Checkpoint) if checkpoint else Checkpoint()
        )
        self._note_format()
        self.is_open = True

    def _note_format(self) -> None:
        """An older changelog keeps its format until `use_newest_format`."""
        # Under --scope key, a group may have used its other partitions and left this one empty.
        is_new = not self.checkpoint.offset and self.division.by != "key"
        self.format = FORMAT if is_new else self.checkpoint.format
        self.engine.keeps_text = self._config.keeps_text and self.format == FORMAT

    def _advance(self, commit: Commit, written: Written) -> bytes:
        changes, marks = commit.changes, self.checkpoint.marks
        is_whole = isinstance(written.commit, Commit)
        is_due = changes.ledger.epochs[-1:] != self.index.ledger.epochs[-1:]
        if is_whole and (is_due or not changes.ledger.next_number):  # a spreader stores nothing
            marks = (*marks, (changes.first_number, written.first_offset))
        passed = sum(number <= changes.ledger.tally_floor for number, _ in marks)
        if (
            self.checkpoint.offset
            and self.checkpoint.format < written.format
            and self._config.keeps_text
        ):
            _tell_of_text()
        self.checkpoint = replace(
            self.checkpoint,
            offset=written.end_offset,
            term=written.term,
            positions=commit.positions,
            marks=marks[max(passed - 1, 0) :],
            warm_up=commit.warm_up,
            recipe=commit.recipe,
            format=max(self.checkpoint.format, written.format),
        )
        return msgspec.msgpack.encode(self.checkpoint)


@cache
def _tell_of_text() -> None:
    """Once, however many tasks there are."""
    log.warning(STORES_TEXT, "the index, in its directory and in its changelog,")
