"""What `run` makes, checks and refuses before it takes a record."""

import pytest
from confluent_kafka.admin import ConfigResource

from tests.broker.ports import free_port
from tests.kafka.harness import error_in, feed


def test_a_wrong_address_gives_one_clear_line(pipeline):
    address = f"127.0.0.1:{free_port()}"
    line = error_in(pipeline.run("-b", address, code=1))
    assert f"cannot reach Kafka at {address}" in line
    assert "set security.protocol" in line  # whichever way the link broke


@pytest.mark.parametrize(("present", "missing"), [("input", "output"), ("output", "input")])
def test_a_missing_topic_is_named_and_nothing_is_created(pipeline, present, missing):
    pipeline.create_topic(getattr(pipeline, present))
    assert f"{getattr(pipeline, missing)} does not exist" in error_in(pipeline.run(code=1))
    assert pipeline.changelog not in pipeline.admin.list_topics().topics


def test_the_changelog_is_created_to_keep_everything(pipeline):
    pipeline.create(inputs=3).run("--scope", "key")
    [asked] = pipeline.admin.describe_configs(
        [ConfigResource("topic", pipeline.changelog)]
    ).values()
    assert asked.result()["retention.ms"].value == "-1"
    topics = pipeline.admin.list_topics().topics
    assert len(topics[pipeline.changelog].partitions) == 3
    assert pipeline.dead_letters in topics


@pytest.mark.parametrize(
    ("config", "remedy"),
    [
        ({"retention.ms": "86400000"}, "retention.ms=-1 or at least 172800000"),
        ({"retention.ms": "-1", "retention.bytes": "1000000000"}, "retention.bytes=-1"),
        ({"retention.ms": "-1", "cleanup.policy": "compact"}, "cleanup.policy=delete"),
        ({"retention.ms": "-1", "max.message.bytes": "1000"}, "max.message.bytes"),
    ],
)
def test_a_changelog_that_would_lose_originals_is_refused(pipeline, config, remedy):
    pipeline.create().create_topic(pipeline.changelog, config=config)
    assert remedy in error_in(pipeline.run(code=1))


def test_a_changelog_with_foreign_records_is_refused(pipeline):
    pipeline.create().create_topic(pipeline.changelog, config={"retention.ms": "-1"})
    pipeline.send([b"somebody else's record, and a long one"], topic=pipeline.changelog)
    assert "not one that stream-dedup wrote" in error_in(pipeline.run(code=1))


def test_without_text_the_directory_and_the_changelog_refuse_other_hash_settings(pipeline):
    pipeline.create().send(feed(10))
    pipeline.run("--store", "hashes")
    for state in "state", "empty":
        assert "seed" in error_in(pipeline.run("--seed", "2", state=state, code=2))
    pipeline.run(state="empty")


def test_a_directory_in_use_or_of_another_group_is_refused(pipeline):
    worker = pipeline.create().start().wait_for("tasks", state="active")
    assert "in use by another process" in error_in(pipeline.run(code=1))
    worker.stop()
    assert "group" in error_in(pipeline.run("--group", pipeline.group + "-2", code=1))


def test_a_directory_from_before_the_changelog_was_recreated_is_refused(pipeline):
    pipeline.create().send(feed(10))
    pipeline.run()
    pipeline.delete_topic(pipeline.changelog)
    assert "changelog" in error_in(pipeline.run(code=1))
