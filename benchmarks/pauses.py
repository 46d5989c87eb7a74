"""How long a live stream waits while the workers of a replicated group come and go."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

import msgspec
from confluent_kafka import OFFSET_END, TopicPartition

from benchmarks.kafka import PARTITIONS, new_pipeline
from benchmarks.measure import Bench, table
from benchmarks.scaling import SCOPE, in_rooms, once_settled
from tests.broker.choice import any_broker
from tests.kafka.harness import Pipeline, Worker, wait_until

_WORKERS, _REPLICAS = 3, 2
_POSTS = 1_500_000  # for over a million originals
_RATE = 1000
_MODES = {
    "--shards 4": ("--shards", "4"),
    "--tasks 4": (*SCOPE, "--tasks", "4"),
    "--scope key": ("--scope", "key"),
}


def pauses(bench: Bench) -> None:
    """The longest wait of any post, as three workers with --replicas 2 join, restart and die."""
    rows = []
    with any_broker() as brokers:
        for posts in _POSTS, 5 * _POSTS:
            values = in_rooms(bench, posts)
            for mode, options in _MODES.items():
                with new_pipeline(bench, brokers, PARTITIONS) as pipeline:
                    figures = _pauses(pipeline, values, *options, "--replicas", str(_REPLICAS))
                rows.append((mode, *figures.values()))
    table(f"Longest waits at {_RATE:,} posts a second", ("", *figures), *rows)


def _pauses(pipeline: Pipeline, values: list[bytes], *options: str) -> dict[str, str]:
    pipeline.send(values, partitions=PARTITIONS, is_keyed=True)
    workers: dict[int, Worker] = {}

    def start(number: int) -> None:
        workers[number] = pipeline.start(*options, state=str(number))
        once_settled(list(workers.values()), 4, _REPLICAS)

    def restart(number: int) -> None:
        """As Kubernetes does it: the next one is stopped as soon as this one is ready."""
        workers[number].stop()
        workers[number] = worker = pipeline.start(*options, state=str(number))
        wait_until(lambda: worker.metric("build_info") and worker.probe("/readyz")[0] == 200)

    def kill(number: int) -> None:
        workers.pop(number).kill()
        time.sleep(15)
        start(number)

    start(0)
    tagged = partial(workers[0].metric, "messages_total")
    wait_until(lambda: time.sleep(0.5) or tagged() >= len(values), patience_s=3600)
    figures = {"originals": f"{workers[0].metric('index_entries'):,.0f}"}
    events: dict[str, tuple[Callable[[int], None], range]] = {
        "two workers join": (start, range(1, _WORKERS)),
        "a rolling restart": (restart, range(_WORKERS)),
        "kill -9 of each": (kill, range(_WORKERS)),
    }
    for name, (event, numbers) in events.items():
        with _live_feed(pipeline, values) as delays_s:
            for number in numbers:
                event(number)
            once_settled(list(workers.values()), 4, _REPLICAS)
        figures[name] = f"{max(delays_s):.1f} s"
    return figures


@contextmanager
def _live_feed(pipeline: Pipeline, values: list[bytes]) -> Iterator[list[float]]:
    """Gives each post's time from the producer to a read_committed consumer."""
    delays_s, sent, is_over = list[float](), list[int](), threading.Event()

    def send() -> None:
        started = time.monotonic()
        for number in itertools.takewhile(lambda _: not is_over.is_set(), itertools.count()):
            if number % 10 == 0:
                pipeline.producer.poll(0)
                time.sleep(max(started + number / _RATE - time.monotonic(), 0))
            row = msgspec.json.decode(values[number % len(values)])
            row |= {"id": f"{started}-{number}"}
            row |= {"text": " ".join(reversed(row["text"].split()))} if number % 2 else {}
            place = {"partition": number % PARTITIONS, "key": str(number % PARTITIONS)}
            pipeline.producer.produce(pipeline.input, msgspec.json.encode(row), **place)
        pipeline.producer.flush()
        sent.append(number + 1)

    def receive() -> None:
        deadline = float("inf")
        while not sent or len(delays_s) < sent[0]:
            deadline = min(deadline, time.monotonic() + 120) if sent else deadline
            if time.monotonic() > deadline:
                raise SystemExit(f"error: only {len(delays_s):,} of {sent[0]:,} posts came out")
            messages, now = consumer.consume(1000, 0.02), time.time()
            delays_s.extend(now - message.timestamp()[1] / 1000 for message in messages)

    with pipeline.consumer("reader") as consumer, ThreadPoolExecutor(2) as pool:
        places = [TopicPartition(pipeline.output, n, OFFSET_END) for n in range(PARTITIONS)]
        for place in places:
            place.offset = consumer.get_watermark_offsets(place)[1]
        consumer.assign(places)
        threads = pool.submit(send), pool.submit(receive)
        try:
            time.sleep(1)
            yield delays_s
        finally:
            is_over.set()
        for thread in threads:
            thread.result()
