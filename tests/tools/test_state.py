import json
import random
import shutil
from contextlib import closing

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config, Deduplicator, StateError
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.index.interface import Changes
from stream_dedup.store.audit import audit
from stream_dedup.store.inspect import Existing
from stream_dedup.store.open import LocalIndex, open_engine
from stream_dedup.store.segments import reading
from stream_dedup.store.segments.filters import Bloom
from tests.files.helpers import BREAD, STORM, jsonl, statuses, tag
from tests.kafka import harness
from tests.tools.texts import AD_SETTINGS, ADS, words

SMALL = Config(memory="256MB")  # so that most of the originals are sealed
ORIGINALS = 40_000
HERE = "--state-dir", "state"


def text(n):
    return words(0, 8, f"t{n}w")


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large")
    with Deduplicator(SMALL, path) as dedup:
        dedup.check_many(map(text, range(ORIGINALS)), ids=range(ORIGINALS))
        dedup.check_state()
    return path


@pytest.fixture
def sealed(large, tmp_path):
    return shutil.copytree(large, tmp_path / "state")


@pytest.fixture
def state(tmp_path):
    rows = jsonl({"id": 1, "text": STORM}, {"id": 2, "text": BREAD}, {"id": 3, "text": STORM})
    assert tag("--state-dir", tmp_path / "state", stdin=rows).returncode == 0
    return tmp_path / "state"


def test_info_gives_the_recipe_and_the_counts(tool, state):
    found = tool("state", "info", *HERE, "--json").json
    assert (found["format"], found["owner"], found["recipe"]["shingle"]) == (3, {}, "word:2")
    [task] = found["tasks"]
    assert task.pop("disk_bytes") > 0
    assert task == {
        "task": 0,
        "messages": 3,
        "originals": 2,
        "evicted_early": 0,
        "event_time_ms": None,
    }
    lines = tool("state", "info", *HERE).lines
    assert {"shingle word:2", "owner tag or the Python API"} <= set(lines)
    assert lines[-1].startswith("0 3 2 0 ")


def test_the_settings_come_from_the_directory(tool, tmp_path):
    tag("--config", AD_SETTINGS, "--state-dir", tmp_path / "state", ADS)
    assert '"kind": "point"' in " ".join(tool("state", "info", *HERE).lines)
    assert "sound, with 4 original(s)" in tool("state", "check", *HERE).out
    assert "forgot 1 original(s)" in tool("state", "forget", *HERE, "bike").out


def test_a_forgotten_original_suppresses_nothing_and_the_others_still_do(tool, state):
    assert tool("state", "forget", *HERE, 1).lines == ["forgot 1 original(s) with the id 1"]
    again = [{"text": STORM + " at least"}, {"text": BREAD}, {"text": STORM}]
    done = tag("--state-dir", state, stdin=jsonl(*again))
    assert statuses(done.stdout) == ["unique", "duplicate", "duplicate"]
    assert json.loads(done.stdout.splitlines()[2])["dedup"]["duplicate_of"] != "1"


def test_ids_without_an_original_are_named_after_the_rest_are_forgotten(tool, state):
    done = tool("state", "forget", *HERE, 3, 2, "typo", code=1)
    assert done.lines == ["forgot 1 original(s) with the id 2"]
    assert "no original has the id '3', 'typo'" in done.err
    assert "no original has the id '2'" in tool("state", "forget", *HERE, 2, code=1).err


def test_a_sealed_original_stays_forgotten_as_the_index_grows(tool, sealed):
    tool("state", "forget", *HERE, 5)
    with Deduplicator(SMALL, sealed) as dedup:
        dedup.check_many(map(text, range(ORIGINALS, 2 * ORIGINALS)))
        dedup.check_state()
    with Deduplicator(SMALL, sealed) as dedup:
        assert [dedup.query(text(n)).duplicate_of for n in (4, 5, 6)] == ["4", None, "6"]


def test_looking_expires_nothing_that_a_long_window_holds(tool, tmp_path):
    config, days = Config(window="9000d"), range(0, 5000 * 86_400, 86_400)
    with Deduplicator(config, tmp_path / "state") as dedup:
        dedup.check_many(map(text, range(5000)), ids=range(5000), times=days)
    tool("state", "check", *HERE)
    tool("state", "forget", *HERE, 1)
    [task] = tool("state", "info", *HERE, "--json").json["tasks"]
    assert (task["messages"], task["originals"]) == (5000, 5000)
    with Deduplicator(config, tmp_path / "state") as dedup:
        assert dedup.query(text(0), time=days[-1]).duplicate_of == "0"


def test_an_index_that_has_expired_originals_is_sound_and_cannot_forget_them(tool, tmp_path):
    with Deduplicator(Config(window="1h", memory="256MB"), tmp_path / "state") as dedup:
        every = range(ORIGINALS)
        dedup.check_many(map(text, every), ids=every, times=every)
    tool("state", "check", *HERE)
    done = tool("state", "forget", *HERE, 0, ORIGINALS - 1, code=1)
    assert "no original has the id '0'." in done.err


def test_a_restore_that_lacks_live_originals_is_incomplete_until_its_floor_passes_them(
    tool, tmp_path
):
    with (
        open_engine(SMALL, None) as source,
        closing(LocalIndex(SMALL, tmp_path / "state")) as local,
    ):
        batches = (Batch([text(n)], [str(n)]) for n in range(3))
        *_, kept = (source.decide(source.prepare(batch)).changes for batch in batches)
        local.engine.apply(kept, checkpoint=b"a place in the changelog")
    done = tool("state", "check", *HERE, code=1)
    assert "originals 0 to 1 are missing. Either its restore is unfinished, or" in done.out
    assert "a rebuild cannot bring them back" in " ".join(done.err.split())
    assert "backup, or start afresh" not in done.err

    with closing(LocalIndex(SMALL, tmp_path / "state")) as local:
        index = local.index
        index.commit(Changes.none(index.ledger), checkpoint=b"")
        with pytest.raises(StateError, match="damaged: originals 0 to 1 are missing"):
            audit(index)
        index.commit(Changes.none(replace(index.ledger, floor=2)), checkpoint=b"further on")
    assert "sound, with 1 original(s)" in tool("state", "check", *HERE).out


def test_check_passes_a_sound_index(tool, sealed):
    assert tool("state", "check", *HERE).lines == ["task 0: sound, with 40,000 original(s)"]


def test_check_finds_a_flipped_bit_in_any_table_file(tool, large, tmp_path):
    names = [path.name for path in (large / "task-0").glob("*.sst")]
    assert len(names) > 2
    for name in names:
        shutil.rmtree(tmp_path / "state", ignore_errors=True)
        file = shutil.copytree(large, tmp_path / "state") / "task-0" / name
        data = bytearray(file.read_bytes())
        data[random.Random(1).randrange(len(data) // 4) if len(data) > 10**5 else 0] ^= 1
        file.write_bytes(data)
        done = tool("state", "check", *HERE, code=1)
        assert "is damaged" in done.out
        assert "backup" in done.err


@pytest.mark.parametrize("lost", ["task-0/*.sst", "task-0/CURRENT", "task-0", "stream-dedup.json"])
def test_check_finds_a_lost_file(tool, sealed, lost):
    path = max(sealed.glob(lost), key=lambda path: path.stat().st_size)
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    done = tool("state", "check", *HERE, code=1)
    assert "is damaged" in done.out or "is missing" in done.out + done.err


@pytest.mark.parametrize(
    ("reader", "spoil", "fault"),
    [
        ("read_postings", lambda postings: postings[::-1], "out of order"),
        ("read_postings", lambda postings: postings | np.uint64(2**24 - 1), "names no original"),
        ("read_filter", lambda bloom: Bloom(len(bloom.words)), "hides some of its keys"),
    ],
)
def test_the_audit_finds_parts_that_disagree_under_good_checksums(
    sealed, monkeypatch, reader, spoil, fault
):
    read = getattr(reading, reader)
    with closing(Existing(sealed, SMALL.memory_bytes)) as state, state.index(0) as index:
        index.settle()
        monkeypatch.setattr(reading, reader, lambda *arguments: spoil(read(*arguments)))
        with pytest.raises(StateError, match=fault):
            audit(index)


def test_the_audit_finds_bitmaps_that_would_hide_their_originals(sealed, monkeypatch):
    with closing(Existing(sealed, SMALL.memory_bytes)) as state, state.index(0) as index:
        index.settle()
        monkeypatch.setattr(reading, "read_bitmaps", lambda *arguments: arguments[-1].fill(0))
        with pytest.raises(StateError, match="differ from its records"):
            audit(index)


@pytest.mark.parametrize("action", [["info"], ["check"], ["forget", "1"]])
def test_what_is_no_free_state_directory_is_refused_and_left_as_it_was(tool, tmp_path, action):
    assert "name the directory" in tool("state", *action, code=2).err
    assert "there is no directory" in tool("state", *action, *HERE, code=1).err
    assert "holds no state" in tool("state", *action, "--state-dir", ".", code=1).err
    assert not list(tmp_path.iterdir())
    with Deduplicator(state_dir=tmp_path / "state"):
        assert "in use" in tool("state", *action, *HERE, code=1).err


def test_a_workers_directory_can_be_read_but_not_made_to_differ_from_its_changelog(
    tool, brokers, tmp_path
):
    with closing(harness.Pipeline(brokers, tmp_path)) as pipeline:
        pipeline.create(2).send([harness.as_json(1, STORM), harness.as_json(2, BREAD)], None, 2)
        pipeline.run("--scope", "key")

        found = tool("state", "info", *HERE, "--json").json
        assert found["owner"]["group"] == pipeline.group
        assert [(each["task"], each["originals"]) for each in found["tasks"]] == [(0, 1), (1, 1)]
        assert "changelog may be ahead" in tool("state", "info", *HERE).out
        assert len(tool("state", "check", *HERE).lines) == 2
        assert "--forget-tombstones" in tool("state", "forget", *HERE, 1, code=1).err
        with pytest.raises(StateError, match="belongs to"):
            Deduplicator(Config(scope="key"), tmp_path / "state")

        (tmp_path / "state/task-1/CURRENT").unlink()
        assert "rebuilds a damaged task" in tool("state", "check", *HERE, code=1).err
        pipeline.send([harness.as_json(3, STORM), harness.as_json(4, BREAD)], None, 2)
        pipeline.run("--scope", "key")
        assert sorted(harness.statuses(pipeline.read())) == list("dduu")
        tool("state", "check", *HERE)
