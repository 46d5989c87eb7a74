"""Watched values and the latest message of a scope, across a lost disk and an export."""

import pytest

from tests.kafka.harness import as_json, statuses
from tests.monitor.commands import stream_dedup

FLAGS = "--preset", "alerts", "--scope", "field:host", "--against", "latest"
FLAGS += "--watch", "code", "--pass", "level=fatal", "--time-field", "at"


def alert(host, second, code=500, **more):
    return as_json(
        host, f"No report for {second} s", host=host, code=code, at=2 * 10**9 + second, **more
    )


BEFORE = [alert("a", 0), alert("a", 20), alert("b", 0), alert("c", 0), alert("c", 1, level="fatal")]


@pytest.mark.parametrize("spread", [(), ("--tasks", "2")], ids=str)
def test_another_disk_knows_each_scopes_latest_message_and_when_it_last_came(pipeline, spread):
    pipeline.create().send(BEFORE)
    pipeline.run(*FLAGS, *spread)
    pipeline.send([alert("a", 10, 200), alert("a", 30, 200), alert("b", 9), alert("c", 9)])
    pipeline.run(*FLAGS, *spread, state="another disk")
    assert statuses(pipeline.read()) == "uduuu" + "uudu"


def test_shards_follow_the_latest_message_too(pipeline):
    flags = *FLAGS[:2], *FLAGS[4:], "--shards", "2"
    pipeline.create().send(BEFORE[:2])
    pipeline.run(*flags)
    pipeline.send([alert("a", 10, 200), alert("a", 30, 200), alert("a", 31, 200)])
    pipeline.send([alert("a", 32, level="fatal"), alert("a", 33, 200)])
    pipeline.run(*flags, state="another disk")
    assert statuses(pipeline.read()) == "ud" + "uuduu"


def test_an_export_carries_them_to_a_new_group(pipeline):
    state, backup = pipeline.folder / "tagged", pipeline.folder / "backup.jsonl"
    stream_dedup("tag", *FLAGS, "--state-dir", state, input=b"\n".join(BEFORE).decode())
    backup.write_text(stream_dedup("state", "export", "--state-dir", state).stdout)
    pipeline.create().send([alert("a", 30, 200), alert("b", 30), alert("c", 30)])
    pipeline.run(*FLAGS, "--preload", backup)
    assert statuses(pipeline.read()) == "udu"
