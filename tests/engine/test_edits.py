"""An id stands for its latest text."""

import random

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config, Verdict
from stream_dedup.engine.index.records import KEY_CAP, KEY_MASK
from stream_dedup.engine.index.versions import version_keys
from tests.engine.model import Model
from tests.engine.streams import ChosenBudget, Driver, Message, batch_of, new_posts, reworded

OPEN = "the harbour bridge is open again after engineers inspected all of its cables"
SHUT = "ferries will replace trains tonight as storm damage keeps both tunnels shut"
DAY_MS = 86_400_000
NEW, EDIT = Verdict("unique", "new"), Verdict("unique", "edit")
NUMBERS = Config(distinct_numbers=True)


def copy_of(id):
    return Verdict("duplicate", "exact", id, 1.0)


def logged(messages):
    return [message._replace(offset=offset) for offset, message in enumerate(messages)]


@pytest.fixture(params=[1, 2], ids="recipe {}".format)
def driver(request, tmp_path):
    with Driver(tmp_path / "index", Config(), ChosenBudget(2**14), version=request.param) as driver:
        yield driver


def test_going_back_to_an_earlier_text_is_an_edit_and_a_repeat_is_not(driver):
    feed = [Message(text, "a") for text in (OPEN, SHUT, OPEN, OPEN, SHUT, SHUT)]
    assert driver.check(feed) == [NEW, EDIT, EDIT, copy_of("a"), EDIT, copy_of("a")]


@pytest.mark.parametrize("apart", [(0, 0), (300, 0), (300, 300), (0, 300)], ids=str)
def test_replaced_text_suppresses_nothing_wherever_the_versions_are_kept(driver, apart):
    asked = [Message(OPEN, "b"), Message(f"RT @x: {OPEN[:50]}…", "b"), Message(SHUT, "b")]
    driver.check([Message(OPEN, "a"), *new_posts(apart[0], 1)], 50)
    assert [verdict.duplicate_of for verdict in driver.query(asked)] == ["a", "a", None]
    driver.check([Message(SHUT, "a"), *new_posts(apart[1], 2)], 50)
    driver.index.settle()
    assert bool(driver.index.sealed.layout.runs) == any(apart)
    assert driver.query(asked) == [NEW, NEW, copy_of("a")]
    driver.restart()
    assert driver.query(asked) == [NEW, NEW, copy_of("a")]


def test_the_next_best_original_stands_in_for_a_replaced_one(driver):
    feed = [Message(OPEN, "a"), Message(SHUT, "b"), Message(OPEN, "b"), Message(SHUT, "a")]
    assert driver.check([*feed, Message(OPEN, "c")])[-1] == copy_of("b")


def test_the_same_id_in_another_scope_replaces_nothing(driver):
    feed = [Message(OPEN, "a"), Message(SHUT, "a", scope=b"other"), Message(OPEN, "b")]
    assert driver.check(feed) == [NEW, NEW, copy_of("a")]


def test_a_text_from_outside_the_window_replaces_too(driver):
    driver.check([Message(OPEN, "a", 0), Message(SHUT, "a", 9 * DAY_MS)])
    assert driver.query([Message(OPEN, "a", 1), Message(OPEN, "b", 1)]) == [EDIT, NEW]


def test_a_query_replaces_nothing(driver):
    driver.check([Message(OPEN, "a")])
    assert driver.query([Message(SHUT, "a"), Message(OPEN, "b")]) == [EDIT, copy_of("a")]


def test_an_edit_that_is_yet_to_come_replaces_nothing_while_a_log_is_read_again(driver):
    texts_and_ids = zip([OPEN, OPEN, SHUT, OPEN, SHUT], "abacd", strict=True)
    feed = logged(Message(*each) for each in texts_and_ids)
    verdicts = [NEW, copy_of("a"), EDIT, NEW, copy_of("a")]
    assert driver.check(feed) == verdicts
    assert driver.check(feed[1:]) == verdicts[1:]
    assert driver.check(feed) == verdicts


def test_an_id_that_flips_more_often_than_a_key_holds_stays_unique_when_read_again(driver):
    flips = [Message(text, "a") for text in [SHUT, OPEN] * 2 * KEY_CAP]
    feed = logged([Message(f"{OPEN} today", "b"), *flips])
    assert driver.check(feed) == [NEW, NEW] + [EDIT] * (len(flips) - 1)
    assert not any(verdict.is_duplicate for verdict in driver.check(feed[2:]))


def test_versions_without_a_version_key_leave_the_latest_standing_for_the_id(driver, tmp_path):
    """As in state from before there were such keys."""
    feed = [Message(OPEN, "a"), Message(SHUT, "a")]
    with Driver(tmp_path / "old", driver.config, version=driver.engine.recipe.version) as writer:
        changes = writer.decide(feed).changes
    postings = np.frombuffer(changes.postings, np.uint64)
    is_kept = postings & KEY_MASK != version_keys(driver.engine.prepare(batch_of(feed)).headers)[0]
    assert np.count_nonzero(~is_kept) == 1
    driver.engine.apply(replace(changes, postings=postings[is_kept].tobytes()), b"")
    assert driver.query(feed) == [EDIT, copy_of("a")]
    assert driver.check([Message(f"{SHUT}!", "a"), Message(OPEN, "b")]) == [EDIT, NEW]


def test_replaced_text_is_not_named_as_similar(tmp_path):
    asked = [Message(f"{OPEN} at 9", "b")]
    with Driver(tmp_path / "index", NUMBERS) as driver:
        driver.check([Message(f"{OPEN} at 8", "a")])
        assert driver.query(asked) == [Verdict("unique", "changed", similar_to="a")]
        driver.check([Message(SHUT, "a")])
        assert driver.query(asked) == [NEW]


@pytest.mark.parametrize("logs", [(1, 1), (1, 2)], ids=str)
def test_a_changed_message_is_changed_again_when_its_log_is_read_again(tmp_path, logs):
    feed = [Message(f"{OPEN} at {8 + n}", "ab"[n], offset=n, log=logs[n]) for n in (0, 1)]
    verdicts = [NEW, Verdict("unique", "changed", similar_to="a")]
    with Driver(tmp_path / "index", NUMBERS) as driver:
        assert [driver.check(feed) for _ in range(3)] == [verdicts] * 3


@pytest.mark.parametrize("seed", range(3))
def test_hot_ids_in_logs_that_are_rewound_follow_the_reference(tmp_path, seed):
    rng = random.Random(seed)
    texts = [f"{post.text} {n}" for post in new_posts(12, seed) for n in range(2)]
    log = logged(
        Message(reworded(rng.choice(texts), rng), str(int(60 * rng.random() ** 3)), log=1 + n % 2)
        for n in range(600)
    )
    feed = [message for end in range(100, 601, 100) for message in log[rng.randrange(end) : end]]
    with Driver(tmp_path / "index", NUMBERS, ChosenBudget(2**14)) as driver:
        verdicts = driver.check(feed, 20)
        assert driver.index.sealed.layout.runs
    assert verdicts == Model(NUMBERS).check(feed)
