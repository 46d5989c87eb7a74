"""The texts, stories and kept copies that a release wrote are there in every later one."""

import json

import msgspec
import pytest

from stream_dedup.kafka.changelog.records import CLAIM
from tests.compatibility.make_review import BRIDGE, OPTIONS, post, said_of
from tests.compatibility.test_formats import unpacked
from tests.kafka.harness import verdict_of
from tests.monitor.commands import stream_dedup


@pytest.fixture
def stored(tmp_path):
    return unpacked("format-3-review", tmp_path)


def assert_says_what_the_release_said(state, stored):
    said = json.loads((stored / "said.json").read_text())
    for now, then in zip(said_of(state), said, strict=True):
        assert {member: now.get(member) for member in then} == then


def test_a_stored_directory_is_whole_and_answers_as_it_did(stored):
    assert {".texts", ".entry", ".sst"} <= {file.suffix for file in stored.glob("state/task-0/*")}
    stream_dedup("state", "check", "--state-dir", stored / "state")
    assert_says_what_the_release_said(stored / "state", stored)


def test_a_stored_changelog_gives_the_same_index_and_its_stories_go_on(stored, pipeline):
    logged = dict(msgspec.msgpack.decode((stored / "changelog.msgpack").read_bytes()))
    pipeline.create().create_topic(pipeline.changelog, config={"retention.ms": "-1"})
    pipeline.send(in_place(logged), pipeline.changelog)
    pipeline.run(*OPTIONS)
    assert_says_what_the_release_said(pipeline.folder / "state", stored)

    retold = "Engineers find rusty cables on the closed harbour bridge"
    pipeline.send([post("a", "ben", f"{BRIDGE} #traffic"), post("b", "ben", retold)])
    pipeline.run(*OPTIONS, "--counts-topic", counts := f"{pipeline.output}-counts")
    verdicts = [(each["status"], each["story"]) for each in map(verdict_of, pipeline.read())]
    assert verdicts == [("duplicate", "first"), ("unique", "first")]
    summary = json.loads(pipeline.read(counts)[-1].value())
    assert (summary["messages"], summary["lead"]) == (7, "copy")


def in_place(logged):
    """The transactions' markers are gone. Claims make up for them, so that the next term is new."""
    return [*logged.values(), *[CLAIM] * (max(logged) + 1 - len(logged))]
