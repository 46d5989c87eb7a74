"""The promises about verdicts, on RocksDB, against the reference judge."""

import random
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import msgspec
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from stream_dedup import Config, Verdict
from stream_dedup.engine.batch import LARGEST_TIME_MS, NO_TIME
from stream_dedup.engine.expiry.ledger import TICK
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.reference.verify import is_copy, match_of
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, Message, busy_feed, new_posts

CONFIG = Config(window="1000s")
CAPPED = Config(max_state_size="1MB")
SEEDS = st.integers(0, 2**32)
BUDGETS = st.builds(
    ChosenBudget,
    table_bytes=st.sampled_from([2**14, 2**16, 10**7]),
    filter_bytes=st.sampled_from([0, 10**4, 10**7]),
)

POST = "the harbour bridge will stay closed until Monday while engineers inspect its cables"
TEXTS = [POST, POST.upper(), f"{POST} today", f"RT @a: {POST[:40]}…", "yes", "no", "", "?!"]
TIMES = [0, -1, 10**6, 10**6 + 1, NO_TIME, LARGEST_TIME_MS, -LARGEST_TIME_MS]
MESSAGES = st.builds(
    Message,
    text=st.sampled_from(TEXTS),
    id=st.sampled_from(["a", "b", "c", "é", ""]),
    time_ms=st.sampled_from(TIMES),
    scope=st.sampled_from([b"", b"", b"other"]),
    offset=st.none() | st.integers(0, 5),
    forgets=st.sampled_from([False] * 7 + [True]),
    log=st.sampled_from([1, 1, 2]),
    is_exempt=st.just(False),
    author=st.none(),
)


def seeded(examples, *, shrink=False):
    """Shrinking helps with drawn messages, but a smaller seed is no simpler."""
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate, Phase.shrink] if shrink else [Phase.generate],
        suppress_health_check=[HealthCheck.too_slow],
    )


@contextmanager
def fresh(config, budget=None):
    with tempfile.TemporaryDirectory() as path, Driver(Path(path, "i"), config, budget) as driver:
        yield driver


def in_any_batches(messages, rng):
    at = 0
    while at < len(messages):
        size = rng.choice([0, 1, 7, 100, 300, 1500])
        yield messages[at : at + size]
        at += size


def check_disturbed(driver, messages, seed):
    """In uneven batches, with restarts, some of them between deciding and committing."""
    rng, verdicts = random.Random(seed), []
    for batch in in_any_batches(messages, rng):
        if rng.random() < 0.15:
            driver.decide(batch)
            driver.restart()
        decision = driver.decide(batch)
        driver.engine.commit(decision.changes)
        verdicts += decision.verdicts.to_list()
        if rng.random() < 0.1:
            driver.restart()
    return verdicts


@seeded(60, shrink=True)
@given(st.lists(MESSAGES, min_size=8, max_size=40), st.integers(1, 40))
def test_edits_replays_forgets_scopes_and_odd_times_follow_the_model(messages, batch_size):
    with fresh(CONFIG) as driver:
        assert driver.check(messages, batch_size) == model.verdicts_of(messages, CONFIG)


def test_an_original_that_is_replayed_many_times_crowds_out_no_other():
    whole = f"{POST} and towers, the city council said after a meeting last night"
    texts = [whole, f"RT @a: {POST.replace('cables', 'deck')}", f"RT @b: {POST}…"]
    messages = [Message(text, str(n), 0, offset=n) for n, text in enumerate(texts)]
    with fresh(CONFIG) as driver:
        first, again = driver.check(messages), driver.check(messages * 10)
    assert [each.reason for each in first] == ["new", "changed", "contained"]
    assert again == first * 10 == model.verdicts_of(messages * 11, CONFIG)[3:]


@cache
def modelled(seed):
    """The model takes twenty times as long as the engine, so a feed serves several examples."""
    feed = busy_feed(6500, seed)
    return feed, model.verdicts_of(feed, CONFIG)


@seeded(8)
@given(SEEDS, BUDGETS)
def test_batches_restarts_expiry_and_memory_leave_the_verdicts_of_the_model(seed, budget):
    feed, wanted = modelled(seed % 2)
    with fresh(CONFIG, budget) as driver:
        assert check_disturbed(driver, feed, seed) == wanted
        assert driver.engine.ledger.floor > 0


def test_merged_segments_and_folded_filters_leave_the_verdicts_of_the_model():
    feed, budget = busy_feed(6000, 1), ChosenBudget(table_bytes=2**15)
    with fresh(Config(), budget) as driver:
        verdicts = driver.check(feed[:4000], 50)
        driver.index.settle()
        assert any(segment.merges for segment in driver.index.sealed.layout.segments)
        budget.filter_bytes = 10**4
        verdicts += driver.check(feed[4000:], 50)
        assert driver.index.sealed.filters.folds
    assert verdicts == model.verdicts_of(feed, Config())


@seeded(4)
@given(SEEDS, BUDGETS)
def test_a_size_limit_evicts_the_same_originals_however_the_stream_is_cut(seed, budget):
    feed = busy_feed(6000, seed)
    with fresh(CAPPED) as calm, fresh(CAPPED, budget) as disturbed:
        assert check_disturbed(disturbed, feed, seed) == calm.check(feed, len(feed))
        assert disturbed.engine.ledger == calm.engine.ledger
        assert calm.engine.ledger.evicted_early > 0


def test_a_size_limit_leaves_the_verdicts_of_the_model_on_the_originals_that_it_keeps():
    feed, reference = busy_feed(6500, 5), model.Model(CAPPED)
    with fresh(CAPPED, ChosenBudget(table_bytes=2**16)) as driver:
        for first in range(0, len(feed), TICK):  # the floor moves only between these
            part = feed[first : first + TICK]
            assert driver.check(part) == reference.check(part)
            reference.judge.floor = driver.engine.ledger.floor
    assert reference.judge.floor > 0


@seeded(4)
@given(SEEDS, st.sampled_from([CONFIG, CAPPED]))
def test_a_duplicate_names_an_earlier_unique_message_whose_latest_text_meets_the_rule(seed, config):
    feed, reference, versions = busy_feed(6500, seed), model.Model(config), {}
    with fresh(config, ChosenBudget(table_bytes=2**16)) as driver:
        verdicts = driver.check(feed)
    for post, verdict in zip(reference.records_of(feed), verdicts, strict=True):
        if verdict.is_duplicate:
            *_, latest = stored = versions[post.scope, verdict.duplicate_of]
            match = match_of(reference.verifier, post, latest)
            assert not match.miss
            assert is_copy(reference.verifier, match, post, latest)
            times = [each.time_ms for each in stored if each.spelling == latest.spelling]
            assert any(abs(post.time_ms - time_ms) <= config.window_ms for time_ms in times)
        elif verdict.reason != "empty":
            versions.setdefault((post.scope, post.id), []).append(post)
    reasons = {"new", "empty", "edit", "changed", "exact", "near", "contained"}
    assert {verdict.reason for verdict in verdicts} >= reasons


@seeded(6)
@given(SEEDS, BUDGETS, st.sampled_from([CONFIG, CAPPED]), st.booleans())
def test_an_engine_restored_from_changes_goes_on_like_the_one_that_decided(
    seed, budget, config, is_trimmed
):
    feed, rng = busy_feed(6500, seed), random.Random(seed)
    with fresh(config) as leader, fresh(config, budget) as follower:
        log = []
        for batch in in_any_batches(feed[:5500], rng):
            log.append(leader.decide(batch).changes)
            leader.engine.commit(log[-1])
        floor = leader.engine.ledger.floor if is_trimmed else 0
        for changes in (changes for changes in log if changes.ledger.next_number >= floor):
            sent = msgspec.msgpack.decode(msgspec.msgpack.encode(changes), type=Changes)
            follower.engine.apply(sent, b"")
            if rng.random() < 0.1:
                follower.restart()
        assert follower.check(feed[5500:]) == leader.check(feed[5500:])
        assert follower.engine.ledger == leader.engine.ledger


def test_deciding_far_ahead_of_committing_leaves_the_verdicts_of_the_model():
    feed = busy_feed(4000, 2)
    with fresh(CONFIG, ChosenBudget(table_bytes=2**14)) as driver:
        decisions = [driver.decide(feed[at : at + 100]) for at in range(0, 3000, 100)]
        for decision in decisions:
            driver.engine.commit(decision.changes)
        driver.restart()
        verdicts = [verdict for decision in decisions for verdict in decision.verdicts.to_list()]
        assert verdicts + driver.check(feed[3000:]) == model.verdicts_of(feed, CONFIG)


def test_matches_do_not_chain():
    words = new_posts(1, words=26)[0].text.split()
    drifting = [Message(" ".join(words[at : at + 20]), str(at)) for at in (0, 3, 6)]
    with fresh(Config(ignore_changes=True)) as driver:
        assert [verdict.duplicate_of for verdict in driver.check(drifting)] == [None, "0", None]


def test_a_log_read_again_suppresses_none_of_its_originals():
    feed = [message for message in busy_feed(1500, 3) if not message.forgets]
    with fresh(Config()) as driver:
        first, again = driver.check(feed), driver.check(feed)
    assert not any(b.is_duplicate for a, b in zip(first, again, strict=True) if not a.is_duplicate)


def test_a_query_stores_nothing():
    with fresh(CONFIG) as driver:
        copies = [Message(POST, "a"), Message(POST, "b")]
        assert driver.query(copies) == [Verdict("unique", "new")] * 2
        assert [verdict.duplicate_of for verdict in driver.check(copies)] == [None, "a"]
