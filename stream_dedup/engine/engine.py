"""Judges batches of messages against the originals before them."""

import dataclasses
import logging
import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.batch import Batch, Deletion
from stream_dedup.engine.erasure import erasing, summaries_by
from stream_dedup.engine.expiry.ledger import TICK, Limits
from stream_dedup.engine.expiry.warnings import LossLog
from stream_dedup.engine.groups import counting
from stream_dedup.engine.groups.counting import load_copy_times
from stream_dedup.engine.groups.draft import Draft, Layer
from stream_dedup.engine.groups.enrolling import Enrolment
from stream_dedup.engine.groups.roster import Roster
from stream_dedup.engine.groups.summaries import Summary, names_under, summarise, sweep
from stream_dedup.engine.groups.tally import encoded
from stream_dedup.engine.index.forgotten import Forgotten, key_of_author
from stream_dedup.engine.index.interface import Changes, Index, Lookup
from stream_dedup.engine.index.prefilter import Prefilter
from stream_dedup.engine.index.records import (
    HAS_TEXT,
    KEY_MASK,
    headers_of,
    id_hash,
    id_keys,
    rows_of,
)
from stream_dedup.engine.index.versions import keys_of_ids
from stream_dedup.engine.judging import Judging
from stream_dedup.engine.known import KnownList
from stream_dedup.engine.packing import Prepared, pack
from stream_dedup.engine.review.messages import Review
from stream_dedup.engine.rule import Policy, Rule, Verifier
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.engine.view import View
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.sketch.words import Shortness

log = logging.getLogger(__name__)

_BORROWED_ROOM = 2**25  # bytes, that are set aside at a time for stories and renewals


@dataclass
class Decision:
    verdicts: Verdicts
    changes: Changes
    summaries: list[Summary] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)  # names of summaries; they come after those


class Engine:
    """A batch goes through `prepare`, `decide` and `commit`.

    `decide` may run ahead of `commit`, in another thread too, and both take batches in order.
    What is decided but not committed is in RAM alone: to take it back, open the index again.
    """

    def __init__(
        self,
        recipe: Recipe,
        rule: Rule,
        policy: Policy,
        index: Index,
        size_limit: int | None,
        known: KnownList | None = None,
        *,
        keeps_text: bool = True,
    ) -> None:
        self.recipe, self.keeps_text = recipe, keeps_text
        self._sketch = Sketcher(recipe)
        self._are_short = Shortness(policy.min_words, recipe) if policy.min_words else None
        self._verifier = Verifier.of(recipe, rule, self._sketch)
        self._rule, self._policy = rule, policy
        self._counts, self.lists_members = policy.counts(rule), policy.lists_members(rule)
        self._uncommitted: tuple[Layer, ...] = ()
        self._layers_lock = threading.Lock()
        self._index, self._known = index, known
        self._limits = Limits(rule.retention_ms, size_limit)
        forgets = index.forgets()
        self._forgotten = Forgotten(forgets)
        self.ledger = index.ledger
        self.committed = View(index, forgets, self._verifier, policy)
        self.review = Review(self.committed, self._sketch, rule.checks, policy.preferred)
        self._losses = LossLog(index.ledger)

    def prepare(self, batch: Batch) -> Prepared:
        """Pure, so any thread may call it at any time."""
        if batch.links and self.recipe.version == 1:
            _warn_of_unread_links()
        if self._are_short:
            is_short = self._are_short(batch.contents)
            is_exempt = is_short if batch.is_exempt is None else batch.is_exempt | is_short
            batch = dataclasses.replace(batch, is_exempt=is_exempt)
        if batch.is_exempt is not None and batch.is_released is not None:
            batch = dataclasses.replace(batch, is_exempt=batch.is_exempt & ~batch.is_released)
        prepared = pack(batch, self._sketch, self._rule, keeps_text=self.keeps_text)
        return self._known.screen(prepared) if self._known else prepared

    def look_up(self, batch: Prepared) -> Lookup:
        """Does the reading that `decide` would do. Any thread may call it, ahead of time."""
        prefilter = Prefilter(self._verifier, batch)
        most_bytes = self._index.lookup_bytes if len(batch.headers) > 1 else None
        return self._index.look_up(batch.keys.reshape(-1), self.ledger.floor, prefilter, most_bytes)

    def query(self, batch: Prepared) -> Verdicts:
        """As the committed index would judge each message next. Any thread may call it."""
        return self.committed.query(batch)

    def forget(self, ids: Sequence[str]) -> Decision:
        """As `decide`, for no messages."""
        return self.decide(self.prepare(Batch([], [], deletions=[Deletion(0, id) for id in ids])))

    def erase(self, author: int) -> Iterator[Decision]:
        """As `forget`, for an author's hash. Their members go a few thousand at a time."""
        names = summaries_by(author, self._index, self.ledger) if self._policy.summarises else []
        is_done = False
        while not is_done:
            swept, changes = self.ledger.swept, erasing(self.ledger, [key_of_author(author)])
            decision, roster = Decision(Verdicts.none(), self.take_in(changes)), self._roster()
            is_done = roster.erase(author)
            decision = self._with_members(decision, roster, swept)
            decision.ended += set(names) - self.with_summaries(names)
            names = []
            yield decision

    def release(self, batch: Batch) -> Decision:
        """As `decide`, for duplicates that become originals after all."""
        prepared = self.prepare(
            dataclasses.replace(batch, is_released=np.ones(len(batch), np.bool_))
        )
        return self.decide(prepared, self.look_up(prepared))

    def also_forget(self, changes: Changes, ids: Sequence[str]) -> Changes:
        """Adds to the changes that it has decided last."""
        forgets = [(id_hash(id), self.ledger.next_number) for id in ids]
        for forget in forgets:
            self._forgotten.add(*forget, self.ledger.floor)
        return replace(changes, forgets=changes.forgets + forgets)

    def with_summaries(self, names: Iterable[str]) -> set[str]:
        """Those that are the names of groups whose members it lists, and that have summaries."""
        roster = self._roster()
        return {name for name in names if (group := roster.group(name)) and group.has_summary}

    def decide(self, batch: Prepared, lookup: Lookup | None = None) -> Decision:
        """Its deletions are no messages. One of an id that the index lacks leaves no trace."""
        swept, first_number = self.ledger.swept, self.ledger.next_number
        self.ledger = replace(self.ledger.fitted(self._limits.size), unswept=None)
        table = self._index.table_for(first_number, batch.most_record_bytes, batch.most_postings)
        lookup, first_row = lookup or self.look_up(batch), table.rows
        judging, roster, enrolment = self._judging(batch, lookup), self._roster(), None
        if self.lists_members:
            keeps = self._policy.keeps_copies
            enrolment = Enrolment(roster, judging, self.ledger.messages, keeps_copies=keeps)
        due = self._due(batch, roster)
        forgets = self._forget(due.pop(0, []), roster)
        with self.committed.tables_lock:
            table.reserve(len(batch.headers), judging.record_bytes, len(judging.postings))
        for start, end, found in self._parts(batch, lookup, 0):
            judging.tables = found.tables()
            forgets += self._judge(judging, start, end, due, roster, enrolment)
        self.ledger = self.ledger.with_texts(table.have_text(first_row))

        records = table.records(first_row, table.rows)
        postings = judging.postings[: judging.posted]
        postings -= np.uint64(first_row)
        changes = Changes(first_number, records, postings.tobytes(), forgets, self.ledger)
        if self._counts:
            decision = self._with_tallies(judging, changes)
        else:
            decision = Decision(judging.verdicts(None), changes)
        if enrolment and self._counts:
            enrolment.take_counts(decision.verdicts)
        return self._with_members(decision, roster, swept)

    def take_in(self, changes: Changes) -> Changes:
        """As `decide`, for changes that were made elsewhere. Fits them to this one's size limit.

        Changes with originals belong to `apply`.
        """
        postings = np.frombuffer(changes.postings, np.uint64)
        table = self._index.table_for(changes.first_number, len(changes.records), len(postings))
        changes = replace(changes, records=self._index.texts.placed(changes.records, table))
        with self.committed.tables_lock:
            table.extend(changes.records, changes.count, postings)
        for forget in changes.forgets:
            self._forgotten.add(*forget, self.ledger.floor)
        self.ledger = changes.ledger.fitted(self._limits.size, self.ledger.floor)
        if self._policy.summarises and changes.ledger.swept < self.ledger.floor:
            self.ledger = replace(self.ledger, unswept=changes.ledger.swept)
        self._losses.skip(changes.ledger)  # whoever made them has warned of those
        return replace(changes, ledger=self.ledger)

    def stripped(self, changes: Changes) -> Changes:
        """For others: with each text, and without the samples and keys that it determines."""
        if not changes.records:
            return changes
        postings = b""
        if changes.ledger.textless_end > changes.first_number:
            flags = headers_of(changes.records, changes.count)["flags"]
            every = np.frombuffer(changes.postings, np.uint64)
            postings = every[flags[rows_of(every)] & HAS_TEXT == 0].tobytes()
        records = self._index.texts.inlined(changes.records, strips=True)
        return replace(changes, records=records, postings=postings)

    def commit(self, changes: Changes, checkpoint: bytes = b"") -> None:
        self._index.commit(changes, checkpoint)
        if changes.members:
            with self._layers_lock:
                left = (each for each in self._uncommitted if each.rows is not changes.members)
                self._uncommitted = tuple(left)
        self.committed.advance(changes)
        self._losses.note(changes.ledger)

    def apply(self, changes: Changes, checkpoint: bytes) -> None:
        with self.committed.tables_lock:  # throughout, as nobody keeps what it displaces
            self.commit(self.take_in(changes), checkpoint)

    def _roster(self) -> Roster:
        return Roster(Draft(self._index.members, self._uncommitted), self.ledger.members_from)

    def _forget(self, deletions: list[Deletion], roster: Roster) -> list[tuple[int, int]]:
        forgets = []
        for _, name, kind in deletions:
            key = id_hash(name)
            if kind == "all":
                self.ledger = self.ledger.truncated(self._limits.window_ms)
                roster.expire(self.ledger.floor)
                continue
            if kind == "author":
                while not roster.erase(key):
                    pass
                key = key_of_author(key)
            else:
                roster.forget(key)
            self._forgotten.add(key, self.ledger.next_number, self.ledger.floor)
            forgets.append((key, self.ledger.next_number))
        return forgets

    def _due(self, batch: Prepared, roster: Roster) -> dict[int, list[Deletion]]:
        """Those that may find something to forget, by the row that comes next."""
        if not (deletions := batch.messages.deletions):
            return {}
        hashes = np.array([id_hash(each.name) for each in deletions], np.uint64)
        own = batch.headers["id_hash"][batch.headers["size"] > 0]
        is_held = (self._may_hold(hashes) | np.isin(hashes, own)).tolist()
        due: dict[int, list[Deletion]] = {}
        for each, hashed_id, may_hold in zip(deletions, hashes.tolist(), is_held, strict=True):
            if may_hold or each.of != "id" or roster.keys_of(hashed_id):
                due.setdefault(each.row, []).append(each)
        return due

    def _may_hold(self, id_hashes: NDArray[np.uint64]) -> NDArray[np.bool_]:
        """It reads no record."""
        if self.recipe.version == 1 and self.ledger.lacks_text:  # format 1 has no name keys
            return np.ones(len(id_hashes), np.bool_)
        keys = keys_of_ids(id_hashes)
        ordered, newest = np.sort(keys), np.full(len(keys), -1)
        for table in self._index.look_up(keys, self.ledger.floor, None, 0).tables():
            found = table.postings_under(keys)
            np.maximum.at(newest, ordered.searchsorted(found & KEY_MASK), table.numbers_of(found))
        numbers = newest[ordered.searchsorted(keys)].reshape(2, -1).max(axis=0)
        is_held: NDArray[np.bool_] = numbers >= self.ledger.floor
        for at in np.flatnonzero(is_held).tolist():
            is_held[at] = not self._forgotten.covers(id_hashes.item(at), numbers.item(at))
        return is_held

    def _judging(self, batch: Prepared, lookup: Lookup) -> Judging:
        finds_origins = self._counts or self.lists_members
        judging = Judging(batch, lookup.tables(), self._forgotten, finds_origins=finds_origins)
        if self._rule.needs_copy_times:
            met = load_copy_times(judging, self._index.tallies.get, self.ledger)
            if self._rule.renewal_ms:
                judging.allow_renewals(met if lookup.is_whole else None)
        return judging

    def _parts(
        self, part: Prepared, lookup: Lookup, start: int
    ) -> Iterator[tuple[int, int, Lookup]]:
        """Halves the rows from `start` on, until the texts of their candidates fit in memory."""
        count = len(part.headers)
        if lookup.is_whole:
            yield start, start + count, lookup
            return
        for first, end in (0, count // 2), (count // 2, count):
            half = part.part(first, end)
            yield from self._parts(half, self.look_up(half), start + first)

    def _judge(
        self,
        judging: Judging,
        start: int,
        last: int,
        due: dict[int, list[Deletion]],
        roster: Roster,
        enrolment: Enrolment | None,
    ) -> list[tuple[int, int]]:
        """Stores the originals up to row `last`, moves the ledger, and forgets what is due."""
        forgets: list[tuple[int, int]] = []
        times_ms, borrowed = judging.batch.headers["time_ms"], judging.borrowed_bytes
        stops = {last, *(row for row in due if start < row < last)}
        if borrowed:
            stops.update(range(start, last, _BORROWED_ROOM // borrowed))
        # Stop at the ticks only if one may expire something: each stop waits for the GIL.
        most_size = judging.record_bytes + borrowed * (last - start)
        most_size += _native.POSTING_BYTES * len(judging.postings)
        has_members = enrolment or roster.lowest is not None
        if has_members or not self.ledger.keeps_floor(
            times_ms[start:last], most_size, self._limits
        ):
            stops.update(range(start + self.ledger.until_tick, last, TICK))
        for end in sorted(stops - {start}):
            self._store(judging, start, end)
            if enrolment:
                size = self.ledger.open_size + enrolment.take(start, end, self.ledger.next_number)
                self.ledger = replace(self.ledger, open_size=size)
            sizes = judging.sizes[start:end]
            self.ledger = self.ledger.after(times_ms[start:end], sizes, self._limits)
            if self.ledger.until_tick == TICK:
                roster.expire(self.ledger.floor)
                roster.limit_waiting(self.ledger.next_number, self.ledger.messages)
            forgets += self._forget(due.get(end, []), roster)
            start = end
        return forgets

    def _store(self, judging: Judging, start: int, end: int) -> None:
        """The compiled part, and the only one that a query waits for."""
        table, batch, borrowed = judging.tables[0], judging.batch, judging.borrowed_bytes
        with self.committed.tables_lock:
            if borrowed:
                own = int(batch.most_bytes_each[start:end].sum())
                table.reserve(0, own + borrowed * (end - start), 0)
            with self._index.texts.writing(table, batch.long_text_bytes) as texts:
                judging.judge(self._verifier, start, end, self.ledger.floor, texts, store=True)
            if judging.displaced:
                self.committed.keep(table, judging.displaced)
                judging.displaced = bytearray()

    def _with_tallies(self, judging: Judging, changes: Changes) -> Decision:
        stored, summarises = self._index.tallies, self._policy.summarises_tallies(self._rule)
        copies = counting.copies_in(judging, stored.get)
        verdicts = counting.count(copies, judging, self._policy)
        if self._policy.keeps_times(self._rule):
            counting.note_times(copies, judging)
        summaries = summarise(copies, judging) if summarises else []
        stored.put(tallies := encoded(copies.by_number))
        return Decision(verdicts, replace(changes, tallies=tallies), summaries)

    def _with_members(self, decision: Decision, roster: Roster, swept: int) -> Decision:
        """Also ends summaries, those of either kind, since the settings may have changed."""
        summarises = self._policy.summarises
        preferred = self._policy.preferred if summarises and self.lists_members else None
        summaries, ended = roster.finish(preferred)
        if ended and not self.lists_members:
            groups = [group for name in ended if (group := roster.group(name))]
            keys = id_keys([each.id for each in groups], [each.scope for each in groups])
            tallied = names_under(keys, self._index, self.ledger.floor)
            ended = [name for name in ended if name not in tallied]
        if (layer := roster.draft.layer).rows:
            with self._layers_lock:
                self._uncommitted = *self._uncommitted, layer
        expired, unswept = sweep(self._index, swept, self.ledger) if summarises else ([], None)
        self.ledger = replace(self.ledger, unswept=unswept, members_from=roster.lowest)
        carried = self.with_summaries(expired) if roster.lowest is not None else set()
        ended += (name for name in expired if name not in carried)
        changes = replace(decision.changes, ledger=self.ledger, members=layer.rows)
        return Decision(decision.verdicts, changes, decision.summaries + summaries, ended)


@cache
def _warn_of_unread_links() -> None:
    log.warning(
        "the index has recipe 1, which compares no links from outside the text. They are stored, "
        "and count once its originals without text have expired"
    )
