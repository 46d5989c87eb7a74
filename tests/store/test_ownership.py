"""Only what is provably ours is deleted, or written over."""

import json
import os
import shutil
from pathlib import Path

import pytest
import rocksdict

from stream_dedup import Config, Deduplicator
from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.store.disk import directory
from stream_dedup.store.disk.directory import StateDirectory
from stream_dedup.store.disk.folder import MANIFEST, MARKER, remove_index
from tests.files.helpers import STORM
from tests.store.helpers import contents, plant


@pytest.fixture
def state(tmp_path):
    with Deduplicator(None, tmp_path / "state") as dedup:
        dedup.check(STORM)
    return tmp_path / "state"


def originals(state):
    with Deduplicator(None, state) as dedup:
        return dedup.info().originals


def clear(state):
    with StateDirectory(state) as held:
        held.clear()


def test_clearing_deletes_our_files_and_no_others(state):
    mine = plant(
        state,
        *("task-1-notes/a.txt", "task-1/LOG", "task-01/CURRENT", "task-2", "new-task-0/a.txt"),
        *("task-0/notes.log", "task-0/my-staging.tmp", "task-0/old/000004.sst"),
        *(f"{MANIFEST}.new", "stream-dedup.reserve"),
    )
    assert originals(state) == 1
    clear(state)
    assert contents(state).keys() == {*mine, state / "task-0/stream-dedup.unfinished"}
    with Deduplicator(Config(max_state_size="4MB"), state) as dedup:
        assert dedup.info().originals == 0
        dedup.check_many(f"{n} a{n} b{n} c{n}" for n in range(2000))  # enough for a reserve
    assert mine.items() <= contents(state).items()


def test_clearing_leaves_nothing_of_a_directory_that_is_all_ours(state):
    clear(state)
    assert os.listdir(state) == []


def users_database(path):
    rocksdict.Rdict(str(path)).close()


@pytest.mark.parametrize("make", [lambda path: plant(path, "LOG"), users_database, Path.touch])
def test_what_a_user_has_under_a_tasks_name_is_neither_opened_nor_removed(state, make):
    shutil.rmtree(state / "task-0")
    make(state / "task-0")
    before = contents(state)
    for use in originals, lambda state: remove_index(state / "task-0"):
        with pytest.raises(StateError, match="task-0 is in the way") as refusal:
            use(state)
        assert not isinstance(refusal.value, DamagedStateError)
    assert contents(state) == before


@pytest.mark.parametrize("name", ["2024.log", "LOG.old.mine", "000099.sst/a.txt"])
def test_a_users_file_that_rocksdb_would_delete_is_refused(state, name):
    mine = plant(state / "task-0", name)
    with pytest.raises(StateError, match="would be taken for a part of the index"):
        originals(state)
    remove_index(state / "task-0")
    assert mine.items() <= contents(state).items()


def test_a_linked_index_is_used_but_never_deleted(state, tmp_path):
    (state / "task-0").symlink_to((state / "task-0").rename(tmp_path / "elsewhere"))
    with pytest.raises(StateError, match="task-0 is a link"):
        clear(state)
    assert originals(state) == 1


def test_an_unreadable_manifest_without_an_index_is_refused_as_anothers(tmp_path):
    mine = plant(tmp_path, MANIFEST, "task-1/a.txt")
    for use in originals, clear:
        with pytest.raises(StateError, match="another program's") as refusal:
            use(tmp_path)
        assert not isinstance(refusal.value, DamagedStateError)
    assert contents(tmp_path) == mine


def test_an_unreadable_manifest_beside_an_index_is_set_aside(state):
    mine = plant(state, MANIFEST, f"{MANIFEST}.damaged-1")
    clear(state)
    assert sorted(contents(state).values()) == sorted(mine.values())
    assert originals(state) == 0


@pytest.mark.parametrize("is_marked", [True, False])
@pytest.mark.parametrize("garbled", ["CURRENT", "*"])
def test_a_damaged_index_of_ours_is_removed_with_or_without_its_marker(state, is_marked, garbled):
    if not is_marked:
        (state / "task-0" / MARKER).unlink()
    for file in (state / "task-0").glob(garbled):
        file.write_bytes(b"\x07" * 100)
    with pytest.raises(DamagedStateError):
        originals(state)
    remove_index(state / "task-0")
    assert os.listdir(state) == [MANIFEST]


@pytest.mark.parametrize("deletions", [0, 3, 7])
def test_a_removal_that_is_cut_short_leaves_an_empty_index(state, monkeypatch, deletions):
    unlink, allowed = Path.unlink, iter(range(deletions))

    def unlink_or_die(path):
        if next(allowed, None) is None:
            raise KeyboardInterrupt
        unlink(path)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "unlink", unlink_or_die)
        with pytest.raises(KeyboardInterrupt):
            remove_index(state / "task-0")
    assert originals(state) == 0


def test_claiming_raises_an_older_format_and_changes_nothing_else(state, monkeypatch):
    manifest = json.loads((state / MANIFEST).read_text())
    newer = manifest["format"] + 1
    monkeypatch.setattr(directory, "FORMAT_VERSION", newer)
    with pytest.raises(ValueError, match="scope"):
        Deduplicator(Config(scope="field:a"), state)
    assert json.loads((state / MANIFEST).read_text()) == manifest
    assert originals(state) == 1
    assert json.loads((state / MANIFEST).read_text()) == manifest | {"format": newer}
    assert sorted(os.listdir(state)) == [MANIFEST, "task-0"]
