"""Takes every function of the C core to its edges. sanitize.sh runs this under the sanitizers."""

import numpy as np
import pytest

from stream_dedup import Config, _native
from stream_dedup.engine.index.records import HEADER, KEY_MASK
from stream_dedup.engine.index.table import Table, new_slots
from stream_dedup.sketch import unicode
from stream_dedup.sketch.columns import TextColumn
from stream_dedup.sketch.features.entities import entity_table
from stream_dedup.sketch.lexicon_table import lexicon_table
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.store.segments.filters import Bloom
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, Message, busy_feed, new_posts
from tests.sketch.instruction_sets import instruction_set  # noqa: F401
from tests.sketch.texts import REPEATED


def u32(*values):
    return np.array(values, np.uint32)


def u64(count):
    return np.zeros(count, np.uint64)


def test_a_feed_that_is_sealed_and_reopened_gets_the_verdicts_of_the_model(tmp_path):
    feed, config = busy_feed(1500, 4), Config(window="500s")
    with Driver(tmp_path / "index", config, ChosenBudget(table_bytes=2**15)) as driver:
        verdicts = driver.check(feed[:1000], 100)
        driver.restart()
        verdicts += driver.check(feed[1000:])
    assert verdicts == model.verdicts_of(feed, config)


@pytest.mark.parametrize(
    "settings",
    [
        {"preset": "article"},
        {"preset": "altavista"},
        {"verify": "bits"},
        {"shingle": "char:5", "sample_size": 1024},
        {"k": 4, "s": 256, "m": 1},
    ],
    ids=str,
)
def test_a_long_text_with_a_tag_added_is_near_under(settings, tmp_path):
    posts = new_posts(12, words=2000)
    copies = [Message(post.text + " #more", "copy") for post in posts]
    with Driver(tmp_path / "index", Config(**settings)) as driver:
        verdicts = driver.check(posts + copies)
    assert [verdict.duplicate_of for verdict in verdicts] == [None] * 12 + [p.id for p in posts]


@pytest.mark.parametrize("shingle", ["word:2", "char:4"])
def test_a_huge_run_of_one_piece_is_judged_and_found_again(shingle, tmp_path):
    with Driver(tmp_path / "index", Config(shingle=shingle, distinct_numbers=True)) as driver:
        for number, piece in enumerate(REPEATED):
            text = f"start{number} {piece * (20_000 // len(piece))}"
            first, second = driver.check([Message(text, f"{number}{copy}") for copy in "ab"])
            assert second.is_duplicate
            assert second.duplicate_of == (first.duplicate_of or f"{number}a")


def test_a_filter_passes_few_strangers_and_misses_no_key_however_it_is_folded():
    keys, strangers = np.random.default_rng(1).integers(2**64, size=(2, 50_000), dtype=np.uint64)
    bloom = Bloom(Bloom.words_for(len(keys)))
    bloom.add(keys)
    assert len(bloom.select(strangers & KEY_MASK)) < len(strangers) / 400
    while bloom.can_fold:
        bloom.fold()
        assert len(bloom.select(keys & KEY_MASK)) == len(keys)


def shingle_with(table=None, size=2, passages=0, lexicon=None, entities=None):
    table, lexicon = unicode.table(2)[:table], lexicon_table(2, 1)[:lexicon]
    out = Ragged(u32(0, 0), np.zeros(2, np.int64))
    how = (2, table, entity_table()[:entities], 1, size, *[False] * 5, passages, lexicon)
    _native.shingle(TextColumn.of(["text"]).native, how, False, u64(4), out, out)


def column(*bounds):
    return TextColumn(b"ab", np.array(bounds, np.int64))


MISUSES = {
    "a short Unicode table": lambda: shingle_with(table=100),
    "a shingle of no words": lambda: shingle_with(size=0),
    "an empty lexicon": lambda: shingle_with(lexicon=0),
    "no entities": lambda: shingle_with(entities=0),
    "too many passages": lambda: shingle_with(passages=65),
    "no room for the anchors": lambda: shingle_with(passages=1),
    "offsets past the data": lambda: _native.minhash((u32(1), np.array([0, 2])), 1, 1, u32(0)),
    "falling offsets": lambda: _native.minhash((u32(1), np.array([1, 0])), 1, 1, u32(0)),
    "a short signature": lambda: _native.one_permutation(Ragged.of_rows([[1]]), 1, 2, u32(0)),
    "a column past the width": lambda: _native.hash_groups(u32(1, 2), 2, u32(2), 1, u64(1)),
    "full slots": lambda: _native.insert_postings(new_slots(8), 0, u64(8)),
    "slots without tags": lambda: _native.insert_postings(u64(8), 0, u64(1)),
    "more postings than are held": lambda: _native.list_postings(new_slots(8), u64(1)),
    "no room for a key's postings": lambda: _native.find_postings(u64(1), u64(1), u64(7)),
    "no room for a table's postings": lambda: _native.probe_postings(u64(9), 0, u64(1), u64(7)),
    "a filter of no blocks": lambda: _native.bloom_add(u64(0), u64(1)),
    "no room for the keys": lambda: _native.bloom_select(u64(8), u64(2), u64(1)),
    "no room for the spellings": lambda: _native.hash_spellings(TextColumn.of("ab").native, u32(0)),
    "bounds past the data": lambda: list(column([0, 3])),
    "falling bounds": lambda: list(column([2, 1])),
    "half a null": lambda: list(column([-1, 1])),
    "columns of two lengths": lambda: TextColumn.zipped([column([0, 1]), column([0, 1], [1, 2])]),
    "no room for the members": lambda: _native.find_members(
        *[column([0, 1]).native] * 2, u64(1), u64(0)
    ),
    "half a header": lambda: _native.unpack_headers(b"\5\0\0\0\0\0\0\0name"),
    "half a record": lambda: Table(0).extend(bytes(HEADER.itemsize - 4), 1, u64(0)),
    "a record longer than its bytes": lambda: Table(0).extend(b"\xff" * 64, 1, u64(0)),
    "a posting without a record": lambda: Table(0).extend(bytes(HEADER.itemsize), 1, u64(1) + 1),
}


@pytest.mark.parametrize("name", MISUSES)
def test_buffers_that_do_not_fit_are_refused(name):
    with pytest.raises(ValueError, match=r"expected|names no record"):
        MISUSES[name]()
