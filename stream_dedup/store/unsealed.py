"""The tables that an index has in RAM."""

from collections.abc import Callable

from stream_dedup.engine.index.table import Table
from stream_dedup.store.budget import Sizing
from stream_dedup.store.segments.layout import Layout

MOST_TABLES = 8  # past this the newest grows, while deciding runs far ahead of committing


class Unsealed:
    """Any thread may read it. It changes only under `Compactor.changed`."""

    def __init__(self, table: Table, sizing: Sizing, layout: Callable[[], Layout]) -> None:
        self.tables = [table]  # newest first; all but that one await sealing
        # Most copies are of recent originals, and each would read a page for each of its keys.
        self.last_sealed: Table | None = None
        self.uncommitted_batches = 0
        self._sizing, self._layout = sizing, layout

    @property
    def newest(self) -> Table:
        return self.tables[0]

    @property
    def oldest(self) -> Table:
        """All before it are sealed."""
        return self.last_sealed or self.tables[-1]

    @property
    def may_start(self) -> bool:
        return len(self.tables) < MOST_TABLES

    def start(self, first_number: int) -> None:
        self._sizing.claimed_bytes = self._layout().cached_bytes
        following = self._sizing.table_after(self.newest, first_number)
        self.last_sealed, self.tables = None, [following, *self.tables]

    def sealable(self, committed_end: int) -> Table | None:
        oldest = self.tables[-1]
        return oldest if len(self.tables) > 1 and oldest.end_number <= committed_end else None

    def note_sealed(self, table: Table) -> None:
        self.last_sealed = None if self._sizing.is_oversized(table) else table
        self.tables = self.tables[:-1]
