"""The sealed part of an index, and the work that keeps it small: seal, merge, join, drop."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial

from msgspec.structs import replace

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.index.forgotten import Forgotten
from stream_dedup.engine.index.table import Table, zeroed_words
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store.budget import Budget
from stream_dedup.store.journal import Head, Journal
from stream_dedup.store.purge import Purge
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments import reading, writing
from stream_dedup.store.segments.cache import load_postings
from stream_dedup.store.segments.filters import Bloom, Filter, Filters, Load
from stream_dedup.store.segments.layout import TALLIES, Layout, Run, Segment, file_range
from stream_dedup.store.segments.readers import Readers
from stream_dedup.store.segments.search import Search
from stream_dedup.store.text_files import TextFiles, files_of

_FAN_IN, _MOST_FAN_IN = 4, 16  # more than the least catch up, when merging has fallen behind
_SMALL_FILTER_BYTES = 2**20  # needs no room made for it, as a process does one merge at a time
# Small tables make small runs, a file each. This many are joined, up to so many rows.
_RUNS_A_JOIN, _MOST_JOINED_ROWS = 8, 2**15
_MOST_JOINED_BYTES = 2**24
_JOINED_SHARE = 16  # and up to this fraction of the live originals, as a run is dropped whole


class Sealed:
    """Any thread may search, and one makes the changes."""

    def __init__(
        self, database: Database, journal: Journal, budget: Budget, *, sets_texts_apart: bool
    ) -> None:
        self._database = database
        self._journal = journal
        self._budget = budget
        self._readers = Readers()
        self.texts = TextFiles(database, self._readers, sets_apart=sets_texts_apart)
        self.filters = Filters(budget)
        self._in_use: tuple[Segment, ...] = ()  # by a merge or a load
        self.layout = journal.layout()
        self._drop_strays()
        self._names = itertools.count(max(self.layout.names, default=0) + 1)
        for segment in self.layout.segments:
            self.filters.fit(8 * segment.filter_words)
            self.filters.add(Filter(segment, reading.read_filter(database, segment)))
        self._load_bitmaps()

    @contextmanager
    def searching(self, floor: int, end: int) -> Iterator[tuple[int, Search | None]]:
        """Among the originals from `floor` to at least `end`. Also yields how far it goes."""
        with self._readers.reading():
            layout = self.layout
            segments = tuple(part for part in layout.segments if part.first_number < end)
            layout = replace(layout, segments=segments)
            if not layout.runs or not segments:
                yield end, None
                return
            floor = max(floor, layout.runs[0].first_number)  # it may have risen since it was read
            search = Search(self._database, layout, self.filters.by_name, floor)
            yield max(end, segments[-1].end_number), search

    def seal(self, table: Table, floor: int) -> None:
        """Also drops what has expired, which a busy stream would leave no other time for."""
        layout = replace(self._live(floor), end_number=table.end_number)
        if table.rows and table.end_number > floor:
            self.filters.fit(8 * (Bloom.words_for(table.taken) + table.rows))
            first = max(table.first_number, floor)
            run = self._write_run(table, first)
            filter = writing.write_segment(self._database, next(self._names), table, first)
            self.filters.add(filter)
            self.filters.fit()
            segments = *layout.segments, filter.segment
            layout = replace(layout, runs=(*layout.runs, run), segments=segments)
        self._install(layout, floor)
        self.texts.drop(set(files_of(table)) - layout.text_files)
        if not self._in_use:
            self._load_bitmaps()  # what has expired may have left room

    def mark(self, recipe: Recipe) -> None:
        """Notes what its originals are hashed with. Only before the first commit."""
        if recipe != self.layout.recipe:
            self.layout = replace(self.layout, recipe=recipe)
            with self._database.reserve.released():
                self._journal.note_layout(self.layout)

    def replace_all(
        self, tables: Iterable[Table], recipe: Recipe, head: Head, *, has_keys: bool
    ) -> None:
        """Until the last step the new files are strays, which the next open would drop."""
        self.filters.close()
        runs, segments = [], [] if has_keys else list(self.layout.segments)
        for table in tables:
            whole = table, table.first_number
            runs.append(self._write_run(*whole))
            if has_keys:
                segments.append(
                    writing.write_segment(self._database, next(self._names), *whole).segment
                )
        layout = replace(self.layout, runs=tuple(runs), segments=tuple(segments), recipe=recipe)
        self._journal.note_layout(layout, head)
        self._install(layout, head.ledger.floor)

    def has_expired(self, floor: int) -> bool:
        layout = self.layout
        oldest: tuple[Run | Segment, ...] = (*layout.runs[:1], *layout.segments[:1])
        return any(part.end_number <= floor and part not in self._in_use for part in oldest)

    def drop_expired(self, floor: int) -> None:
        self._install(self._live(floor), floor)

    def worth_merging(self, floor: int, most_rows: int) -> tuple[Segment, ...]:
        """Neighbours, so that a key touches few filters and pages. May be empty.

        They are of one generation, unless an earlier merge has left the first behind.
        """
        segments = self.layout.segments[:-1]  # the last is searched in RAM
        most_bytes = max(self._budget.merge_bytes, _SMALL_FILTER_BYTES)
        for first, oldest in enumerate(segments):
            parts: tuple[Segment, ...] = ()
            for part in segments[first : first + _MOST_FAN_IN]:
                if (
                    part.merges < oldest.merges
                    or oldest.first_number < floor
                    or part.end_number - oldest.first_number > most_rows
                    or _filter_bytes((*parts, part)) > most_bytes
                ):
                    break
                parts += (part,)
            if len(parts) >= _FAN_IN:
                return parts
        return ()

    def merge(self, parts: tuple[Segment, ...], floor: int) -> Iterator[None]:
        """Runs a slice at each step. Tables may be sealed, and other files dropped, in between."""
        size, self._in_use = _filter_bytes(parts), parts
        with self.filters.reserving(size if size > _SMALL_FILTER_BYTES else 0):
            filter = yield from writing.merge(self._database, next(self._names), parts)
        self._in_use = ()
        self.filters.add(filter)
        segments = list(self.layout.segments)
        first = segments.index(parts[0])
        segments[first : first + len(parts)] = [filter.segment]
        self._install(replace(self.layout, segments=tuple(segments)), floor)
        self.filters.fit()
        self._load_bitmaps()

    def worth_joining(self, ledger: Ledger) -> tuple[Run, ...]:
        """Small neighbours, of which none is most of the whole. May be empty."""
        runs = self.layout.runs
        most_rows = min(ledger.originals // _JOINED_SHARE, _MOST_JOINED_ROWS)
        for first, last in enumerate(runs[_RUNS_A_JOIN - 1 :]):
            rows = last.end_number - runs[first].first_number
            if rows <= most_rows and runs[first].first_number >= ledger.floor:
                parts = runs[first : first + _RUNS_A_JOIN]
                sizes = [part.rows for part in parts]
                is_small = sum(part.size for part in parts) <= _MOST_JOINED_BYTES
                if is_small and sum(sizes) == rows and 2 * max(sizes) <= rows:
                    return parts
        return ()

    def join(
        self,
        parts: tuple[Run, ...],
        floor: int,
        read: Callable[[Run], Iterable[Table]] | None = None,
    ) -> None:
        runs, read = list(self.layout.runs), read or partial(reading.read_run, self._database)
        first = runs.index(parts[0])
        joined = writing.join(self._database, next(self._names), parts, read)
        runs[first : first + len(parts)] = [joined]
        self._install(replace(self.layout, runs=tuple(runs)), floor)

    def purge(self, ledger: Ledger) -> Iterator[None]:
        """Of all that this ledger has forgotten, which must be sealed. Runs a file at each step."""
        purge = Purge(self._database, Forgotten(self._journal.forgets()), ledger.floor)
        for run in self.layout.runs:
            if run in self.layout.runs:  # else it has expired meanwhile
                is_due, stretches = purge.survey(run)
                if is_due:  # first, or a reader would find a text damaged
                    self.join((run,), ledger.floor, purge.blanked)
                self.texts.blank(stretches)
                yield
        self._database.compact_members()
        self._install(self._live(ledger.floor), ledger.floor)  # which clears the journal too
        self.layout = replace(self.layout, erasures=ledger.erasures)
        self._journal.note_layout(self.layout)

    def load(self, load: Load) -> Iterator[None]:
        """Runs a slice at each step, as `merge` does."""
        self._in_use = (load.filter.segment,)
        yield from load_postings(self._database, self.filters, load)
        self._in_use = ()

    def _write_run(self, table: Table, first_number: int) -> Run:
        self.texts.sync(files := files_of(table))
        run = writing.write_run(self._database, next(self._names), table, first_number)
        return replace(run, text_files=files)

    def _load_bitmaps(self) -> None:
        """Those that it lacks, as far as there is room."""
        for filter in reversed(list(self.filters)):
            segment, room = filter.segment, self._budget.filter_bytes - self.filters.needed_bytes
            if segment.has_bitmaps and filter.bitmaps is None and 8 * segment.rows <= room:
                self.filters.fit(8 * segment.rows)
                reading.read_bitmaps(self._database, segment, bitmaps := zeroed_words(segment.rows))
                filter.bitmaps = bitmaps

    def _live(self, floor: int) -> Layout:
        layout = self.layout
        runs = (run for run in layout.runs if run.end_number > floor)
        segments = (s for s in layout.segments if s.end_number > floor or s in self._in_use)
        return replace(layout, runs=tuple(runs), segments=tuple(segments))

    def _install(self, layout: Layout, floor: int) -> None:
        self._journal.install(layout, floor)
        gone, texts = self.layout.names - layout.names, self.layout.text_files - layout.text_files
        self.layout = layout
        self._readers.wait()  # they may have the earlier layout
        self.texts.drop(texts)
        for name in gone:
            self.filters.by_name.pop(name, None)
        for name in gone:
            self._database.drop_pages(*file_range(name))
        self._database.compact_journal()  # last, since it takes room before it frees any

    def _drop_strays(self) -> None:
        """Files that a crash left before they entered the layout, or after they left it."""
        _, after = file_range(TALLIES)
        while key := self._database.first_page_from(after):
            name = int.from_bytes(key[:8])
            first, after = file_range(name)
            if name not in self.layout.names:
                self._database.drop_pages(first, after)


def _filter_bytes(segments: tuple[Segment, ...]) -> int:
    return 8 * sum(segment.filter_words + segment.rows for segment in segments)
