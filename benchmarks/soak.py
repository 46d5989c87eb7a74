"""Endurance on a real broker: many kills over many windows, failover, and a restore."""

import random
import shutil
import time
from collections import Counter
from pathlib import Path
from statistics import median

import msgspec
from confluent_kafka import TopicPartition

from benchmarks.kafka import new_pipeline
from benchmarks.measure import COMMAND, Bench, bytes_under, table, timed
from tests.broker.choice import any_broker
from tests.kafka.harness import QUICK_SESSION, Pipeline, Worker, verdict_of, wait_until

_WINDOWS = 10
_KILLS_A_WINDOW = 10
_WINDOW_MS = 3_600_000
_OPTIONS = ["--window", "1h", "--time-field", "ts"]


def soak(bench: Bench) -> None:
    """100 kills in 10 windows of traffic. Every seventh also wipes the disk."""
    lines = bench.feeds.posts(bench.size(1_500_000)).read_bytes().splitlines()
    step_ms, start_ms = _WINDOWS * _WINDOW_MS / len(lines), 1_700_000_000_000
    values = [
        msgspec.json.encode(msgspec.json.decode(line) | {"ts": start_ms + int(n * step_ms)})
        for n, line in enumerate(lines)
    ]
    with any_broker() as brokers, new_pipeline(bench, brokers, 1) as pipeline:
        table("Soak", ("window", "originals", "disk", "RSS"), *_kill_on_and_on(pipeline, values))
        pipeline.run(*QUICK_SESSION, *_OPTIONS)
        faults = compare_with_tag(pipeline, values, *_OPTIONS)
    kills = _WINDOWS * _KILLS_A_WINDOW
    table(f"{len(values):,} posts, {kills} kills", tuple(faults), tuple(faults.values()))
    if any(faults.values()):
        raise SystemExit("error: the soak found faults")


def _kill_on_and_on(pipeline: Pipeline, values: list[bytes]) -> list[tuple[object, ...]]:
    rng, kills, rows = random.Random(1), _WINDOWS * _KILLS_A_WINDOW, []
    state = pipeline.folder / "state"
    for kill in range(kills):
        worker = pipeline.start(*QUICK_SESSION, *_OPTIONS).wait_for("tasks", state="active")
        first, end = len(values) * kill // kills, len(values) * (kill + 1) // kills
        with pipeline.trickle(values[first:end], per_second=50_000):
            _wait_for_offset(pipeline, rng.randrange(first, (first + end) // 2) + 1)
            time.sleep(rng.uniform(0, 0.05))
            if (kill + 1) % _KILLS_A_WINDOW == 0:
                sizes = bytes_under(state), worker.metric("process_resident_memory_bytes")
                originals = f"{worker.metric('index_entries'):,.0f}"
                rows.append((len(rows) + 1, originals, *(f"{n / 10**6:.0f} MB" for n in sizes)))
            worker.kill()
        if kill % 7 == 6:
            shutil.rmtree(state)
    return rows


def _wait_for_offset(pipeline: Pipeline, offset: int) -> None:
    with pipeline.consumer(pipeline.group) as consumer:
        partition = TopicPartition(pipeline.input, 0)
        wait_until(lambda: consumer.committed([partition])[0].offset >= offset)


def compare_with_tag(
    pipeline: Pipeline, values: list[bytes], *options: str, tasks: list[int] | None = None
) -> dict[str, int]:
    """`tasks` has each value's, if they do not all meet one index."""
    expected = {}
    for task in set(tasks or [0]):
        own = [v for v, t in zip(values, tasks, strict=True) if t == task] if tasks else values
        path, tagged = Path(pipeline.folder, "all.jsonl"), bytearray()
        path.write_bytes(b"\n".join(own))
        timed([*COMMAND, "tag", *options, path], tagged.extend)
        expected |= zip(own, tagged.splitlines(), strict=True)
    seen, changed = Counter[bytes](), 0
    for message in pipeline.stream():
        seen[message.value()] += 1
        changed += verdict_of(message) != msgspec.json.decode(expected[message.value()])["dedup"]
    lost, repeated = len(expected.keys() - seen.keys()), seen.total() - len(seen)
    return {"lost": lost, "repeated": repeated, "verdicts changed": changed}


def recovery(bench: Bench) -> None:
    """A restore onto an empty disk, and failover to a standby. All settings are the defaults."""
    values = bench.feeds.posts(bench.size(3_000_000)).read_bytes().splitlines()
    with any_broker() as brokers, new_pipeline(bench, brokers, 1) as pipeline:
        pipeline.send(values)
        processing_s = _seconds_to_the_end(pipeline, "0")
        restore_s = median(_seconds_to_the_end(pipeline, str(n + 1)) for n in range(bench.rounds))
        active, failovers = pipeline.start(state="0").wait_for("tasks", state="active"), []
        for turn in range(1, 2 * bench.rounds):
            standby = pipeline.start(state=str(turn % 2)).wait_for("tasks", state="standby")
            with pipeline.trickle(values[:20_000], per_second=5000):
                failovers.append(_fail_over(active, standby))
            active = standby
    table(
        f"Recovery with {len(values):,} posts",
        ("processing", "restore", "restore against processing", "failover", "longest failover"),
        (
            *(f"{len(values) / seconds:,.0f} posts/s" for seconds in (processing_s, restore_s)),
            f"{processing_s / restore_s:.1f}×",
            *(f"{seconds:.1f} s" for seconds in (median(failovers), max(failovers))),
        ),
    )


def _seconds_to_the_end(pipeline: Pipeline, state: str) -> float:
    started = time.monotonic()
    worker = pipeline.start("--exit-at-end", state=state)
    worker.process.wait()
    worker.finish()
    return time.monotonic() - started


def _fail_over(active: Worker, standby: Worker) -> float:
    """From the kill to the standby's first commit."""
    active.wait_for("messages_total").kill()
    killed_at = time.monotonic()
    wait_until(lambda: standby.metric("messages_total"))
    return time.monotonic() - killed_at
