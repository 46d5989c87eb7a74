"""The API of running workers, on Apache Kafka."""

import shutil
import signal
import time

from tests.kafka.harness import (
    POST,
    QUICK_SESSION,
    as_json,
    feed,
    statuses,
    tagged_by_file,
    verdict_of,
    wait_until,
)
from tests.monitor.api_client import Client
from tests.monitor.reports import TOKEN

API = ["--api-token", TOKEN]
ODD_ID = "https://example.org/a b?c=%2F#é"
LAST = "The very last post comes when all the others have been stored"
NEW = ("new", None)


def test_a_forget_reaches_the_standby_and_outlives_every_disk(pipeline):
    other = "Ferries stay in port while the storm lasts"
    pipeline.create().send([as_json(ODD_ID, POST), as_json("b", POST), as_json("c", other)])
    active = pipeline.start(*API, "--count").wait_for("messages_total", 3)
    standby = pipeline.start(*API, "--count", state="standby").wait_for("tasks", state="standby")
    wait_until(lambda: standby.probe("/readyz") == (200, "standby"))
    first, second = Client(active.port), Client(standby.port)
    for client in (first, second):
        assert client.first_verdict(POST) == ("exact", ODD_ID)
        assert client.original(ODD_ID).body["copies"] == 1

    refused = second.forget(ODD_ID)
    assert (refused.status, "stands by" in refused.body["error"]) == (421, True)
    assert first.forget(ODD_ID).status == first.forget("never seen").status == 204
    assert (first.verdict(POST), first.original(ODD_ID).status) == (NEW, 404)
    wait_until(lambda: second.verdict(POST) == NEW, "the standby to follow")
    assert TOKEN not in standby.stop() + active.stop()

    shutil.rmtree(pipeline.folder / "state")
    pipeline.send([as_json("d", POST), as_json("e", other)])
    pipeline.run()
    assert statuses(pipeline.read()) == "uduud"


def test_a_worker_that_was_frozen_says_nothing_until_it_has_caught_up(pipeline):
    pipeline.create()
    active = pipeline.start(*API, *QUICK_SESSION).wait_for("tasks", state="active")
    standby = pipeline.start(*API, *QUICK_SESSION, state="b").wait_for("tasks", state="standby")
    assert [Client(each.port).first_verdict(POST) for each in (active, standby)] == [NEW, NEW]
    for worker in (active, standby):
        worker.process.send_signal(signal.SIGSTOP)
    frozen_until = time.monotonic() + 5.5
    pipeline.send([as_json("a", POST)])
    third = pipeline.start(*API, *QUICK_SESSION, state="c").wait_for("messages_total")
    time.sleep(max(frozen_until - time.monotonic(), 0))
    assert Client(third.port).verdict(POST) == ("exact", "a")
    for worker in (active, standby):
        worker.process.send_signal(signal.SIGCONT)
        assert Client(worker.port).first_verdict(POST) == ("exact", "a")


def test_queries_and_forgets_beside_a_stream_change_no_verdict_and_none_is_false(pipeline):
    values = [as_json("first", POST), *feed(20_000)]
    pipeline.create().send(values[:1])
    worker = pipeline.start(*API, "--count").wait_for("messages_total")
    client, texts = Client(worker.port), [{"text": each.decode()} for each in values[1:200]]
    with pipeline.trickle(values[1:], per_second=10_000):
        while worker.metric("messages_total") < len(values):
            assert client.query(texts).status == 200
            assert client.verdict(POST) == ("exact", "first")
            assert client.forget("never seen").status == 204
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values, "--count")

    pipeline.send([as_json("last", LAST)])
    worker.wait_for("messages_total", len(values) + 1).stop()
    restoring = Client(pipeline.start(*API, state="empty").port)
    assert restoring.first_verdict(LAST) == ("exact", "last")


def test_under_scope_key_a_worker_answers_for_its_own_tasks_alone(pipeline):
    options = *API, *QUICK_SESSION, "--scope", "key"
    pipeline.create(inputs=2)
    workers = [pipeline.start(*options, state=name) for name in "ab"]
    wait_until(lambda: [each.metric("tasks", state="active") for each in workers] == [1, 1])
    pipeline.send([as_json("in 0", POST), as_json("in 1", POST)], partitions=2, is_keyed=True)
    clients = [Client(each.wait_for("messages_total").port) for each in workers]
    clients.sort(key=lambda client: client.original("in 0").status)

    for own, client in enumerate(clients):
        assert client.verdict(POST, scope=own) == ("exact", f"in {own}")
        assert client.verdict("Other words", scope=own) == NEW
        assert client.verdict(POST, scope=1 - own) == client.verdict(POST, scope="unseen") == 421
        assert client.original(f"in {1 - own}").status == 421
    assert [client.forget("in 1").status for client in clients] == [421, 204]
    assert clients[1].verdict(POST, scope=1) == NEW

    workers[1].stop()
    alone = Client(workers[0].wait_for("tasks", 2, state="active").port)
    wait_until(lambda: alone.verdict(POST, scope="unseen") != 503)  # until the group confirms it
    assert alone.verdict(POST, scope=0) == ("exact", "in 0")
    assert alone.verdict(POST, scope=1) == alone.verdict(POST, scope="unseen") == NEW
    assert alone.original("in 1").status == 404


def test_known_rows_match_in_the_stream_and_in_queries(pipeline, tmp_path):
    (tmp_path / "known.jsonl").write_bytes(as_json("stock", POST))
    pipeline.create().send([as_json("a", f"RT @x: {POST}")], key="k")
    options = "--known", tmp_path / "known.jsonl", "--id-field", "@key", "--count"
    worker = pipeline.start(*API, *options).wait_for("messages_total", reason="known")
    assert Client(worker.port).verdict(POST) == ("known", "stock")
    assert worker.metric("known_rows") == 1
    assert list(map(verdict_of, pipeline.read())) == [
        {"status": "duplicate", "reason": "known", "duplicate_of": "stock", "similarity": 1.0}
    ]
