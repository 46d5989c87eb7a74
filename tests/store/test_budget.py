"""An index keeps to its share of open files and of memory."""

import os
import sys
from contextlib import ExitStack, suppress

import pytest

from stream_dedup import Config
from stream_dedup.store.audit import audit
from stream_dedup.store.budget import LEAST_BYTES, LEAST_FILES, UNCOUNTED_BYTES, Budget
from tests.engine.streams import Driver, batch_of, new_posts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")


class TinyTables(Budget):
    table_bytes = 2**13


def open_files_in(path):
    names = []
    for descriptor in os.listdir("/proc/self/fd"):
        with suppress(OSError):
            names.append(os.readlink(f"/proc/self/fd/{descriptor}"))
    return sum(name.startswith(str(path)) for name in names)


@pytest.mark.parametrize("files", [LEAST_FILES, LEAST_FILES + 8])
def test_open_files_stay_within_the_share_however_many_are_sealed(tmp_path, files):
    path, posts = tmp_path / "index", new_posts(600)
    with Driver(path, Config(), TinyTables(10**9, files)) as driver:
        driver.check(posts, 25)
        for _ in "as written", "opened again":
            driver.index.settle()
            assert all(verdict.is_duplicate for verdict in driver.query(posts))
            assert len(list(path.glob("*.sst"))) > files
            assert open_files_in(path) == files
            driver.restart()
    assert open_files_in(path) == 0


def test_short_sessions_do_not_pile_up_journal_files(tmp_path):
    with Driver(tmp_path / "index", Config(), Budget(10**9, LEAST_FILES)) as driver:
        for post in new_posts(12):
            driver.check([post])
            driver.index.settle()
            driver.restart()
        assert len(list(tmp_path.glob("index/*.sst"))) <= 6
        assert driver.index.ledger.originals == 12


def test_small_runs_are_joined_and_keep_every_original(tmp_path):
    posts = new_posts(7000)
    with Driver(tmp_path / "index", Config(), TinyTables(10**9)) as driver:
        driver.check(posts[:500], 25)  # no whole number of pages
        driver.check(posts[500:], 3250)
        driver.index.settle()
        assert len(driver.index.sealed.layout.runs) <= 8
        driver.restart()
        audit(driver.index)
        assert [verdict.duplicate_of for verdict in driver.query(posts)] == [p.id for p in posts]


def test_a_batch_larger_than_an_indexs_share_does_not_stay_in_memory(tmp_path):
    budget, posts = Budget(UNCOUNTED_BYTES + 3 * LEAST_BYTES), new_posts(2000)
    with ExitStack() as stack:
        drivers = [stack.enter_context(Driver(tmp_path / n, Config(), budget)) for n in "abc"]
        for driver in drivers:
            driver.check(posts, len(posts))
        for driver in drivers:
            driver.index.settle()
            lookup = driver.engine.look_up(driver.engine.prepare(batch_of(posts[:1])))
            assert (lookup.oldest_in_ram.rows, lookup.found.rows) == (0, 1)


def test_a_sole_index_has_larger_tables_only_while_its_filters_leave_room(tmp_path):
    def sealed_rows(name, **options):
        budget, rows = Budget(UNCOUNTED_BYTES + LEAST_BYTES, **options), {}
        with Driver(tmp_path / name, Config(), budget) as driver:
            for first in range(0, len(posts), 100):
                driver.check(posts[first : first + 100])
                driver.index.settle()
                for run in driver.index.sealed.layout.runs:
                    rows.setdefault(run.first_number, run.rows)  # before it is joined
        return list(rows.values())

    posts = new_posts(12_000)
    sole, shared = sealed_rows("sole", is_for_one=True), sealed_rows("shared")
    assert sole[0] > 1.4 * shared[0]
    assert sole[-1] <= max(shared)
