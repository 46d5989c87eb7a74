"""`run` on a backlog, against what its users would run instead."""

import os
import subprocess
import sys
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.kafka import PARTITIONS, new_pipeline
from benchmarks.measure import COMMAND, Bench, Timing, median_ratio, table, timed
from tests.broker.choice import any_broker
from tests.broker.jars import chosen_version, fetch_jars
from tests.kafka.harness import Pipeline

_PEERS = Path(__file__).with_name("peers")
_QUIX_PYTHON = Path(sys.prefix, "clients", "quix", "bin", "python")  # from `make clients`
_HEADERS = [(f"trace.field-{n}", b"%016x" % (n * 0x9E3779B97F4A7C1)) for n in range(10)]
# Kafka Streams has one thread by default, and commits ten times a second.
_FOR_A_BACKLOG = (
    "commit.interval.ms=1000",
    "producer.linger.ms=100",
    f"num.stream.threads={os.cpu_count()}",
)

# Makes a command of an input topic, an output topic and a state directory.
Side = Callable[[str, str, Path], list[str | Path]]


def throughput(bench: Bench) -> None:
    """Exactly once, against Kafka Streams and Quix Streams."""
    values = bench.feeds.posts(bench.size(1_000_000)).read_bytes().splitlines()
    with any_broker() as brokers, new_pipeline(bench, brokers, PARTITIONS) as pipeline:
        bare, headed = pipeline.input, f"{pipeline.output}-headed"
        pipeline.create_topic(headed, PARTITIONS)
        pipeline.send(values, partitions=PARTITIONS)
        pipeline.send(values, headed, partitions=PARTITIONS, headers=_HEADERS)
        streams = _streams(pipeline.folder)
        quix = [_QUIX_PYTHON, "-m", "benchmarks.peers.quix"]
        run = partial(_run, brokers)

        def peer(command: list[str | Path], *settings: str) -> Side:
            return lambda *places: [*command, brokers, *places, str(len(values)), *settings]

        sides = {
            "run": (run, bare),
            f"run, {len(_HEADERS)} headers a record": (run, headed),
            "Kafka Streams, exact copies": (peer(streams), bare),
            "The same, tuned for a backlog": (peer(streams, *_FOR_A_BACKLOG), bare),
            "Quix Streams with gaoya": (peer(quix), bare),
        }
        _time(pipeline, run, bare)  # warms the broker up
        timings = bench.alternate({n: partial(_time, pipeline, *s) for n, s in sides.items()})
    _table(len(values), timings)


def members(bench: Bench) -> None:
    """What it costs `run` to list each story's members in a counts topic."""
    values = bench.feeds.posts(bench.size(300_000)).read_bytes().splitlines()
    with any_broker() as brokers, new_pipeline(bench, brokers, PARTITIONS) as pipeline:
        pipeline.send(values, partitions=PARTITIONS)
        run = partial(_run, brokers)

        def listing(source: str, target: str, state: Path) -> list[str | Path]:
            return [*run(source, target, state), "--stories", "--counts-topic", f"{target}-counts"]

        sides = {"run": run, "run --stories --counts-topic": listing}
        timings = bench.alternate(
            {name: partial(_time, pipeline, side, pipeline.input) for name, side in sides.items()}
        )
    _table(len(values), timings)


def _run(brokers: str, source: str, target: str, state: Path) -> list[str | Path]:
    topics = "--input-topic", source, "--output-topic", target
    return [*COMMAND, "run", "-b", brokers, *topics, "--state-dir", state, "--exit-at-end"]


def _table(posts: int, timings: dict[str, list[Timing]]) -> None:
    times = {name: [each.seconds for each in own] for name, own in timings.items()}
    table(
        f"{posts:,} posts on {PARTITIONS} partitions",
        ("", "posts/s", "time against run", "CPU time a post"),
        *(
            (
                name,
                f"{posts / median(own):,.0f}",
                f"{median_ratio(own, times['run']):.2f}×",
                f"{median(each.cpu_s for each in timings[name]) / posts * 10**6:.1f} µs",
            )
            for name, own in times.items()
        ),
    )


def _streams(folder: Path) -> list[str | Path]:
    """Compiles the peer, so that this is no part of its time."""
    path = f"{fetch_jars(chosen_version(), _PEERS / 'pom.xml')}/*:{folder}"
    subprocess.run(["javac", "-cp", path, "-d", folder, _PEERS / "ExactCopies.java"], check=True)
    return ["java", "-XX:+UseParallelGC", "-cp", path, "ExactCopies"]


def _time(pipeline: Pipeline, side: Side, source: str) -> Timing:
    target = f"{pipeline.output}-{uuid.uuid4().hex[:6]}"
    pipeline.create_topic(target, PARTITIONS)
    return timed(side(source, target, pipeline.folder / target))
