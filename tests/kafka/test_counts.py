"""Copy numbers, summaries and their tombstones, on a real broker."""

import json
import shutil
from collections import defaultdict
from itertools import islice

import pytest

from stream_dedup.demo.feed import posts, with_trends
from tests.kafka.harness import (
    POST,
    QUICK_SESSION,
    as_json,
    tagged_by_file,
    verdict_of,
    wait_until,
)

START_MS = 1_800_000_000_000


@pytest.fixture
def counts(pipeline):
    return f"{pipeline.output}-counts"


def timed(count):
    feed = enumerate(islice(with_trends(posts()), count))
    return [as_json(p.id, p.text, ts=START_MS + 100 * n, by=n % 30) for n, p in feed]


def summaries_of(values, verdicts):
    rows, waves = list(map(json.loads, values)), defaultdict(list)
    by_id = {row["id"]: row for row in rows}
    for row, verdict in zip(rows, verdicts, strict=True):
        if verdict["status"] == "duplicate" or verdict["reason"] == "allowed":
            waves[verdict["duplicate_of"] or verdict["similar_to"]].append(row)
    return {
        id: {
            "id": id,
            "scope": None,
            "copies": len(copies),
            "authors": len({row["by"] for row in [by_id[id], *copies]}),
            "first_time": by_id[id]["ts"],
            "last_time": copies[-1]["ts"],
        }
        for id, copies in waves.items()
    }


def test_counts_after_kills_a_lost_disk_and_a_failover_are_those_of_tag(pipeline, counts):
    values = timed(30_000)
    policy = ["--count", "--allow", "2", "--window-from", "last", "--window", "5m"]
    policy += ["--time-field", "ts"]
    options = [*policy, *QUICK_SESSION, "--counts-topic", counts, "--author-field", "by"]

    def kill_under_load(worker, part):
        with pipeline.trickle(values[6000 * part : 6000 * (part + 1)], per_second=8000):
            worker.wait_for("messages_total", 3000)
            if part == 2:  # so that the lost disk is restored from a changelog without its start
                wait_until(lambda: pipeline.first_offset(pipeline.changelog) > 0, "a trim")
            worker.kill()

    pipeline.create()
    for part in range(3):
        kill_under_load(pipeline.start(*options).wait_for("tasks", state="active"), part)
    shutil.rmtree(pipeline.folder / "state")
    active = pipeline.start(*options).wait_for("tasks", state="active")
    pipeline.start(*options, state="standby").wait_for("tasks", state="standby")
    kill_under_load(active, 3)
    pipeline.send(values[24_000:])
    pipeline.wait_until_processed()

    verdicts = tagged_by_file(values, *policy)
    assert list(map(verdict_of, pipeline.read())) == verdicts
    records = [(each.key().decode(), each.value()) for each in pipeline.read(counts)]
    expected = summaries_of(values, verdicts)
    assert {key: json.loads(value) for key, value in records if value} == expected
    assert max(each["copies"] for each in expected.values()) > 100

    end_ms, compacted = json.loads(values[-1])["ts"], dict(records)
    ages_s = {id: (end_ms - each["last_time"]) / 1000 for id, each in expected.items()}
    assert min(age for id, age in ages_s.items() if compacted[id] is None) > 300
    assert max(age for id, age in ages_s.items() if compacted[id]) < 1000


def test_scopes_of_a_key_and_a_field_have_summaries_of_their_own(pipeline, counts):
    pipeline.create(inputs=2)
    for key, host in (b"\xff", "a"), (b"k", "a"), (b"k", "b"):
        pipeline.send([as_json(id, POST, host=host) for id in (1, 2)], key=key, timestamp=5)
    pipeline.run("--scope", "key", "--scope", "field:host", "--counts-topic", counts)

    assert not any("copy" in verdict_of(each) for each in pipeline.read())
    found = {each.key(): json.loads(each.value()) for each in pipeline.read(counts)}
    same = {"id": "1", "copies": 1, "authors": None, "first_time": 5, "last_time": 5}
    scopes = [["a", "0xff"], ["a", "k"], ["b", "k"]]
    assert sorted(found.values(), key=str) == [same | {"scope": scope} for scope in scopes]
    assert all(key.startswith(b"1@") for key in found)
