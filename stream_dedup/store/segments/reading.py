"""Reads the pages of sealed files."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.prefilter import UNKNOWN_BITMAP
from stream_dedup.engine.index.records import ROW_MASK
from stream_dedup.engine.index.table import Table
from stream_dedup.sketch.ragged import ranges
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.filters import Bloom
from stream_dedup.store.segments.layout import (
    BITMAPS,
    DATA,
    FILTER,
    FILTER_WORDS_A_PAGE,
    RECORDS_A_PAGE,
    Run,
    Segment,
    page_key,
)

PAGES_A_READ = 256  # stay in the CPU's cache, even in a flood or when filters are too small
_ROWS_A_READ = 128 * RECORDS_A_PAGE


def read_postings(database: Database, segment: Segment, pages: Iterable[int]) -> NDArray[np.uint64]:
    keys = [page_key(segment.name, DATA, page) for page in pages]
    return np.frombuffer(b"".join(database.read_pages(keys)), np.uint64)


def slices_of_postings(
    database: Database, segment: Segment
) -> Iterator[tuple[range, NDArray[np.uint64]]]:
    """Each with its pages."""
    pages = range(1 << segment.page_bits)
    for first in pages[::PAGES_A_READ]:
        part = pages[first : first + PAGES_A_READ]
        yield part, read_postings(database, segment, part)


def postings_under(postings: NDArray[np.uint64], keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Both must rise."""
    starts = postings.searchsorted(keys)
    return postings[ranges(starts, postings.searchsorted(keys | ROW_MASK, "right") - starts)]


def read_filter(database: Database, segment: Segment) -> Bloom:
    bloom = Bloom(segment.filter_words)
    _read_words(database, segment, FILTER, bloom.words)
    return bloom


def read_bitmaps(database: Database, segment: Segment, out: NDArray[np.uint64]) -> None:
    """Fills `out`, which has a place for each row."""
    if segment.has_bitmaps:
        _read_words(database, segment, BITMAPS, out)
    else:
        out[:] = UNKNOWN_BITMAP


def _read_words(database: Database, segment: Segment, kind: int, out: NDArray[np.uint64]) -> None:
    for page, first in enumerate(range(0, len(out), FILTER_WORDS_A_PAGE)):
        [words] = database.read_pages([page_key(segment.name, kind, page)])
        out[first : first + FILTER_WORDS_A_PAGE] = np.frombuffer(words, np.uint64)


def read_run(database: Database, run: Run) -> Table:
    """Its records, without postings."""
    table = Table(run.first_number)
    for records, count in read_records(database, run):
        table.extend(records, count, np.empty(0, np.uint64))
    return table


def read_records(database: Database, run: Run) -> Iterator[tuple[bytes, int]]:
    """A slice at a time, each with its count."""
    for first in range(0, run.rows, _ROWS_A_READ):
        end = min(first + _ROWS_A_READ, run.rows)
        pages = range(first // RECORDS_A_PAGE, -(-end // RECORDS_A_PAGE))
        read = database.read_pages([page_key(run.name, DATA, page) for page in pages])
        yield b"".join(read), end - first
