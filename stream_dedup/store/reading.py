"""Reads sealed files: the postings of a batch's keys, and then the records that they name."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.engine.records import KEY_CAP, KEY_MASK, ROW_MASK
from stream_dedup.engine.table import Table
from stream_dedup.engine.versions import version_keys
from stream_dedup.sketch.ragged import ranges
from stream_dedup.store.bloom import Bloom
from stream_dedup.store.database import Database
from stream_dedup.store.layout import (
    DATA,
    FILTER,
    FILTER_WORDS_A_PAGE,
    RECORDS_A_PAGE,
    Layout,
    Run,
    Segment,
    page_key,
)

T = TypeVar("T", bound=np.generic)

_KEYS_A_READ = 1024  # bounds the pages in RAM, in a flood or when filters are too small to help
_ROWS_A_READ = 128 * RECORDS_A_PAGE


def search(
    database: Database,
    layout: Layout,
    filters: Mapping[int, Bloom],
    keys: NDArray[np.uint64],
    floor: int,
) -> Table | None:
    """A table of each key's newest sealed originals and of their ids' versions, or None."""
    if not (found := _find(database, layout, filters, keys, floor)):
        return None
    table = Table(0)
    table.extend_found(*found)
    # Unless an id came twice, the filters answer this second round alone.
    if versions := _find(database, layout, filters, version_keys(table.headers()), floor):
        table.extend_found(*versions)
    return table


def _find(
    database: Database,
    layout: Layout,
    filters: Mapping[int, Bloom],
    keys: NDArray[np.uint64],
    floor: int,
) -> tuple[bytes, NDArray[np.int64], NDArray[np.uint64]] | None:
    """The records, numbers and postings of each key's newest originals."""
    keys = _distinct(keys)  # in order, they sweep each filter from end to end, which is quicker
    found_keys, numbers = np.empty(0, np.uint64), np.empty(0, np.int64)
    for segment in reversed(layout.segments):
        if not len(likely := filters[segment.name].select(keys)):
            continue
        # A common key is in every segment, and has all its originals after the first few.
        counts = found_keys.searchsorted(likely, "right") - found_keys.searchsorted(likely)
        if not len(wanted := likely[counts < KEY_CAP]):
            continue
        postings = np.concatenate([_postings_of(database, segment, s) for s in _slices(wanted)])
        found_keys = np.append(postings & KEY_MASK, found_keys)
        numbers = np.append((postings & ROW_MASK).astype(np.int64) + segment.first_number, numbers)
        order = np.argsort(found_keys, kind="stable")  # leaves each key's originals oldest first
        found_keys, numbers = found_keys[order], numbers[order]
    order = np.flatnonzero(is_among_newest(found_keys) & (numbers >= floor))
    if not len(order):
        return None
    order = order[np.argsort(numbers[order])]
    held = _distinct(numbers[order])
    records = b"".join(_records(database, layout.runs, each) for each in _slices(held))
    rows = held.searchsorted(numbers[order]).astype(np.uint64)
    return records, held, found_keys[order] | rows


def is_among_newest(keys: NDArray[np.uint64]) -> NDArray[np.bool_]:
    """Marks the last KEY_CAP of each key in a sorted array."""
    newest = np.ones(len(keys), np.bool_)
    newest[:-KEY_CAP] = keys[:-KEY_CAP] != keys[KEY_CAP:]
    return newest


def read_postings(database: Database, segment: Segment, pages: Iterable[int]) -> NDArray[np.uint64]:
    keys = [page_key(segment.name, DATA, page) for page in pages]
    return np.frombuffer(b"".join(database.read_pages(keys)), np.uint64)


def read_filter(database: Database, segment: Segment) -> Bloom:
    bloom = Bloom(segment.filter_words)
    for page, first in enumerate(range(0, segment.filter_words, FILTER_WORDS_A_PAGE)):
        [words] = database.read_pages([page_key(segment.name, FILTER, page)])
        bloom.words[first : first + FILTER_WORDS_A_PAGE] = np.frombuffer(words, np.uint64)
    return bloom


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


def _postings_of(
    database: Database, segment: Segment, keys: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    pages = _distinct(keys >> np.uint64(64 - segment.page_bits))
    postings = read_postings(database, segment, pages.tolist())
    starts = postings.searchsorted(keys)
    return postings[ranges(starts, postings.searchsorted(keys | ROW_MASK, "right") - starts)]


def _records(database: Database, runs: tuple[Run, ...], numbers: NDArray[np.int64]) -> bytes:
    """`numbers` must rise."""
    names, firsts, ends = np.array([(run.name, run.first_number, run.end_number) for run in runs]).T
    run_of = ends.searchsorted(numbers, "right")
    pages, rows = np.divmod(numbers - firsts[run_of], RECORDS_A_PAGE)
    is_first = np.diff(numbers - rows, prepend=-1) != 0  # of those on its page
    wanted = zip(names[run_of[is_first]].tolist(), pages[is_first].tolist(), strict=True)
    read = database.read_pages([page_key(name, DATA, page) for name, page in wanted])
    return _native.pick_records(read, np.column_stack([is_first.cumsum() - 1, rows]))


def _slices(values: NDArray[T]) -> list[NDArray[T]]:
    return [values[first : first + _KEYS_A_READ] for first in range(0, len(values), _KEYS_A_READ)]


def _distinct(values: NDArray[T]) -> NDArray[T]:
    """np.unique, at a fraction of its cost for a few thousand numbers."""
    values = np.sort(values)
    is_first = np.ones(len(values), np.bool_)
    is_first[1:] = values[1:] != values[:-1]
    return values[is_first]
