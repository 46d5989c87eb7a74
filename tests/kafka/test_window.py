"""Expiry as Kafka sees it: record timestamps, idle partitions and the changelog's length."""

import json
import shutil
import time

from tests.kafka.harness import (
    POST,
    as_json,
    feed,
    statuses,
    tagged_by_file,
    verdict_of,
    wait_until,
)

START_MS = int(time.time() - 86_400) * 1000


def timed(count, step_ms):
    posts = map(json.loads, feed(count))
    return [as_json(**post, ts=START_MS + n * step_ms) for n, post in enumerate(posts)]


def test_the_window_goes_by_record_timestamps(pipeline):
    pipeline.create()
    for id, minutes in enumerate([0, 60, 61, 62]):
        pipeline.send([as_json(id, POST)], timestamp=START_MS + minutes * 60_000)
    pipeline.run("--window", "1h")
    assert statuses(pipeline.read()) == "udud"


def test_an_idle_partition_does_not_stall_expiry_and_a_trimmed_changelog_restores(pipeline):
    values, options = timed(40_000, step_ms=100), ["--window", "5m", "--time-field", "ts"]
    worker = pipeline.create(inputs=2).start(*options).wait_for("tasks", state="active")
    with pipeline.trickle(values[:35_000]):
        pass
    worker.wait_for("messages_total", 35_000)
    wait_until(lambda: pipeline.first_offset(pipeline.changelog) > 0, "a trim")
    assert 0 < worker.metric("index_entries") < 6000
    worker.stop()

    shutil.rmtree(pipeline.folder / "state")
    pipeline.send(values[35_000:])
    pipeline.run(*options)
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values, *options)


def test_the_size_limit_evicts_early_with_a_metric_and_a_warning(pipeline):
    pipeline.create().send(feed(20_000))
    worker = pipeline.start("--max-state-size", "2MB").wait_for("evicted_originals_total")
    assert "--max-state-size dropped" in worker.stop()
