"""Shares memory, open files and background work among a process's indexes."""

import resource
import threading
from typing import NamedTuple, Protocol, Self
from weakref import WeakSet

from rocksdict import WriteBufferManager

_MB = 10**6
UNCOUNTED_BYTES = 160 * _MB  # the interpreter, its libraries and the batches under way
LEAST_BYTES = 2 * _MB  # what an index takes on top of those, however small its share

_STANDING_FILES = 6  # RocksDB's two logs, manifest and lock, and two handles on the folder
LEAST_FILES = _STANDING_FILES + 10  # RocksDB's cache of open table files is never smaller
# For the whole process, beside each index's own: what seals, merges and flushes open for a moment.
SHARED_FILES = 40
_MOST_FILES = 2**16

_LEAST_TABLE_BYTES = 2**17  # 500 posts; a seal costs the same waits for the disk at any size
_LEAST_WRITE_BUFFER_BYTES = 2**18
_ROCKSDB_BYTES = 250_000  # an open database, before it holds anything
_SEALS_AT_ONCE = 3


class Cache(Protocol):
    def shed(self) -> None:
        """Gives up what no longer fits its share. Any thread may call it."""


class _Share(NamedTuple):
    """One index's memory."""

    write_buffer_bytes: int
    table_bytes: int
    filter_bytes: int

    @classmethod
    def of(cls, total: int) -> Self:
        write_buffer = min(max(total // 32, _LEAST_WRITE_BUFFER_BYTES), 4 * _MB)
        # A small share gives its tables a larger part, or the index would do little else but seal.
        least_table = max(min(total // 10, 2**20), _LEAST_TABLE_BYTES)
        table = min(max(total // 24, least_table), 128 * _MB)
        rest = total - 4 * table - write_buffer - _ROCKSDB_BYTES
        return cls(write_buffer, table, max(min(total * 7 // 10, rest), total // 2))


class Budget:
    """Affects speed alone, never a verdict.

    Each index holds at most `files_each` descriptors, by default a quarter of the soft limit.
    """

    def __init__(self, total_bytes: int, files_each: int | None = None) -> None:
        self.indexes = 0  # that are open now
        self._spare = max(total_bytes - UNCOUNTED_BYTES, LEAST_BYTES)
        self._share = _Share.of(self._spare)
        files = _share_of_soft_limit() if files_each is None else files_each
        self.has_spare_file = files > LEAST_FILES
        files = min(max(files, LEAST_FILES), _MOST_FILES)
        self.table_files = files - _STANDING_FILES - self.has_spare_file
        self.write_buffers = WriteBufferManager(2 * self.write_buffer_bytes, False)
        # Each takes memory and descriptors while it lasts, so the indexes take turns.
        self.sealing = threading.Semaphore(_SEALS_AT_ONCE)
        self.merging = threading.Lock()
        self.caches = WeakSet[Cache]()

    def count_indexes(self, change: int) -> None:
        self.indexes += change
        self._share = _Share.of(self._spare // max(self.indexes, 1))
        self.write_buffers.set_buffer_size((self.indexes + 1) * self.write_buffer_bytes)
        for cache in list(self.caches):  # an idle index would keep the room of a larger share
            cache.shed()

    @property
    def write_buffer_bytes(self) -> int:
        """Also the size of a write-ahead log, which the reserve on disk must be able to take."""
        return self._share.write_buffer_bytes

    @property
    def table_bytes(self) -> int:
        """For an index's slots, and as much for its records. It holds two tables."""
        return self._share.table_bytes

    @property
    def filter_bytes(self) -> int:
        return self._share.filter_bytes


def _share_of_soft_limit() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_FILES if soft == resource.RLIM_INFINITY else soft // 4
