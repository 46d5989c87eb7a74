"""What a take-over carries on from the old group and what it must not, on Apache Kafka."""

import json
from collections import defaultdict
from contextlib import contextmanager

import pytest
from confluent_kafka import Producer, TopicPartition

from tests.kafka.harness import (
    POST,
    as_json,
    error_in,
    feed,
    noise,
    statuses,
    verdict_of,
    wait_until,
)
from tests.kafka.test_warm_start import LAST, OTHER, check, successor
from tests.monitor.api_client import Client
from tests.monitor.reports import TOKEN

WARNING = "Tornado warning issued for {} County until 9 PM, take shelter now and avoid all windows"
DRAFT = "The council votes on the new library next Tuesday evening"
FINAL = "Rain has put off the opening of the summer market"
TASKS, SHARDS = ["--scope", "field:room", "--tasks", "2"], ["--shards", "2"]
BY_KEY = ["--scope", "key"]


def send(pipeline, *posts):
    """All in one scope. Under --scope key it is not the first task's."""
    values = [as_json(id, text, room="b") for id, text in posts]
    pipeline.send(values, key="b", partition=1)


@contextmanager
def running(pipeline, *options):
    """The old group, once it holds the post `last`."""
    worker = pipeline.start(*options, "--api-token", TOKEN).wait_for("tasks", state="active")
    client = Client(worker.port)
    wait_until(lambda: client.original("last").status == 200)
    yield client
    worker.stop()


def leave_a_transaction_open(pipeline):
    """As a killed worker of the last task does. No test would outlast its timeout."""
    task = max(pipeline.admin.list_topics().topics[pipeline.changelog].partitions)
    for_long = {"transactional.id": f"{pipeline.group}-{task}", "transaction.timeout.ms": 900_000}
    killed = Producer(pipeline.client | for_long)
    killed.init_transactions()
    killed.begin_transaction()
    for topic in pipeline.output, pipeline.changelog:
        killed.produce(topic, b"never committed")
    with pipeline.consumer(pipeline.group) as member:
        offset = TopicPartition(pipeline.input, 1, 0)
        killed.send_offsets_to_transaction([offset], member.consumer_group_metadata())
    killed.flush()


def named(pipeline):
    return {json.loads(m.value())["id"]: verdict_of(m)["duplicate_of"] for m in pipeline.read()}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (SHARDS, SHARDS),
        ([*BY_KEY, "--guarantee", "at-least-once"], TASKS),
        (TASKS, BY_KEY),
    ],
    ids=["shards to shards", "key to tasks", "tasks to key"],
)
def test_only_what_was_shown_and_not_forgotten_hides_posts_or_keeps_its_summary(pipeline, old, new):
    counts = "--counts-topic", f"{pipeline.output}-counts"
    pipeline.create(inputs=2)
    send(pipeline, *((f"filler {n}", noise(40, n)) for n in range(300)))  # to the second shard
    send(pipeline, ("kept", POST), ("its copy", POST), ("shown", WARNING.format("Marlow")))
    send(pipeline, ("hidden", WARNING.format("Denton")), ("edited", DRAFT), ("edited", FINAL))
    send(pipeline, ("erased", OTHER), ("echo", OTHER), ("last", LAST))
    with running(pipeline, *old, *counts, "--ignore-changes") as client:
        assert client.forget("erased").status == 204
    assert named(pipeline)["hidden"] == "shown"
    leave_a_transaction_open(pipeline)

    texts = [POST, WARNING.format("Marlow"), WARNING.format("Denton"), DRAFT, FINAL, OTHER]
    send(pipeline, *enumerate(texts))
    pipeline.run(*successor(pipeline), *new, *counts, state="new")
    found = named(pipeline)
    assert [found[n] for n in range(len(texts))] == ["kept", "shown", None, None, "edited", None]
    copies = defaultdict(list)
    for each in pipeline.read(counts[1]):
        copies[each.key().split(b"@")[0]].append(json.loads(each.value() or "{}").get("copies"))
    assert copies == {b"kept": [1, 2], b"shown": [1, None, 1], b"erased": [1, None], b"edited": [1]}


def test_an_edit_that_only_the_new_settings_see_ends_the_earlier_text(pipeline):
    pipeline.create().send([as_json("a", POST, body=DRAFT), as_json("a", POST, body=FINAL)])
    pipeline.run()
    pipeline.send([as_json("b", POST, body=DRAFT), as_json("c", POST, body=FINAL)])
    pipeline.run(*successor(pipeline), "--text-field", "body", state="new")
    assert statuses(pipeline.read()) == "uduu"


def test_without_the_old_changelog_it_warns_and_hides_nothing(pipeline):
    pipeline.create().send([as_json("a", POST), as_json("b", POST)])
    pipeline.set_offset(1)
    assert "nothing says what the old group showed" in check(pipeline, *successor(pipeline)).stdout
    assert "nothing says what the old group showed" in pipeline.run(*successor(pipeline))
    assert named(pipeline) == {"b": None}


def test_it_refuses_to_resume_once_the_old_group_has_forgotten_a_post_that_it_may_hold(pipeline):
    pipeline.create().send([*feed(1000), as_json("last", LAST)])
    pipeline.run()
    pipeline.run(*successor(pipeline), "--text-field", "absent", state="new", code=1)
    with running(pipeline) as client:
        assert client.forget("last").status == 204
    assert "may have forgotten" in error_in(pipeline.run(*successor(pipeline), state="new", code=1))
