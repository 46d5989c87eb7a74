"""The API beside a stream: its latency, and what a flood of it costs the stream."""

import asyncio
import json
import multiprocessing
import secrets
import socket
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle, islice
from urllib.parse import quote

import numpy as np
from confluent_kafka import OFFSET_END

from benchmarks.kafka import PARTITIONS, RATE, WARM_UP_S, new_pipeline, receive, send_steadily
from benchmarks.measure import Bench, table
from tests.broker.choice import any_broker
from tests.kafka.harness import Worker, wait_until

_QUERIES_A_SECOND, _LOOK_UPS_A_SECOND = 200, 20
_AUTHORS = 50_000
_BY_AUTHOR = "--author-field", "by"
_REVIEWED = _BY_AUTHOR, ("--keep-copies", *_BY_AUTHOR)
_FLOODING_CLIENTS = 48
_TOKEN = secrets.token_hex(16)


def queries(bench: Bench) -> None:
    """200 queries a second, and floods of them, beside 5,000 posts a second."""
    seconds = bench.size(120)
    values = bench.feeds.posts((seconds + WARM_UP_S) * RATE).read_bytes().splitlines()
    # From all over the feed, so that some are new, some in RAM and some on disk.
    texts = [{"text": json.loads(value)["text"]} for value in values[::97]]
    np.random.default_rng(1).shuffle(texts)
    single = [_request("POST", "/v1/query", text) for text in texts]
    forgets = [_request("DELETE", f"/v1/originals/absent-{n}") for n in range(1000)]
    loads = {
        "None": ([], 0, 4),
        f"{_QUERIES_A_SECOND} queries a second": (single, 0, 1),
        "A flood of queries": (single, _FLOODING_CLIENTS, 4),
        "A flood of arrays of 1,000": (
            [_request("POST", "/v1/query", texts[:1000])],
            _FLOODING_CLIENTS,
            4,
        ),
        "A flood of forgets": (forgets, _FLOODING_CLIENTS, 4),
    }
    with any_broker() as brokers:
        rows = [
            (name, *_beside_stream(bench, brokers, values, seconds // part, requests, clients))
            for name, (requests, clients, part) in loads.items()
        ]
    heading = "answers/s", "refusals/s", "p50", "p99", "the stream's p99", "longest /healthz"
    table(f"Beside {RATE:,} posts a second", ("load", *heading), *rows)


def review(bench: Bench) -> None:
    """Look-ups on 5 million originals beside 5,000 posts a second, and the time of a purge."""
    table(
        f"{_LOOK_UPS_A_SECOND} look-ups a second, beside {RATE:,} posts a second",
        (
            "settings",
            "originals",
            "found",
            "p50",
            "p99",
            "the stream's p99",
            "author forgotten",
            "purged",
        ),
        *((" ".join(each), *_look_ups(bench, each)) for each in _REVIEWED),
    )


def _look_ups(bench: Bench, settings: tuple[str, ...]) -> list[str]:
    seconds, originals = bench.size(120), bench.size(5_000_000)
    options = "--api-token", _TOKEN, "--show-text", *settings
    path = bench.feeds.posts(originals * 3 // 2 + (seconds + WARM_UP_S) * RATE)
    with (
        any_broker() as brokers,
        new_pipeline(bench, brokers, PARTITIONS) as pipeline,
        path.open("rb") as lines,
        ThreadPoolExecutor(1) as thread,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        values = (b'{"by":"%d",%b' % (n % _AUTHORS, line[1:]) for n, line in enumerate(lines))
        worker, ids, sent = pipeline.start(*options), list[str](), 0
        while worker.metric("index_entries") < originals:
            if not (part := list(islice(values, originals // 50))):
                raise SystemExit("error: the feed has too few originals")
            pipeline.send(part, partitions=PARTITIONS)
            ids += (json.loads(value)["id"] for value in part[::97])
            worker.wait_for("messages_total", sent := sent + len(part))
        np.random.default_rng(1).shuffle(ids)
        requests = [_request("GET", f"/v1/messages/{quote(id, safe='')}") for id in ids]
        asking = process.submit(_load, worker.port, requests, 0, seconds, _LOOK_UPS_A_SECOND)
        live = list(islice(values, (seconds + WARM_UP_S) * RATE))
        thread.submit(send_steadily, pipeline, live)
        # It misses those that come out before it has found the end.
        stream_ms = receive(pipeline, seconds * RATE, OFFSET_END)[WARM_UP_S * RATE :]
        _, delays_ms, _ = asking.result()
        counts = worker.metric("index_entries"), len(delays_ms)
        erasure_s = _erasure_s(worker) if _BY_AUTHOR[0] in settings else []
    figures = *np.percentile(delays_ms, [50, 99]), np.percentile(stream_ms, 99)
    shown = [*(f"{count:,.0f}" for count in counts), *(f"{ms:.1f} ms" for ms in figures)]
    return shown + ([f"{took:.1f} s" for took in erasure_s] or ["", ""])


def _erasure_s(worker: Worker) -> list[float]:
    """Until the answer, and until the disk is purged. The author has posts in every file."""
    started = time.monotonic()
    with socket.create_connection(("127.0.0.1", worker.port)) as connection:
        connection.sendall(_request("DELETE", "/v1/authors/7"))
        if (status := connection.recv(4096)[9:12]) != b"204":
            raise SystemExit(f"error: the forget got {status.decode()}")
    answered_s = time.monotonic() - started
    wait_until(lambda: "has been purged" in worker.log, "the purge", 600)
    return [answered_s, time.monotonic() - started]


def _beside_stream(
    bench: Bench,
    brokers: str,
    values: list[bytes],
    seconds: int,
    requests: list[bytes],
    clients: int,
) -> list[str]:
    values = values[: (seconds + WARM_UP_S) * RATE]
    with (
        new_pipeline(bench, brokers, PARTITIONS) as pipeline,
        ThreadPoolExecutor(1) as thread,
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
    ):
        worker = pipeline.start("--api-token", _TOKEN).wait_for("tasks", state="active")
        asking = process.submit(_load, worker.port, requests, clients, seconds)
        thread.submit(send_steadily, pipeline, values)
        stream_ms = receive(pipeline, len(values))[WARM_UP_S * RATE :]
        statuses, delays_ms, probes_ms = asking.result()
    rates = len(delays_ms) / seconds, (statuses.total() - len(delays_ms)) / seconds
    own = [f"{ms:.1f} ms" for ms in np.percentile(delays_ms, [50, 99])] if delays_ms else ["", ""]
    others = np.percentile(stream_ms, 99), max(probes_ms)
    return [*(f"{rate:,.0f}" for rate in rates), *own, *(f"{ms:.0f} ms" for ms in others)]


def _request(method: str, path: str, value: object = None) -> bytes:
    body = b"" if value is None else json.dumps(value).encode()
    headers = f"Authorization: Bearer {_TOKEN}\r\nContent-Length: {len(body)}"
    return f"{method} {path} HTTP/1.0\r\n{headers}\r\n\r\n".encode() + body


def _load(
    port: int, requests: list[bytes], clients: int, seconds: int, rate: int = _QUERIES_A_SECOND
) -> tuple[Counter[bytes], list[float], list[float]]:
    """Without clients the requests go out on a schedule, and each is timed from when it was due."""
    statuses, delays_ms, probes_ms = Counter[bytes](), list[float](), list[float]()
    started = time.monotonic() + WARM_UP_S
    following = cycle(requests).__next__

    async def exchange(request: bytes, due: float, into: list[float]) -> bytes:
        reply = b""
        with suppress(ConnectionError):
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(request)
            reply = await reader.read()
            writer.close()
        if (status := reply[9:12]) in (b"200", b"204"):
            into.append(1000 * (time.monotonic() - due))
        return status

    async def ask(due: float) -> None:
        statuses.update([await exchange(following(), due, delays_ms)])

    async def flood() -> None:
        while (now := time.monotonic()) < started + seconds:
            await ask(now)

    async def probe() -> None:
        while (now := time.monotonic()) < started + seconds:
            if await exchange(b"GET /healthz HTTP/1.0\r\n\r\n", now, probes_ms) != b"200":
                raise SystemExit("error: /healthz did not answer with 200")
            await asyncio.sleep(0.25)

    async def run() -> None:
        await asyncio.sleep(started - time.monotonic())
        async with asyncio.TaskGroup() as group:
            for each in (probe(), *(flood() for _ in range(clients))):
                group.create_task(each)
            for number in range(seconds * rate if requests and not clients else 0):
                due = started + number / rate
                await asyncio.sleep(due - time.monotonic())
                group.create_task(ask(due))

    asyncio.run(run())
    return statuses, delays_ms, probes_ms
