"""--tasks on Apache Kafka: what comes out, who holds what, and how N is changed."""

import json

import pytest
from confluent_kafka import TopicPartition

from stream_dedup.kafka.repartition.envelopes import tasks_of
from tests.kafka.harness import (
    POST,
    QUICK_SESSION,
    as_json,
    error_in,
    feed,
    statuses,
    tagged_by_file,
    verdict_of,
    wait_until,
)
from tests.monitor.api_client import Client
from tests.monitor.commands import stream_dedup
from tests.monitor.reports import TOKEN

SCOPE = "--scope", "field:room"
SPREAD = *SCOPE, "--tasks", "3"
ROOMS = [str(number) for number in range(12)]


def in_rooms(count):
    return [value[:-1] + b', "room": "%d"}' % (n % 7) for n, value in enumerate(feed(count))]


def by_id(messages):
    return {json.loads(each.value())["id"]: verdict_of(each) for each in messages}


def expected(values):
    verdicts = tagged_by_file(values, *SCOPE)
    return {json.loads(value)["id"]: each for value, each in zip(values, verdicts, strict=True)}


def test_records_come_out_as_from_one_task_and_go_by_their_place_in_the_input(pipeline):
    pipeline.create(inputs=2)
    own = [("trace", b"7"), ("empty", None)]
    nameless = json.dumps({"text": POST, "room": "a"}).encode()
    pipeline.send([b"{", nameless], partition=1, key=b"k", headers=own, timestamp=1000)
    pipeline.send([as_json(room, POST, room=room) for room in "ab"], timestamp=2000)
    pipeline.run(*SPREAD)
    pipeline.send([b"stray"], topic=f"{pipeline.group}-repartition")
    pipeline.set_offset(1, partition=1)
    pipeline.run(*SPREAD)

    came = sorted(pipeline.read(), key=lambda each: (each.timestamp(), each.value()))
    assert statuses(came) == "uudu"  # the one that was read again is still the original
    assert verdict_of(came[2])["duplicate_of"] == f"{pipeline.input}:1:1"
    first = came[0]
    assert (first.value(), first.key(), first.headers()[:2]) == (nameless, b"k", own)
    assert (first.partition(), first.timestamp()[1], came[2].key()) == (1, 1000, None)
    assert [name for name, _ in first.headers()[2:]] == ["dedup.status", "dedup.reason"]
    bad, stray = (dict(each.headers()) for each in pipeline.read(pipeline.dead_letters))
    place = [bad[f"__connect.errors.{name}"] for name in ("topic", "partition", "offset")]
    assert place == [pipeline.input.encode(), b"1", b"0"]
    assert b"the spreader did not write it" in stray["__connect.errors.exception.message"]
    assert pipeline.read(f"{pipeline.group}-repartition") == []  # it is trimmed


def test_workers_share_the_scopes_answer_for_their_own_and_outlast_the_spreader(pipeline):
    values, options = in_rooms(6000), (*SPREAD, *QUICK_SESSION, "--api-token", TOKEN)
    pipeline.create()
    workers = [pipeline.start(*options, state=f"state-{n}") for n in range(3)]
    one_each = {"role": "decider", "state": "active"}
    wait_until(lambda: [each.metric("task_info", **one_each) for each in workers] == [1, 1, 1])
    [lead] = [each for each in workers if each.metric("task_info", task="0", state="active")]
    lead.wait_for("task_info", role="spreader", state="active")
    homes = tasks_of([room.encode() for room in ROOMS], 3).tolist()

    def answers():
        return [Client(lead.port).query({"text": POST, "scope": room}).status for room in ROOMS]

    wait_until(lambda: answers() == [421 if home else 200 for home in homes])
    with pipeline.trickle(values, per_second=3000):
        lead.wait_for("messages_total").kill()
    pipeline.run(*SPREAD, *QUICK_SESSION, state="last")
    came = pipeline.read()
    assert (len(came), by_id(came)) == (len(values), expected(values))


def test_another_number_is_refused_and_a_take_over_changes_it(pipeline):
    values = in_rooms(3000)
    pipeline.create().send(values[:1500])
    pipeline.run(*SPREAD)
    for options, state in [(["--tasks", "2"], "state"), (["--tasks", "2"], "new"), ([], "new")]:
        refusal = error_in(pipeline.run(*SCOPE, *options, state=state, code=2))
        assert "--take-over-from" in refusal

    pipeline.send(values[1500:])
    taking = *SCOPE, "--tasks", "2", "--group", f"{pipeline.group}-2"
    taking += "--take-over-from", pipeline.group
    pipeline.send([values[0]], topic=f"{pipeline.group}-repartition")  # as if it had been left
    assert "--exit-at-end" in error_in(pipeline.run(*taking, state="second", code=1))
    with pipeline.consumer(pipeline.group) as consumer:
        place = TopicPartition(f"{pipeline.group}-repartition", 0)
        pipeline.set_offset(consumer.get_watermark_offsets(place)[1], topic=place.topic)
    pipeline.run(*taking, state="second")
    came = pipeline.read()
    assert (len(came), by_id(came)) == (len(values), expected(values))

    pipeline.delete_topic(pipeline.changelog)
    assert "committed with --tasks" in error_in(pipeline.run(*SCOPE, state="afresh", code=2))


def test_each_task_preloads_its_own_scopes_and_a_lost_repartition_topic_stops_them(pipeline):
    export = pipeline.folder / "export.jsonl"
    export.write_bytes(b"\n".join(as_json(room, POST, room=room) for room in ROOMS))
    pipeline.create().send([as_json(f"copy {room}", POST, room=room) for room in [*ROOMS, "new"]])
    log = pipeline.run(*SPREAD, "--preload", export)
    named = {id: verdict["duplicate_of"] for id, verdict in by_id(pipeline.read()).items()}
    assert named == {f"copy {room}": room for room in ROOMS} | {"copy new": None}
    assert f"index {len(ROOMS) + 1} originals" in log

    pipeline.delete_topic(f"{pipeline.group}-repartition")
    pipeline.send([as_json("later", POST, room=ROOMS[0])])
    for state in "state", "empty":  # the first makes the topic again, which decides nothing
        assert "--shift-by 0" in error_in(pipeline.run(*SPREAD, state=state, code=1))
    assert len(pipeline.read()) == len(named)
    pipeline.set_offset(len(named))
    for _ in range(2):
        pipeline.run(*SPREAD)
    assert by_id(pipeline.read())["later"]["duplicate_of"] == ROOMS[0]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--tasks", "2"], "use --shards"),
        (["--shards", "2", *SCOPE], "use --tasks"),
        (["--tasks", "2", *SCOPE, "--scope", "key"], "a task for each input partition"),
        (["--shards", "2", "--guarantee", "at-least-once"], "only a transaction"),
        (["--tasks", "0"], "from 1 to 1024"),
    ],
)
def test_a_combination_that_cannot_work_is_refused_at_the_start(options, cause):
    topics = "-b", "127.0.0.1:1", "--input-topic", "in", "--output-topic", "out"
    assert cause in stream_dedup("run", *topics, *options, code=2).stderr
