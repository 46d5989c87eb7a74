"""This commit against the last release: speed, latency, disk and changelog."""

import tempfile
import uuid
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks.kafka import PARTITIONS, RATE, new_pipeline, steady_delays
from benchmarks.measure import COMMAND, Bench, bytes_under, median_ratio, table, timed
from tests.broker.choice import any_broker
from tests.compatibility.releases import FORMAT_2, command_of
from tests.kafka.harness import Pipeline

Figures = dict[str, float]


def release(bench: Bench) -> None:
    """Against the last release, which it builds from git's history."""
    posts = bench.feeds.posts(bench.size(1_000_000))
    articles = bench.feeds.articles(bench.size(30_000))
    rows = _compared(bench, "posts", partial(_tag, posts, "social"))
    rows += _compared(bench, "articles", partial(_tag, articles, "article"))
    with any_broker() as brokers, new_pipeline(bench, brokers, PARTITIONS) as pipeline:
        pipeline.send(posts.read_bytes().splitlines(), partitions=PARTITIONS)
        _run(pipeline, COMMAND)  # warms the broker up
        rows += _compared(bench, "posts", partial(_run, pipeline))
        rows += _compared(bench, f"{RATE:,} posts a second", partial(_latency, bench, brokers))
    table("Medians", ("", FORMAT_2, "this commit", "ratio"), *rows)


def _compared(
    bench: Bench, feed: str, measure: Callable[[list[str]], Figures]
) -> list[tuple[str, ...]]:
    sides = {"old": partial(measure, command_of(FORMAT_2)), "new": partial(measure, COMMAND)}
    rounds, rows = bench.alternate(sides), []
    for name in rounds["old"][0]:
        old, new = ([each[name] for each in rounds[side]] for side in sides)
        ratio = f"{median_ratio(new, old):.2f}×"
        rows.append((f"{feed}: {name}", f"{median(old):,.2f}", f"{median(new):,.2f}", ratio))
    return rows


def _tag(path: Path, preset: str, command: list[str]) -> Figures:
    with tempfile.TemporaryDirectory(dir=path.parent) as state:
        timing = timed([*command, "tag", "--preset", preset, "--state-dir", state, path])
        return {"`tag`, s": timing.seconds, "disk, MB": bytes_under(Path(state)) / 10**6}


def _latency(bench: Bench, brokers: str, command: list[str]) -> Figures:
    delays_ms, _ = steady_delays(bench, brokers, bench.size(30 * RATE), command)
    return {"median, ms": median(delays_ms), "99th percentile, ms": quantiles(delays_ms, n=100)[-1]}


def _run(pipeline: Pipeline, command: list[str]) -> Figures:
    pipeline.create_topic(output := f"{pipeline.output}-{uuid.uuid4().hex[:6]}", PARTITIONS)
    topics = "--input-topic", pipeline.input, "--output-topic", output
    run = [*command, "run", "-b", pipeline.brokers, *topics, "--exit-at-end", "--state-dir"]
    processing, restore = (timed([*run, pipeline.folder / f"{output}-{n}"]).seconds for n in "ab")
    logged = sum(len(each.value()) for each in pipeline.stream(f"stream-dedup-{output}-changelog"))
    return {
        "`run`, s": processing,
        "`run` against a restore": processing / restore,
        "changelog, MB": logged / 10**6,
    }
