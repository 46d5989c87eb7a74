"""Shares memory, open files and background work among a process's indexes, and sizes each one."""

import resource
import threading
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self
from weakref import WeakSet

import rocksdict

from stream_dedup.engine.expiry.ledger import TICK, Ledger
from stream_dedup.engine.index.records import ROW_BITS
from stream_dedup.engine.index.table import FULLEST, Table, slots_within
from stream_dedup.store.disk.reserve import LARGEST_RESERVE

_MB = 10**6
UNCOUNTED_BYTES = 160 * _MB  # the interpreter, its libraries and the batches under way
LEAST_BYTES = 2 * _MB  # what an index takes on top of those, however small its share

_STANDING_FILES = 6  # RocksDB's two logs, manifest and lock, and two handles on the folder
LEAST_FILES = _STANDING_FILES + 10  # RocksDB's cache of open table files is never smaller
# For the whole process, beside each index's own: what seals, merges and flushes open for a moment.
SHARED_FILES = 40
_MOST_FILES = 2**16

_LEAST_TABLE_BYTES = 2**17  # 500 posts; a seal costs the same waits for the disk at any size
_MOST_TABLE_BYTES = 128 * _MB  # for its slots, and as much for its records
_LEAST_WRITE_BUFFER_BYTES = 2**18
_ROCKSDB_BYTES = 250_000  # an open database, before it holds anything
_SEALS_AT_ONCE = 3
_LEAST_LOOKUP_BYTES = 4 * _MB


class Cache(Protocol):
    def shed(self) -> None:
        """Gives up what no longer fits its share. Any thread may call it."""


class _Share(NamedTuple):
    """One index's memory."""

    write_buffer_bytes: int
    table_bytes: int
    record_bytes: int
    filter_bytes: int

    @classmethod
    def of(cls, total: int) -> Self:
        write_buffer = min(max(total // 32, _LEAST_WRITE_BUFFER_BYTES), 4 * _MB)
        # A small share gives its tables a larger part, or the index would do little else but seal.
        least_table = max(min(total // 10, 2**20), _LEAST_TABLE_BYTES)
        table = min(max(total // 24, least_table), _MOST_TABLE_BYTES)
        # With its text, a post outweighs its keys.
        records = max(min(total // 12, _MOST_TABLE_BYTES), table)
        rest = total - 2 * (table + records) - write_buffer - _ROCKSDB_BYTES
        return cls(write_buffer, table, records, max(min(total * 7 // 10, rest), total // 2))


class Budget:
    """Affects speed alone, never a verdict.

    Each index holds at most `files_each` descriptors, by default a quarter of the soft limit.
    `is_for_one` says that no second index will come, and ask for room that the first has borrowed.
    """

    def __init__(
        self, total_bytes: int, files_each: int | None = None, *, is_for_one: bool = False
    ) -> None:
        self.indexes = 0  # that are open now
        self.is_for_one = is_for_one
        self._spare = max(total_bytes - UNCOUNTED_BYTES, LEAST_BYTES)
        self._share = _Share.of(self._spare)
        files = _share_of_soft_limit() if files_each is None else files_each
        self.has_spare_file = files > LEAST_FILES
        files = min(max(files, LEAST_FILES), _MOST_FILES)
        self.table_files = files - _STANDING_FILES - self.has_spare_file
        self.write_buffers = rocksdict.WriteBufferManager(2 * self.write_buffer_bytes, False)
        self.member_cache = rocksdict.Cache(self._spare // 32)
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
        """For a table's slots. An index holds two tables."""
        return self._share.table_bytes

    @property
    def record_bytes(self) -> int:
        """For a table's records."""
        return self._share.record_bytes

    @property
    def lookup_bytes(self) -> int:
        """For the sealed records that one batch meets. Several batches are under way."""
        return max(self._spare // 32, _LEAST_LOOKUP_BYTES)

    @property
    def filter_bytes(self) -> int:
        return self._share.filter_bytes

    @property
    def merge_bytes(self) -> int:
        """Of those. A merge needs its new filter beside the old ones."""
        return self.filter_bytes // 6


def _share_of_soft_limit() -> int:
    soft, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
    return _MOST_FILES if soft == resource.RLIM_INFINITY else soft // 4


# A segment is dropped whole, so it holds at most this fraction of the live originals.
# Until any expires, one may hold half.
_LARGEST_SHARE = 4
_NO_LIMIT = 2**63
# Under a disk limit a table takes this fraction of it. Beside the live half, the disk may hold six
# tables' worth: one being sealed, three that expired, and the next in the journal, where RocksDB
# may have its small entries twice.
_TABLES_A_LIMIT = 24
# Two tables' slots and records take four of these. The rest is left for what they seal meanwhile.
_LOANS = 8
_LARGEST_TEXT_FILE = 2**28  # it is dropped whole
_RESERVES_A_LIMIT = 10
_RESERVE_STEP = 2**18  # a small index gets four of these in reserve for each that it holds


@dataclass
class Sizing:
    """How large an index's tables and its reserve may be, given its memory and its disk limit."""

    budget: Budget
    disk_limit: int = _NO_LIMIT
    claimed_bytes: int = 0  # of the filters' room, by all that is sealed

    @property
    def most_slots(self) -> int:
        return slots_within(self._with_loan(self.budget.table_bytes))

    @property
    def most_record_bytes(self) -> int:
        return self._with_loan(self.budget.record_bytes)

    @property
    def tally_bytes(self) -> int:
        """Of those that are not sealed. As much again may be on its way to the disk."""
        return min(self.disk_limit // _TABLES_A_LIMIT, self.budget.table_bytes // 2)

    @property
    def log_bytes(self) -> int:
        return min(self.disk_limit // _TABLES_A_LIMIT, self.budget.write_buffer_bytes)

    @property
    def most_reserve_bytes(self) -> int:
        """The indexes share one reserve."""
        return min(self.disk_limit * self.budget.indexes // _RESERVES_A_LIMIT, LARGEST_RESERVE)

    def reserve_bytes(self, ledger: Ledger) -> int:
        return min(ledger.size // _RESERVE_STEP * 4 * _RESERVE_STEP, self.most_reserve_bytes)

    def most_merged_rows(self, ledger: Ledger) -> int:
        may_be_dropped = ledger.floor or self.disk_limit < _NO_LIMIT
        return min(ledger.originals // (_LARGEST_SHARE if may_be_dropped else 2), 2**ROW_BITS)

    def is_full(self, table: Table, record_bytes: int, postings: int, ledger: Ledger) -> bool:
        """Whether it may not take this much more. An empty one takes any batch."""
        if ledger.floor and table.rows > max(ledger.originals // _LARGEST_SHARE, TICK):
            return True
        record_bytes, postings = table.record_bytes + record_bytes, table.taken + postings
        return table.rows > 0 and (
            postings >= FULLEST * self.most_slots
            or record_bytes > self.most_record_bytes
            or table.text_bytes > _LARGEST_TEXT_FILE
            or record_bytes + table.text_bytes + 8 * postings > self.disk_limit // _TABLES_A_LIMIT
        )

    def is_oversized(self, table: Table) -> bool:
        """One batch may far outgrow a small share of memory."""
        return table.taken > self.most_slots or table.record_bytes > 2 * self.most_record_bytes

    def table_after(self, table: Table, first_number: int) -> Table:
        if not self.is_oversized(table):
            return table.follow_with(first_number, self.most_slots)
        table.successor = Table(first_number, self.most_slots)  # not at that one's size
        return table.successor

    def _with_loan(self, size: int) -> int:
        """Larger tables mean fewer seals, merges and reads, so they borrow room that is idle."""
        room = self.budget.filter_bytes - self.budget.merge_bytes
        idle = max(room - self.claimed_bytes, 0) if self.budget.is_for_one else 0
        return min(size + idle // _LOANS, _MOST_TABLE_BYTES)
