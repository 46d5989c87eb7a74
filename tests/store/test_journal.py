"""A large entry of the journal has a file of its own, for as long as it is not sealed."""

import pytest

from stream_dedup import Config
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.store import journal
from stream_dedup.store.rocks.database import Database
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, busy_feed, new_posts


def files_in(path):
    return sorted(int(file.stem) for file in path.glob("*.entry"))


def test_verdicts_are_the_models_across_restarts_and_no_sealed_entry_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(journal, "LEAST_FILED", 5000)
    feed, path, verdicts, seen = busy_feed(900, 1), tmp_path / "index", [], set()
    with Driver(path, Config(), ChosenBudget(2**16)) as driver:
        for first, size in zip(range(0, 900, 150), [50, 5] * 3, strict=True):
            verdicts += driver.check(feed[first : first + 150], size)
            driver.restart()
            seen.update(files_in(path))
            assert all(each >= driver.index.sealed.layout.end_number for each in files_in(path))
    assert len(seen) > len(files_in(path))
    assert verdicts == model.verdicts_of(feed, Config())


def test_the_file_of_a_write_that_failed_is_gone_after_a_restart(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise StateError

    posts, path = new_posts(2000), tmp_path / "index"
    with Driver(path, Config()) as driver:
        driver.check(posts[:1000], 1000)
        monkeypatch.setattr(Database, "write", fail)
        with pytest.raises(StateError):
            driver.check(posts[1000:], 1000)
        monkeypatch.undo()
        assert files_in(path) == [0, 1000]
        driver.restart()
        assert files_in(path) == [0]
        copies = [posts[row]._replace(id="copy") for row in (999, 1000)]
        assert [each.reason for each in driver.query(copies)] == ["exact", "new"]


@pytest.mark.parametrize("harm", ["flip a posting", "flip a record", "cut", "delete"])
def test_a_harmed_file_is_damage(tmp_path, harm):
    with Driver(path := tmp_path / "index", Config()) as driver:
        driver.check(new_posts(1000), 1000)
    [file] = path.glob("*.entry")
    held = bytearray(file.read_bytes())
    held[99 if harm == "flip a posting" else -99] ^= harm.startswith("flip")
    file.write_bytes(held[:-4] if harm == "cut" else held)
    if harm == "delete":
        file.unlink()
    with pytest.raises(DamagedStateError, match=r"000000\.entry is missing, or has changed"):
        Driver(path, Config())
