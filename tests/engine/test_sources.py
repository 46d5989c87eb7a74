"""Sources whose times disagree: an original lasts for its own window, and the state levels off."""

from itertools import pairwise

import numpy as np
import pytest

from stream_dedup import Config
from stream_dedup.engine.expiry.ledger import TICK, Ledger, Limits
from tests.engine.streams import START_MS, YEAR_MS, Driver, new_posts

STEP_MS, WINDOW = 10, 20 * TICK  # between two messages, and the messages in a window
WINDOW_MS = STEP_MS * WINDOW
USUAL = WINDOW * 9 // 8 + 6 * TICK  # the originals that one steady source leaves in the index


def real_time(windows):
    return START_MS + STEP_MS * np.arange(windows * WINDOW)


def some(times_ms, share, run=1):
    draws = np.random.default_rng(1).random(len(times_ms) // run + 1)
    return np.repeat(draws < share, run)[: len(times_ms)]


def ledgers_of(times_ms, batch=TICK):
    """After each batch. Every message is an original, so its number is its place."""
    ledger = Ledger()
    for first in range(0, len(times_ms), batch):
        part = times_ms[first : first + batch]
        ledger = ledger.after(part, np.ones(len(part), np.uint32), Limits(WINDOW_MS, None))
        yield ledger


def assert_none_expires_before(times_ms, now_ms, among):
    """Those `among` last until `now_ms` is a window past their own time."""
    ledgers = list(ledgers_of(times_ms))
    for before, after in pairwise(ledgers):
        gone = slice(before.floor, after.floor)
        assert (times_ms[gone][among[gone]] + WINDOW_MS < now_ms[after.messages - 1]).all()
    assert ledgers[-1].floor > 0
    assert ledgers[-1].expired_early == 0
    return max(ledger.originals for ledger in ledgers)


@pytest.mark.parametrize("run", [1, 100, 5000])
@pytest.mark.parametrize("share", [0.0001, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("skew", [0.5, 6])
def test_clocks_that_are_ahead_expire_nobody_early(skew, share, run):
    now_ms = real_time(24)
    is_ahead = some(now_ms, share, run)
    is_ahead[::WINDOW], is_ahead[1::WINDOW], is_ahead[2::WINDOW] = True, False, False
    times_ms = now_ms + is_ahead * int(skew * WINDOW_MS)
    # Where those on time are few and far between, only their own originals wait for them.
    among = ~is_ahead if share * run > 1000 else np.ones_like(is_ahead)
    # A source that falls silent keeps its place for a window, and then the clock must pass that.
    assert assert_none_expires_before(times_ms, now_ms, among) <= (skew + 3) * USUAL


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_sources_that_are_years_apart_each_keep_one_window(share):
    now_ms = real_time(12)
    is_ahead = some(now_ms, share)
    times_ms = now_ms + is_ahead * YEAR_MS
    assert assert_none_expires_before(times_ms, now_ms, ~is_ahead) <= 2 * USUAL
    assert min(each.originals for each in ledgers_of(times_ms) if each.floor) >= WINDOW


@pytest.mark.parametrize("share", [0.3, 0.7, 0.995])
@pytest.mark.parametrize("replayed", [5, 400])
def test_a_replay_of_old_posts_leaves_the_live_ones_their_window(replayed, share):
    now_ms = real_time(12)
    is_old = some(now_ms, share) & (now_ms // WINDOW_MS - START_MS // WINDOW_MS == 4)
    replay = np.linspace(-replayed * WINDOW_MS, 0, is_old.sum()).astype(np.int64)
    times_ms = now_ms.copy()
    times_ms[is_old] = now_ms[is_old].max() + replay
    assert assert_none_expires_before(times_ms, now_ms, ~is_old) <= 3 * USUAL


@pytest.mark.parametrize("age", [6, 1000])
def test_a_replay_that_holds_the_live_source_back_leaves_its_originals(age):
    live_ms = real_time(1)[:5000]
    replay_ms = real_time(5) - age * WINDOW_MS
    *_, ledger = ledgers_of(np.concatenate([live_ms, replay_ms]))
    assert ledger.floor == 0
    *_, ledger = ledgers_of(np.concatenate([live_ms, replay_ms, real_time(5)[5000:]]))
    assert ledger.originals <= USUAL


def test_a_burst_from_the_future_that_outlasts_the_window_is_counted_once_it_is_over():
    now_ms = real_time(2)
    parts = now_ms[:WINDOW], real_time(3) + 50 * WINDOW_MS, now_ms[WINDOW : WINDOW + 2 * TICK]
    *_, ledger = ledgers_of(np.concatenate(parts))
    assert ledger.floor > WINDOW
    assert WINDOW <= ledger.expired_early <= WINDOW + 3 * TICK


def test_a_ledger_of_format_1_takes_its_own_size_limit_without_evicting():
    *_, ledger = ledgers_of(real_time(1)[:-1])
    assert ledger.fitted(ledger.size - TICK).floor == 0
    assert ledger.fitted(ledger.size // 3).floor > 0


def scattered(windows):
    rng = np.random.default_rng(2)
    return lambda now_ms: now_ms + (rng.uniform(*windows, len(now_ms)) * WINDOW_MS).astype(int)


WRONG = {
    "stuck in the future": (lambda now_ms: 99 * YEAR_MS, 1, True),
    "stuck in the past": (lambda now_ms: 0, 1, False),
    "scattered over the future": (scattered((100, 10**7)), 2, True),
    "scattered over the past": (scattered((-30, 0)), 11, False),
    "seconds for milliseconds": (lambda now_ms: now_ms // 1000, 11, True),
    "crawling in the future": (lambda now_ms: 99 * YEAR_MS + now_ms // 1000, 65, True),
}


@pytest.mark.parametrize("name", WRONG)
def test_the_state_levels_off_under_wrong_times_and_counts_what_it_drops_early(name):
    wrong, windows, is_counted = WRONG[name]
    now_ms = real_time(2 * windows + 4)
    ledgers = list(ledgers_of(np.where(some(now_ms, 0.05), wrong(now_ms), now_ms)))
    # A step is a whole number of ticks, which here makes it longer than a sixteenth of a window.
    assert max(ledger.originals for ledger in ledgers) <= 1.5 * windows * USUAL
    assert ledgers[-1].expired_early <= 0.06 * ledgers[-1].floor
    assert ledgers[-1].expired_early > 0 or not is_counted


def test_a_stream_with_windows_between_its_messages_loses_nothing():
    *_, ledger = ledgers_of(START_MS + 3 * WINDOW_MS * np.arange(40 * TICK))
    assert ledger.originals <= 5 * TICK
    assert ledger.expired_early == 0


def test_the_ledger_does_not_depend_on_the_size_of_the_batches():
    now_ms = real_time(4)
    times_ms = np.where(some(now_ms, 0.4, 50), scattered((-20, 20))(now_ms), now_ms)
    assert len({list(ledgers_of(times_ms, batch))[-1] for batch in (97, TICK, 5000)}) == 1


def test_an_original_that_is_dropped_early_is_a_warning(tmp_path, caplog):
    posts = new_posts(8 * TICK)
    posts[5] = posts[5]._replace(time_ms=99 * YEAR_MS)
    with Driver(tmp_path / "index", Config(window="100s")) as driver:
        driver.check(posts)
    [warning] = caplog.messages
    assert warning.startswith("up to 1 original(s) were dropped")


def test_a_new_size_limit_takes_hold_with_the_next_message(tmp_path, caplog):
    posts = new_posts(6 * TICK + 1)
    with Driver(tmp_path / "index", Config()) as driver:
        driver.check(posts[:-1])
    with Driver(tmp_path / "index", Config(max_state_size="1MB")) as driver:
        driver.check(posts[-1:])
        assert 0 < driver.engine.ledger.size <= 500_000
    assert "--max-state-size dropped" in caplog.text
