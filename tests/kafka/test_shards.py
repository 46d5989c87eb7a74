"""--shards on Apache Kafka: the verdicts of one index, whoever is away."""

import json
import signal
from contextlib import closing

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.kafka.shards.channel import Answer, Channel
from stream_dedup.settings.kafka import KafkaSettings
from tests.kafka.harness import (
    POST,
    QUICK_SESSION,
    as_json,
    error_in,
    feed,
    noise,
    statuses,
    tagged_by_file,
    verdict_of,
    wait_until,
)
from tests.monitor.api_client import Client
from tests.monitor.commands import stream_dedup
from tests.monitor.reports import TOKEN

SHARDED = "--shards", "2", "--count"


def holder_of(workers, **labels):
    def find():
        return [each for each in workers if each.metric("task_info", state="active", **labels)]

    return wait_until(find, f"an active task with {labels}")[0]


def test_a_shard_that_is_away_holds_the_stream_up_and_shows(pipeline):
    values = feed(4000)
    pipeline.create().send(values[:2000])
    pipeline.run(*SHARDED, state="gone")  # so that the next head has nothing in RAM
    workers = [pipeline.start(*SHARDED, "--api-token", TOKEN, state=f"s{n}") for n in range(2)]
    wait_until(lambda: [w.metric("task_info", role="shard") for w in workers] == [1, 1])
    wait_until(lambda: all(each.probe("/readyz")[0] == 200 for each in workers))
    head, shard = holder_of(workers, task="0"), holder_of(workers, task="1")
    head.wait_for("task_info", role="head", state="active")
    wait_until(lambda: not shard.metric("task_info", role="head"))
    wait_until(lambda: head.probe("/readyz") == (200, "active"))
    first = json.loads(values[0])
    id, query, client = str(first["id"]), {"text": first["text"]}, Client(head.port)
    assert client.first_verdict(first["text"]) == ("exact", id)
    assert Client(shard.port).query(query).status == 421

    shard.process.send_signal(signal.SIGSTOP)
    pipeline.send(values[2000:])
    wait_until(lambda: head.probe("/readyz") == (503, "waiting"))
    wait_until(lambda: "shard 1 is not answering, so the stream waits" in head.log)
    refusal = client.query(query)
    seen = head.metric("shards_away"), head.metric("messages_total"), head.probe("/healthz")[0]
    shard.process.send_signal(signal.SIGCONT)
    assert (refusal.status, refusal.body["error"]) == (503, "shard 1 is not answering")
    assert seen == (1, 0, 200)
    pipeline.wait_until_processed()
    verdicts = list(map(verdict_of, pipeline.read()))
    assert verdicts == tagged_by_file(values, "--count")

    originals = sum(verdict["status"] == "unique" for verdict in verdicts)
    wait_until(lambda: sum(each.metric("index_entries") for each in workers) == originals)
    assert max(each.metric("index_entries") for each in workers) < 0.6 * originals
    wait_until(lambda: client.original(id).status == 200)
    wait_until(lambda: client.forget(id).status == 204)
    assert client.first_verdict(first["text"])[1] != id


def test_a_spare_stands_by_and_the_stream_outlasts_the_head_and_a_shard(pipeline):
    values = feed(9000)
    pipeline.create()
    workers = [pipeline.start(*SHARDED, *QUICK_SESSION, state=f"s{n}") for n in range(3)]

    def states():
        return sorted(each.probe("/readyz")[1] for each in workers if each.metric("build_info"))

    wait_until(lambda: states() == ["active", "active", "standby"])
    for first, labels in (0, {"role": "head"}), (4500, {"task": "1"}):
        with pipeline.trickle(values[first : first + 4500], per_second=4000):
            holder_of(workers, role="head").wait_for("messages_total")
            workers.remove(victim := holder_of(workers, **labels))
            victim.kill()
        if not first:
            wait_until(lambda: states() == ["active", "active"])
    pipeline.wait_until_processed()
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values, "--count")


def test_one_index_is_sharded_by_a_take_over_and_not_in_place(pipeline):
    export = pipeline.folder / "export.jsonl"
    export.write_bytes(as_json("old", "Ferries will run every ten minutes until the bridge opens"))
    pipeline.create().send([as_json("a", POST)])
    pipeline.run()
    for state in "state", "new":
        assert "--take-over-from" in error_in(pipeline.run(*SHARDED, state=state, code=2))

    pipeline.send([as_json("b", POST), export.read_bytes().replace(b"old", b"c")])
    options = *SHARDED, "--group", f"{pipeline.group}-2", "--take-over-from", pipeline.group
    pipeline.run(*options, "--preload", export, state="second")
    assert statuses(pipeline.read()) == "udd"
    checked = stream_dedup("state", "check", "--state-dir", pipeline.folder / "second").stdout
    assert "task 2: sound, with 0 original(s)" in checked


def test_a_worker_without_the_flag_is_refused_before_the_groups_first_commit(pipeline):
    pipeline.create().create_topic(pipeline.changelog, 3, {"retention.ms": "-1"})
    pipeline.create_topic(f"{pipeline.group}-shard-probes")
    assert "was made with --shards 2" in error_in(pipeline.run(code=2))


def test_a_message_that_is_larger_than_the_clients_queue_arrives_whole(pipeline):
    properties = {"bootstrap.servers": pipeline.brokers, "queue.buffering.max.kbytes": "1100"}
    clients, name = Clients(KafkaSettings(group="g"), properties), pipeline.create().input
    with closing(Channel(clients, Topic(name, "", 1), Answer, (name, 0))) as channel:
        wait_until(lambda: channel.send(Answer(0, True, False)) or channel.receive(0.1))
        channel.send(large := Answer(1, False, False, records=noise(5_000_000).encode()))
        wait_until(lambda: channel.receive(0.1) == (0, large))
