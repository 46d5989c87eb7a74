"""What is derived from a text can be left out, and comes back the same."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.index.records import (
    HAS_FIELDS,
    HAS_NOTES,
    HAS_TEXT,
    HEADER,
    IS_CUT,
    LENGTHS,
    LONGEST_TEXT,
    Details,
    located,
    unpacked,
)
from stream_dedup.engine.rehashing import Block, Rehasher
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, Message, batch_of, busy_feed

SETTINGS = [
    {},
    {"window": "200s", "window_from": "last", "against": "latest"},
    {"preset": "html", "match_links": True},
    {"preset": "spam", "distinct_numbers": True},
    {"preset": "logs"},
    {"mask": [r"^\s*\w+"], "verify": "bits"},  # which takes another word each time
]
ODD = [
    "x" * (LONGEST_TEXT + 1),
    "Words of a long text. " * 50,
    "AT&amp;T <b>wins</b> 3 cases",
    "a lone \ud83d surrogate",
    "long " * (LONGEST_TEXT // 5 + 9),
]


def decided(driver):
    """Changes with edits, scopes, links, authors, watches, renewals and texts that are too long."""
    feed = [
        each._replace(author=n % 3, watched=b"up" * (n % 2))
        for n, each in enumerate(busy_feed(600, 3))
    ]
    batch = batch_of([*feed[:300], *map(Message, ODD, "abcde"), *feed[300:]])
    batch.links = [
        ("https://example.org/a", "media")[: 0 if 300 <= n < 305 else n % 3]
        for n in range(len(batch))
    ]
    return driver.engine.decide(driver.engine.prepare(batch)).changes


def plainly_stripped(record):
    """The reference of the compiled loop."""
    header = np.frombuffer(record, HEADER, 1).copy()
    if not header["flags"][0] & HAS_TEXT:
        return record
    lengths = np.frombuffer(record, LENGTHS, 1, HEADER.itemsize).copy()
    [(text, details, _)], [trailer] = lengths.tolist(), header["trailer_length"].tolist()
    noted = record[HEADER.itemsize + LENGTHS.itemsize :][: 4 * bool(header["flags"][0] & HAS_NOTES)]
    words = int(header["sample_length"][0] + header["fact_count"][0])
    id = HEADER.itemsize + LENGTHS.itemsize + len(noted) + 4 * words
    after_id = id + -(-int(header["id_length"][0]) // 4) * 4
    said = record[after_id + 8 * trailer :][: int.from_bytes(noted, "little") + text + details]
    words = min(trailer - bool(header["flags"][0] & HAS_FIELDS), 2)
    header[["fingerprint", "size", "sample_length", "fact_count"]], lengths["reading"] = 0, 0
    header["trailer_length"], header["flags"] = words, header["flags"] & (255 - IS_CUT - HAS_FIELDS)
    kept = noted + record[id : after_id + 8 * words]
    return header.tobytes() + lengths.tobytes() + kept + said + bytes(-len(said) % 4)


def in_order(postings):
    return sorted(np.frombuffer(postings, np.uint64).tolist())


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_stripped_records_come_back_byte_for_byte_with_their_keys(tmp_path, settings):
    with Driver(tmp_path / "index", Config(**settings)) as driver:
        changes, recipe = decided(driver), driver.engine.recipe
        stripped = driver.engine.stripped(changes)
    records = located(changes.records, changes.count)
    each = [records.row(row).tobytes() for row in range(records.rows)]
    assert stripped.records == b"".join(map(plainly_stripped, each))
    assert (
        0 < len(stripped.postings) < len(changes.postings) / 100
    )  # those of the two that are too long

    block = Block(stripped.records, changes.count, stripped.postings)
    again, nothing, twice = Rehasher(recipe, keeps_text=True)([block, Block(b"", 0), block], recipe)
    assert (again.records, nothing, twice) == (changes.records, Block(b"", 0), again)
    assert in_order(again.postings) == in_order(changes.postings)


def test_without_its_text_a_record_is_the_one_that_hashes_would_have_stored(tmp_path):
    with (
        Driver(tmp_path / "text", Config(ignore_changes=True)) as one,
        Driver(tmp_path / "hashes", Config(store="hashes", ignore_changes=True)) as other,
    ):
        stripped, wanted, recipe = (
            one.engine.stripped(decided(one)),
            decided(other),
            one.engine.recipe,
        )
    block = Block(stripped.records, stripped.count, stripped.postings)
    [made] = Rehasher(recipe, keeps_text=False)([block], recipe)
    assert (made.records, in_order(made.postings)) == (wanted.records, in_order(wanted.postings))


def test_an_original_without_text_loses_its_keys_under_another_recipe(tmp_path):
    with Driver(tmp_path / "index", Config(store="hashes")) as driver:
        changes, recipe = decided(driver), driver.engine.recipe
    block = Block(changes.records, changes.count, changes.postings)
    assert Rehasher(replace(recipe, seed=2), keeps_text=True)([block], recipe) == [
        block._replace(postings=b"")
    ]


def test_a_text_is_stored_after_its_masks_with_its_links_scope_and_author(tmp_path):
    fits = "é" * (LONGEST_TEXT // 2)
    batch = Batch(
        ["Call 555 0100 now", fits, fits + "!x"], ["a", "b", "c"], scopes=[b"room", b"", b""]
    )
    batch.links, batch.authors = [["https://example.org/1"], [], []], ["ann", "", ""]
    with Driver(tmp_path / "index", Config(mask=[r"\d+"])) as driver:
        changes = driver.engine.decide(driver.engine.prepare(batch)).changes
        stored = unpacked(driver.index.texts.inlined(changes.records), 3)
    assert stored.texts == ["Call     now", fits, ""]
    assert stored.details[0] == Details(["https://example.org/1"], b"room", b"ann")
    assert (changes.ledger.texts_from, changes.ledger.lacks_text) == (None, True)


def test_originals_with_and_without_text_share_an_index(tmp_path):
    feed, rng, verdicts, expected = busy_feed(2000, 5), random.Random(1), [], []
    reference = model.Model(Config())
    with Driver(tmp_path / "index", Config(), ChosenBudget(2**15)) as driver:
        for first in range(0, len(feed), 50):
            driver.engine.keeps_text = reference.keeps_text = rng.random() < 0.5
            expected += reference.check(feed[first : first + 50])
            verdicts += driver.check(feed[first : first + 50])
    assert verdicts == expected
    assert {"changed", "near", "contained"} <= {each.reason for each in verdicts}


def test_an_unshown_message_counts_as_a_copy_and_never_becomes_an_original(tmp_path):
    rng, config = random.Random(2), Config(count=True)
    feed = [each._replace(is_unshown=rng.random() < 0.3) for each in busy_feed(800, 2)]
    with Driver(tmp_path / "index", config) as driver:
        verdicts = driver.check(feed)
    assert verdicts == model.verdicts_of(feed, config)
    assert any(each.is_unshown and v.copy for each, v in zip(feed, verdicts, strict=True))
    shown = {each.id for each in feed if not each.is_unshown}
    assert {each.duplicate_of for each in verdicts} - {None} <= shown


@pytest.mark.parametrize("settings", [{}, {"window": "300s", "window_from": "last"}], ids=str)
def test_a_batch_whose_candidates_outgrow_memory_gets_the_same_verdicts(tmp_path, settings):
    class Scant(ChosenBudget):
        lookup_bytes = 3000

    feed, config = busy_feed(1500, 6), Config(**settings)
    with (
        Driver(tmp_path / "roomy", config) as roomy,
        Driver(tmp_path / "scant", config, Scant(2**14)) as scant,
    ):
        assert scant.check(feed, 100) == roomy.check(feed, 100)
        scant.index.settle()
        assert not scant.engine.look_up(scant.engine.prepare(batch_of(feed))).is_whole
