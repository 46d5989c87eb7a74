"""What other threads see of an engine: the committed index, and nothing that is only decided."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from stream_dedup import Config
from stream_dedup.engine.batch import Batch, Deletion
from stream_dedup.engine.erasure import erasing
from stream_dedup.engine.index.records import id_hash
from stream_dedup.engine.view import Original
from tests.engine.streams import ChosenBudget, Driver

HOUR_MS = 3_600_000


def text(number):
    return " ".join(f"t{number}w{n}" for n in range(12))


def prepared(driver, *messages, scope=None, offset=None):
    """A message is an id, the number of its text, and a time."""
    ids, numbers, times = zip(*messages, strict=True)
    batch = Batch(list(map(text, numbers)), list(ids), np.array(times, np.int64))
    batch = replace(batch, scopes=None if scope is None else [scope] * len(ids))
    if offset is not None:
        batch.sources, batch.offsets = np.ones(len(ids), np.uint32), np.arange(len(ids)) + offset
    return driver.engine.prepare(batch)


def store(driver, *messages, **how):
    driver.engine.commit(driver.engine.decide(prepared(driver, *messages, **how)).changes)


def ask(driver, number):
    return driver.engine.query(prepared(driver, ("", number, 0))).to_list()[0]


def test_originals_copies_and_forgets_show_only_once_they_are_committed(tmp_path):
    with Driver(tmp_path / "index", Config(count=True)) as driver:
        engine = driver.engine
        store(driver, ("a", 1, 0), ("b", 2, 0), ("c", 3, 0))
        later = prepared(driver, ("new", 4, 0), ("copy", 1, 0), ("b", 5, 0))
        later.messages.deletions.append(Deletion(0, "c"))
        changes = engine.decide(later).changes

        def seen():
            verdicts = [ask(driver, number) for number in (1, 2, 3, 4)]
            held = [id for id in ("a", "c", "new") if engine.committed.original(id)]
            return [each.duplicate_of for each in verdicts], verdicts[0].copy, held

        assert seen() == (["a", "b", "c", None], 1, ["a", "c"])
        engine.commit(changes)
        assert seen() == (["a", None, None, "new"], 2, ["a", "new"])


@pytest.mark.parametrize("against", ["all", "latest"])
def test_a_flood_that_is_not_committed_hides_nothing_that_is(tmp_path, against):
    with Driver(tmp_path / "index", Config(against=against)) as driver:
        engine = driver.engine
        store(driver, *(("a", n, n) for n in range(5)))
        floods = [[("a", n, n) for n in range(first, first + 20)] for first in (5, 25, 45)]
        decided = [engine.decide(prepared(driver, *flood)).changes for flood in floods]
        for latest, changes in zip((4, 24, 44), decided, strict=True):
            assert engine.committed.original("a").time_ms == latest
            assert [ask(driver, latest + n).duplicate_of for n in (-1, 0, 1)] == [None, "a", None]
            engine.commit(changes)


def test_a_thread_that_asks_while_tables_grow_and_seal_sees_all_that_is_committed(tmp_path):
    with Driver(tmp_path / "index", Config(count=True), ChosenBudget(2**15)) as driver:
        store(driver, ("0", 0, 0))
        committed, asked, wrong, done = [0], [], [], threading.Event()

        def keep_asking():
            while not done.is_set():
                for number in (committed[-1], committed[len(asked) % len(committed)]):
                    asked.append(number)
                    found = driver.engine.committed.original(str(number))
                    if ask(driver, number).duplicate_of != str(number) or not found:
                        wrong.append(number)

        asking = threading.Thread(target=keep_asking)
        asking.start()
        try:
            for first in range(1, 4000, 50):
                store(driver, *((str(n), n, 0) for n in range(first, first + 50)))
                committed.append(first + 49)
        finally:
            done.set()
            asking.join()
        assert driver.index.sealed.layout.segments
        assert asked
        assert wrong == []


@pytest.mark.parametrize("scope", [None, b"", b"tenant"])
def test_an_original_is_found_by_its_id_alone_in_ram_and_on_disk(tmp_path, scope):
    with Driver(tmp_path / "index", Config(window="1h"), ChosenBudget(2**14)) as driver:
        for first in range(0, 1000, 50):
            store(driver, *((str(n), n, n) for n in range(first, first + 50)), scope=scope)
        driver.index.settle()
        driver.restart()
        assert driver.index.sealed.layout.runs
        found = [driver.engine.committed.original(str(n)) for n in range(0, 1001, 37)]
        assert found == [Original(n, n + HOUR_MS, None) for n in range(0, 1001, 37)]
        assert driver.engine.committed.original("1000") is None


def test_an_id_gives_its_latest_version_and_after_a_forget_only_a_later_one(tmp_path):
    with Driver(tmp_path / "index", Config(window="1h", count=True)) as driver:
        engine = driver.engine
        store(driver, ("a", 1, 10), ("copy", 1, 20), ("a", 2, 30))
        assert engine.committed.original("a") == Original(30, 30 + HOUR_MS, 0)
        assert engine.committed.original("copy") is None
        engine.apply(erasing(engine.ledger, [id_hash("a")]), b"")
        assert engine.committed.original("a") is None
        store(driver, ("a", 1, 40))
        assert engine.committed.original("a").time_ms == 40


def test_copies_put_the_expiry_off_only_where_they_renew_the_window(tmp_path):
    stream = [("a", 1, 0), *((f"c{n}", 1, n * HOUR_MS // 4) for n in range(1, 4))]
    for window_from, last_ms in (("first", 0), ("last", 3 * HOUR_MS // 4)):
        config = Config(window="1h", window_from=window_from, count=True)
        with Driver(tmp_path / window_from, config) as driver:
            store(driver, *stream, scope=b"tenant")
            assert driver.engine.committed.original("a") == Original(0, last_ms + HOUR_MS, 3)


def test_a_replayed_original_keeps_its_count(tmp_path):
    with Driver(tmp_path / "index", Config(count=True)) as driver:
        for _ in range(2):
            store(driver, ("a", 1, 0), ("b", 1, 0), ("c", 1, 0), offset=0)
        assert driver.engine.committed.original("a").copies == 2
