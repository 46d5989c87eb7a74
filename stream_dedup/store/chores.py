"""Which work an index's own thread does next: it seals, drops, purges, joins, merges and loads."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.table import Table
from stream_dedup.store.budget import Sizing
from stream_dedup.store.compactor import Compactor
from stream_dedup.store.journal import Journal
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.layout import Segment
from stream_dedup.store.segments.sealed import Sealed
from stream_dedup.store.tallies import TallyStore
from stream_dedup.store.unsealed import Unsealed

log = logging.getLogger(__name__)

COMMITS_A_TIDY = 20_000  # each leaves a stale head in the journal
_PURGE_REST_S = 10  # between two purges, each of which seals a table and reads the whole index


@dataclass
class Chores:
    database: Database
    journal: Journal
    sealed: Sealed
    tallies: TallyStore
    unsealed: Unsealed
    sizing: Sizing
    ledger: Callable[[], Ledger]  # as last committed
    # Chores write, so they wait for the first commit, which may make room on a full disk.
    have_begun: bool = False
    untidy_commits: int = 0
    _purging: Ledger | None = None  # whose originals are being sealed for a purge
    _purged_at: float = -math.inf

    def __post_init__(self) -> None:
        self.compactor = Compactor(self.are_due, self._do_one)

    @property
    def owes_purge(self) -> bool:
        return self._safe_ledger.erasures != self.sealed.layout.erasures

    @property
    def is_untidy(self) -> bool:
        return self.untidy_commits >= COMMITS_A_TIDY or self.database.is_untidy

    def sealable(self) -> Table | None:
        return self.unsealed.sealable(self.ledger().next_number) if self.have_begun else None

    def are_due(self) -> bool:
        return self.have_begun and bool(
            self.sealable()
            or self._may_purge()
            or self.is_untidy
            or self.sealed.has_expired(self._safe_ledger.floor)
            or self.tallies.has_chores(self._safe_ledger.tally_floor)
            or self._may_reorganise()
        )

    def holds_up_purge(self, table: Table) -> bool:
        ledger = self._purging
        return bool(ledger and table.rows and table.first_number < ledger.next_number)

    def purge_now(self) -> None:
        while self.owes_purge:  # one may have begun before the last of several commits
            self._purged_at = -math.inf
            self.compactor.settle()

    @property
    def _safe_ledger(self) -> Ledger:
        """Chores go by it, so that they drop nothing that a crash would make live again."""
        latest = self.ledger()
        return self.journal.lagging_ledger or latest

    def _do_one(self) -> None:
        if self._seal_or_drop() or self._purge():
            return
        if (merging := self.sizing.budget.merging).acquire(blocking=False):
            try:
                self._reorganise(self._safe_ledger)
            finally:
                merging.release()

    def _seal_or_drop(self) -> bool:
        """Returns whether there was anything to do."""
        changed, sealing = self.compactor.changed, self.sizing.budget.sealing
        with changed:
            table, floor = self.sealable(), self._safe_ledger.floor
        if table:
            with sealing:
                self.sealed.seal(table, floor)
            with changed:
                self.unsealed.note_sealed(table)
                changed.notify_all()
        elif self.sealed.has_expired(floor) or self.is_untidy:
            with sealing:
                self.sealed.drop_expired(floor)
        elif self.tallies.has_chores(tally_floor := self._safe_ledger.tally_floor):
            with sealing:
                self.tallies.seal_or_drop(tally_floor)
            with changed:
                changed.notify_all()
        else:
            return False
        self.untidy_commits = 0
        return True

    def _may_purge(self) -> bool:
        """Whether it can take its next step. A batch that is under way needs its table."""
        if not self._purging:
            return self.owes_purge and time.monotonic() > self._purged_at + _PURGE_REST_S
        if self.holds_up_purge(self.unsealed.newest):
            return not self.unsealed.uncommitted_batches and self.unsealed.may_start
        return not any(map(self.holds_up_purge, self.unsealed.tables))

    def _purge(self) -> bool:
        """Seals what is in RAM, and then clears the files. Returns whether it took a step."""
        with self.compactor.changed:
            if not self._may_purge():
                return False
            if not (ledger := self._purging):
                self._purging = self._safe_ledger
                return True
            if self.holds_up_purge(self.unsealed.newest):
                self.unsealed.start(self.unsealed.newest.end_number)
                return True
            self.unsealed.last_sealed = None  # its records do not say which texts are gone
        self._in_steps(self.sealed.purge(replace(ledger, floor=self._safe_ledger.floor)))
        if not self.owes_purge:
            log.info("%s has been purged of all that was forgotten", self.database.path)
        self._purging, self._purged_at = None, time.monotonic()
        return True

    def _may_reorganise(self) -> bool:
        """While another index merges or loads, this one leaves it until a later commit."""
        return not self.sizing.budget.merging.locked() and bool(
            self.sealed.worth_joining(self._safe_ledger)
            or self._worth_merging(self._safe_ledger)
            or self.sealed.filters.worth_loading()
        )

    def _worth_merging(self, ledger: Ledger) -> tuple[Segment, ...]:
        return self.sealed.worth_merging(ledger.floor, self.sizing.most_merged_rows(ledger))

    def _reorganise(self, ledger: Ledger) -> None:
        if runs := self.sealed.worth_joining(ledger):
            self.sealed.join(runs, ledger.floor)
        elif parts := self._worth_merging(ledger):
            self._in_steps(self.sealed.merge(parts, ledger.floor))
        elif load := self.sealed.filters.worth_loading():
            self._in_steps(self.sealed.load(load))

    def _in_steps(self, steps: Iterator[None]) -> None:
        for _ in steps:
            if self.compactor.is_stopping:
                return
            self._seal_or_drop()
