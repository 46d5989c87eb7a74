"""`--preload` and `--take-over-from`, on Apache Kafka."""

import json
import time

import pytest
from confluent_kafka import TopicPartition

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
from tests.monitor.commands import stream_dedup, topics_of
from tests.monitor.reports import TOKEN

LAST = "The very last post comes when all the others have been stored"
OTHER = "Ferries stay in port while the storm lasts"


def export(pipeline, values, name="export.jsonl"):
    (pipeline.folder / name).write_bytes(b"\n".join(values))
    return "--preload", str(pipeline.folder / name)


def successor(pipeline):
    return "--group", f"{pipeline.group}-2", "--take-over-from", pipeline.group


def check(pipeline, *options, code=0):
    return stream_dedup("check", "-b", pipeline.brokers, *topics_of(pipeline), *options, code=code)


def test_a_preload_fills_the_index_once_through_the_changelog_and_writes_nothing(pipeline):
    long_ago = as_json("old", OTHER, at=time.time() - 2 * 86_400)
    first = export(pipeline, [as_json("a", POST), b"{bad", as_json("b", POST), long_ago])
    options = *first, "--count", "--time-field", "at", "--id-field", "@key"
    pipeline.create().send([as_json("c", POST), as_json("d", OTHER)])
    assert "its first rows can be read" in check(pipeline, *options).stdout
    assert "1 of 4 rows to preload cannot be read" in pipeline.run(*options)

    (pipeline.folder / "export.jsonl").unlink()
    pipeline.send([as_json("e", POST)])
    pipeline.run(*options, state="another disk")
    verdicts = list(map(verdict_of, pipeline.read()))
    assert [(each["duplicate_of"], each.get("copy")) for each in verdicts] == [
        ("a", 2),
        (None, None),
        ("a", 3),
    ]
    assert pipeline.read(pipeline.dead_letters) == []


def test_a_preload_that_is_killed_starts_over_and_nobody_answers_from_the_half(pipeline):
    values = [*feed(150_000), as_json("last", LAST)]
    options = *export(pipeline, values), *QUICK_SESSION, "--count", "--api-token", TOKEN
    later = [
        as_json(f"again {n}", json.loads(each)["text"]) for n, each in enumerate(values[::997])
    ]
    pipeline.create().send(later)
    pipeline.start(*options).wait_for("index_entries").kill()
    assert pipeline.read() == []

    worker = pipeline.start(*options, state="another disk")
    assert Client(worker.port).first_verdict(LAST) == ("exact", "last")
    assert "cut short" in worker.wait_for("messages_total", len(later)).log
    expected = tagged_by_file([*values, *later], "--count")[len(values) :]
    assert list(map(verdict_of, pipeline.read())) == expected


def test_a_preload_that_fails_leaves_nothing_behind(pipeline):
    good = export(pipeline, [as_json("a", POST)])
    bad = export(pipeline, [b'{"body": "x"}'], "bad.jsonl")
    pipeline.create().send([as_json("b", POST)])
    assert "No such file" in error_in(pipeline.run("--preload", "absent", code=2))
    assert "--scope key" in error_in(pipeline.run(*good, "--scope", "key", code=2))
    assert "bad.jsonl: line 1: no text field" in error_in(pipeline.run(*good, *bad, code=1))
    assert "cut short" in pipeline.run()
    assert statuses(pipeline.read()) == "u"


def test_a_take_over_that_is_killed_has_every_input_once_and_no_cold_start(pipeline):
    values = [as_json("first", POST), b"{bad", *feed(60_000)]
    before, after = values[:50_000], [*values[50_000:], as_json("last", POST)]
    pipeline.create()
    old = pipeline.start(*QUICK_SESSION)
    pipeline.send(before[:-3000])
    old.wait_for("messages_total", 40_000)
    options = *successor(pipeline), *QUICK_SESSION, "-X", "auto.offset.reset=latest"
    assert "still has 1 member" in check(pipeline, *options).stdout
    assert "still has 1 member" in error_in(pipeline.run(*options, state="new", code=1))
    with pipeline.trickle(before[-3000:]):
        old.stop()
    handed_over = len(pipeline.read())
    pipeline.send(after)

    assert "has stopped" in check(pipeline, *options).stdout
    pipeline.start(*options, state="new").wait_for("index_entries").kill()
    pipeline.run(*options[:2], state="another disk")  # the changelog knows the rest

    outputs, sound = pipeline.read(), [each for each in before + after if each != b"{bad"]
    assert [each.value() for each in outputs] == sound
    assert list(map(verdict_of, outputs[handed_over:])) == tagged_by_file(sound)[handed_over:]
    assert verdict_of(outputs[-1])["duplicate_of"] == "first"
    assert pipeline.read(f"{pipeline.group}-2-dead-letters") == []


@pytest.mark.parametrize("scope", ["global", "key"])
def test_a_take_over_reads_each_partition_to_its_own_offset_past_markers(pipeline, scope):
    pipeline.create(inputs=3)
    producer = pipeline.transactional_producer()

    def send(partition, id, text):
        producer.begin_transaction()
        producer.produce(pipeline.input, as_json(id, text), str(partition), partition)
        producer.commit_transaction()

    send(0, "a", POST)
    send(1, "b", OTHER)
    pipeline.run()
    send(1, "c", OTHER)
    send(2, "d", "A partition that was empty at the switch")
    options = *successor(pipeline), "--scope", scope, "--threshold", "0.8"
    pipeline.run(*options, state="new")
    send(0, "e", POST)
    pipeline.run(*options, state="new")
    found = [(json.loads(m.value())["id"], verdict_of(m)["duplicate_of"]) for m in pipeline.read()]
    assert sorted(found) == [("a", None), ("b", None), ("c", "b"), ("d", None), ("e", "a")]


def test_what_the_old_group_does_after_an_abandoned_take_over_does_not_come_out_again(pipeline):
    pipeline.create().send([as_json("a", POST)])
    pipeline.run()
    failing = export(pipeline, [b"{bad"])
    pipeline.run(*successor(pipeline), *failing, state="new", code=1)
    pipeline.send([as_json("b", OTHER)])
    pipeline.run()
    pipeline.send([as_json("c", OTHER)])
    pipeline.run(*successor(pipeline), state="new")
    assert statuses(pipeline.read()) == "uud"


def test_a_take_over_needs_another_group_that_has_read_the_input(pipeline):
    pipeline.create().send([as_json("a", POST)])
    assert "a new one" in error_in(pipeline.run("--take-over-from", pipeline.group, code=2))
    misspelt = "--take-over-from", f"{pipeline.group}-misspelt"
    assert "no offsets" in check(pipeline, *misspelt, code=1).stdout
    assert "no offsets" in error_in(pipeline.run(*misspelt, code=1))
    assert pipeline.read() == []


def test_a_take_over_that_would_leave_a_gap_or_repeat_output_is_refused(pipeline):
    pipeline.create().send([as_json("a", POST)])
    pipeline.run()
    pipeline.send([as_json("b", POST), as_json("c", POST)])
    with pipeline.consumer(f"{pipeline.group}-3") as consumer:
        consumer.commit(offsets=[TopicPartition(pipeline.input, 0, 2)], asynchronous=False)
    ahead = "--group", f"{pipeline.group}-3", "--take-over-from", pipeline.group
    assert "would start at 2" in error_in(pipeline.run(*ahead, state="ahead", code=1))

    pipeline.run(*successor(pipeline), state="new")
    back = "--take-over-from", f"{pipeline.group}-2"
    assert "would repeat its output" in error_in(pipeline.run(*back, code=1))
    assert statuses(pipeline.read()) == "udd"


def test_a_take_over_waits_for_the_open_transaction_of_a_worker_that_has_died(pipeline):
    pipeline.create().send([as_json("a", POST)])
    pipeline.run()
    pipeline.send([as_json("b", POST), as_json("c", POST)])
    dying = pipeline.transactional_producer()
    dying.begin_transaction()
    with pipeline.consumer(pipeline.group) as member:
        offset = TopicPartition(pipeline.input, 0, 2)
        dying.send_offsets_to_transaction([offset], member.consumer_group_metadata())
    worker = pipeline.start(*successor(pipeline), "--exit-at-end", state="new")
    wait_until(lambda: "cannot read the offsets" in worker.log)
    dying.commit_transaction()
    worker.finish()
    assert [json.loads(each.value())["id"] for each in pipeline.read()] == ["a", "c"]
