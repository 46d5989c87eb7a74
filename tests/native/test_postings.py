"""The compiled ways to hold and find postings, against plain ones."""

from collections import defaultdict

import numpy as np
import pytest

from stream_dedup.engine.index.records import HEADER, KEY_CAP, KEY_MASK, ROW_BITS
from stream_dedup.engine.index.table import Table
from stream_dedup.engine.judging import originals_under
from stream_dedup.store.candidates import is_among_newest
from stream_dedup.store.segments.filters import Bloom, Cached
from stream_dedup.store.segments.reading import postings_under
from tests.sketch.instruction_sets import instruction_set  # noqa: F401

# The bits in which keys may differ.
SPREADS = {
    "hashes": 2**64 - 1,
    "few keys": 0x0300_0000_0300_0000,
    "one bucket": 0x0000_00FF_FF00_0000,
    "one tag": 0xFFFF_F000_0000_0000,
    "both ends": 0x8000_0000_FF00_0000,
}


def random_keys(count, spread, seed=0):
    keys = np.random.default_rng(seed).integers(2**64, size=count, dtype=np.uint64)
    return keys & np.uint64(SPREADS[spread]) & KEY_MASK | np.uint64(1 << ROW_BITS + 19)


@pytest.mark.parametrize("spread", SPREADS)
def test_a_growing_table_keeps_the_newest_rows_of_each_key(spread):
    keys, table, rows = random_keys(600, spread), Table(0), defaultdict(list)
    for part in np.split(keys, 6):
        table.extend(bytes(100 * HEADER.itemsize), 100, part | np.arange(100, dtype=np.uint64))
    for row, key in enumerate(keys.tolist()):
        rows[key] = [*rows[key], row][-KEY_CAP:]
    assert table.postings().tolist() == sorted(k | row for k in rows for row in rows[k])
    for key in np.append(keys[:40], random_keys(40, spread, seed=1)):
        assert originals_under(np.array([key]), [table], 0).numbers.tolist() == rows[int(key)]
        assert sorted((table.postings_under(np.array([key])) - key).tolist()) == rows[int(key)]


def test_postings_that_overflow_the_last_bucket_are_listed_last():
    high = KEY_MASK - (np.arange(30, dtype=np.uint64) << np.uint64(ROW_BITS))
    keys, table = np.append(high, random_keys(30, "hashes")), Table(0, slots=104)
    table.extend(bytes(HEADER.itemsize), 1, keys)
    assert table.postings().tolist() == sorted(keys.tolist())


@pytest.mark.parametrize("count", [0, 1, 2, 33, 5000])
@pytest.mark.parametrize("spread", SPREADS)
def test_a_search_by_guesses_finds_what_a_binary_search_does(spread, count):
    postings = np.sort(random_keys(count, spread) | np.arange(count, dtype=np.uint64))
    postings = postings[is_among_newest(postings & KEY_MASK)]
    edges = np.array([0, KEY_MASK], np.uint64)
    keys = np.unique(np.concatenate([postings[::3] & KEY_MASK, random_keys(99, spread, 1), edges]))
    found = Cached(postings, is_whole=True).under(keys)
    assert found.tolist() == postings_under(postings, keys).tolist()


def test_a_filter_passes_a_key_just_if_its_block_has_all_of_its_bits():
    keys, bloom = random_keys(3000, "hashes"), Bloom(8)
    bloom.add(keys[:100])

    def bits_of(key):
        alone = Bloom(8)
        alone.add(np.array([key]))
        return alone.words

    passed = [key for key in keys if not (bits_of(key) & ~bloom.words).any()]
    assert 200 < len(passed) < 2000
    assert bloom.select(keys).tolist() == passed
