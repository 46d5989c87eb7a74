"""The files in which long texts lie apart from their records. native/index/texts.c fills them.

Each belongs to one table, and then to its run, with which it is dropped. Texts are only appended.
"""

import itertools
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from operator import attrgetter
from pathlib import Path
from typing import BinaryIO, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from stream_dedup import _native
from stream_dedup.engine.index.interface import TextPlace
from stream_dedup.engine.index.table import Table
from stream_dedup.errors import DamagedStateError
from stream_dedup.store.disk import folder
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.readers import Readers

# Less than this in a batch stays in its records, as a file may cost a wait for the disk.
LEAST_APART = 2**18
_BYTES_A_WRITE = 2**20
_FILE = attrgetter("file")


class Stretch(NamedTuple):
    file: int
    start: int
    end: int | None  # None is the file's


class TextFiles:
    """Implements `engine.index.interface.TextStore`. Without `sets_apart` it stays empty."""

    def __init__(self, database: Database, readers: Readers, *, sets_apart: bool) -> None:
        self._database, self._readers, self._sets_apart = database, readers, sets_apart
        self._folder = os.fsencode(database.path)
        self._names = itertools.count(max(folder.text_files(database.path), default=0) + 1)
        # Each table's newest file, and how much it had in others.
        self._files = WeakKeyDictionary[Table, tuple[int, int]]()
        self._unsynced: set[int] = set()
        self._last_listed = 0  # the newest file that the disk is known to have in its folder

    @contextmanager
    def reading(self) -> Iterator[TextPlace]:
        with self._readers.reading(), self._database.errors():
            yield TextPlace(self._folder)

    @contextmanager
    def writing(self, table: Table, long_bytes: int) -> Iterator[TextPlace]:
        if long_bytes < LEAST_APART or not self._sets_apart:
            with self._database.errors():
                yield TextPlace(self._folder)
            return
        if table not in self._files:
            self._files[table] = next(self._names), table.text_bytes
        name, earlier_bytes = self._files[table]
        with self._database.errors():
            yield TextPlace(self._folder, name, table.text_bytes - earlier_bytes)
        if table.text_bytes > earlier_bytes:
            self._unsynced.add(name)

    def inlined(self, records: bytes, *, strips: bool = False) -> bytes:
        with self.reading() as place:
            return _native.copy_records(records, place, strips)[0]

    def placed(self, records: bytes, table: Table) -> bytes:
        with self.writing(table, len(records)) as place:
            if place.file:
                records, size = _native.copy_records(records, place, False)
                table.text_bytes += size - place.size
        return records

    def sync(self, names: Iterable[int] | None = None) -> None:
        """Waits until the disk has these, or else all that was written."""
        due = list(self._unsynced.copy() if names is None else names)
        self._unsynced.difference_update(due)
        with self._database.errors():
            for name in due:
                folder.sync(self._path(name))
            if max(due, default=0) > self._last_listed:
                folder.sync(self._database.path)
                self._last_listed = max(due)

    def blank(self, stretches: Iterable[Stretch]) -> None:
        """Writes zeros over them, where they have anything else, and waits for the disk."""
        with self._database.errors():
            for name, own in itertools.groupby(sorted(stretches, key=_FILE), _FILE):
                with open(self._path(name), "r+b") as file:
                    for _, start, end in own:
                        _blank(file, start, os.fstat(file.fileno()).st_size if end is None else end)
                    file.flush()
                    os.fsync(file.fileno())

    def drop(self, names: Iterable[int]) -> None:
        with self._database.errors():
            for name in names:
                self._unsynced.discard(name)
                self._path(name).unlink(missing_ok=True)

    def keep_only(self, sealed: set[int], unsealed: Table) -> None:
        """At the start: deletes what was never committed, and what a crash left behind."""
        places, sizes = unsealed.texts_apart()
        ends = dict(
            zip(
                places["file"].tolist(),
                (places["offset"].astype(np.int64) + sizes).tolist(),
                strict=True,
            )
        )
        with self._database.errors():
            held = folder.text_files(self._database.path)
            if sealed - held.keys() or any(held.get(name, 0) < end for name, end in ends.items()):
                raise DamagedStateError(f"{self._database.path} is damaged: some texts are missing")
            for name in (name for name, end in ends.items() if held[name] > end):
                os.truncate(self._path(name), ends[name])
        self.drop(held.keys() - sealed - ends.keys())
        unsealed.text_bytes = sum(ends.values())

    def _path(self, name: int) -> Path:
        return self._database.path / f"{name:06}.texts"


def files_of(table: Table) -> tuple[int, ...]:
    return tuple(np.unique(table.texts_apart()[0]["file"]).tolist()) if table.text_bytes else ()


def _blank(file: BinaryIO, start: int, end: int) -> None:
    for at in range(start, end, _BYTES_A_WRITE):
        zeros = bytes(min(end - at, _BYTES_A_WRITE))
        file.seek(at)
        if file.read(len(zeros)) != zeros:
            file.seek(at)
            file.write(zeros)
