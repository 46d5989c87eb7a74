"""Looking up, releasing and forgetting through running workers, on Apache Kafka."""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from confluent_kafka import TopicPartition

from tests import forking
from tests.kafka.harness import POST, QUICK_SESSION, as_json, statuses, verdict_of, wait_until
from tests.monitor.api_client import Client
from tests.monitor.reports import TOKEN
from tests.store.helpers import files_with

OPTIONS = "--api-token", TOKEN, "--show-text", "--keep-copies", "--author-field", "by"
SECRET = "Xylophonequartz mine floods near Zanzibar as the night shift is brought up"
GROUPS = "south", "north", "east", "west"
# A release says when it has found its copy, and waits for leave to go on.
HELD_UP = """
import os, time
from stream_dedup.cli.main import main
from stream_dedup.kafka.processing import live_duties
def held_up(*arguments, reread=live_duties.reread):
    open({0!r}, "w").close()
    while os.path.exists({0!r}):
        time.sleep(0.01)
    return reread(*arguments)
live_duties.reread = held_up
main()
"""


def answered(clients, ask):
    """By the worker that has the task. None must give a wrong answer meanwhile."""

    def attempt():
        with suppress(ConnectionError):
            return next((a for a in map(ask, clients) if a.status not in (421, 503)), None)

    return wait_until(attempt, "an answer")


def summaries(pipeline, topic):
    last = {each.key(): each.value() for each in pipeline.read(topic)}
    return [json.loads(value) for value in last.values() if value]


@pytest.mark.parametrize("division", [[], ["--tasks", "2"], ["--shards", "2"]], ids=str)
def test_two_workers_explain_release_and_forget_and_their_disks_are_purged(pipeline, division):
    counts, values, is_scoped = f"{pipeline.output}-counts", [], "--shards" not in division
    groups = GROUPS[: 4 if is_scoped else 1]
    for group in groups:
        rows = [("a", POST, "ann"), ("b", f"RT @ann: {POST} #news", "bob")]
        rows += [("s", SECRET, "mallory"), ("t", f"RT @x: {SECRET}", "bob"), ("m", POST, "mallory")]
        values += [as_json(id, text, by=by, group=group) for id, text, by in rows]
    pipeline.create()
    options = (
        *OPTIONS,
        *QUICK_SESSION,
        *division,
        *["--scope", "field:group"] * is_scoped,
        "--stories",
    )
    options += "--counts-topic", counts, "--drop-duplicates"
    workers = [pipeline.start(*options, state="one")]
    pipeline.send(
        values, key="k", headers={"own": "kept"}, timestamp=(now := int(time.time() * 1000))
    )
    workers[0].wait_for("messages_total", len(values))
    workers.append(pipeline.start(*options, state="two"))  # a task moves, and its folder stays
    wait_until(lambda: all(w.metric("tasks") and w.probe("/readyz")[0] == 200 for w in workers))
    clients = [Client(each.port) for each in workers]

    hidden = answered(clients, lambda each: each.message("b", scope="south")).body
    assert (hidden["duplicate_of"], hidden["story"], "scope" in hidden) == ("a", "a", is_scoped)
    assert hidden["original"] == {"id": "a", "time": now, "text": POST}
    assert hidden["differences"] == [{"old": "", "new": "news"}]
    copies = answered(clients, lambda each: each.copies("a", scope="south")).body["copies"]
    assert [(each["id"], each["author"]) for each in copies] == [("b", "bob"), ("m", "mallory")]
    story = answered(clients, lambda each: each.story("a", scope="south")).body
    assert [each["text"] for each in story["members"]] == [POST, hidden["text"], POST]
    assert answered(clients, lambda each: each.message("z", scope="south")).status == 404
    if not division:
        assert answered(clients, lambda each: each.release("b")).status == 409

    for _ in range(2):
        assert answered(clients, lambda each: each.release("b", scope="south")).status == 204
    [*shown, released] = pipeline.read()
    assert (len(shown), verdict_of(released)["reason"]) == (2 * len(groups), "released")
    assert (released.value(), released.key(), released.timestamp()[1]) == (values[1], b"k", now)
    assert ("own", b"kept") in released.headers()
    asked = {"text": hidden["text"], "scope": "south", "explain": True}
    wait_until(lambda: answered(clients, lambda c: c.query(asked)).body["original"]["id"] == "b")

    assert files_with(pipeline.folder, SECRET)
    assert answered(clients, lambda each: each.forget_author("mallory")).status == 204
    left = summaries(pipeline, counts)
    assert "mallory" not in str(left)
    assert {each["id"] for each in left} == {"a"}
    for group in groups:
        ask = lambda each, group=group: each.message("t", scope=group)  # noqa: E731
        wait_until(lambda ask=ask: "text" not in answered(clients, ask).body, "a standby to follow")
    wait_until(lambda: not files_with(pipeline.folder, SECRET), "the purge")
    wait_until(lambda: not files_with(pipeline.folder, "mallory"), "the purge")
    assert not any("Xylophone" in each.probe("/page/data")[1] for each in workers)


def test_a_copy_that_is_forgotten_during_its_release_is_not_found(pipeline, tmp_path):
    pipeline.create().send([as_json(id, POST) for id in "ab"])
    gate = tmp_path / "gate"
    command = [sys.executable, "-c", HELD_UP.format(str(gate))]
    worker = pipeline.start(*OPTIONS, "--drop-duplicates", command=command)
    port = worker.wait_for("messages_total", 2).port
    with ThreadPoolExecutor() as threads:
        releasing = threads.submit(answered, [Client(port)], lambda each: each.release("b"))
        wait_until(gate.exists)
        forgetting = Client(port).forget("b")
        gate.unlink()
    assert (forgetting.status, releasing.result().status) == (204, 404)
    assert len(pipeline.read()) == 1


def test_each_release_is_written_once_though_the_worker_is_killed_amid_them(pipeline):
    ids = [str(n) for n in range(40)]
    pipeline.create().send([as_json(id, POST) for id in ("first", "gone", *ids)])
    options = *OPTIONS, *QUICK_SESSION, "--drop-duplicates"
    worker = pipeline.start(*options).wait_for("messages_total", len(ids) + 2)
    for each in pipeline.admin.delete_records([TopicPartition(pipeline.input, 0, 2)]).values():
        each.result()
    assert answered([Client(worker.port)], lambda each: each.release("gone")).status == 410

    def release_all(client):
        with suppress(OSError):
            return [client.release(id).status for id in ids]

    for state in ("state", "empty"):
        with ThreadPoolExecutor(2) as pool:
            pool.map(release_all, [Client(worker.port)] * 2)
            worker.wait_for("messages_total", 3, reason="released").kill()
        worker = pipeline.start(*options, state=state)
        assert answered([Client(worker.port)], lambda each: each.release("first")).status == 204
    assert set(release_all(Client(worker.port))) == {204}
    assert sorted(json.loads(each.value())["id"] for each in pipeline.read()) == sorted(
        ["first", *ids]
    )


@pytest.mark.parametrize("division", [[], ["--scope", "field:none", "--tasks", "2"]], ids=str)
def test_a_restore_and_a_take_over_keep_a_release_and_bring_back_no_author(pipeline, division):
    rows = [("a", POST, "ann"), ("m", f"RT @mallory: {POST}", "mallory"), ("s", SECRET, "mallory")]
    rows += [("r", POST.upper(), "bob"), ("k", f"RT @kay: {POST}", "cy"), ("h", POST, "di")]
    pipeline.create().send([as_json(id, text, by=by) for id, text, by in rows])
    worker = pipeline.start(*OPTIONS).wait_for("messages_total", len(rows))
    assert answered([Client(worker.port)], lambda each: each.forget_author("mallory")).status == 204
    assert Client(worker.port).release("r").status == Client(worker.port).forget("k").status == 204
    worker.stop()

    if not division:
        restored = pipeline.start(*OPTIONS, state="restored")
        assert Client(restored.port).first_verdict(SECRET) == ("new", None)
        wait_until(lambda: not files_with(pipeline.folder / "restored", "mallory"), "the purge")
        restored.stop()

    group = pipeline.group
    for heir in ("child", "grandchild"):
        pipeline.send([as_json(heir, POST.upper(), by="bob")])
        old, group = group, f"{pipeline.group}-{heir}"
        pipeline.run(*OPTIONS, *division, "--group", group, "--take-over-from", old, state=heir)
    tagged = pipeline.read()
    assert statuses(tagged) == "ududddudd"
    assert verdict_of(tagged[-1])["duplicate_of"] == "r"
    logged = b"".join(each.value() for each in pipeline.read(f"{group}-changelog"))
    assert not any(words.encode() in logged for words in ("mallory", SECRET, "@kay"))
    found = forking.run("state", "look-up", "--state-dir", pipeline.folder / "grandchild", "a")
    assert [each["id"] for each in json.loads(found.stdout)["copies"]] == ["h"]
