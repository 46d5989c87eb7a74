"""The band index: the newest originals in RAM tables, and the rest sealed in RocksDB."""

import logging
import math
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.expiry.ledger import TICK, Ledger
from stream_dedup.engine.index.interface import Changes, Lookup
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.table import Table
from stream_dedup.engine.rehashing import Block
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store.budget import Budget, Sizing
from stream_dedup.store.candidates import gather, picked
from stream_dedup.store.disk.reserve import bytes_in
from stream_dedup.store.journal import Head, Journal
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments import reading
from stream_dedup.store.segments.compactor import Compactor
from stream_dedup.store.segments.layout import Run, Segment
from stream_dedup.store.segments.sealed import Sealed
from stream_dedup.store.segments.search import Search
from stream_dedup.store.tallies import TallyStore

log = logging.getLogger(__name__)

COMMITS_A_TIDY = 20_000  # each leaves a stale head in the journal
_ROWS_A_BLOCK, _BYTES_A_BLOCK = 2**12, 2**22
_PURGE_REST_S = 10  # between two purges, each of which seals a table and reads the whole index
MOST_TABLES = 8  # past this the newest grows, while deciding runs far ahead of committing


class BandIndex:
    """Implements `engine.index.interface.Index`. A thread of its own seals, merges and drops.

    If that thread fails, the next commit raises its error. An index that is not `durable` skips
    the journal, and so cannot be opened again.
    """

    _sets_texts_apart = True

    def __init__(self, path: Path, budget: Budget, *, durable: bool = True) -> None:
        self._budget = budget
        self._durable, self._defers = durable, False
        self._sizing = Sizing(budget)
        self._pid = os.getpid()
        self._compactor = Compactor(self._has_chores, self._do_a_chore)
        # Chores write, so they wait for the first commit, which may make room on a full disk.
        self._has_committed = False
        self._purging: Ledger | None = None  # whose originals are being sealed for a purge
        self._purged_at, self._resumes_purge = -math.inf, False
        self._uncommitted_batches = self._untidy_commits = self._reserve_bytes = 0
        # Most copies are of recent originals, and each would read a page for each of its keys.
        self._last_sealed: Table | None = None
        with ExitStack() as resources:
            budget.count_indexes(+1)
            resources.callback(budget.count_indexes, -1)
            self._database = Database(path, budget)
            resources.callback(self._close_database)
            self._journal = Journal(self._database)
            self.head = self._journal.head()
            self.sealed = Sealed(
                self._database, self._journal, budget, sets_texts_apart=self._sets_texts_apart
            )
            self.texts = self.sealed.texts
            resources.callback(self.sealed.filters.close)
            self.tallies = TallyStore(self._database, self._journal)
            self.members = self._database.members
            # Newest first. All but that one await sealing.
            self._tables = [self._journal.table(self._sizing.most_slots)]
            self.texts.keep_only(self.sealed.layout.text_files, self._tables[0])
            self._compactor.start()
            resources.callback(self._write_deferred_at_close)
            resources.callback(self._compactor.stop)
            self._resources = resources.pop_all()

    @property
    def ledger(self) -> Ledger:
        return self.head.ledger

    @property
    def floor(self) -> int:
        """It should hold every original from this number on."""
        return self.ledger.floor

    @property
    def originals(self) -> int:
        return self.ledger.next_number - self.floor

    @property
    def database(self) -> Database:
        return self._database

    @property
    def first_number(self) -> int:
        """Of the oldest originals that it holds and that have not all expired."""
        tables, floor = self._tables, self.ledger.floor  # before the layout, which they move to
        parts: list[Run | Table] = [*self.sealed.layout.runs, *reversed(tables)]
        live = (part.first_number for part in parts if part.rows and part.end_number > floor)
        return next(live, tables[0].first_number)

    @property
    def disk_bytes(self) -> int:
        return bytes_in(self._database.path)

    @property
    def lookup_bytes(self) -> int:
        return self._budget.lookup_bytes

    def limit_disk(self, limit_bytes: int) -> None:
        """Keeps the journal, its log and what has expired to a small part of this size."""
        self._sizing.disk_limit = limit_bytes
        with self._database.reserve.released():
            self._database.limit_disk(self._sizing.log_bytes, limit_bytes // 2)

    def forgets(self) -> list[tuple[int, int]]:
        return self._journal.forgets()

    def table_for(self, first_number: int, record_bytes: int, postings: int) -> Table:
        """Blocks while an earlier table is being sealed, if this needs a new one."""
        with self._compactor.changed:
            self._uncommitted_batches += 1
            table = self._tables[0]
            is_full = self._sizing.is_full(table, record_bytes, postings, self.ledger)
            is_full = is_full or self._holds_up_purge(table)
            if first_number != table.end_number or (is_full and len(self._tables) < MOST_TABLES):
                self._compactor.wait_until(lambda: not self._sealable())
                self._start_table(first_number)
            return self._tables[0]

    def look_up(
        self,
        keys: NDArray[np.uint64],
        floor: int,
        prefilter: Prefilter | None = None,
        most_bytes: int | None = None,
    ) -> Lookup:
        with self.searching(floor) as (search, in_ram):
            found, is_whole = (
                gather(search, keys, prefilter, most_bytes, in_ram) if search else (None, True)
            )
            return in_ram._replace(found=found, is_whole=is_whole)

    def read(self, numbers: NDArray[np.int64], floor: int) -> Lookup:
        with self.searching(floor) as (search, in_ram):
            if not search:
                return in_ram
            sealed = numbers[(numbers >= search.floor) & (numbers < in_ram.end_number)]
            return in_ram._replace(found=picked(search, sealed))

    @contextmanager
    def searching(self, floor: int) -> Iterator[tuple[Search | None, Lookup]]:
        """Its sealed originals, and the tables that have the rest."""
        oldest = self._last_sealed or self._tables[-1]  # all before either one is sealed
        try:
            with self.sealed.searching(floor, oldest.first_number) as (end, search):
                yield search, Lookup(None, end, oldest)
        except ValueError as error:
            raise DamagedStateError(f"{self._database.path} is damaged: {error}") from None

    def commit(self, changes: Changes, checkpoint: bytes) -> None:
        self._compactor.raise_failure()
        self._store(changes, checkpoint)
        with self._compactor.changed:
            # Most chores follow from a tick, and looking for them takes a walk over the layout.
            ticks = changes.ledger.messages // TICK != self.ledger.messages // TICK
            is_due = ticks or changes.ledger.floor != self.ledger.floor or not self._has_committed
            is_due = is_due or changes.ledger.erasures != self.ledger.erasures
            self.head, self._has_committed = Head(changes.ledger, checkpoint), True
            self._untidy_commits += 1
            self._uncommitted_batches = max(self._uncommitted_batches - 1, 0)
            # Such a table must not stay in RAM until the next batch, which may be far off.
            seals_now = not self._uncommitted_batches and self._sizing.is_oversized(self._tables[0])
            if seals_now:
                self._start_table(self._tables[0].end_number)
            if self._sealable() or self._is_untidy() or (is_due and self._has_chores()):
                self._compactor.changed.notify_all()
        if changes.tallies or self.tallies.unsealed_bytes:
            self._commit_tallies(changes)
        if seals_now:
            self._compactor.wait_until(lambda: len(self._tables) < MOST_TABLES)
            with self._budget.sealing:  # waits for a turn, or they would pile up over the indexes
                pass

    @contextmanager
    def deferring(self) -> Iterator[None]:
        """Around a restore. A crash may take back its commits, until `write_deferred`."""
        self._defers = True
        try:
            yield
        finally:
            self._defers = False

    def write_deferred(self) -> None:
        self._journal.write_deferred()
        with self._compactor.changed:
            if self._has_chores():
                self._compactor.changed.notify_all()

    def all_records(self) -> Iterator[Table]:
        """Oldest first, expired ones included. Only for an index that nothing is changing."""
        for run in self.sealed.layout.runs:
            yield from reading.read_run(self._database, run)
        yield from reversed(self._tables)

    def live_records(self) -> Iterator[tuple[int, Block]]:
        """As `all_records`, in small blocks with their texts, and each with its first number."""
        for table in self.all_records():
            first = max(self.floor - table.first_number, 0)
            while first < table.rows:
                sizes = table.whole_sizes(np.arange(first, min(first + _ROWS_A_BLOCK, table.rows)))
                rows = max(int(sizes.cumsum().searchsorted(_BYTES_A_BLOCK)), 1)
                records = self.texts.inlined(table.records(first, first + rows))
                yield table.first_number + first, Block(records, rows)
                first += rows

    def rewrite(
        self, blocks: Iterable[Block], recipe: Recipe, ledger: Ledger, *, has_keys: bool
    ) -> None:
        """Replaces the live originals' records, and under `has_keys` their keys, all or nothing.

        Only for an index that has had no commit since it was opened. Open it again afterwards.
        """
        assert not self._has_committed
        self.sealed.seal(self._tables[0], ledger.floor)  # which leaves the journal no original
        self._tables = [Table(self._tables[0].end_number)]
        head = Head(ledger, self.head.checkpoint)
        self.sealed.replace_all(self._filled(blocks), recipe, head, has_keys=has_keys)

    def settle(self) -> None:
        """Waits until nothing is left to seal, merge or drop."""
        self._compactor.settle()

    def resume_purge(self) -> None:
        """One that was cut short. It cannot wait for a commit, as an idle stream makes none."""
        self._resumes_purge = self._owes_purge()

    def purge(self) -> None:
        """Waits until the disk has none of what is erased. No batch may be under way."""
        while self._owes_purge():  # one may have begun before the last of several commits
            self._purged_at = -math.inf
            self.settle()

    def close(self) -> None:
        """Abandons any merge: the journal has all that is not sealed."""
        if os.getpid() == self._pid:  # to a forked child it is still the parent's
            self._resources.close()

    def _filled(self, blocks: Iterable[Block]) -> Iterator[Table]:
        table = Table(max(self.floor, self.first_number), self._sizing.most_slots)
        for records, rows, postings in blocks:
            if self._sizing.is_full(table, len(records), len(postings) // 8, self.ledger):
                yield table
                table = Table(table.end_number, self._sizing.most_slots)
            table.extend(
                self.texts.placed(records, table), rows, np.frombuffer(postings, np.uint64)
            )
        if table.rows:
            yield table

    def _write_deferred_at_close(self) -> None:
        with suppress(StateError):  # they can be read again
            self._journal.write_deferred()

    def _close_database(self) -> None:
        with suppress(StateError):  # a last flush that fails loses nothing, as the log has it all
            self._database.close()

    def _store(self, changes: Changes, checkpoint: bytes) -> None:
        if not self._durable:
            if changes.ledger.erasures != self.ledger.erasures:  # a purge reads its forgets there
                self._journal.append(changes, checkpoint)
            elif changes.members:
                self._database.write((), members=changes.members)
            return
        if not checkpoint:  # else a changelog has the texts that a power cut may take
            self.texts.sync()
        reserve, floor_rises = self._database.reserve, changes.ledger.floor > self.ledger.floor
        if floor_rises and not self._has_committed:
            # A lower size limit takes effect here, and the disk may be full until it has.
            with reserve.released(self._sizing.most_reserve_bytes):
                self._journal.append(changes, checkpoint)
                self.sealed.drop_expired(changes.ledger.floor)
        elif (
            self._defers
            and self._has_committed
            and changes.count
            and not (changes.tallies or changes.members)
        ):
            records = self._tables[0].last_records(len(changes.records))
            self._journal.defer(replace(changes, records=records), checkpoint)
        else:
            self._journal.append(changes, checkpoint)
        wanted = self._sizing.reserve_bytes(changes.ledger)
        if wanted > self._reserve_bytes or floor_rises:  # the disk may have more room by now
            self._reserve_bytes = wanted
            reserve.grow(wanted)

    def _commit_tallies(self, changes: Changes) -> None:
        self.tallies.commit(changes)
        if self.tallies.is_due(changes.ledger.tally_floor, self._sizing.tally_bytes):
            self._compactor.wait_until(lambda: not self.tallies.is_sealing)
            with self._compactor.changed:
                self.tallies.start_sealing(changes.ledger.messages)
                self._compactor.changed.notify_all()

    def _start_table(self, first_number: int) -> None:
        following = self._table_after(self._tables[0], first_number)
        self._last_sealed, self._tables = None, [following, *self._tables]
        self._compactor.changed.notify_all()

    def _table_after(self, table: Table, first_number: int) -> Table:
        if not self._sizing.is_oversized(table):
            return table.follow_with(first_number, self._sizing.most_slots)
        table.successor = Table(first_number, self._sizing.most_slots)  # not at that one's size
        return table.successor

    @property
    def _safe_ledger(self) -> Ledger:
        """Chores go by it, so that they drop nothing that a crash would make live again."""
        latest = self.ledger
        return self._journal.lagging_ledger or latest

    def _sealable(self) -> Table | None:
        oldest = self._tables[-1]
        is_ready = len(self._tables) > 1 and oldest.end_number <= self.ledger.next_number
        return oldest if is_ready and self._does_chores else None

    def _has_chores(self) -> bool:
        return self._does_chores and bool(
            self._sealable()
            or self._may_purge()
            or self._is_untidy()
            or self.sealed.has_expired(self._safe_ledger.floor)
            or self.tallies.has_chores(self._safe_ledger.tally_floor)
            or self._may_reorganise()
        )

    @property
    def _does_chores(self) -> bool:
        return self._has_committed or self._resumes_purge

    def _owes_purge(self) -> bool:
        return self._safe_ledger.erasures != self.sealed.layout.erasures

    def _holds_up_purge(self, table: Table) -> bool:
        ledger = self._purging
        return bool(ledger and table.rows and table.first_number < ledger.next_number)

    def _may_purge(self) -> bool:
        """Whether it can take its next step. A batch that is under way needs its table."""
        if not self._purging:
            return self._owes_purge() and time.monotonic() > self._purged_at + _PURGE_REST_S
        if self._holds_up_purge(self._tables[0]):
            return not self._uncommitted_batches and len(self._tables) < MOST_TABLES
        return not any(map(self._holds_up_purge, self._tables))

    def _purge(self) -> bool:
        """Seals what is in RAM, and then clears the files. Returns whether it took a step."""
        with self._compactor.changed:
            if not self._may_purge():
                return False
            if not (ledger := self._purging):
                self._purging = self._safe_ledger
                return True
            if self._holds_up_purge(self._tables[0]):
                self._start_table(self._tables[0].end_number)
                return True
            self._last_sealed = None  # its records do not say which texts are gone
        self._in_steps(self.sealed.purge(replace(ledger, floor=self._safe_ledger.floor)))
        if not self._owes_purge():
            log.info("%s has been purged of all that was forgotten", self._database.path)
        self._purging, self._purged_at = None, time.monotonic()
        return True

    def _is_untidy(self) -> bool:
        return self._untidy_commits >= COMMITS_A_TIDY or self._database.is_untidy

    def _may_reorganise(self) -> bool:
        """While another index merges or loads, this one leaves it until a later commit."""
        return not self._budget.merging.locked() and bool(
            self.sealed.worth_joining(self._safe_ledger)
            or self._worth_merging(self._safe_ledger)
            or self.sealed.filters.worth_loading()
        )

    def _worth_merging(self, ledger: Ledger) -> tuple[Segment, ...]:
        return self.sealed.worth_merging(ledger.floor, self._sizing.most_merged_rows(ledger))

    def _do_a_chore(self) -> None:
        if self._seal_or_drop() or self._purge():
            return
        if self._budget.merging.acquire(blocking=False):
            try:
                self._reorganise(self._safe_ledger)
            finally:
                self._budget.merging.release()

    def _reorganise(self, ledger: Ledger) -> None:
        if runs := self.sealed.worth_joining(ledger):
            self.sealed.join(runs, ledger.floor)
        elif parts := self._worth_merging(ledger):
            self._in_steps(self.sealed.merge(parts, ledger.floor))
        elif load := self.sealed.filters.worth_loading():
            self._in_steps(self.sealed.load(load))

    def _in_steps(self, steps: Iterator[None]) -> None:
        for _ in steps:
            if self._compactor.is_stopping:
                return
            self._seal_or_drop()

    def _seal_or_drop(self) -> bool:
        """Returns whether there was anything to do."""
        with self._compactor.changed:
            table, floor = self._sealable(), self._safe_ledger.floor
        if table:
            with self._budget.sealing:
                self.sealed.seal(table, floor)
            with self._compactor.changed:
                self._last_sealed = None if self._sizing.is_oversized(table) else table
                self._tables = self._tables[:-1]
                self._compactor.changed.notify_all()
        elif self.sealed.has_expired(floor) or self._is_untidy():
            with self._budget.sealing:
                self.sealed.drop_expired(floor)
        elif self.tallies.has_chores(tally_floor := self._safe_ledger.tally_floor):
            with self._budget.sealing:
                self.tallies.seal_or_drop(tally_floor)
            with self._compactor.changed:
                self._compactor.changed.notify_all()
        else:
            return False
        self._untidy_commits = 0
        return True
