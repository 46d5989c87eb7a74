"""Every retry ends in progress, or in an exit that names the cause."""

import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from stream_dedup import Config, StateError
from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster import watch
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.setup import set_up
from stream_dedup.kafka.failures import Aborted, Rejected
from stream_dedup.kafka.input.limits import MOST_ROWS
from stream_dedup.kafka.output.bisection import Bisection
from stream_dedup.kafka.processing.backoff import Backoff
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.store.budget import Budget
from tests.kafka.harness import feed, wait_until
from tests.monitor.reports import Clock


def test_a_task_that_only_fails_waits_ever_longer_and_then_names_the_cause():
    clock, waits = Clock(), []
    backoff = Backoff(3, clock)
    with pytest.raises(BrokerError, match=r"task 3 has failed .* too few replicas"):  # noqa: PT012
        for _ in range(1000):
            waits.append(backoff.wait_after(Aborted("too few replicas")))
            clock.now += waits[-1]
    assert waits == sorted(waits)
    assert (waits[0], waits[-1]) == (0.1, 5)


def test_an_index_that_is_damaged_again_and_again_is_not_rebuilt_for_ever(tmp_path):
    with closing(Replica(tmp_path / "task-0", Config(), Budget(10**9))) as replica:
        for _ in range(3):
            replica.wipe("it has fallen behind")  # which is no damage
            replica.repair("a page is missing")
        with pytest.raises(StateError, match="a page is missing, after 3 rebuilds"):
            replica.repair("a page is missing")


@pytest.mark.parametrize("culprit", [0, 1, 5000, MOST_ROWS - 1])
def test_a_rejected_record_is_found_by_halving(culprit):
    bisection, done, aborts, commits = Bisection("letters"), 0, 0, 0
    while done <= culprit:
        rows = range(done, done + bisection.most_rows)
        batch = SimpleNamespace(values=rows, faults={}, position=rows.__getitem__)
        batch.positions = rows.__iter__
        bisection.mark(batch)
        try:
            with bisection.watching(batch):
                if culprit in rows and not batch.faults:
                    raise Rejected("no")
        except Rejected:
            aborts += 1
        else:
            bisection.note_committed(batch)
            done, commits = rows.stop, commits + 1
    assert aborts + commits <= 17
    assert bisection.most_rows == MOST_ROWS


def test_a_deleted_output_is_named_and_the_worker_goes_on_once_it_is_back(pipeline):
    values = feed(200)
    pipeline.create().send(values[:100])
    worker = pipeline.start().wait_for("messages_total", 100)
    pipeline.delete_topic(pipeline.output)
    pipeline.send(values[100:])
    wait_until(lambda: worker.probe("/readyz") == (503, "blocked"))
    assert f"the topic {pipeline.output} does not exist" in worker.log
    pipeline.create_topic(pipeline.output)
    worker.wait_for("messages_total", 200).stop()
    assert [message.value() for message in pipeline.read()] == values[100:]


def test_a_deleted_dead_letter_topic_is_created_again(pipeline):
    worker = pipeline.create().start().wait_for("tasks", state="active")
    pipeline.admin.delete_topics([pipeline.dead_letters])[pipeline.dead_letters].result()
    wait_until(lambda: "a topic has changed" in worker.log)
    pipeline.send([b"{"])
    worker.wait_for("dead_letters_total")
    assert [letter.value() for letter in pipeline.read(pipeline.dead_letters)] == [b"{"]


def test_a_topic_that_stays_deleted_ends_the_run(pipeline, monkeypatch):
    monkeypatch.setattr(watch, "_EVERY_S", 0.05)
    monkeypatch.setattr(watch, "_MISSING_TOPIC_S", 0.2)
    settings = KafkaSettings(input_topic=(pipeline.create().input,), output_topic=pipeline.output)
    cluster = Cluster(Clients(settings, {"bootstrap.servers": pipeline.brokers}), settings)
    topics = set_up(cluster, Division(), window_ms=1, between={})
    with closing(watch.ClusterWatch(cluster, topics, lambda *_: None)) as watching:
        pipeline.delete_topic(pipeline.input)
        with pytest.raises(BrokerError, match=f"{pipeline.input} has been deleted"):
            wait_until(watching.has_changed)


def test_a_worker_that_waits_for_a_slow_registry_stays_live_and_stops_when_told(pipeline):
    is_asked, is_over = threading.Event(), threading.Event()

    class Slow(BaseHTTPRequestHandler):
        def do_GET(self):
            is_asked.set()
            is_over.wait(0.5)
            body = b'{"error_code": 40403, "message": "Schema not found"}'
            with suppress(OSError):
                self.wfile.write(
                    b"HTTP/1.0 404 Not Found\r\nContent-Type: application/json\r\n\r\n" + body
                )

    class Registry(ThreadingHTTPServer):
        request_queue_size = 64

    pipeline.create().send([b"\0" + number.to_bytes(4) + b"junk" for number in range(1, 10_000)])
    with Registry(("127.0.0.1", 0), Slow) as registry:
        threading.Thread(target=registry.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{registry.server_port}"
        worker = pipeline.start("--schema-registry", address, "--max-invalid-share", "1")
        wait_until(is_asked.is_set)
        before = worker.metric("last_progress_timestamp_seconds")
        wait_until(lambda: worker.metric("last_progress_timestamp_seconds") > before + 1)
        assert worker.metric("dead_letters_total") < 5000
        worker.stop()
        is_over.set()
        registry.shutdown()
