"""Describes, checks and edits an index without changing its clock or what has expired."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.erasure import erasing
from stream_dedup.engine.groups.draft import Draft
from stream_dedup.engine.groups.roster import Roster
from stream_dedup.engine.index.forgotten import Forgotten, key_of_author
from stream_dedup.engine.index.records import id_hash
from stream_dedup.engine.review.messages import Review
from stream_dedup.engine.rule import Checks, Policy, Rule, Verifier
from stream_dedup.engine.view import View
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.sketch.columns import utf8
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import LEAST_FILES, Budget
from stream_dedup.store.disk.directory import Manifest, StateDirectory
from stream_dedup.store.disk.folder import MANIFEST
from stream_dedup.store.head_index import HeadIndex
from stream_dedup.store.purge import gone_in


class StateInfo(msgspec.Struct, frozen=True, kw_only=True):
    """An index in figures. Members may be added."""

    messages: int  # judged so far
    originals: int  # held now; those past the window go in batches, and count until they do
    evicted_early: int  # by the size limit, from within the window
    event_time_ms: int | None  # the clock that expires originals; None until it has started
    disk_bytes: int
    recipe: int  # how its texts are hashed and judged


def describe(index: BandIndex, recipe: int) -> StateInfo:
    ledger = index.ledger
    return StateInfo(
        messages=ledger.messages,
        originals=index.originals,
        evicted_early=ledger.evicted_early,
        event_time_ms=None if ledger.clock_ms == NO_TIME else ledger.clock_ms,
        disk_bytes=index.disk_bytes,
        recipe=recipe,
    )


def erase(index: BandIndex, ids: list[str], authors: list[str]) -> None:
    """For an index without an engine. Returns once its disk has none of their text."""
    hashed_ids, hashed_authors = _hashes(ids), _hashes(authors)
    keys, is_done = [*hashed_ids, *map(key_of_author, hashed_authors)], False
    while not is_done:
        roster = _roster(index)
        for hashed_id in hashed_ids:
            roster.forget(hashed_id)
        is_done = all(map(roster.erase, hashed_authors))
        roster.finish(None)
        changes = replace(erasing(index.ledger, keys), members=roster.draft.layer.rows)
        index.commit(changes, index.head.checkpoint)
    index.purge()


class Holding(NamedTuple):
    originals: int  # that have neither expired nor been forgotten
    has_members: bool  # of groups, as a kept copy is


def holdings(index: BandIndex, ids: list[str], authors: list[str]) -> list[Holding]:
    """For each id, and then each author. It reads all the originals."""
    index.settle()
    forgotten, roster = Forgotten(index.forgets()), _roster(index)
    hashed_ids, hashed_authors = _hashes(ids), _hashes(authors)
    by_id, by_author = Counter[int](), Counter[int]()
    for table in index.all_records():
        _, parts, is_gone = gone_in(table, forgotten, index.floor)
        for counts, hashes, wanted in (
            (by_id, parts.headers["id_hash"], hashed_ids),
            (by_author, parts.authors, hashed_authors),
        ):
            counts.update(hashes[~is_gone & np.isin(hashes, np.array(wanted, np.uint64))].tolist())
    return [
        *(Holding(by_id[each], bool(roster.keys_of(each, 1))) for each in hashed_ids),
        *(Holding(by_author[each], roster.has_any_by(each)) for each in hashed_authors),
    ]


def review_of(index: BandIndex, recipe: Recipe) -> Review:
    """For an index without an engine. It judges nothing, so the rule's numbers do not matter."""
    sketcher, rule = Sketcher(recipe), Rule(1, 0, 0, 0)
    view = View(index, index.forgets(), Verifier.of(recipe, rule, sketcher), Policy())
    return Review(view, sketcher, Checks.PAGES if recipe.markup else Checks.NONE)


def _hashes(names: list[str]) -> list[int]:
    return [id_hash(utf8(name)) for name in names]


def _roster(index: BandIndex) -> Roster:
    return Roster(Draft(index.members, ()), index.ledger.members_from)


class Existing:
    """A state directory that is already there, held until it is closed."""

    def __init__(self, path: str | os.PathLike[str], memory_bytes: int) -> None:
        if not os.fspath(path) or not Path(path).is_dir():
            raise StateError(f"there is no directory {os.fspath(path)!r}")
        self._directory, self._memory_bytes = StateDirectory(path), memory_bytes
        try:
            manifest = self._directory.manifest()
            if manifest is None:
                raise StateError(f"{os.fspath(path)} holds no state: it has no {MANIFEST}")
        except BaseException:
            self.close()
            raise
        self.manifest: Manifest = manifest

    @property
    def tasks(self) -> list[int]:
        """A worker has the tasks that it was given. Any other directory must have task 0."""
        if not self.manifest.owner:
            return [0]
        return self._directory.tasks

    def recipe_of(self, index: BandIndex) -> Recipe:
        return self.manifest.recipe_of(index.sealed.layout.recipe)

    def upgrade(self) -> None:
        """Before any change, since that may write what an older release would misread."""
        self._directory.claim(self.manifest.recipe, self.manifest.owner, self.manifest.store)

    def indexes(self) -> list[AbstractContextManager[BandIndex]]:
        """To be open all at once."""
        budget = Budget(self._memory_bytes, None if len(self.tasks) == 1 else LEAST_FILES)
        return [self.index(task, budget) for task in self.tasks]

    @contextmanager
    def index(self, task: int, budget: Budget | None = None) -> Iterator[BandIndex]:
        path = self._directory.task_path(task)
        if not path.exists():  # opening would create it
            raise DamagedStateError(f"{path} is missing")
        is_head = self.manifest.division == f"--shards {task}"  # it follows the last
        kind = HeadIndex if is_head else BandIndex
        with closing(kind(path, budget or Budget(self._memory_bytes))) as index:
            yield index

    def close(self) -> None:
        self._directory.close()
