"""One RocksDB directory, with its options and its errors in our terms."""

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import rocksdict as rocks

from stream_dedup.errors import DamagedStateError, DedupError, StateError
from stream_dedup.store.budget import Budget

_SEALED = "sealed"
_STAGING = "staging.tmp"
_SIGNS_OF_NO_ROOM = ("No space left", "quota exceeded", "File too large")
_SIGNS_OF_DAMAGE = ("Corruption", "No such file", "NotFound", "Invalid argument", "Not implemented")


class Database:
    """Two column families: the *journal* takes writes, and the *sealed* one takes whole files.

    Keeping them apart means that RocksDB never rewrites a sealed page.
    """

    def __init__(self, path: Path, budget: Budget) -> None:
        self.path = path
        self._options = _options(budget)
        self._options.create_if_missing(not path.exists())
        families = {"default": self._options, _SEALED: self._options}
        with self._errors():
            # Creation is not atomic, so a kill must not leave half of it under the real name.
            if not path.exists():
                _create(path, self._options)
            self._journal = rocks.Rdict(str(path), self._options, column_families=families)
            self._sealed = self._journal.get_column_family(_SEALED)
            for staged in path.glob("*" + _STAGING):
                staged.unlink()

    def get(self, key: bytes) -> bytes | None:
        with self._errors():
            return cast(bytes | None, self._journal.get(key))

    def scan(self, first: bytes, end: bytes) -> Iterator[tuple[bytes, bytes]]:
        with self._errors():
            cursor = self._journal.iter()
            try:
                cursor.seek(first)
                while cursor.valid() and (key := cast(bytes, cursor.key())) < end:
                    yield key, cursor.value()
                    cursor.next()
                cursor.status()
            finally:
                del cursor  # it would keep the directory locked

    def write(
        self, puts: Iterable[tuple[bytes, bytes]], deletes: Iterable[tuple[bytes, bytes]] = ()
    ) -> None:
        """All or nothing. It survives a kill; only `tidy_journal` waits for the disk."""
        batch = rocks.WriteBatch(raw_mode=True)
        for first, end in deletes:
            batch.delete_range(first, end)
        for key, value in puts:
            batch.put(key, value)
        with self._errors():
            self._journal.write(batch)

    def limit_log(self, limit_bytes: int) -> None:
        """The write-ahead log starts afresh at about this size."""
        with self._errors():
            self._journal.set_options({"write_buffer_size": str(max(limit_bytes, 2**16))})

    def tidy_journal(self) -> None:
        with self._errors():
            self._journal.flush()
            self._journal.compact_range(None, None)

    def read_pages(self, keys: list[bytes]) -> list[bytes]:
        with self._errors():
            pages = cast(list[bytes], self._sealed.get(cast(Any, keys)))
        if None in pages:
            raise DamagedStateError(f"{self.path} is damaged: a page is missing")
        return pages

    @contextmanager
    def new_file(self, name: int) -> Iterator[rocks.SstFileWriter]:
        """Takes pages in the order of their keys, and adds them to the sealed family at the end."""
        staged = str(self.path / f"{name}-{_STAGING}")
        with self._errors():
            writer = rocks.SstFileWriter(self._options)
            writer.open(staged)
            yield writer
            _sync(staged)
            writer.finish()
            _read_through(staged)
            moving = rocks.IngestExternalFileOptions()
            moving.set_move_files(True)
            self._sealed.ingest_external_file([staged], moving)

    def drop_pages(self, first: bytes, end: bytes) -> None:
        """Frees their disk space before it returns."""
        with self._errors():
            self._sealed.delete_range(first, end)
            self._sealed.flush()
            self._sealed.compact_range(first, end)

    def first_page_from(self, key: bytes) -> bytes | None:
        with self._errors():
            return cast(bytes | None, next(iter(self._sealed.keys(from_key=key)), None))

    def close(self) -> None:
        with self._errors():
            try:
                self._sealed.close()
            finally:
                self._journal.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except DedupError:
            raise
        except Exception as error:
            if type(error) is not Exception and not isinstance(error, OSError):
                raise  # rocksdict raises plain Exceptions; anything else is a fault of ours
            if any(sign in str(error) for sign in _SIGNS_OF_NO_ROOM):
                raise StateError(
                    f"the disk of {self.path} is full. Free some space or set --max-state-size, "
                    "and start again: nothing is lost"
                ) from None
            if any(sign in str(error) for sign in _SIGNS_OF_DAMAGE):
                raise DamagedStateError(f"{self.path} is damaged: {error}") from None
            raise StateError(f"cannot use {self.path}: {error}") from None


def _create(path: Path, options: rocks.Options) -> None:
    unfinished = path.with_name("new-" + path.name)
    shutil.rmtree(unfinished, ignore_errors=True)
    families = {"default": options, _SEALED: options}
    rocks.Rdict(str(unfinished), options, column_families=families).close()
    unfinished.rename(path)


def _sync(path: str) -> None:
    """Else `finish` would wait for the disk with the GIL held, and stall the stream."""
    with open(path, "rb", buffering=0) as file:
        os.fsync(file.fileno())


def _read_through(path: str) -> None:
    """RocksDB drops a file that it writes from the system's cache, and these are read next."""
    with open(path, "rb", buffering=0) as file:
        buffer = bytearray(2**18)
        while file.readinto(buffer):
            pass


def _options(budget: Budget) -> rocks.Options:
    blocks = rocks.BlockBasedOptions()
    # The system caches the files. A block cache on top of that nearly doubles the cost of a read.
    blocks.disable_cache()
    blocks.set_block_size(1024)  # below a page, so that reading one reads no other
    blocks.set_index_block_restart_interval(8)  # the index is in RAM, at about 8 bytes a page

    options = rocks.Options(raw_mode=True)
    options.create_missing_column_families(True)
    options.set_block_based_table_factory(blocks)
    options.set_compression_type(rocks.DBCompressionType.none())  # hashes do not compress
    options.set_write_buffer_manager(budget.write_buffers)
    options.set_write_buffer_size(budget.write_buffer_bytes)
    options.set_max_write_buffer_number(3)
    # Sealing compacts the journal itself, and without automatic compaction writes never stall.
    options.set_disable_auto_compactions(True)
    options.set_keep_log_file_num(1)
    options.set_max_log_file_size(30_000)
    options.set_max_manifest_file_size(30_000)
    options.set_manifest_preallocation_size(0)
    options.set_stats_dump_period_sec(0)
    return options
