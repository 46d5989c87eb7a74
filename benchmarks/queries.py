"""The API beside a stream: its latency, and what a flood of it costs the stream."""

import asyncio
import json
import multiprocessing
import secrets
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

import numpy as np

from benchmarks.kafka import PARTITIONS, RATE, WARM_UP_S, new_pipeline, receive, send_steadily
from benchmarks.measure import Bench, table
from tests.broker.choice import any_broker

_QUERIES_A_SECOND = 200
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
    port: int, requests: list[bytes], clients: int, seconds: int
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
            for number in range(seconds * _QUERIES_A_SECOND if requests and not clients else 0):
                due = started + number / _QUERIES_A_SECOND
                await asyncio.sleep(due - time.monotonic())
                group.create_task(ask(due))

    asyncio.run(run())
    return statuses, delays_ms, probes_ms
