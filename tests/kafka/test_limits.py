"""Memory, open files and the size of what is written."""

import json
import random
import signal
import subprocess
import sys
import time

import pytest
from confluent_kafka import TopicPartition

from tests.engine.streams import new_text
from tests.kafka.harness import COMMAND, POST, as_json, error_in, feed, statuses, wait_until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
MEMORY = ["--memory", "256MB"]
MOST_RSS = 1.25 * 256e6

# How many records, their producer's properties, their padding, and their key and headers.
HEAVY = {
    "many headers": (15_000, {}, 0, {"headers": [(f"h{n}", b"v") for n in range(100)]}),
    "large headers": (1500, {"compression_type": "zstd"}, 0, {"headers": {"h": b"v" * 300_000}}),
    "large keys": (1500, {"compression_type": "zstd"}, 0, {"key": b"k" * 300_000}),
    "padded values": (3000, {"compression_type": "zstd"}, 200_000, {}),
}


@on_linux
@pytest.mark.parametrize("name", HEAVY)
def test_heavy_records_stay_within_the_memory(pipeline, name):
    count, properties, padding, parts = HEAVY[name]
    values = (as_json(n, f"post {n}", pad="x" * padding) for n in range(count))
    pipeline.create().use_producer(**properties).send(values, **parts)
    worker = pipeline.start(*MEMORY, is_measured=True).wait_for("messages_total", count)
    assert worker.peak_rss_bytes <= MOST_RSS


@on_linux
def test_a_backlog_on_many_partitions_is_merged_by_time_though_the_worker_stalls(pipeline):
    rng, start_ms, count = random.Random(1), int(time.time() - 86_400) * 1000, 12_000
    pipeline.create(inputs=60, outputs=1).use_producer(linger_ms=200)
    texts = [new_text(rng) for _ in range(count // 2)]
    for number in range(count):  # each text twice in a row, with far more than the queues hold
        value, stamp = as_json(number, texts[number // 2], pad="x" * 5000), start_ms + 1000 * number
        pipeline.producer.produce(pipeline.input, value, None, rng.randrange(60), timestamp=stamp)
    pipeline.producer.flush()

    worker = pipeline.start(*MEMORY, "--window", "1m", is_measured=True)
    worker.wait_for("tasks", state="active").process.send_signal(signal.SIGSTOP)
    time.sleep(3.5)
    worker.process.send_signal(signal.SIGCONT)
    assert worker.wait_for("messages_total", count).peak_rss_bytes <= MOST_RSS
    output = pipeline.read()
    assert [json.loads(message.value())["id"] for message in output] == list(range(count))
    assert statuses(output) == "ud" * (count // 2)


def test_many_tasks_work_under_the_usual_limit_of_open_files(pipeline):
    pipeline.create(inputs=32).send(feed(20_000), partitions=32, is_keyed=True)
    options = *MEMORY, "--scope", "key", "--exit-at-end"
    pipeline.start(*options, open_files=(256, 1024)).finish()  # it raises the soft limit itself
    assert len(pipeline.read()) == 20_000


@pytest.mark.parametrize(
    ("open_files", "remedy"), [((1024, 1024), "1,024 open files"), (None, "Raise --memory")]
)
def test_tasks_that_cannot_fit_are_refused_at_the_start(pipeline, open_files, remedy):
    pipeline.create(inputs=100, outputs=1)
    log = pipeline.start(*MEMORY, "--scope", "key", open_files=open_files).finish(code=2)
    assert remedy in error_in(log)
    assert "is active" not in log


def test_check_says_so_too(pipeline):
    pipeline.create(inputs=100, outputs=1)
    topics = ["--input-topic", pipeline.input, "--output-topic", pipeline.output]
    command = [*COMMAND, "check", "-b", pipeline.brokers, *topics, *MEMORY, "--scope", "key"]
    assert (
        "failed  tasks: 100 task(s)"
        in subprocess.run(command, capture_output=True, text=True).stdout
    )


def test_a_slow_feed_on_many_partitions_keeps_the_changelog_small_and_restores(pipeline):
    values = feed(40)
    worker = pipeline.create(inputs=64, outputs=1).start().wait_for("tasks", state="active")
    for number, value in enumerate(values):
        pipeline.send([value], partition=number)
        worker.wait_for("messages_total", number + 1)
    originals = worker.metric("index_entries")
    worker.stop()
    _claim, _whole, *rest = pipeline.read(pipeline.changelog)
    assert sum(map(len, rest)) < 500 * originals

    pipeline.admin.delete_consumer_groups([pipeline.group])[pipeline.group].result()
    pipeline.send(values, partition=0)
    pipeline.run(state="empty")
    assert statuses(pipeline.read()[40:]) == "d" * 40


def test_the_output_is_compressed(pipeline):
    pipeline.create().send([as_json(n, POST, pad="x" * 10_000) for n in range(100)])
    pipeline.run("-X", "message.max.bytes=5000000")  # which must not upset the input's fetches
    received = []
    statistics = {
        "statistics.interval.ms": 50,
        "stats_cb": lambda s: received.append(json.loads(s)),
    }
    with pipeline.consumer("reader", **statistics) as consumer:
        consumer.assign([TopicPartition(pipeline.output, 0, 0)])
        wait_until(
            lambda: consumer.consume(100, 0.05) == [] and received and received[-1]["rxmsgs"] >= 100
        )
    assert received[-1]["rx_bytes"] < received[-1]["rxmsg_bytes"] / 10
