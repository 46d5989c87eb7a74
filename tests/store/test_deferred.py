"""A restore leaves out of the journal what is sealed soon after."""

import shutil

import pytest

from stream_dedup import Config
from stream_dedup.store.audit import audit
from tests.engine.streams import ChosenBudget, Driver, busy_feed

FEED = busy_feed(14_000, 5)
LOGGED, LATER = FEED[:13_000], FEED[13_000:]


def opened(path, config):
    return Driver(path, config, ChosenBudget(table_bytes=2**18))


def logged_by(driver):
    commits = []
    for first in range(0, len(LOGGED), 100):
        changes = driver.decide(LOGGED[first : first + 100]).changes
        driver.engine.commit(changes)
        commits.append(changes)
    return commits


def restore(driver, commits):
    with driver.index.deferring():
        for changes in commits:
            if changes.ledger.messages > driver.index.ledger.messages:
                driver.engine.apply(changes, b"position")
    driver.index.settle()


@pytest.mark.parametrize("settings", [{}, {"window": "2000s"}, {"window": "2000s", "count": True}])
def test_a_restore_goes_on_from_wherever_a_kill_leaves_it(tmp_path, settings):
    config, lost = Config(**settings), []
    with opened(tmp_path / "active", config) as active:
        commits = logged_by(active)
        expected = active.check(LATER)
    with opened(tmp_path / "restoring", config) as restoring:
        for end in 5, 41, 82, 123:  # the floor has just risen in the last three
            restore(restoring, commits[:end])
            with opened(
                shutil.copytree(tmp_path / "restoring", tmp_path / f"{end}"), config
            ) as killed:
                lost.append(100 * end - killed.index.ledger.messages)
                audit(killed.index)
                restore(killed, commits)
                killed.restart()
                assert killed.index.ledger == commits[-1].ledger
                assert killed.check(LATER) == expected
    assert max(lost) < 2000  # two tables
    assert any(lost) or config.count
