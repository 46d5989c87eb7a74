"""A state directory that cannot be used says why, and is left as it was."""

import json
import subprocess
import sys

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.errors import DamagedStateError, SettingsError, StateError
from stream_dedup.store.disk.directory import FORMAT_VERSION, StateDirectory
from stream_dedup.store.disk.folder import MANIFEST
from tests.engine.streams import new_posts
from tests.store.helpers import contents

TEXTS = [post.text for post in new_posts(1200)]


@pytest.fixture
def state(tmp_path):
    """Has sealed files and a journal."""
    with Deduplicator(Config(max_state_size="1MB"), tmp_path) as deduplicator:
        for first in range(0, len(TEXTS), 400):
            deduplicator.check_many(TEXTS[first : first + 400])
        deduplicator.check_state()
    return tmp_path


def assert_refused_unchanged(state, error, message, **settings):
    before = contents(state)
    with pytest.raises(error, match=message):
        Deduplicator(Config(**settings), state)
    assert contents(state) == before


def assert_remembers(state, **settings):
    with Deduplicator(Config(**settings), state) as deduplicator:
        assert all(verdict.is_duplicate for verdict in deduplicator.check_many(TEXTS))


def test_another_scope_or_other_features_are_refused_by_name(state):
    for message, settings in {
        "scope is 'global' there": {"scope": "key"},
        r"features is \(\) there": {"features": [{"field": "a"}]},
    }.items():
        assert_refused_unchanged(state, SettingsError, message, **settings)
    assert_remembers(state)


def test_settings_that_leave_hashes_alone_may_change(state):
    assert_remembers(state, window="1h", memory="300MB", containment=0.95)


def test_a_newer_format_asks_for_an_upgrade(state):
    newer = FORMAT_VERSION + 1
    (state / MANIFEST).write_text(json.dumps({"format": newer, "other": "members"}))
    assert_refused_unchanged(state, StateError, f"has format {newer}.*upgrade stream-dedup")


def test_a_newer_recipe_is_refused(state):
    manifest = json.loads((state / MANIFEST).read_text())
    manifest["recipe"]["version"] += 1
    (state / MANIFEST).write_text(json.dumps(manifest))
    assert_refused_unchanged(state, SettingsError, "has recipe 4.*upgrade stream-dedup")


def test_the_directory_of_a_kafka_group_is_refused(state):
    manifest = json.loads((state / MANIFEST).read_text()) | {"owner": {"group": "feed"}}
    (state / MANIFEST).write_text(json.dumps(manifest))
    assert_refused_unchanged(state, StateError, "belongs to group feed")


def test_a_directory_in_use_is_refused_until_its_holder_is_killed(state):
    hold = "import sys, stream_dedup as s; d = s.Deduplicator(None, sys.argv[1]); "
    hold += "d.check('written before the kill', id='last'); print(flush=True); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, state], **pipes) as holder:
        assert holder.stdout.readline()
        with pytest.raises(StateError, match="in use by another process"):
            Deduplicator(None, state)
        holder.kill()
    with Deduplicator(None, state) as deduplicator:
        assert deduplicator.check("written before the kill").duplicate_of == "last"


def test_a_locked_directory_is_left_unchanged(state):
    with StateDirectory(state):
        assert_refused_unchanged(state, StateError, "in use")


@pytest.mark.parametrize("written", [b"", b"\xff\xfe", b"[]", b'{"format": 1}'])
def test_a_damaged_manifest_is_named(state, written):
    (state / MANIFEST).write_bytes(written)
    assert_refused_unchanged(state, DamagedStateError, f"{MANIFEST} is damaged")


def test_a_missing_manifest_is_named(state):
    (state / MANIFEST).unlink()
    assert_refused_unchanged(state, DamagedStateError, f"{MANIFEST} is missing")


def flip_a_byte(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 3] ^= 1
    file.write_bytes(data)


DAMAGE = {
    "a missing CURRENT": ("CURRENT", lambda file: file.unlink()),
    "a garbled CURRENT": ("CURRENT", lambda file: file.write_text("?")),
    "an empty MANIFEST": ("MANIFEST-*", lambda file: file.write_text("")),
    "missing files": ("*.sst", lambda file: file.unlink()),
    "cut files": ("*.sst", lambda file: file.write_bytes(file.read_bytes()[:500])),
    "flipped bits": ("*.sst", flip_a_byte),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_a_damaged_index_is_reported_and_its_data_kept(state, name):
    pattern, damage = DAMAGE[name]
    for file in list(state.glob(f"task-0/{pattern}")):
        damage(file)
    data = {file: held for file, held in contents(state).items() if file.suffix == ".sst"}
    for _ in range(2):  # the first try must neither keep the lock nor start afresh
        with pytest.raises(DamagedStateError, match="task-0 is damaged"):
            assert_remembers(state)
    assert data.items() <= contents(state).items()


def test_a_file_in_place_of_the_directory_is_refused(tmp_path):
    (tmp_path / "file").write_text("mine")
    with pytest.raises(StateError, match=r"cannot use .*file for state"):
        Deduplicator(None, tmp_path / "file")
