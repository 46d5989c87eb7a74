"""What a release wrote opens in every later one. Never replace a fixture: add another."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import msgspec
import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.kafka.changelog.commit import Delta
from stream_dedup.kafka.changelog.records import Assembler, encode
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.store.budget import Budget
from stream_dedup.store.disk.directory import stored_manifest
from tests.compatibility.make_fixture import POSITION
from tests.kafka.harness import as_json, verdict_of


def unpacked(name, folder):
    shutil.unpack_archive(Path(__file__).with_name(f"{name}.tar.xz"), folder / "stored")
    return folder / "stored"


@pytest.fixture(params=[1, 2, 3])
def stored(request, tmp_path):
    return unpacked(f"format-{request.param}", tmp_path)


def copies_and_originals(stored):
    """A near and an exact copy of every post. The first post was forgotten."""
    texts, ids, times_ms = zip(*json.loads((stored / "posts.json").read_text()), strict=True)
    copies = [f"{text} #again" for text in texts] + list(texts[1:])
    return copies, times_ms + times_ms[1:], [None, *ids[1:], *ids[1:]]


def test_a_stored_directory_is_whole_and_knows_its_originals(stored):
    copies, _, originals = copies_and_originals(stored)
    with Deduplicator(state_dir=stored / "state") as dedup:
        dedup.check_state()
        assert [verdict.duplicate_of for verdict in dedup.check_many(copies)] == originals


def test_a_stored_directory_knows_its_place_in_kafka(stored):
    manifest, path = stored_manifest(stored / "state"), stored / "state" / "task-0"
    with closing(Replica(path, Config(), Budget(10**9), manifest=manifest)) as replica:
        assert (replica.checkpoint.offset, replica.checkpoint.positions) == (27, {POSITION: 501})


def test_a_delta_without_the_field_for_tallies_has_none():
    written = Delta(0, 1, 0, 0, b"", b"", b"", [], [], {})
    [record] = encode(written[:-1], term=0)
    assert Assembler("changelog", 0).add(1, record).commit == written


def test_a_worker_restores_from_a_stored_changelog(stored, pipeline):
    copies, times_ms, originals = copies_and_originals(stored)
    pipeline.create().create_topic(pipeline.changelog, config={"retention.ms": "-1"})
    records = msgspec.msgpack.decode((stored / "changelog.msgpack").read_bytes())
    pipeline.send(records, topic=pipeline.changelog)
    timed = enumerate(zip(copies, times_ms, strict=True))
    pipeline.send([as_json(number, text, ts=time_ms) for number, (text, time_ms) in timed])
    pipeline.run("--time-field", "ts")
    assert [verdict_of(message)["duplicate_of"] for message in pipeline.read()] == originals
