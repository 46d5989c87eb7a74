"""What an index keeps in RAM of its sealed files spares reads, and changes no verdict."""

import random

import pytest
from msgspec.structs import replace

from stream_dedup import Config
from stream_dedup.engine.index.records import KEY_CAP
from stream_dedup.errors import StateError
from stream_dedup.store.audit import audit
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.budget import UNCOUNTED_BYTES, Budget
from stream_dedup.store.segments import writing
from stream_dedup.store.segments.layout import Layout, Segment
from tests.engine import model
from tests.engine.streams import WORDS, ChosenBudget, Driver, Message, batch_of, new_posts, new_text

PHRASES = [" ".join(WORDS[at : at + 5]) for at in range(0, 300, 5)]


def phrased_posts(count, seed):
    """Each opens with a common phrase, and so shares a key with many that it does not copy."""
    rng = random.Random(seed)
    posts = new_posts(count, seed)
    return [post._replace(text=f"{rng.choice(PHRASES)} {post.text}") for post in posts]


def filled(path, budget, posts):
    driver = Driver(path / "index", Config(), budget)
    driver.check(posts, 50)
    driver.index.settle()
    return driver


def pages_read(driver, messages):
    database, keys = driver.index.database, []
    read = database.read_sealed
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(database, "read_sealed", lambda some: keys.extend(some) or read(some))
        for message in messages:
            driver.query([message])
    return len(keys)


def kinds(driver):
    return {
        "whole" if each.is_whole else "shared" if each.cached else "none"
        for each in driver.index.sealed.filters
    }


def test_with_room_a_post_that_only_shares_a_phrase_reads_next_to_nothing(tmp_path):
    with filled(tmp_path, ChosenBudget(table_bytes=2**15), phrased_posts(3000, 0)) as driver:
        assert any(segment.merges for segment in driver.index.sealed.layout.segments)
        assert kinds(driver) == {"whole"}
        assert pages_read(driver, phrased_posts(100, 1)) < 5
        driver.restart()
        assert pages_read(driver, phrased_posts(100, 1)) > 100
        driver.check(new_posts(1, 2))
        driver.index.settle()
        assert pages_read(driver, phrased_posts(100, 1)) < 5


def test_with_less_room_it_keeps_the_postings_of_shared_keys(tmp_path):
    budget = ChosenBudget(table_bytes=2**15, filter_bytes=280_000)
    with filled(tmp_path, budget, phrased_posts(3000, 0)) as driver:
        filters, strangers = driver.index.sealed.filters, phrased_posts(100, 1)
        assert "shared" in kinds(driver)
        assert filters.size <= budget.filter_bytes
        spared = pages_read(driver, strangers)
        filters.shed(budget.filter_bytes)
        assert 4 * spared < pages_read(driver, strangers)


def test_postings_go_before_bitmaps_and_bitmaps_before_a_filter_is_folded(tmp_path):
    budget = ChosenBudget(table_bytes=2**15)
    with filled(tmp_path, budget, new_posts(1000)) as driver:
        filters = driver.index.sealed.filters
        needed, blooms = filters.needed_bytes, sum(f.bloom.words.nbytes for f in filters)
        seen = []
        for budget.filter_bytes in needed, blooms, blooms - 1:
            filters.fit()
            seen.append((kinds(driver), {f.bitmaps is None for f in filters}, filters.folds))
        assert seen == [({"none"}, {False}, 0), ({"none"}, {True}, 0), ({"none"}, {True}, 1)]


def test_an_idle_index_gives_up_its_postings_when_others_take_a_share(tmp_path):
    budget = Budget(UNCOUNTED_BYTES + 2 * 10**6)
    with filled(tmp_path, budget, new_posts(6000)) as driver:
        filters = driver.index.sealed.filters
        before = filters.size
        BandIndex(tmp_path / "other", budget).close()
        assert filters.size < before


def test_a_load_that_loses_its_room_ends_and_costs_no_bitmaps(tmp_path):
    budget = ChosenBudget(table_bytes=2**15)
    with filled(tmp_path, budget, new_posts(1000)) as driver:
        driver.restart()
        filters = driver.index.sealed.filters
        next(steps := driver.index.sealed.load(filters.worth_loading()))
        budget.filter_bytes = filters.needed_bytes
        filters.fit()
        assert list(steps) == []
        assert (filters.size, filters.folds, kinds(driver)) == (budget.filter_bytes, 0, {"none"})


def test_a_closed_index_holds_no_postings_and_keeps_nobody_waiting(tmp_path):
    with filled(tmp_path, ChosenBudget(table_bytes=2**15), new_posts(500)) as driver:
        assert kinds(driver) == {"whole"}
    assert kinds(driver) == {"none"}
    with pytest.raises(StateError, match="closed"):
        driver.index.settle()


@pytest.mark.parametrize("filter_bytes", [10**7, 200_000, 60_000])
def test_whatever_is_held_the_verdicts_are_those_of_the_model(tmp_path, filter_bytes):
    rng, feed = random.Random(4), phrased_posts(2500, 0)
    for at in range(500, len(feed), 3):
        words = rng.choice(feed[:at]).text.split()
        feed[at] = feed[at]._replace(text=" ".join(words[: rng.choice([6, 7, 12, 18])]) + "…")
    budget, verdicts = ChosenBudget(2**15, filter_bytes), []
    with Driver(tmp_path / "index", Config(), budget) as driver:
        for first in range(0, len(feed), 500):
            verdicts += driver.check(feed[first : first + 500], 50)
            driver.index.settle()
    assert verdicts == model.verdicts_of(feed, Config())


@pytest.mark.parametrize("later", [KEY_CAP - 1, KEY_CAP])
def test_candidates_that_are_ruled_out_unread_still_hide_older_ones(tmp_path, later):
    """Strangers share a copy's one key with its original. Half are sealed, and half in RAM."""
    [original], strangers, filler = new_posts(1), new_posts(later, 1), new_posts(400, 2)
    copy = Message(f"{original.text} {new_text(random.Random(0), 1)}", "copy")
    with Driver(tmp_path / "index", Config(), ChosenBudget(table_bytes=2**15)) as driver:

        def check_under_one_key(messages):
            batch = driver.engine.prepare(batch_of(messages))
            batch.keys[:, 2:], batch.keys[:, 2] = 0, 1 << 40
            decision = driver.engine.decide(batch)
            driver.engine.commit(decision.changes)
            return decision.verdicts.to_list()

        check_under_one_key([original, *strangers[:4]])
        driver.check(filler, 20)
        driver.index.settle()
        check_under_one_key(strangers[4:])
        [verdict] = check_under_one_key([copy])
    assert (verdict.reason == "new") == (later == KEY_CAP)


def test_segments_of_format_1_have_no_bitmaps_and_merge_with_those_that_do(tmp_path):
    posts, plan = new_posts(3000), writing._plan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "_plan", lambda *a, **k: replace(plan(*a, **k), has_bitmaps=False))
        filled(tmp_path, ChosenBudget(table_bytes=2**15), posts[:300]).index.close()
    with filled(tmp_path, ChosenBudget(table_bytes=2**15), posts[300:]) as driver:
        assert driver.index.sealed.layout.segments[0].merges
        copies = [Message(f"{post.text} #news", "copy") for post in posts]
        assert [verdict.duplicate_of for verdict in driver.query(copies)] == [p.id for p in posts]
        audit(driver.index)


def test_a_segment_that_a_merge_has_left_behind_goes_into_the_next(tmp_path):
    with Driver(tmp_path / "index", Config()) as driver:
        sealed, parts = driver.index.sealed, []
        for name, merges in enumerate([2, 0, 0, 1, 1, 0, 0]):
            first = parts[-1].end_number if parts else 0
            parts.append(Segment(name, first, first + 4**merges, 0, 1, 8, merges))
        sealed.layout = Layout(segments=tuple(parts))
        assert sealed.worth_merging(0, 11) == tuple(parts[1:6])
        assert sealed.worth_merging(0, 9) == ()
