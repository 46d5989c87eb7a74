"""The index as last committed, for any thread to ask while later batches are decided."""

import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.groups import counting
from stream_dedup.engine.groups.counting import load_copy_times
from stream_dedup.engine.groups.draft import Draft
from stream_dedup.engine.groups.roster import Roster
from stream_dedup.engine.groups.rows import key_in_scope
from stream_dedup.engine.groups.tally import decoded
from stream_dedup.engine.index.forgotten import Forgotten, key_of_author
from stream_dedup.engine.index.interface import Changes, Index, Lookup
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.records import ROW_MASK, id_hash, id_keys
from stream_dedup.engine.index.table import Table, records_among
from stream_dedup.engine.index.versions import keys_of_ids
from stream_dedup.engine.judging import Judging, originals_under
from stream_dedup.engine.packing import Prepared
from stream_dedup.engine.review.stored import Stored, hashes_in
from stream_dedup.engine.rule import Policy, Verifier
from stream_dedup.engine.verdict import Verdicts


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
        lookup = self._index.look_up(keys, self._ledger.floor, prefilter)
        with self._tables_of(lookup) as tables, self._index.texts.reading() as texts:
            judging = Judging(batch, tables, self._forgotten, finds_origins=counts)
            if self._rule.needs_copy_times:
                load_copy_times(judging, tallies, self._ledger)
            judging.judge(self._verifier, 0, len(batch.headers), self.floor, texts, store=False)
        if not counts:
            return judging.verdicts(None)
        copies = counting.copies_in(judging, tallies, is_query=True)
        return counting.count(copies, judging, self._policy)

    @property
    def floor(self) -> int:
        return max(self._ledger.floor, self._index.ledger.floor)  # by which texts are dropped

    @property
    def messages(self) -> int:
        return self._ledger.messages

    def roster(self) -> Roster:
        return Roster(Draft(self._index.members, ()), self._ledger.members_from)

    def versions(self, names: Collection[tuple[str, bytes | None]]) -> list[Stored]:
        """The live originals with these ids, each in its scope or else in any. The oldest first."""
        ids, scoped = [id for id, _ in names], [(id, at) for id, at in names if at is not None]
        keys = keys_of_ids(np.array(list(map(id_hash, ids)), np.uint64))
        if scoped:
            keys = np.append(keys, id_keys([id for id, _ in scoped], [at for _, at in scoped]))
        with self._tables_of(self._index.look_up(keys, self._ledger.floor, None, 0)) as tables:
            numbers = originals_under(keys, tables, self.floor).numbers.tolist()
        found = self.at(numbers).values()
        anywhere = {id for id, scope in names if scope is None}
        wanted = {key_in_scope(*name) for name in scoped}
        return [each for each in found if each.id in anywhere or each.key in wanted]

    def at(self, numbers: Collection[int]) -> dict[int, Stored]:
        """The live originals among those with these numbers."""
        if not numbers:
            return {}
        lookup, texts = self._index.read(np.array(sorted(numbers)), self.floor), self._index.texts
        with self._tables_of(lookup) as tables, texts.reading():
            records = records_among(tables, (n for n in sorted(numbers) if n >= self.floor))
            return {
                number: Stored.of(number, texts.inlined(record))
                for number, record in records.items()
                if self._is_live(number, *hashes_in(record))
            }

    def original(self, id: str, scope: bytes | None = None) -> Original | None:
        """The newest with this id that is still held and is not forgotten."""
        if not (held := [each for each in self.versions([(id, scope)]) if not each.is_empty]):
            return None
        same = {each.number for each in held if each.reading == held[-1].reading}
        tallies = decoded(self._index.tallies.get_committed(same)).values()
        copies = max((tally.copies for tally in tallies), default=0)
        counted = copies if self._policy.counts(self._rule) else None
        if (time_ms := held[-1].time_ms) == NO_TIME:
            return Original(None, None, counted)
        renewals = [tally.last_ms for tally in tallies] if self._rule.renewal_ms else []
        return Original(time_ms, max([time_ms, *renewals]) + self._rule.window_ms, counted)

    def _is_live(self, number: int, hashed_id: int, author: int) -> bool:
        """A shard gives a blank for an original that has just expired."""
        keys = (hashed_id, key_of_author(author)) if author else (hashed_id,)
        return hashed_id > 0 and not any(self._forgotten.covers(key, number) for key in keys)

    @contextmanager
    def _tables_of(self, lookup: Lookup) -> Iterator[list[Table]]:
        """Read texts only within this: a commit may hold the lock while it waits for readers."""
        with self.tables_lock, self._lock:
            yield [part for table in lookup.tables() for part in self._committed_of(table)]

    def _committed_of(self, table: Table) -> Iterator[Table]:
        yield (view := table.below(self._ledger.next_number))
        if view.rows and (
            kept := [each.postings for each in self._displaced if each.table is table]
        ):
            postings = np.concatenate(kept)
            yield view.with_only(postings[(postings & ROW_MASK) < view.rows])
