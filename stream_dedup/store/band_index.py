"""The band index: the newest originals in RAM tables, and the rest sealed in RocksDB."""

import os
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
from stream_dedup.store.chores import Chores
from stream_dedup.store.disk.reserve import bytes_in
from stream_dedup.store.journal import Head, Journal
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments import reading
from stream_dedup.store.segments.layout import Run
from stream_dedup.store.segments.sealed import Sealed
from stream_dedup.store.segments.search import Search
from stream_dedup.store.tallies import TallyStore
from stream_dedup.store.unsealed import Unsealed

_ROWS_A_BLOCK, _BYTES_A_BLOCK = 2**12, 2**22


class BandIndex:
    """Implements `engine.index.interface.Index`. A thread of its own does the chores.

    If that thread fails, the next commit raises its error. An index that is not `durable` skips
    the journal, and so cannot be opened again.
    """

    _sets_texts_apart = True

    def __init__(self, path: Path, budget: Budget, *, durable: bool = True) -> None:
        self._budget = budget
        self._durable, self._defers = durable, False
        self._sizing = Sizing(budget)
        self._pid = os.getpid()
        self._has_committed, self._reserve_bytes = False, 0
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
            self._sizing.claimed_bytes = self.sealed.layout.cached_bytes
            table = self._journal.table(self._sizing.most_slots)
            self.texts.keep_only(self.sealed.layout.text_files, table)
            self._unsealed = Unsealed(table, self._sizing, lambda: self.sealed.layout)
            parts = self._database, self._journal, self.sealed, self.tallies, self._unsealed
            self._chores = Chores(*parts, self._sizing, lambda: self.ledger)
            self._compactor = self._chores.compactor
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
        tables = self._unsealed.tables  # before the layout, which they move to
        floor = self.ledger.floor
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
            unsealed, table = self._unsealed, self._unsealed.newest
            unsealed.uncommitted_batches += 1
            is_full = self._sizing.is_full(table, record_bytes, postings, self.ledger)
            is_full = is_full or self._chores.holds_up_purge(table)
            if first_number != table.end_number or (is_full and unsealed.may_start):
                self._compactor.wait_until(lambda: not self._chores.sealable())
                self._start_table(first_number)
            return unsealed.newest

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
        oldest = self._unsealed.oldest
        try:
            with self.sealed.searching(floor, oldest.first_number) as (end, search):
                yield search, Lookup(None, end, oldest)
        except ValueError as error:
            raise DamagedStateError(f"{self._database.path} is damaged: {error}") from None

    def commit(self, changes: Changes, checkpoint: bytes) -> None:
        self._compactor.raise_failure()
        self._store(changes, checkpoint)
        chores, unsealed = self._chores, self._unsealed
        with self._compactor.changed:
            # Most chores follow from a tick, and looking for them takes a walk over the layout.
            ticks = changes.ledger.messages // TICK != self.ledger.messages // TICK
            is_due = ticks or changes.ledger.floor != self.ledger.floor or not self._has_committed
            is_due = is_due or changes.ledger.erasures != self.ledger.erasures
            self.head, self._has_committed = Head(changes.ledger, checkpoint), True
            chores.have_begun = True
            chores.untidy_commits += 1
            unsealed.uncommitted_batches = max(unsealed.uncommitted_batches - 1, 0)
            # Such a table must not stay in RAM until the next batch, which may be far off.
            is_idle = not unsealed.uncommitted_batches
            if seals_now := is_idle and self._sizing.is_oversized(unsealed.newest):
                self._start_table(unsealed.newest.end_number)
            if chores.sealable() or chores.is_untidy or (is_due and chores.are_due()):
                self._compactor.changed.notify_all()
        if changes.tallies or self.tallies.unsealed_bytes:
            self._commit_tallies(changes)
        if seals_now:
            self._compactor.wait_until(lambda: unsealed.may_start)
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
            if self._chores.are_due():
                self._compactor.changed.notify_all()

    def all_records(self) -> Iterator[Table]:
        """Oldest first, expired ones included. Only for an index that nothing is changing."""
        for run in self.sealed.layout.runs:
            yield from reading.read_run(self._database, run)
        yield from reversed(self._unsealed.tables)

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
        self.sealed.seal(self._unsealed.newest, ledger.floor)  # so the journal has no original
        self._unsealed.tables = [Table(self._unsealed.newest.end_number)]
        head = Head(ledger, self.head.checkpoint)
        self.sealed.replace_all(self._filled(blocks), recipe, head, has_keys=has_keys)

    def settle(self) -> None:
        """Waits until nothing is left to seal, merge or drop."""
        self._compactor.settle()

    def resume_purge(self) -> None:
        """One that was cut short. It cannot wait for a commit, as an idle stream makes none."""
        self._chores.have_begun |= self._chores.owes_purge

    def purge(self) -> None:
        """Waits until the disk has none of what is erased. No batch may be under way."""
        self._chores.purge_now()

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
            records = self._unsealed.newest.last_records(len(changes.records))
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
        self._unsealed.start(first_number)
        self._compactor.changed.notify_all()
