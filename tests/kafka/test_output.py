"""What comes out of `run`, on a real broker."""

import json
import re
import signal
import time

import pytest

from tests.kafka.harness import POST, as_json, feed, statuses, tagged_by_file, verdict_of


@pytest.mark.usefixtures("both_loops")
def test_a_record_passes_through_byte_for_byte_with_its_verdict_in_headers(pipeline):
    value, stamp = b'{ "text":"%s",\n"id":18446744073709551615 }' % POST.encode(), 1_700_000_000_123
    headers = [("trace", b"\xff\x00"), ("dedup.status", b"forged"), ("trace", None)]
    pipeline.create().send([value], key=b"\x00key", timestamp=stamp, headers=headers)
    pipeline.send([as_json("copy", f"RT @ann: {POST}")], timestamp=stamp)
    pipeline.run()

    original, copy = pipeline.read()
    assert (original.key(), original.value(), original.timestamp()[1]) == (b"\x00key", value, stamp)
    assert original.headers() == [
        ("trace", b"\xff\x00"),
        ("trace", None),
        ("dedup.status", b"unique"),
        ("dedup.reason", b"new"),
    ]
    assert copy.key() is None
    assert copy.headers() == [
        ("dedup.status", b"duplicate"),
        ("dedup.reason", b"exact"),
        ("dedup.duplicate_of", b"18446744073709551615"),
        ("dedup.similarity", b"1.0"),
    ]


@pytest.mark.usefixtures("both_loops")
def test_plain_text_is_named_by_its_position_and_tombstones_are_unique(pipeline):
    pipeline.create().send([b"", None, None, POST.encode(), f"{POST} #tonight".encode()])
    pipeline.run()

    output = pipeline.read()
    assert [message.value() for message in output[:3]] == [b"", None, None]
    assert [verdict_of(m)["reason"] for m in output] == ["empty", "empty", "empty", "new", "near"]
    assert verdict_of(output[-1])["duplicate_of"] == f"{pipeline.input}:0:3"


def test_verdicts_on_one_partition_equal_those_of_tag_across_a_restart(pipeline):
    values = feed(6000)
    pipeline.create().send(values[:2500])
    pipeline.run()
    pipeline.send(values[2500:])
    pipeline.run()
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values)


def test_copies_are_found_across_partitions_and_topics_and_order_is_kept(pipeline):
    other = pipeline.input + "-too"
    pipeline.create(inputs=4, outputs=3).create_topic(other)
    pipeline.send([as_json(number, POST) for number in range(40)], partitions=4)
    pipeline.send([as_json(48, POST)], topic=other)
    pipeline.run("--input-topic", other)

    output = pipeline.read()
    assert sorted(statuses(output)) == ["d"] * 40 + ["u"]
    ids = [json.loads(message.value())["id"] for message in output]
    assert [message.partition() for message in output] == [id % 4 % 3 for id in ids]
    for partition in range(4):
        assert [id for id in ids if id % 4 == partition and id < 40] == [*range(partition, 40, 4)]


def test_metrics_agree_with_the_output(pipeline):
    pipeline.create(inputs=2).send(feed(3000), partitions=2)
    worker = pipeline.start().wait_for("messages_total", 3000)
    found = statuses(pipeline.read())
    worker.wait_for("index_entries", found.count("u"))
    assert worker.metric("messages_total", status="duplicate") == found.count("d") > 0
    assert worker.metric("similarity_count") == found.count("d")
    assert worker.metric("index_entries") == found.count("u")
    assert worker.metric("end_to_end_latency_seconds_count") == len(found) == 3000
    assert worker.metric("consumer_lag_records") == 0


def test_drop_duplicates_leaves_the_originals_and_still_reaches_the_end(pipeline):
    pipeline.create().send([as_json(number, POST) for number in range(5)])
    pipeline.run("--drop-duplicates")
    assert [message.value() for message in pipeline.read()] == [as_json(0, POST)]


def test_a_duplicates_topic_takes_the_duplicates(pipeline):
    duplicates = pipeline.output + "-copies"
    pipeline.create().create_topic(duplicates, 2)
    pipeline.send([as_json(number, POST) for number in range(5)])
    pipeline.run("--duplicates-topic", duplicates)
    assert (statuses(pipeline.read()), statuses(pipeline.read(duplicates))) == ("u", "dddd")


def test_emit_json_puts_the_verdict_in_the_value(pipeline):
    pipeline.create().send([as_json("a", POST, price=1.5), as_json("b", POST)])
    pipeline.run("--emit", "json")

    original, copy = pipeline.read()
    assert json.loads(original.value()) == {
        "id": "a",
        "text": POST,
        "price": 1.5,
        "dedup": verdict_of(original),
    }
    assert json.loads(copy.value())["dedup"]["duplicate_of"] == "a"


@pytest.mark.parametrize("id_field", ["@key", "@header:post"])
def test_the_id_can_be_the_key_or_a_header(pipeline, id_field):
    pipeline.create().send([POST.encode()], key=b"first", headers=[("post", b"first")])
    pipeline.send([POST.encode()], key=b"second", headers=[("post", b"second")])
    pipeline.run("--id-field", id_field)
    assert verdict_of(pipeline.read()[1])["duplicate_of"] == "first"


@pytest.mark.usefixtures("both_loops")
def test_aborted_input_is_skipped_and_a_trailing_marker_does_not_hold_up_the_exit(pipeline):
    producer = pipeline.create().transactional_producer()
    for id, end in ("a", producer.abort_transaction), ("b", producer.commit_transaction):
        producer.begin_transaction()
        producer.produce(pipeline.input, as_json(id, POST))
        producer.flush()
        end()
    pipeline.run()
    assert [(m.value(), statuses([m])) for m in pipeline.read()] == [(as_json("b", POST), "u")]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_under_load_stops_cleanly_and_the_next_run_goes_on(pipeline, number):
    values = feed(30_000)
    worker = pipeline.create().start().wait_for("tasks", state="active")
    with pipeline.trickle(values):
        worker.wait_for("messages_total")
        worker.process.send_signal(number)
        assert "Traceback" not in worker.finish()
    pipeline.run()
    assert [message.value() for message in pipeline.read()] == values


def test_an_empty_input_exits_at_once(pipeline):
    pipeline.create().run()
    assert pipeline.read() == []


def test_a_backlog_is_taken_in_timestamp_order_so_the_earlier_post_survives(pipeline):
    start = int(time.time() - 3600) * 1000
    texts = [json.loads(value)["text"] for value in feed(20_000, repost_share=0)]
    pipeline.create(inputs=2)
    # The originals take many fetches, and all the copies fit in one.
    for number, text in enumerate(texts):
        value, stamp = as_json(number, text, padding="x" * 400), start + 100 * number
        pipeline.producer.produce(pipeline.input, value, partition=1, timestamp=stamp)
        if number % 100 == 0:
            value = as_json(f"copy {number}", text)
            pipeline.producer.produce(pipeline.input, value, partition=0, timestamp=stamp + 5000)
    pipeline.producer.flush()
    pipeline.run()
    assert statuses(m for m in pipeline.read() if m.partition() == 0) == "d" * 200


def test_no_batch_is_sent_before_the_one_ahead_of_it_is_answered(pipeline):
    """Or a new leader could refuse a producer's first batch, take its second, and so lose one."""
    pipeline.create(8).send(feed(80), partitions=8)
    steps = re.findall(r"(Sent|Received) Produce", pipeline.run("-X", "debug=protocol"))
    assert len(steps) > 16
    assert steps == ["Sent", "Received"] * (len(steps) // 2)
