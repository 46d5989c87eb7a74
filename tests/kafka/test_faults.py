"""Crashes and outages under load. A read_committed consumer must see no trace of them."""

import random
import shutil
import signal
import sys
import time
from contextlib import closing

import pytest

from tests.broker.jars import JarBroker, missing_tool
from tests.kafka.harness import (
    QUICK_SESSION,
    Pipeline,
    error_in,
    feed,
    tagged_by_file,
    verdict_of,
    wait_until,
)

RATE = 10_000  # a second, so that a fault comes while thousands of messages are still to be sent


def assert_undisturbed(pipeline, values):
    output = pipeline.read()
    assert [message.value() for message in output] == values
    assert list(map(verdict_of, output)) == tagged_by_file(values)


def kill_repeatedly(pipeline, values, *options):
    rng, share = random.Random(1), len(values) // 6
    options = *QUICK_SESSION, *options
    for kill in range(6):
        worker = pipeline.start(*options).wait_for("tasks", state="active")
        with pipeline.trickle(values[kill * share : (kill + 1) * share], RATE):
            worker.wait_for("messages_total")
            time.sleep(rng.uniform(0, 0.1))
            worker.kill()
        if kill == 3:
            shutil.rmtree(pipeline.folder / "state")
    pipeline.run(*options)


@pytest.mark.usefixtures("both_loops")
def test_kills_and_a_wiped_disk_lose_repeat_and_change_nothing(pipeline):
    values = feed(30_000)
    kill_repeatedly(pipeline.create(), values)
    assert_undisturbed(pipeline, values)


def test_at_least_once_may_repeat_an_output_but_never_changes_its_verdict(pipeline):
    values = feed(30_000)
    kill_repeatedly(pipeline.create(), values, "--guarantee", "at-least-once")
    expected, output = dict(zip(values, tagged_by_file(values), strict=True)), pipeline.read()
    assert {message.value() for message in output} == set(values)
    assert all(verdict_of(message) == expected[message.value()] for message in output)


def test_a_standby_follows_the_changelog_and_takes_over_from_a_killed_worker(pipeline):
    values = feed(15_000)
    active = pipeline.create().start(*QUICK_SESSION).wait_for("tasks", state="active")
    standby = pipeline.start(*QUICK_SESSION, state="standby").wait_for("tasks", state="standby")
    with pipeline.trickle(values, RATE):
        standby.wait_for("index_entries")
        assert standby.metric("messages_total") == 0
        active.kill()
    standby.wait_for("tasks", state="active")
    pipeline.wait_until_processed()
    assert_undisturbed(pipeline, values)


def test_a_frozen_worker_that_wakes_after_the_takeover_writes_nothing(pipeline):
    values = feed(30_000)
    first = pipeline.create().start(*QUICK_SESSION).wait_for("tasks", state="active")
    second = pipeline.start(*QUICK_SESSION, state="second").wait_for("tasks", state="standby")
    with pipeline.trickle(values[:10_000], RATE):
        first.wait_for("messages_total").process.send_signal(signal.SIGSTOP)
    second.wait_for("tasks", state="active")
    with pipeline.trickle(values[10_000:20_000], RATE):
        first.process.send_signal(signal.SIGCONT)
        first.wait_for("tasks", state="standby")
    # Its index must be sound as well, whatever it had decided before it froze.
    second.stop()
    pipeline.send(values[20_000:])
    pipeline.wait_until_processed()
    assert_undisturbed(pipeline, values)


def killed_while_restoring(pipeline, options):
    """Returns its state directory. A restore may end between two looks, so it has a few tries."""
    for state in (f"third-{attempt}" for attempt in range(6)):
        worker = pipeline.start(*options, state=state).wait_for("restored_originals_total")
        is_restoring = worker.metric("tasks", state="restoring") > 0
        worker.kill()
        if is_restoring:
            return state
    pytest.fail("each restore had ended before the kill")


def test_three_workers_join_and_leave_one_of_them_during_its_restore(pipeline):
    values, options = feed(60_000), [*QUICK_SESSION, "--scope", "key"]
    keyed = {"partitions": 6, "is_keyed": True}
    pipeline.create(inputs=6).send(values[:30_000], **keyed)
    first = pipeline.start(*options, state="first").wait_for("messages_total", 30_000)
    with pipeline.trickle(values[30_000:48_000], per_second=3000, **keyed):
        second = pipeline.start(*options, state="second").wait_for("tasks", 3, state="active")
        state = killed_while_restoring(pipeline, options)
        third = pipeline.start(*options, state=state).wait_for("tasks", 2, state="active")
    with pipeline.trickle(values[48_000:], **keyed):
        first.stop()
        second.kill()
    third.wait_for("tasks", 6, state="active")
    pipeline.wait_until_processed()

    output = pipeline.read()
    for partition in range(6):
        own = [message for message in output if message.partition() == partition]
        assert [message.value() for message in own] == values[partition::6]
        assert list(map(verdict_of, own)) == tagged_by_file(values[partition::6])


@pytest.mark.xdist_group("restart")  # which makes it start early
@pytest.mark.skipif(bool(missing_tool()), reason=f"to restart a broker: {missing_tool()}")
def test_a_worker_says_that_kafka_is_away_and_rides_out_its_restart(tmp_path):
    values = feed(20_000)
    # A broker that starts again waits out its own former session, of 9 s by default.
    sooner = {"broker.session.timeout.ms": 4000, "broker.heartbeat.interval.ms": 500}
    with (
        JarBroker(properties=sooner) as broker,
        closing(Pipeline(broker.address, tmp_path)) as pipeline,
    ):
        worker = pipeline.create().start().wait_for("tasks", state="active")
        with pipeline.trickle(values, RATE):
            worker.wait_for("messages_total")
            broker.kill()
            wait_until(lambda: worker.probe("/readyz") == (503, "disconnected"))
            assert worker.probe("/healthz") == (200, "disconnected")
            assert worker.metric("kafka_connected") == 0
            assert "does not answer" in worker.log
            broker.start()
        pipeline.wait_until_processed()
        assert worker.wait_for("kafka_connected").probe("/readyz") == (200, "active")
        worker.stop()
        assert_undisturbed(pipeline, values)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_a_full_disk_stops_the_worker_and_a_restart_loses_nothing(pipeline):
    values = feed(20_000)
    pipeline.create().send(values)
    assert "is full" in error_in(pipeline.start(largest_file=1_000_000).finish(code=1))
    pipeline.run()
    assert_undisturbed(pipeline, values)
