import numpy as np
import pytest

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.expiry.ledger import Ledger, Limits

WINDOW_MS, LARGEST = 60_000, 300


def steady(rng, now_ms, count):
    return now_ms + np.arange(count)


def erratic(rng, now_ms, count):
    """Bursts from the past and the future, and messages without a time."""
    shift = rng.choice([0, 0, 0, 0, 0, -0.9, 0.9, -3, 3]) * WINDOW_MS
    times_ms = steady(rng, now_ms + int(shift), count)
    return np.where(rng.random(count) < rng.choice([0, 0.5, 1]), NO_TIME, times_ms)


def going_back(rng, now_ms, count):
    return steady(rng, now_ms % (5 * WINDOW_MS), count)


def foresights(times_of, limits):
    """For each batch, whether the floor was said to stay, and whether it did."""
    rng, ledger = np.random.default_rng(1), Ledger()
    for count in rng.integers(1, 3000, 600):
        times_ms = times_of(rng, ledger.messages, count)
        sizes = np.where(rng.random(count) < rng.choice([0, 0.7, 1]), LARGEST, 0)
        after = ledger.after(times_ms, sizes, limits)
        yield ledger.keeps_floor(times_ms, LARGEST * count, limits), after.floor == ledger.floor
        ledger = after


@pytest.mark.parametrize("size_limit", [None, 5_000_000])
@pytest.mark.parametrize("times_of", [steady, erratic, going_back])
def test_a_floor_that_is_said_to_stay_does(times_of, size_limit):
    outcomes = set(foresights(times_of, Limits(WINDOW_MS, size_limit)))
    assert outcomes >= {(True, True), (False, False)}
    assert (True, False) not in outcomes


def test_a_window_of_many_batches_slides_with_few_doubts():
    said, stayed = zip(*foresights(steady, Limits(10 * WINDOW_MS, None)), strict=True)
    assert 0.9 * sum(stayed) < sum(said) <= sum(stayed) < len(stayed)
