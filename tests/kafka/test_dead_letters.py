"""Bad records neither stop the stream nor vanish."""

import time

import pytest
from confluent_kafka.admin import AlterConfigOpType, ConfigEntry, ConfigResource

from tests.kafka.harness import POST, as_json, error_in, feed, noise, statuses

PREFIX = "__connect.errors."


def facts_of(letter):
    headers = letter.headers()
    return {k.removeprefix(PREFIX): v.decode() for k, v in headers if k.startswith(PREFIX)}


@pytest.mark.usefixtures("both_loops")
def test_an_undecodable_record_keeps_its_bytes_and_gains_the_cause(pipeline):
    bad, stamp = b'{"text": "cut sho\xff', 1_700_000_000_000
    pipeline.create().send([as_json(1, POST)])
    pipeline.send([bad], key=b"k", timestamp=stamp, headers=[("trace", b"7")])
    pipeline.send([as_json(2, POST)])
    pipeline.run()

    assert statuses(pipeline.read()) == "ud"
    [letter] = pipeline.read(pipeline.dead_letters)
    assert (letter.key(), letter.value(), letter.timestamp()[1]) == (b"k", bad, stamp)
    assert letter.headers()[0] == ("trace", b"7")
    facts = facts_of(letter)
    assert facts.pop("exception.message")
    assert facts == {"topic": pipeline.input, "partition": "0", "offset": "1", "stage": "decode"}


@pytest.mark.usefixtures("both_loops")
def test_a_record_over_the_size_limit_becomes_a_dead_letter(pipeline):
    huge = as_json(1, "word " * 2_000_000)
    for topic in pipeline.input, pipeline.output:
        pipeline.create_topic(topic, config={"max.message.bytes": "20000000"})
    pipeline.send([huge, as_json(2, POST)])
    pipeline.run()

    assert statuses(pipeline.read()) == "u"
    [letter] = pipeline.read(pipeline.dead_letters)
    assert letter.value() == huge
    assert "8 MiB" in facts_of(letter)["exception.message"]


def test_a_record_that_outgrows_the_output_once_tagged_suppresses_nothing(pipeline):
    for topic in pipeline.input, pipeline.output:
        pipeline.create_topic(topic, config={"max.message.bytes": "20000"})
    large = as_json(1, POST, padding="x" * (19_900 - len(as_json(1, POST, padding=""))))
    pipeline.send([large])
    pipeline.send([as_json(2, POST)])
    pipeline.run()

    assert [(m.value(), statuses([m])) for m in pipeline.read()] == [(as_json(2, POST), "u")]
    [letter] = pipeline.read(pipeline.dead_letters)
    assert (letter.value(), facts_of(letter)["stage"]) == (large, "produce")


def test_a_timestamp_that_the_output_refuses_makes_a_dead_letter(pipeline):
    pipeline.create_topic(pipeline.input, config={"message.timestamp.after.max.ms": str(2**62)})
    pipeline.create_topic(pipeline.output, config={"message.timestamp.after.max.ms": "1000"})
    pipeline.send([as_json(1, POST)], timestamp=int(time.time() + 10**9) * 1000)
    pipeline.send([as_json(2, POST)])
    pipeline.run()

    assert statuses(pipeline.read()) == "u"
    [letter] = pipeline.read(pipeline.dead_letters)
    assert "timestamp" in facts_of(letter)["exception.message"]


@pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
def test_a_record_that_the_broker_rejects_unforeseen_is_singled_out(pipeline, guarantee):
    worker = pipeline.create().start("--guarantee", guarantee).wait_for("tasks", state="active")
    limit = ConfigEntry("max.message.bytes", "20000", incremental_operation=AlterConfigOpType.SET)
    output = ConfigResource("topic", pipeline.output, incremental_configs=[limit])
    pipeline.admin.incremental_alter_configs([output])[output].result()
    pipeline.wait_until_refused(pipeline.output, b"x" * 30_000)

    before, after, large = feed(3), feed(3, seed=2), as_json("large", POST, pad=noise(30_000))
    pipeline.send([*before, large, *after, as_json("copy", POST)])
    worker.wait_for("dead_letters_total", stage="produce")
    assert worker.metric("aborted_batches_total") == 1  # it has read the limit again
    worker.stop()
    pipeline.run("--guarantee", guarantee)

    output = {message.value(): statuses([message]) for message in pipeline.read()}
    assert list(output) == [*before, *after, as_json("copy", POST)]
    assert output[as_json("copy", POST)] == "u"
    assert [letter.value() for letter in pipeline.read(pipeline.dead_letters)] == [large]


def test_a_wrong_text_field_stops_the_run_names_the_fields_and_loses_nothing(pipeline):
    pipeline.create().send(feed(500))
    error = error_in(pipeline.run("--text-field", "body", code=1))
    assert all(field in error for field in ("body", "id", "text"))
    pipeline.run()
    assert len(pipeline.read()) == 500
    assert pipeline.read(pipeline.dead_letters) == []


def test_the_stop_can_be_turned_off(pipeline):
    pipeline.create().send(feed(500))
    pipeline.run("--text-field", "body", "--max-invalid-share", "1")
    assert len(pipeline.read(pipeline.dead_letters)) == 500
