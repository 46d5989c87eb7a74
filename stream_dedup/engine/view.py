"""The index as last committed, for any thread to ask while later batches are decided."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.groups import counting
from stream_dedup.engine.groups.counting import load_copy_times
from stream_dedup.engine.groups.tally import decoded
from stream_dedup.engine.index.forgotten import Forgotten
from stream_dedup.engine.index.interface import Changes, Index
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.records import ROW_MASK, id_hash
from stream_dedup.engine.index.table import Table
from stream_dedup.engine.index.versions import keys_of_ids
from stream_dedup.engine.judging import Judging, originals_under
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.rule import Policy, Verifier
from stream_dedup.engine.verdict import Verdicts

_READING = ["source", "offset", "fingerprint", "scope", "time_ms"]  # equal in a replay or renewal


class Original(NamedTuple):
    time_ms: int | None
    expires_ms: int | None  # the last time at which a copy counts
    copies: int | None  # None unless they are counted


class _Displaced(NamedTuple):
    table: Table
    postings: NDArray[np.uint64]
    until_number: int  # is committed


class View:
    """Whoever changes the tables holds `tables_lock`, and says which postings that displaced."""

    def __init__(
        self, index: Index, forgets: list[tuple[int, int]], verifier: Verifier, policy: Policy
    ) -> None:
        self.tables_lock = threading.RLock()
        self._lock = threading.Lock()  # for the next three, so that a commit waits for no decision
        self._ledger = index.ledger
        self._forgotten = Forgotten(forgets)
        self._displaced: list[_Displaced] = []
        self._index, self._verifier, self._policy = index, verifier, policy
        self._rule = verifier.rule

    def keep(self, table: Table, displaced: bytearray) -> None:
        """A key holds only its newest originals, but those count only once committed."""
        with self._lock:
            postings = np.frombuffer(displaced, np.uint64)
            self._displaced.append(_Displaced(table, postings, table.end_number))

    def advance(self, changes: Changes) -> None:
        """Takes what the index has just committed."""
        with self._lock:
            self._ledger, end = changes.ledger, changes.ledger.next_number
            self._displaced = [each for each in self._displaced if each.until_number > end]
            for forget in changes.forgets:
                self._forgotten.add(*forget, changes.ledger.floor)

    def query(self, batch: Prepared) -> Verdicts:
        """Judges each message as if it came next, and stores none."""
        tallies, counts = self._index.tallies.get_committed, self._policy.counts(self._rule)
        keys, prefilter = batch.keys.reshape(-1), Prefilter(self._verifier, batch, is_query=True)
        with self._index.texts.reading() as texts, self._tables_for(keys, prefilter) as tables:
            judging = Judging(batch, tables, self._forgotten, finds_origins=counts)
            if self._rule.needs_copy_times:
                load_copy_times(judging, tallies, self._ledger)
            floor = max(self._ledger.floor, self._index.ledger.floor)  # by which texts are dropped
            judging.judge(self._verifier, 0, len(batch.headers), floor, texts, store=False)
        if not counts:
            return judging.verdicts(None)
        copies = counting.copies_in(judging, tallies, is_query=True)
        return counting.count(copies, judging, self._policy)

    def original(self, id: str) -> Original | None:
        """The newest with this id, in any scope, that is still held and is not forgotten."""
        keys = keys_of_ids(np.array([hashed := id_hash(id)], np.uint64))
        with self._tables_for(keys) as tables:
            listed = originals_under(keys, tables, self._ledger.floor).numbers.tolist()
            held = {
                number: header
                for number in listed
                for table in tables
                if (header := table.header_of(number)) is not None
                and header["id_hash"] == hashed
                and header["size"]
                and not self._forgotten.covers(hashed, number)
            }
        if not held:
            return None
        newest = held[max(held)]
        same = {number for number, each in held.items() if each[_READING] == newest[_READING]}
        tallies = decoded(self._index.tallies.get_committed(same)).values()
        copies = max((tally.copies for tally in tallies), default=0)
        counted = copies if self._policy.counts(self._rule) else None
        if (time_ms := int(newest["time_ms"])) == NO_TIME:
            return Original(None, None, counted)
        renewals = [tally.last_ms for tally in tallies] if self._rule.renewal_ms else []
        return Original(time_ms, max([time_ms, *renewals]) + self._rule.window_ms, counted)

    @contextmanager
    def _tables_for(
        self, keys: NDArray[np.uint64], prefilter: Prefilter | None = None
    ) -> Iterator[list[Table]]:
        lookup = self._index.look_up(keys, self._ledger.floor, prefilter)  # first, as it may read
        with self.tables_lock, self._lock:
            yield [part for table in lookup.tables() for part in self._committed_of(table)]

    def _committed_of(self, table: Table) -> Iterator[Table]:
        yield (view := table.below(self._ledger.next_number))
        if view.rows and (
            kept := [each.postings for each in self._displaced if each.table is table]
        ):
            postings = np.concatenate(kept)
            yield view.with_only(postings[(postings & ROW_MASK) < view.rows])
