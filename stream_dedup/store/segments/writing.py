"""Writes sealed files: a table's records, its postings, and several of either as one."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from itertools import chain, pairwise

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.index.records import KEY_MASK, ROW_MASK
from stream_dedup.engine.index.table import Table, zeroed_words
from stream_dedup.store.candidates import is_among_newest
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.filters import Bloom, Cached, Filter
from stream_dedup.store.segments.layout import (
    BITMAPS,
    DATA,
    FILTER,
    FILTER_WORDS_A_PAGE,
    Run,
    Segment,
    page_bits_for,
    page_key,
)
from stream_dedup.store.segments.reading import read_bitmaps, read_postings

_SLICE_BITS = 9  # a merge holds about 2^9 pages at a time
# A candidate costs the reading of its page, so long texts get pages with fewer records.
_PAGE_ROWS = (16, 8, 4, 2, 1)
_USUAL_PAGE, _LARGEST_PAGE = 2**12, 2**16  # bytes


def write_run(database: Database, name: int, table: Table, first_number: int) -> Run:
    """Of the originals from `first_number` on."""
    first_row = first_number - table.first_number
    page_rows = _page_rows(table.sizes(first_row))
    pages = (
        table.records(first, min(first + page_rows, table.rows))
        for first in range(first_row, table.rows, page_rows)
    )
    return _write_pages(database, Run(name, first_number, table.end_number, page_rows), pages)


def join(
    database: Database, name: int, parts: Sequence[Run], read: Callable[[Run], Iterable[Table]]
) -> Run:
    page_rows = min(part.page_rows for part in parts)
    files = tuple(name for part in parts for name in part.text_files)
    run = Run(name, parts[0].first_number, parts[-1].end_number, page_rows, text_files=files)
    return _write_pages(database, run, _joined_pages(chain(*map(read, parts)), page_rows))


def write_segment(database: Database, name: int, table: Table, first_number: int) -> Filter:
    """Of the originals from `first_number` on."""
    postings = table.postings()
    if skipped := np.uint64(first_number - table.first_number):
        postings = postings[postings & ROW_MASK >= skipped] - skipped
    segment = _plan(name, first_number, table.end_number, len(postings), merges=0)
    filter = Filter(segment, Bloom(segment.filter_words), table.bitmaps[int(skipped) :].copy())
    for _ in _write(database, filter, [(postings, range(1 << segment.page_bits))]):
        pass
    filter.cached = Cached(postings, is_whole=True)
    return filter


def merge(database: Database, name: int, parts: Sequence[Segment]) -> Generator[None, None, Filter]:
    """Yields after each slice of the keys, so that its thread can seal a table in between."""
    postings = sum(part.postings for part in parts)
    first, end = parts[0].first_number, parts[-1].end_number
    segment = _plan(name, first, end, postings, max(part.merges for part in parts) + 1)
    bitmaps = zeroed_words(segment.rows)
    for part in parts:
        read_bitmaps(database, part, bitmaps[part.first_number - first : part.end_number - first])
    filter = Filter(segment, Bloom(segment.filter_words), bitmaps)
    yield from _write(database, filter, _merged_slices(database, parts, segment))
    return filter


def _plan(name: int, first_number: int, end_number: int, postings: int, merges: int) -> Segment:
    shape = page_bits_for(postings), Bloom.words_for(postings)
    return Segment(name, first_number, end_number, postings, *shape, merges, has_bitmaps=True)


def _page_rows(sizes: NDArray[np.int64]) -> int:
    for rows in _PAGE_ROWS:
        pages = np.add.reduceat(sizes, np.arange(0, len(sizes), rows))
        if rows * sizes.mean() <= _USUAL_PAGE and pages.max() <= _LARGEST_PAGE:
            break
    return rows


def _write_pages(database: Database, run: Run, pages: Iterable[bytes]) -> Run:
    sizes = []
    with database.new_file(run.name) as file:
        for page, records in enumerate(pages):
            file[page_key(run.name, DATA, page)] = records
            sizes.append(len(records))
    return replace(run, largest_page=max(sizes), size=sum(sizes))


def _joined_pages(tables: Iterable[Table], page_rows: int) -> Iterator[bytes]:
    page, rows = [], 0  # the records that have not filled one yet
    for table in tables:
        first = 0
        while first < table.rows:
            end = min(first + page_rows - rows, table.rows)
            page.append(table.records(first, end))
            rows, first = (rows + end - first) % page_rows, end
            if not rows:
                yield b"".join(page)
                page = []
    if page:
        yield b"".join(page)


def _merged_slices(
    database: Database, parts: Sequence[Segment], whole: Segment
) -> Iterator[tuple[NDArray[np.uint64], range]]:
    bits = max(min(whole.page_bits - _SLICE_BITS, *(part.page_bits for part in parts)), 0)

    def pages(segment: Segment, number: int) -> range:
        return range(number << segment.page_bits - bits, number + 1 << segment.page_bits - bits)

    for number in range(1 << bits):
        postings = np.concatenate(
            [
                read_postings(database, part, pages(part, number))
                + np.uint64(part.first_number - whole.first_number)
                for part in parts
            ]
        )
        postings.sort()
        yield postings[is_among_newest(postings & KEY_MASK)], pages(whole, number)


def _write(
    database: Database,
    filter: Filter,
    slices: Iterable[tuple[NDArray[np.uint64], range]],
) -> Iterator[None]:
    segment = filter.segment
    with database.new_file(segment.name) as file:
        for postings, pages in slices:
            filter.bloom.add(postings)
            lowest = np.array(pages, np.uint64) << np.uint64(64 - segment.page_bits)
            bounds = [*postings.searchsorted(lowest).tolist(), len(postings)]
            for page, (start, end) in zip(pages, pairwise(bounds), strict=True):
                file[page_key(segment.name, DATA, page)] = postings[start:end].tobytes()
            yield
        assert filter.bitmaps is not None
        for kind, words in (FILTER, filter.bloom.words), (BITMAPS, filter.bitmaps):
            for page, first in enumerate(range(0, len(words), FILTER_WORDS_A_PAGE)):
                part = words[first : first + FILTER_WORDS_A_PAGE]
                file[page_key(segment.name, kind, page)] = part.tobytes()
