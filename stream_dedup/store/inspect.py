"""Describes, checks and edits an index without changing its clock or what has expired."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.draft import Draft
from stream_dedup.engine.groups.roster import Roster
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.records import id_hash
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import LEAST_FILES, Budget
from stream_dedup.store.disk.directory import Manifest, StateDirectory
from stream_dedup.store.disk.folder import MANIFEST
from stream_dedup.store.head_index import HeadIndex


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


def forgetting(ledger: Ledger, ids: list[str]) -> Changes:
    """Unlike a message, these changes leave the ledger alone, so they need no window."""
    forgets = [(id_hash(id), ledger.next_number) for id in ids]
    return Changes(ledger.next_number, b"", b"", forgets, ledger)


def forgetting_members(index: BandIndex, ids: list[str]) -> Changes:
    """As `forgetting`, for an index without an engine. They also leave their groups."""
    roster = _roster(index)
    for id in ids:
        roster.forget(id_hash(id))
    roster.finish(None)
    return replace(forgetting(index.ledger, ids), members=roster.draft.layer.rows)


def is_member(index: BandIndex, id: str) -> bool:
    """Of a group, as a kept copy is."""
    return bool(_roster(index).keys_of(id_hash(id)))


def _roster(index: BandIndex) -> Roster:
    return Roster(Draft(index.members, ()), index.ledger.members_from)


def count_originals(index: BandIndex, ids: list[str]) -> list[int]:
    """For each id, its originals that have neither expired nor been forgotten. Reads them all."""
    index.settle()
    before = dict(sorted(index.forgets()))
    counts = dict.fromkeys(map(id_hash, ids), 0)
    wanted = np.array(list(counts), np.uint64)
    for table in index.all_records():
        hashes: NDArray[Any] = table.headers()["id_hash"]
        for row in np.flatnonzero(np.isin(hashes, wanted)).tolist():
            found = int(hashes[row])
            counts[found] += table.first_number + row >= max(
                index.ledger.floor, before.get(found, 0)
            )
    return [counts[id_hash(id)] for id in ids]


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
