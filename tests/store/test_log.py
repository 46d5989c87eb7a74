"""A torn last write is normal. Any other loss from the write-ahead log is damage."""

import shutil
import sys

import pytest

from stream_dedup import Deduplicator
from stream_dedup.errors import DamagedStateError
from stream_dedup.store.disk.folder import MARKER
from stream_dedup.store.rocks import wal
from tests.engine.streams import new_posts
from tests.files.helpers import jsonl, tag

WRITES, EACH = 8, 40  # the log has three blocks, and the last holds several writes
LENGTH, KIND = 4, 6  # places in a fragment's header
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has a boot id")


class Killed:
    """A copy of a directory that was not closed, and where each write starts in its log."""

    def __init__(self, path, starts):
        self.path, self.starts = path, starts
        [self.log] = path.glob("task-0/*.log")
        self.data = self.log.read_bytes()

    def flip(self, at, bit):
        self.log.write_bytes(
            self.data[:at] + bytes([self.data[at] ^ 1 << bit]) + self.data[at + 1 :]
        )

    def originals(self):
        with Deduplicator(None, self.path) as dedup:
            return dedup.info().originals

    def assert_refused(self):
        evidence = {log: log.read_bytes() for log in self.path.glob("task-0/*.log")}
        for _ in range(2):
            with pytest.raises(DamagedStateError, match="write-ahead log"):
                self.originals()
        assert {log: log.read_bytes() for log in self.path.glob("task-0/*.log")} == evidence


@pytest.fixture
def killed(tmp_path):
    texts, starts = [post.text for post in new_posts(WRITES * EACH)], []
    with Deduplicator(None, tmp_path / "open") as dedup:
        [log] = tmp_path.glob("open/task-0/*.log")
        for first in range(0, len(texts), EACH):
            starts.append(log.stat().st_size)
            dedup.check_many(texts[first : first + EACH])
        return Killed(shutil.copytree(tmp_path / "open", tmp_path / "killed"), starts)


@pytest.mark.parametrize("is_noted", [True, False])
def test_a_flip_before_the_last_write_is_damage(killed, is_noted):
    if not is_noted:
        (killed.path / "task-0" / MARKER).unlink()
    headers = killed.starts[0], 2**15, killed.starts[-2]
    places = (0, 0), (LENGTH, 0), (LENGTH + 1, 6), (KIND, 0), (KIND, 2), (KIND, 7), (8, 0), (900, 4)
    for header in headers:
        for offset, bit in places:
            killed.flip(header + offset, bit)
            killed.assert_refused()
    killed.log.write_bytes(killed.data)
    assert killed.originals() == WRITES * EACH


@on_linux
def test_a_flip_in_a_last_write_that_was_complete_is_damage(killed):
    for offset in LENGTH + 1, 900:
        killed.flip(killed.starts[-1] + offset, 6)
        killed.assert_refused()


@pytest.mark.parametrize("kept", [0, 3, 900])
@pytest.mark.parametrize("has_its_size", [False, True])
def test_a_torn_last_write_is_all_that_is_lost(killed, kept, has_its_size):
    torn = killed.data[: killed.starts[-1] + kept]
    killed.log.write_bytes(torn.ljust(len(killed.data), b"\0") if has_its_size else torn)
    assert [killed.originals(), killed.originals()] == [(WRITES - 1) * EACH] * 2


@on_linux
def test_a_log_that_is_cut_emptied_or_missing_is_damage(killed):
    for size in killed.starts[-1] - 1, killed.starts[2], 0:
        killed.log.write_bytes(killed.data[:size])
        killed.assert_refused()
    killed.log.unlink()
    killed.assert_refused()


def test_a_power_cut_may_take_several_writes_but_not_the_log(killed, monkeypatch):
    monkeypatch.setattr(wal, "_boot_id", lambda: b"another")
    killed.log.unlink()
    killed.assert_refused()
    killed.log.write_bytes(killed.data[: killed.starts[2] + 10])
    assert killed.originals() == 2 * EACH


def test_a_closed_index_does_not_need_its_empty_log(killed):
    killed.originals()
    [log] = killed.path.glob("task-0/*.log")
    log.unlink()
    assert killed.originals() == WRITES * EACH


def test_tag_refuses_a_damaged_log(killed):
    killed.flip(900, 0)
    done = tag("--state-dir", killed.path, stdin=jsonl({"text": "a b c"}))
    assert (done.returncode, bool(done.stdout)) == (1, False)
    assert "write-ahead log" in str(done.stderr)
