"""Workers that come and go on Apache Kafka: nothing waits for a restore that can be avoided."""

import json
import random
import signal
import sys
from concurrent.futures import Future
from contextlib import closing
from unittest.mock import Mock

import pytest
from confluent_kafka import KafkaError, KafkaException

from stream_dedup.kafka.changelog.follower import Follower
from stream_dedup.kafka.changelog.replica import Checkpoint
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.groups import describe
from stream_dedup.kafka.group.membership import Membership
from stream_dedup.settings.kafka import KafkaSettings
from tests.kafka.harness import (
    POST,
    QUICK_SESSION,
    as_json,
    feed,
    tagged_by_file,
    verdict_of,
    wait_until,
)
from tests.kafka.simulated import SimulatedKafka
from tests.kafka.test_tasks import SCOPE, by_id, expected, in_rooms
from tests.monitor.api_client import Client
from tests.monitor.reports import TOKEN

# Its restore goes on only once the file exists, so that a test can see what happens meanwhile.
HELD_BACK = """
import os, sys, time
from stream_dedup.cli.main import main
from stream_dedup.kafka.changelog.follower import Follower
gate, read = sys.argv.pop(1), Follower.read_slice
Follower.read_slice = lambda *a: read(*a) if os.path.exists(gate) else time.sleep(0.02) or 0
main()
"""


def tasks_of(worker, *states):
    states = states or ("active", "standby", "restoring")
    held = (n for n in range(3) for s in states if worker.metric("task_info", task=str(n), state=s))
    return sorted(held)


@pytest.mark.parametrize("spread", [("--shards", "2"), (*SCOPE, "--tasks", "2")], ids=str)
def test_the_stream_goes_on_while_a_newcomer_restores_and_a_restart_gets_its_disk_back(
    pipeline, spread
):
    values, gate = in_rooms(4000), pipeline.folder / "gate"
    pipeline.create().send(values[:2000])
    pipeline.run(*spread)
    first = pipeline.start(*spread)
    wait_until(lambda: tasks_of(first, "active") == [0, 1, 2])
    second = pipeline.start(*spread, state="2", command=[sys.executable, "-c", HELD_BACK, gate])
    wait_until(lambda: tasks_of(second) == [1])
    pipeline.send(values[2000:])
    first.wait_for("messages_total", 2000)
    assert (second.probe("/readyz"), tasks_of(first, "active")) == ((503, "restoring"), [0, 1, 2])

    gate.touch()
    wait_until(lambda: (tasks_of(first), tasks_of(second, "active")) == ([0, 2], [1]))
    second.stop()
    wait_until(lambda: tasks_of(first, "active") == [0, 1, 2])
    third = pipeline.start(*spread, state="2")
    wait_until(lambda: tasks_of(third, "active") == [1])
    assert third.metric("restored_originals_total") == 0
    assert "giving up" not in third.stop() + first.stop()
    assert describe(pipeline.admin, pipeline.group).members == []
    wanted = tagged_by_file(values, *spread[:-2])
    assert by_id(pipeline.read()) == {
        json.loads(value)["id"]: each for value, each in zip(values, wanted, strict=True)
    }


def test_a_replica_of_a_shard_answers_for_one_that_is_frozen(pipeline):
    values, options = feed(3000), ("--shards", "2", "--replicas", "2")
    pipeline.create().send(values[:1500])
    pipeline.run(*options, state="gone")  # so that the next head has nothing in RAM
    forever = "-X", "session.timeout.ms=300000"
    head = pipeline.start(*options, *forever).wait_for("task_info", role="head", state="active")
    other = pipeline.start(*options, *forever, state="2")
    other.wait_for("tasks", 2, state="active")
    other.process.send_signal(signal.SIGSTOP)
    pipeline.send(values[1500:])
    head.wait_for("messages_total", 1500)
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values)


@pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
def test_replicas_of_tasks_take_over_from_a_worker_that_stops_or_dies(pipeline, guarantee):
    values, is_once = in_rooms(6000), guarantee == "exactly-once"
    options = *SCOPE, "--tasks", "2", "--replicas", "2", "--guarantee", guarantee
    options += tuple(QUICK_SESSION) * is_once
    pipeline.create().send(values[:3000])
    workers = [pipeline.start(*options, state=str(n)) for n in range(2)]
    wait_until(lambda: len(pipeline.read()) == 3000)
    each_one = {"role": "decider", "state": "standby"}
    wait_until(lambda: [each.metric("task_info", **each_one) for each in workers] == [1, 1])
    with pipeline.trickle(values[3000:], per_second=3000):
        workers[0].kill() if is_once else workers[0].stop()
    wait_until(lambda: len(pipeline.read()) >= len(values))
    assert tasks_of(workers[1].wait_for("tasks", 3, state="active")) == [0, 1, 2]
    workers[1].stop()
    came = pipeline.read()
    assert (len(came), by_id(came)) == (len(values), expected(values))


@pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
def test_a_worker_that_wakes_on_a_quiet_input_learns_what_its_successor_forgot(pipeline, guarantee):
    options = *QUICK_SESSION, "--api-token", TOKEN, "--guarantee", guarantee
    pipeline.create().send([as_json("a", POST)])
    first = pipeline.start(*options).wait_for("messages_total")
    second = pipeline.start(*options, state="2").wait_for("tasks", state="standby")
    first.process.send_signal(signal.SIGSTOP)
    wait_until(lambda: Client(second.port).forget("a").status == 204)
    second.stop()
    first.process.send_signal(signal.SIGCONT)
    first.wait_for("aborted_batches_total")
    wait_until(lambda: Client(first.port).original("a").status == 404)


def test_deleted_probe_and_answer_topics_are_made_again(pipeline):
    values = feed(3000)
    pipeline.create().send(values[:1000])
    workers = [pipeline.start("--shards", "2", state=str(n)) for n in range(2)]
    pipeline.wait_until_processed()
    for first, ending in (1000, "probes"), (2000, "answers"):
        name = f"{pipeline.group}-shard-{ending}"
        afresh = [each.log.count("afresh") for each in workers]
        pipeline.admin.delete_topics([name])[name].result()
        pipeline.send(values[first : first + 1000])
        wait_until(
            lambda before=afresh: all(
                each.log.count("afresh") > n for each, n in zip(workers, before, strict=True)
            )
        )
        pipeline.wait_until_processed()
    for worker in workers:
        wait_until(lambda each=worker: each.probe("/readyz")[0] == 200)
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values)


@pytest.mark.parametrize(
    ("code", "goes_by_seats"),
    [(KafkaError.NOT_COORDINATOR, False), (KafkaError._UNSUPPORTED_FEATURE, True)],
)
def test_a_worker_goes_by_seats_only_if_the_broker_will_never_describe_the_group(
    pipeline, code, goes_by_seats
):
    clients = Clients(KafkaSettings(group=pipeline.create().group), pipeline.client)
    (failure := Future()).set_exception(KafkaException(KafkaError(code)))
    clients.admin = lambda _: Mock(
        describe_consumer_groups=lambda *_, **__: {clients.group: failure}
    )
    with closing(Membership(clients, pipeline.input, Division(), 1)) as member:
        member.announce("_")
        wait_until(lambda: member.poll() or member._members[0].seats)
        member.poll()
        assert member.share("_") == (({0}, {0}, False) if goes_by_seats else None)


def test_a_loop_whose_every_step_is_slow_still_learns_its_share(monkeypatch):
    monkeypatch.setattr("stream_dedup.kafka.group.membership.time", clock := Mock())
    clock.monotonic.return_value = 0
    member = Membership(SimulatedKafka(random.Random(1), None), "seats", Division(), 1)
    member.announce("W")
    for now in 10, 20, 30:
        clock.monotonic.return_value = now
        member.poll()
    assert member.share("W").owned == {0}


def test_a_follower_catches_up_on_a_stream_whose_end_is_never_reported(monkeypatch):
    clock, consumer = Mock(), Mock(consume=lambda *_: [])
    monkeypatch.setattr("stream_dedup.kafka.changelog.follower.time", clock)
    clock.monotonic.return_value = 0
    follower, seen = Follower(consumer, "changelog", 0, Mock(checkpoint=Checkpoint())), []
    for now, offset, end in (0, 0, 900), (3, 901, 1000), (3.1, 950, 1003), (3.2, 1001, 1006):
        clock.monotonic.return_value, follower.offset = now, offset
        consumer.get_watermark_offsets.return_value = 0, end
        follower.read_slice(0)
        seen.append(follower.has_caught_up)
    assert seen == [False, False, False, True]
