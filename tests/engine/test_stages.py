import threading
from contextlib import closing

import pytest

from stream_dedup import Config
from stream_dedup.engine.stages import Stages
from tests.engine import model
from tests.engine.streams import (
    ChosenBudget,
    Driver,
    batch_of,
    busy_feed,
    new_posts,
    with_wide_deletions,
)


@pytest.fixture
def driver(tmp_path):
    with Driver(tmp_path / "index", Config(), ChosenBudget(table_bytes=2**16)) as driver:
        yield driver


def test_batches_that_are_all_under_way_at_once_get_the_verdicts_of_the_model(driver):
    feed, verdicts = with_wide_deletions(busy_feed(1500, 2), truncates_at=[950]), []
    parts = [feed[first : first + 100] for first in range(0, len(feed), 100)]
    with closing(Stages()) as stages:
        for deciding in [stages.start(driver.engine, batch_of(part)) for part in parts]:
            driver.engine.commit(deciding.result().changes)
            verdicts += deciding.result().verdicts.to_list()
    assert verdicts == model.verdicts_of(feed, Config())


def test_a_batch_that_is_prepared_first_still_waits_for_its_turn(driver, monkeypatch):
    [post], prepare, is_overtaken = new_posts(1), driver.engine.prepare, threading.Event()

    def prepare_out_of_order(batch):
        assert batch.ids == ["copy"] or is_overtaken.wait(60)
        prepared = prepare(batch)
        is_overtaken.set()
        return prepared

    monkeypatch.setattr(driver.engine, "prepare", prepare_out_of_order)
    with closing(Stages()) as stages:
        started = [
            stages.start(driver.engine, batch_of([p])) for p in (post, post._replace(id="copy"))
        ]
        stages.wait()
        assert [each.result(0).verdicts.duplicate_of for each in started] == [[], [post.id]]


def test_an_error_in_any_stage_reaches_whoever_waits_for_that_batch(driver, monkeypatch):
    monkeypatch.setattr(driver.engine, "look_up", lambda batch: 1 / 0)
    with closing(Stages()) as stages, pytest.raises(ZeroDivisionError):
        stages.start(driver.engine, batch_of(new_posts(1))).result()
