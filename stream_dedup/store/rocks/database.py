"""One RocksDB directory, with its errors in our terms."""

import errno
import math
import os
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, cast

import rocksdict as rocks

from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.store.budget import Budget
from stream_dedup.store.disk import folder
from stream_dedup.store.disk.failures import explained
from stream_dedup.store.disk.reserve import Reserve, bytes_in, full_disk_advice
from stream_dedup.store.rocks import forks, wal
from stream_dedup.store.rocks.members import FAMILY, MemberRows
from stream_dedup.store.rocks.options import member_options_for, options_for
from stream_dedup.store.rocks.wal import LastWrite

_SEALED = "sealed"
_FAILURES = "rocksdb.background-errors"


class Database:
    """Two column families: the *journal* takes writes, and the *sealed* one takes whole files.

    Keeping them apart means that RocksDB never rewrites a sealed page. A third may have members.
    """

    def __init__(self, path: Path, budget: Budget) -> None:
        self.path = path
        self.reserve = Reserve(path.parent)
        self._budget = budget
        self._options = options_for(budget)
        self.members = MemberRows(member_options_for(budget), self.errors)
        self._last_write = LastWrite(path, keeps_open=budget.has_spare_file)
        self._writing = threading.Lock()
        self._largest_write = self._unflushed_bytes = 0
        self._most_log_bytes = self._most_member_bytes = math.inf
        self._handles: list[rocks.Rdict] = []
        try:
            with forks.opening(self), self.errors(), self.reserve.released():
                self._open()
        except BaseException:
            with suppress(StateError):
                self.close()
            raise

    @property
    def is_untidy(self) -> bool:
        """Whether the journal has so many files that reading it would open too many at once."""
        files = self._journal.property_value("rocksdb.num-files-at-level0")
        return int(files or 0) >= self._budget.table_files // 2

    def get(self, key: bytes) -> bytes | None:
        with self.errors():
            return cast(bytes | None, self._journal.get(key))

    def scan(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        return self._scan(self._journal, first, end)

    def scan_sealed(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        return self._scan(self._sealed, first, end)

    def key_at_or_before(self, key: bytes) -> bytes | None:
        with self.errors():
            cursor = self._journal.iter()
            try:
                cursor.seek_for_prev(key)
                cursor.status()
                return cast(bytes, cursor.key()) if cursor.valid() else None
            finally:
                del cursor

    def write(
        self,
        puts: Iterable[tuple[bytes, bytes]],
        deletes: Iterable[tuple[bytes, bytes]] = (),
        members: Mapping[bytes, bytes | None] | None = None,
    ) -> None:
        """All or nothing. It survives a kill; only `flush_journal` waits for the disk."""
        if self._unflushed_bytes > self._most_log_bytes:
            self.flush_journal()
            if self.members.disk_bytes > self._most_member_bytes:  # RocksDB's merges lag behind
                self.compact_members()
        batch = rocks.WriteBatch(raw_mode=True)
        for first, end in deletes:
            batch.delete_range(first, end)
        for key, value in puts:
            batch.put(key, value)
        with self.errors(), self._writing:
            if members:
                self.members.add_to(batch, members, self._journal)
            self._largest_write = max(self._largest_write, batch.size_in_bytes())
            if members or self._unflushed_bytes:  # one such row keeps all the log that follows it
                self._unflushed_bytes += batch.size_in_bytes()
            before = self._journal.latest_sequence_number()
            self._journal.write(batch)
            self._last_write.note(before, self._journal.latest_sequence_number())

    def write_beside(self, path: Path, parts: Sequence[bytes]) -> None:
        """A file that a write will name. The disk has it first, or a power cut could take it."""
        self._largest_write = max(self._largest_write, sum(map(len, parts)))
        with self.errors(), ExitStack() as undoing:
            undoing.callback(path.unlink, missing_ok=True)
            with path.open("wb") as file:
                file.writelines(parts)
                file.flush()
                os.fsync(file.fileno())
            folder.sync(self.path)
            undoing.pop_all()

    def limit_disk(self, log_bytes: int, member_bytes: int) -> None:
        """Past these sizes the write-ahead log starts afresh, and the members are compacted."""
        self._most_log_bytes, self._most_member_bytes = max(log_bytes, 2**16), member_bytes
        with self.errors():
            self._journal.set_options({"write_buffer_size": str(self._most_log_bytes)})

    def flush_journal(self) -> None:
        self._unflushed_bytes = 0
        with self.errors():
            self._journal.flush()
            if self.members.family is not None:  # the log stays until both have flushed
                self.members.family.flush()

    def compact_journal(self) -> None:
        """Frees the disk space of what is flushed and deleted. It first copies the rest."""
        with self.errors():
            failures = self._journal.property_int_value(_FAILURES)
            self._journal.compact_range(None, None)
            if self._journal.property_int_value(_FAILURES) != failures:  # rocksdict does not say
                self._journal.delete(b"")  # raises any cause but a lack of room
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def compact_members(self) -> None:
        """Until then the files may hold rows that have been deleted or replaced."""
        with self.errors():
            if self.members.family is not None:
                self.members.family.flush()
                self.members.family.compact_range(None, None)

    def read_sealed(self, keys: list[bytes]) -> list[bytes | None]:
        with self.errors():
            return cast(list[bytes | None], self._sealed.get(cast(Any, keys)))

    def read_pages(self, keys: list[bytes]) -> list[bytes]:
        pages = self.read_sealed(keys)
        if None in pages:
            raise DamagedStateError(f"{self.path} is damaged: a page is missing")
        return cast(list[bytes], pages)

    @contextmanager
    def new_file(self, name: int) -> Iterator[rocks.SstFileWriter]:
        """Takes pages in the order of their keys, and adds them to the sealed family at the end."""
        staged = folder.staging_path(self.path, name)
        with self.errors():
            writer = rocks.SstFileWriter(self._options)
            writer.open(str(staged))
            yield writer
            folder.sync(staged)  # else `finish` would wait for the disk with the GIL held
            writer.finish()
            _read_through(staged)
            moving = rocks.IngestExternalFileOptions()
            moving.set_move_files(True)
            self._sealed.ingest_external_file([str(staged)], moving)

    def drop_pages(self, first: bytes, end: bytes) -> None:
        """Frees their disk space before it returns."""
        with self.errors():
            self._sealed.delete_range(first, end)
            self._sealed.flush()
        self.compact_sealed(first, end)

    def compact_sealed(self, first: bytes, end: bytes) -> None:
        with self.errors():
            self._sealed.compact_range(first, end)

    def first_page_from(self, key: bytes) -> bytes | None:
        with self.errors():
            return cast(bytes | None, next(iter(self._sealed.keys(from_key=key)), None))

    def close(self) -> None:
        try:
            with self.errors(), ExitStack() as closing:
                while self._handles:
                    closing.callback(self._handles.pop(0).close)
                if self.members.family is not None:
                    closing.callback(self.members.family.close)
        finally:
            self._last_write.close()
            forks.closed(self)

    def _scan(self, family: rocks.Rdict, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        with self.errors():
            cursor = family.iter()
            try:
                cursor.seek(first)
                while cursor.valid() and (key := cast(bytes, cursor.key())) < end:
                    yield key, cursor.value()
                    cursor.next()
                cursor.status()
            finally:
                del cursor  # it would keep the directory locked

    def _open(self) -> None:
        if folder.prepare(self.path):
            self._options.create_if_missing(True)
            self._connect(rocks.AccessType.read_write()).close()  # it has one descriptor more
            folder.mark_finished(self.path)
        elif not self._has_every_write():
            raise DamagedStateError(
                f"{self.path} is damaged: its write-ahead log has lost writes that were complete"
            )
        self._journal = self._connect(rocks.AccessType.read_write())
        self._handles.append(self._journal)
        self._sealed = self._journal.get_column_family(_SEALED)
        self._handles.append(self._sealed)
        if FAMILY in self._families():
            self.members.family = self._journal.get_column_family(FAMILY)
        sequence = self._journal.latest_sequence_number()
        self._last_write.note(sequence, sequence)

    def _connect(self, access: rocks.AccessType) -> rocks.Rdict:
        return rocks.Rdict(str(self.path), self._options, self._families(), access)

    def _families(self) -> dict[str, rocks.Options]:
        families = {"default": self._options, _SEALED: self._options}
        exists = (self.path / "CURRENT").exists()
        if exists and FAMILY in rocks.Rdict.list_cf(str(self.path), self._options):
            families[FAMILY] = self.members.options
        return families

    def _has_every_write(self) -> bool:
        """But for a torn last one. A real open drops a log from its first fault on, for good."""
        if wal.has_recycled_fragment(self.path):
            return False
        with self._connect(rocks.AccessType.read_only(False)) as reader:
            recovered = reader.latest_sequence_number()
        is_reached = self._last_write.is_reached_by(recovered)
        return is_reached and not wal.has_write_after(self.path, recovered + 1)

    def errors(self) -> AbstractContextManager[None]:
        return explained(self.path, self._advice)

    def _advice(self) -> str:
        if self._handles:
            sealed_bytes = self._sealed.property_int_value("rocksdb.live-sst-files-size") or 0
        else:  # the journal holds at most two tables
            sealed_bytes = max(bytes_in(self.path, ".sst") - 4 * self._budget.record_bytes, 0)
        return full_disk_advice(self.path, sealed_bytes, self._largest_write)


def _read_through(path: Path) -> None:
    """RocksDB drops a file that it writes from the system's cache, and these are read next."""
    with open(path, "rb", buffering=0) as file:
        buffer = bytearray(2**18)
        while file.readinto(buffer):
            pass
