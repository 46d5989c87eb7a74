"""`run` on a real broker, and its latency there."""

import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import numpy as np
from confluent_kafka import OFFSET_BEGINNING, TopicPartition

from benchmarks.measure import Bench, table
from tests.broker.choice import any_broker
from tests.kafka.harness import Pipeline, Worker

PARTITIONS = 4
RATE = 5000
WARM_UP_S = 5


@contextmanager
def new_pipeline(bench: Bench, brokers: str, partitions: int) -> Iterator[Pipeline]:
    bench.feeds.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=bench.feeds.folder) as folder:
        pipeline = Pipeline(brokers, Path(folder)).create(partitions)
        try:
            yield pipeline
        finally:
            with redirect_stdout(None):  # it prints the workers' logs
                pipeline.close()
            for topic in pipeline.admin.list_topics().topics:
                if pipeline.output in topic or topic == pipeline.input:
                    pipeline.delete_topic(topic)


def latency(bench: Bench) -> None:
    """From the producer's call to a read_committed consumer, at 5,000 posts a second."""
    with any_broker() as brokers:
        # Long enough for the index to seal a table.
        delays_ms, scrape_s = steady_delays(bench, brokers, bench.size(120 * RATE))
    p50, p99, longest = np.percentile(delays_ms, [50, 99, 100])
    table(
        f"{len(delays_ms):,} posts at {RATE:,} a second",
        ("p50", "p99", "longest", "longest scrape of /metrics"),
        tuple(f"{ms:.0f} ms" for ms in (p50, p99, longest, 1000 * scrape_s)),
    )


def steady_delays(
    bench: Bench, brokers: str, count: int, command: list[str] | None = None
) -> tuple[list[float], float]:
    """Each post's delay in ms, and the longest scrape meanwhile."""
    values = bench.feeds.posts(count + WARM_UP_S * RATE).read_bytes().splitlines()
    with new_pipeline(bench, brokers, PARTITIONS) as pipeline:
        worker = pipeline.start(command=command).wait_for("tasks", state="active")
        with ThreadPoolExecutor(2) as pool:
            sending = pool.submit(send_steadily, pipeline, values)
            scraping = pool.submit(_longest_scrape_s, worker, sending.done)
            return receive(pipeline, len(values))[WARM_UP_S * RATE :], scraping.result()


def send_steadily(pipeline: Pipeline, values: list[bytes]) -> None:
    started = time.monotonic()
    for number, value in enumerate(values):
        if number % 10 == 0:
            pipeline.producer.poll(0)
            time.sleep(max(started + number / RATE - time.monotonic(), 0))
        pipeline.producer.produce(pipeline.input, value, partition=number % PARTITIONS)
    pipeline.producer.flush()


def receive(pipeline: Pipeline, count: int, start: int = OFFSET_BEGINNING) -> list[float]:
    delays_ms = list[float]()
    with pipeline.consumer("reader") as consumer:
        starts = (TopicPartition(pipeline.output, n, start) for n in range(PARTITIONS))
        consumer.assign(list(starts))
        deadline = time.monotonic() + count / RATE + 60
        while len(delays_ms) < count:
            if time.monotonic() > deadline:
                raise SystemExit(f"error: only {len(delays_ms):,} of {count:,} posts came out")
            messages = consumer.consume(1000, 0.002)
            now_ms = time.time() * 1000
            delays_ms += [now_ms - message.timestamp()[1] for message in messages]
    return delays_ms


def _longest_scrape_s(worker: Worker, is_over: Callable[[], bool]) -> float:
    longest = 0.0
    while not is_over():
        started = time.monotonic()
        worker.metric("tasks")
        longest = max(longest, time.monotonic() - started)
        time.sleep(0.25)
    return longest
