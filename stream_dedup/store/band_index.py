"""The band index: the newest originals in RAM tables, and the rest sealed in RocksDB."""

import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.changes import Changes
from stream_dedup.engine.index import Lookup
from stream_dedup.engine.ledger import TICK, Ledger
from stream_dedup.engine.table import FULLEST, Table
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.store import reading
from stream_dedup.store.budget import Budget
from stream_dedup.store.database import Database
from stream_dedup.store.journal import Head, Journal
from stream_dedup.store.sealed import LARGEST_SHARE, Sealed

_COMMITS_A_TIDY = 20_000  # each leaves a stale head in the journal
_MOST_TABLES = 8  # past this the newest grows, while deciding runs far ahead of committing
# Under a disk limit a table takes this fraction of it. Beside the live half, the disk may hold six
# tables' worth: one being sealed, two copies of the next in the journal, and three that expired.
_TABLES_A_LIMIT = 24


class BandIndex:
    """Implements `engine.index.Index`. A thread of its own seals, merges and drops.

    If that thread fails, the next commit raises its error. An index that is not `durable` skips
    the journal, and so cannot be opened again.
    """

    def __init__(self, path: Path, budget: Budget, *, durable: bool = True) -> None:
        self._budget = budget
        self._durable = durable
        self._database = Database(path, budget)
        self._journal = Journal(self._database)
        self._changed = threading.Condition()
        self._failure: BaseException | None = None
        self._closing = False
        self._untidy_commits = 0
        self._working = False
        # Most copies are of recent originals, and each would read a page for each of its keys.
        self._last_sealed: Table | None = None
        self._most_disk_bytes = 2**63  # of one table
        budget.indexes += 1
        try:
            self.head = self._journal.head()
            self.sealed = Sealed(self._database, self._journal, budget)
            self._tables = [self._read_journal()]  # newest first; all but that one await sealing
        except BaseException:
            self._release()
            raise
        self._keeper = threading.Thread(target=self._keep, name="index-keeper", daemon=True)
        self._keeper.start()

    @property
    def ledger(self) -> Ledger:
        return self.head.ledger

    @property
    def database(self) -> Database:
        return self._database

    @property
    def disk_bytes(self) -> int:
        total = 0
        for file in self._database.path.glob("*"):
            with suppress(FileNotFoundError):
                total += file.stat().st_size
        return total

    def limit_disk(self, limit_bytes: int) -> None:
        """Keeps the journal, its log and what has expired to a small part of this size."""
        self._most_disk_bytes = limit_bytes // _TABLES_A_LIMIT
        self._database.limit_log(min(self._most_disk_bytes, self._budget.write_buffer_bytes))

    def forgets(self) -> list[tuple[int, int]]:
        return self._journal.forgets()

    def table_for(self, first_number: int, record_bytes: int, postings: int) -> Table:
        """Blocks while an earlier table is being sealed, if this needs a new one."""
        table = self._tables[0]
        if first_number == table.end_number and not self._is_full(table, record_bytes, postings):
            return table
        with self._changed:
            self._changed.wait_for(lambda: self._failure or not self._sealable())
            self._raise_failure()
            self._last_sealed = None
            self._tables = [table.follow_with(first_number, self._most_slots), *self._tables]
            self._changed.notify_all()
            return self._tables[0]

    def look_up(self, keys: NDArray[np.uint64], floor: int) -> Lookup:
        oldest = self._last_sealed or self._tables[-1]  # all before either one is sealed
        try:
            sealed_up_to, found = self.sealed.search(keys, floor, oldest.first_number)
        except ValueError as error:
            raise DamagedStateError(f"{self._database.path} is damaged: {error}") from None
        return Lookup(found, sealed_up_to, oldest)

    def commit(self, changes: Changes, checkpoint: bytes) -> None:
        self._raise_failure()
        if self._durable:
            self._journal.append(changes, checkpoint)
        with self._changed:
            self.head = Head(changes.ledger, checkpoint)
            self._untidy_commits += 1
            if self._has_chores():
                self._changed.notify_all()

    def all_records(self) -> Iterator[Table]:
        """Oldest first, expired ones included. Only for an index that nothing is changing."""
        for run in self.sealed.layout.runs:
            yield reading.read_run(self._database, run)
        yield from reversed(self._tables)

    def settle(self) -> None:
        """Waits until nothing is left to seal, merge or drop."""
        with self._changed:
            self._changed.wait_for(lambda: self._failure or self._is_idle())
        self._raise_failure()

    def close(self) -> None:
        """Abandons any merge: the journal has all that is not sealed."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._keeper.join()
        self._release()

    def _release(self) -> None:
        self._budget.indexes -= 1
        with suppress(StateError):  # a last flush that fails loses nothing, as the log has it all
            self._database.close()

    def _raise_failure(self) -> None:
        if self._failure:
            raise self._failure

    @property
    def _most_slots(self) -> int:
        return 1 << (self._budget.table_bytes // 8).bit_length() - 1

    def _is_full(self, table: Table, record_bytes: int, postings: int) -> bool:
        ledger = self.ledger
        if len(self._tables) >= _MOST_TABLES:
            return False
        if ledger.floor and table.rows > max(ledger.originals // LARGEST_SHARE, TICK):
            return True
        return table.rows > 0 and (
            table.taken + postings >= FULLEST * self._most_slots
            or table.record_bytes + record_bytes > self._budget.table_bytes
            or table.record_bytes + record_bytes + 8 * (table.taken + postings)
            > self._most_disk_bytes
        )

    def _read_journal(self) -> Table:
        table = Table(self.sealed.layout.end_number, self._most_slots)
        try:
            for entry in self._journal.entries():
                # A restore may have begun, or gone on, past the expired originals.
                if not table.rows or table.end_number < entry.first_number <= self.ledger.floor:
                    table = Table(entry.first_number, self._most_slots)
                if entry.first_number != table.end_number:
                    raise ValueError("its journal has a gap")
                table.extend(entry.records, entry.count, np.frombuffer(entry.postings, np.uint64))
        except ValueError as error:
            raise DamagedStateError(f"{self._database.path} is damaged: {error}") from None
        return table

    def _sealable(self) -> Table | None:
        oldest = self._tables[-1]
        is_ready = len(self._tables) > 1 and oldest.end_number <= self.ledger.next_number
        return oldest if is_ready else None

    def _has_chores(self) -> bool:
        return bool(
            self._sealable()
            or self._untidy_commits >= _COMMITS_A_TIDY
            or self.sealed.has_expired(self.ledger.floor)
            or self.sealed.worth_merging(self.ledger)
        )

    def _is_idle(self) -> bool:
        return not self._working and not self._has_chores()

    def _keep(self) -> None:
        try:
            while True:
                with self._changed:
                    self._working = False
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closing or self._has_chores())
                    self._working = True
                if self._closing:
                    return
                self._do_a_chore()
        except BaseException as error:
            with self._changed:
                self._failure = error
                self._changed.notify_all()

    def _do_a_chore(self) -> None:
        if self._seal_or_drop():
            return
        ledger = self.ledger
        if parts := self.sealed.worth_merging(ledger):
            for _ in self.sealed.merge(parts, ledger.floor):
                if self._closing:
                    return
                self._seal_or_drop()

    def _seal_or_drop(self) -> bool:
        """Returns whether there was anything to do."""
        with self._changed:
            table, floor = self._sealable(), self.ledger.floor
        if table:
            self.sealed.seal(table, floor)
            with self._changed:
                self._last_sealed, self._tables = table, self._tables[:-1]
                self._changed.notify_all()
        elif self.sealed.has_expired(floor) or self._untidy_commits >= _COMMITS_A_TIDY:
            self.sealed.drop_expired(floor)
        else:
            return False
        self._untidy_commits = 0
        return True
