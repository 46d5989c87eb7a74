"""Expiry. The streams have one post a second, so the window holds WINDOW originals."""

import random

import pytest

from stream_dedup import Config
from stream_dedup.engine.batch import LARGEST_TIME_MS, NO_TIME
from stream_dedup.engine.expiry.ledger import TICK
from tests.engine.streams import START_MS, YEAR_MS, Driver, Message, new_posts

WINDOW = 4000
MOST_KEPT = WINDOW * 9 // 8 + 5 * TICK  # the grace; the clock's lag, its settling and an epoch
POSTS = new_posts(8 * WINDOW)


@pytest.fixture
def driver(tmp_path):
    with Driver(tmp_path / "index", Config(window=f"{WINDOW}s")) as driver:
        yield driver


def are_all_found(driver, posts):
    copies = [post._replace(id="copy") for post in posts]
    return [verdict.duplicate_of for verdict in driver.query(copies)] == [p.id for p in posts]


def moved(posts, by_ms):
    return [post._replace(time_ms=post.time_ms + by_ms) for post in posts]


@pytest.mark.parametrize("direction", [1, -1])
def test_a_copy_matches_up_to_the_edge_of_the_window_on_either_side(driver, direction):
    times = [START_MS + direction * apart for apart in (0, WINDOW * 1000, WINDOW * 1000 + 1)]
    verdicts = driver.check([Message("one text", str(time), time) for time in times])
    assert [verdict.is_duplicate for verdict in verdicts] == [False, True, False]


WRONG_TIMES = {
    "none": ([], 0),
    "the very first": ([0], LARGEST_TIME_MS),
    "a fifth in the future": (random.Random(1).sample(range(len(POSTS)), 6400), 99 * YEAR_MS),
    "a fifth in the past": (random.Random(2).sample(range(len(POSTS)), 6400), 0),
    "a fifth missing": (random.Random(3).sample(range(len(POSTS)), 6400), NO_TIME),
    "one a minute": (range(0, len(POSTS), 60), LARGEST_TIME_MS),
    "a burst in the future": (range(9700, 10_700), 99 * YEAR_MS),
    "a burst in the past": (range(9700, 10_700), -LARGEST_TIME_MS),
    "a burst at the start": (range(1000), 99 * YEAR_MS),
}


@pytest.mark.parametrize("name", WRONG_TIMES)
def test_wrong_times_neither_empty_nor_pin_the_window(driver, name):
    places, wrong_ms = WRONG_TIMES[name]
    posts = list(POSTS)
    for place in places:
        posts[place] = posts[place]._replace(time_ms=wrong_ms)
    for end in range(1000, len(posts) + 1, 1000):
        driver.check(posts[end - 1000 : end])
        recent = posts[max(end - WINDOW, 0) : end : 50]
        assert are_all_found(driver, [post for post in recent if post.time_ms != wrong_ms])
        assert driver.engine.ledger.originals <= 3 * MOST_KEPT
    assert driver.engine.ledger.originals <= MOST_KEPT


def test_a_stream_that_goes_back_in_time_for_good_lets_the_future_go(driver):
    driver.check(moved(POSTS[:WINDOW], YEAR_MS))
    driver.check(POSTS[WINDOW:] + moved(new_posts(4 * WINDOW, seed=1), 8 * WINDOW * 1000))
    assert driver.engine.ledger.originals <= MOST_KEPT


def test_a_pause_of_many_windows_keeps_what_came_after_it_and_lets_the_rest_go(driver):
    later = moved(POSTS[2500:], YEAR_MS)
    driver.check(POSTS[:2500] + later[:3500])
    assert are_all_found(driver, later[:3500])
    driver.check(later[3500:])
    assert driver.engine.ledger.originals <= MOST_KEPT


def test_a_stream_without_times_expires_nothing(driver):
    posts = [post._replace(time_ms=NO_TIME) for post in POSTS]
    driver.check(posts)
    assert are_all_found(driver, posts[::50])
