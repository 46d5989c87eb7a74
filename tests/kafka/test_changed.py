"""A changed message and its `similar_to`, on a real broker."""

import json

import pytest

from tests.kafka.harness import as_json, tagged_by_file, verdict_of
from tests.tools.texts import TOLL, TOLL_UPDATED

VALUES = [as_json("a", TOLL), as_json("b", TOLL_UPDATED), as_json("c", TOLL_UPDATED)]


def test_a_changed_message_is_sent_and_counted_while_duplicates_are_dropped(pipeline):
    pipeline.create().send(VALUES, headers=[("dedup.similar_to", b"stale")])
    worker = pipeline.start("--drop-duplicates").wait_for("messages_total", 3)
    assert worker.metric("messages_total", status="unique", reason="changed") == 1
    assert [message.headers() for message in pipeline.read()] == [
        [("dedup.status", b"unique"), ("dedup.reason", b"new")],
        [("dedup.status", b"unique"), ("dedup.reason", b"changed"), ("dedup.similar_to", b"a")],
    ]


def test_headers_and_emitted_json_say_what_tag_says(pipeline):
    pipeline.create().send(VALUES)
    pipeline.run("--emit", "json")
    output, expected = pipeline.read(), tagged_by_file(VALUES)
    assert [each.get("similar_to") for each in expected] == [None, "a", None]
    assert [json.loads(message.value())["dedup"] for message in output] == expected
    assert list(map(verdict_of, output)) == expected


@pytest.mark.parametrize("options", [["--drop-duplicates"], ["--emit", "json"]])
def test_a_changed_message_with_no_room_for_similar_to_is_sent_without_it(pipeline, options):
    long_id = "a" * 1024
    pipeline.create_topic(pipeline.input)
    pipeline.create_topic(pipeline.output, config={"max.message.bytes": "20000"})
    large = as_json("large", TOLL_UPDATED, padding="x" * 19_400)
    other = as_json("small", TOLL.replace("5", "25"))
    pipeline.send([as_json(long_id, TOLL), large, other])
    worker = pipeline.start(*options).wait_for("messages_total", 3)

    found = list(map(verdict_of, pipeline.read()))
    assert [each["reason"] for each in found] == ["new", "changed", "changed"]
    assert ["similar_to" in each for each in found] == [False, False, True]
    assert worker.metric("dead_letters_total") == worker.metric("aborted_batches_total") == 0
