"""How large an index's tables and its reserve may be, given its memory and its disk limit."""

from dataclasses import dataclass

from stream_dedup.engine.ledger import TICK, Ledger
from stream_dedup.engine.table import FULLEST, Table
from stream_dedup.store.budget import Budget
from stream_dedup.store.reserve import LARGEST_RESERVE
from stream_dedup.store.sealed import LARGEST_SHARE

# Under a disk limit a table takes this fraction of it. Beside the live half, the disk may hold six
# tables' worth: one being sealed, two copies of the next in the journal, and three that expired.
_TABLES_A_LIMIT = 24
_RESERVES_A_LIMIT = 10
_RESERVE_STEP = 2**18  # a small index gets four of these in reserve for each that it holds


@dataclass
class Sizing:
    budget: Budget
    disk_limit: int = 2**63

    @property
    def most_slots(self) -> int:
        return 1 << (self.budget.table_bytes // 8).bit_length() - 1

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

    def is_full(self, table: Table, record_bytes: int, postings: int, ledger: Ledger) -> bool:
        """Whether it may not take this much more. An empty one takes any batch."""
        if ledger.floor and table.rows > max(ledger.originals // LARGEST_SHARE, TICK):
            return True
        record_bytes, postings = table.record_bytes + record_bytes, table.taken + postings
        return table.rows > 0 and (
            postings >= FULLEST * self.most_slots
            or record_bytes > self.budget.table_bytes
            or record_bytes + 8 * postings > self.disk_limit // _TABLES_A_LIMIT
        )

    def is_oversized(self, table: Table) -> bool:
        """One batch may far outgrow a small share of memory."""
        return table.taken > self.most_slots or table.record_bytes > 2 * self.budget.table_bytes
