"""Four workers under --tasks and --shards: their speed, their shares, and kills under load."""

import random
import shutil
import time
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import product
from statistics import mean, median
from typing import NamedTuple

import msgspec
import numpy as np

from benchmarks.kafka import PARTITIONS, RATE, WARM_UP_S, new_pipeline, receive, send_steadily
from benchmarks.measure import Bench, median_ratio, table
from benchmarks.soak import compare_with_tag
from stream_dedup.kafka.repartition.envelopes import tasks_of
from tests.broker.choice import any_broker
from tests.kafka.harness import QUICK_SESSION, Pipeline, Worker, wait_until

_WORKERS = 4
_KILLS = 50
_ROOMS = 1000
SCOPE = "--scope", "field:room"
# For each mode: the settings that it shares with one plain worker, and its own.
_MODES = {"--shards 4": ((), ("--shards", "4")), "--tasks 4": (SCOPE, ("--tasks", "4"))}


class _Backlog(NamedTuple):
    seconds: float
    cpu_s: list[float]  # of each worker, the lead's first
    index_bytes: float  # of the fullest
    originals: float


def scaling(bench: Bench) -> None:
    """Four workers with --shards 4 and with --tasks 4, against one plain worker."""
    values, rows = in_rooms(bench, 1_000_000), []
    with any_broker() as brokers:
        backlog = partial(_backlog, bench, brokers, values)
        backlog(1)  # warms the broker up
        for mode, (shared, own) in _MODES.items():
            sides = {
                "one": partial(backlog, 1, *shared),
                "four": partial(backlog, 4, *shared, *own),
            }
            runs = bench.alternate(sides)
            delays_ms = _latency(bench, brokers, values, *shared, *own)
            rows.append(_figures(mode, len(values), runs["one"], runs["four"], delays_ms))
    table(
        f"{len(values):,} posts on {PARTITIONS} partitions",
        *zip(*[rows[0].keys(), *(row.values() for row in rows)], strict=True),
    )


def _figures(
    mode: str, posts: int, ones: list[_Backlog], fours: list[_Backlog], delays_ms: list[float]
) -> dict[str, str]:
    def each_post(cpu_s: list[float]) -> str:
        return f"{median(cpu_s) / posts * 10**6:.1f} µs"

    def share(of: str) -> str:
        return f"{median_ratio(*([getattr(run, of) for run in s] for s in (fours, ones))):.0%}"

    seconds = [[run.seconds for run in side] for side in (ones, fours)]
    parts_s = [mean(run.cpu_s[1:]) for run in fours]
    p50, p99 = np.percentile(delays_ms, [50, 99])
    return {
        "": mode,
        "posts/s": f"{posts / median(seconds[1]):,.0f}",
        "against one plain worker": f"{median_ratio(*seconds):.0%}",
        "CPU time a post: the plain worker": each_post([run.cpu_s[0] for run in ones]),
        "the head, or the spreader": each_post(
            [run.cpu_s[0] - part_s for run, part_s in zip(fours, parts_s, strict=True)]
        ),
        "each shard, or each task": each_post(parts_s),
        "the fullest worker's share of originals": share("originals"),
        "and of disk": share("index_bytes"),
        f"latency at {RATE:,} a second: median": f"{p50:.0f} ms",
        "99th percentile": f"{p99:.0f} ms",
    }


def _backlog(
    bench: Bench, brokers: str, values: list[bytes], count: int, *options: str
) -> _Backlog:
    """It comes in one transaction, so that the time leaves out the start and the rebalances."""
    with new_pipeline(bench, brokers, PARTITIONS) as pipeline:
        workers = _start(pipeline, count, *options)
        pipeline.producer = pipeline.transactional_producer()
        pipeline.producer.begin_transaction()
        pipeline.send(values, partitions=PARTITIONS)
        before = [worker.metric("process_cpu_seconds_total") for worker in workers]
        started = time.monotonic()
        pipeline.producer.commit_transaction()
        judges = [worker for worker in workers if worker is workers[0] or "--tasks" in options]
        while sum(worker.metric("messages_total") for worker in judges) < len(values):
            time.sleep(0.1)
        seconds = time.monotonic() - started
        after = [worker.metric("process_cpu_seconds_total") for worker in workers]
        time.sleep(2)  # for the last seal
        sizes = (max(w.metric(name) for w in workers) for name in ("index_bytes", "index_entries"))
        return _Backlog(seconds, np.subtract(after, before).tolist(), *sizes)


def _latency(bench: Bench, brokers: str, values: list[bytes], *options: str) -> list[float]:
    values = values[: bench.size(120 * RATE) + WARM_UP_S * RATE]
    with new_pipeline(bench, brokers, PARTITIONS) as pipeline, ThreadPoolExecutor(1) as thread:
        _start(pipeline, _WORKERS, *options)
        thread.submit(send_steadily, pipeline, values)
        return receive(pipeline, len(values))[WARM_UP_S * RATE :]


def kills(bench: Bench) -> None:
    """50 kills of four workers under load, with --shards 4 and --tasks 4, replicated or not."""
    values, rows = in_rooms(bench, 1_500_000), []
    with any_broker() as brokers:
        for (mode, (shared, own)), replicas in product(_MODES.items(), (2, 1)):
            shared += ("--count", "--stories", "--keep-copies") if replicas > 1 else ("--count",)
            with new_pipeline(bench, brokers, 1) as pipeline:
                _kill_in_turn(pipeline, values, replicas, *shared, *own, *QUICK_SESSION)
                faults = compare_with_tag(pipeline, values, *shared, tasks=_tasks(values, *own))
                rows.append((f"{mode} --replicas {replicas}", *faults.values()))
    table(f"{len(values):,} posts, {_KILLS} kills", ("", *faults), *rows)
    if any(any(row[1:]) for row in rows):
        raise SystemExit("error: the kills caused faults")


def _tasks(values: list[bytes], flag: str, count: str) -> list[int] | None:
    rooms = [b"%d" % msgspec.json.decode(value)["room"] for value in values]
    return tasks_of(rooms, int(count)).tolist() if flag == "--tasks" else None


def _kill_in_turn(pipeline: Pipeline, values: list[bytes], replicas: int, *options: str) -> None:
    """Every other kill is of the worker with the lead task, and every fifth wipes the disk."""
    rng, options = random.Random(1), (*options, "--replicas", str(replicas))
    workers = {state: pipeline.start(*options, state=state) for state in map(str, range(_WORKERS))}
    for kill in range(_KILLS):
        lead, *others = once_settled(list(workers.values()), _WORKERS, replicas)
        victim = rng.choice(others) if kill % 2 else lead
        [state] = (state for state, worker in workers.items() if worker is victim)
        part = values[len(values) * kill // _KILLS : len(values) * (kill + 1) // _KILLS]
        with pipeline.trickle(part, per_second=30_000):
            time.sleep(rng.uniform(0.1, 0.6))
            victim.kill()
        if kill % 5 == 4:
            shutil.rmtree(pipeline.folder / state)
        workers[state] = pipeline.start(*options, state=state)
    for worker in once_settled(list(workers.values()), _WORKERS, replicas):
        worker.stop()
    last = pipeline.start("--exit-at-end", *options, state="0")
    last.process.wait()  # which may take longer than the harness waits
    last.finish()


def _start(pipeline: Pipeline, count: int, *options: str) -> list[Worker]:
    workers = [pipeline.start(*options, state=str(number)) for number in range(count)]
    return once_settled(workers, count, 1)


def once_settled(workers: list[Worker], parts: int, replicas: int) -> list[Worker]:
    """Waits until the parts are dealt evenly, and all is warm. The lead's worker comes first."""
    copies = parts * min(replicas, len(workers))

    def count(worker: Worker, *roles: str, **labels: str) -> float:
        return sum(worker.metric("task_info", role=role, **labels) for role in roles)

    def is_settled() -> bool:
        time.sleep(0.3)
        held = [count(each, "decider", "shard") for each in workers]
        active = [count(each, "decider", state="active") for each in workers]
        is_even = sum(held) == copies and max(np.ptp(held), np.ptp(active)) <= 1
        is_warm = is_even and not any(each.metric("tasks", state="restoring") for each in workers)
        return is_warm and all(each.probe("/readyz") == (200, "active") for each in workers)

    wait_until(is_settled, "the tasks to be dealt", patience_s=900)
    return sorted(workers, key=lambda each: -count(each, "head", "spreader", state="active"))


def in_rooms(bench: Bench, count: int) -> list[bytes]:
    """A post's scope goes by its longest word, which most of its copies keep."""
    lines = bench.feeds.posts(bench.size(count)).read_bytes().splitlines()
    words = (msgspec.json.decode(line)["text"].lower().split() for line in lines)
    longest = (max(filter(str.isalpha, each), key=len, default="") for each in words)
    rooms = (zlib.crc32(word.encode()) % _ROOMS for word in longest)
    return [line[:-1] + b',"room":%d}' % room for line, room in zip(lines, rooms, strict=True)]
