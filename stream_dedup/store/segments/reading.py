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
    Run,
    Segment,
    page_key,
)

PAGES_A_READ = 256  # stay in the CPU's cache, even in a flood or when filters are too small
_BYTES_A_READ = 2**23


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


def pages_a_read(runs: Iterable[Run]) -> int:
    largest = max(run.largest_page for run in runs)
    return max(min(_BYTES_A_READ // (largest or 1), PAGES_A_READ), 1)


def read_run(database: Database, run: Run) -> Iterator[Table]:
    """Its records, a slice at a time and without postings."""
    step = pages_a_read([run]) * run.page_rows
    for first in range(0, run.rows, step):
        end = min(first + step, run.rows)
        pages = range(first // run.page_rows, -(-end // run.page_rows))
        read = database.read_pages([page_key(run.name, DATA, page) for page in pages])
        table = Table(run.first_number + first)
        table.extend(b"".join(read), end - first, np.empty(0, np.uint64))
        yield table
