"""`--input-topic '^regex'`: which topics it stands for, and topics that come and go."""

import json
import signal
import sys
from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException
from confluent_kafka.admin import AclOperation

from stream_dedup import Config, SettingsError
from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.patterns import UNREADABLE, TopicPatterns
from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.input.offsets import former, remaining
from stream_dedup.kafka.job import Job
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.load import Sources
from stream_dedup.settings.output import Output
from tests.kafka.harness import POST, as_json, error_in, feed, verdict_of, wait_until
from tests.monitor.commands import stream_dedup

INATTENTIVE = """
from stream_dedup.cli.main import main
from stream_dedup.kafka.cluster import watch

watch._EVERY_S = 600
main()
"""


def reading(*inputs, **more):
    return KafkaSettings(input_topic=inputs, output_topic="out", **more)


def chosen(settings, names):
    return TopicPatterns(settings).choose(names)[0]


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        (["^posts"], ["posts", "posts-1", "posts-1234"]),
        (["^posts$"], ["posts"]),
        (["^posts-[[:digit:]]{1,3}$"], ["posts-1"]),
        (["^posts-", "^.*-1$", "^posts-"], ["posts-1", "posts-1234"]),
        (["posts", "^posts"], ["posts-1", "posts-1234"]),
        (["^POSTS"], []),
    ],
)
def test_a_pattern_matches_from_the_start_and_gives_each_topic_once(inputs, expected):
    settings = reading(*inputs)
    settings.require_topics()
    assert chosen(settings, ["posts", "posts-1", "posts-1234", "reposts"]) == expected


def test_no_pattern_reads_what_a_group_or_kafka_keeps_for_itself():
    own = {"group": "g", "duplicates_topic": "copies", "counts_topic": "counts"}
    hidden = ["out", "copies", "counts", "g-changelog", "g-dead-letters", "__consumer_offsets"]
    hidden += ["old-changelog", "stream-dedup-x-changelog", "y-changelog", "y-dead-letters"]
    hidden += ["former-dead-letters", "x"]  # the output of stream-dedup-x
    alike = ["g", "g-posts", "orders-changelog", "output"]
    assert chosen(reading("^.*", take_over_from="old", **own), hidden + alike) == alike


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("^posts-(", r"'\^posts-\(' is no RE2 pattern: missing \)"),
        ("^(?!test)", "is no RE2 pattern"),
        ("posts-.*", r"A pattern starts with \^"),
    ],
)
def test_a_bad_pattern_is_refused_with_the_cause(given, cause):
    with pytest.raises(SettingsError, match=cause):
        Job(Config(), Fields(), Output(), reading(given))


def test_the_variable_is_not_split_inside_a_pattern():
    sources = Sources({}, {"STREAM_DEDUP_INPUT_TOPIC": r"a,^b\d{1,3}$,7,^c{2,},d"})
    assert sources.section(KafkaSettings).input_topic == ("a", r"^b\d{1,3}$", "7", "^c{2,}", "d")


def test_a_match_that_may_not_be_read_is_left_out_and_one_just_deleted_is_no_error():
    answers = {
        "open": [AclOperation.DESCRIBE, AclOperation.READ],
        "unreported": None,
        "described": [AclOperation.DESCRIBE],
        "revoked": KafkaError(KafkaError.TOPIC_AUTHORIZATION_FAILED),
        "deleted": KafkaError(KafkaError.UNKNOWN_TOPIC_OR_PART),
    }
    asked = {name: Future() for name in answers}
    for name, answer in answers.items():
        if isinstance(answer, KafkaError):
            asked[name].set_exception(KafkaException(answer))
        else:
            topic = SimpleNamespace(topic_id=name, partitions=[0], authorized_operations=answer)
            asked[name].set_result(topic)
    admin = SimpleNamespace(
        list_topics=lambda timeout: SimpleNamespace(cluster_id="", brokers={}, topics=answers),
        describe_topics=lambda *_, **__: asked,
    )
    clients = SimpleNamespace(admin=lambda _: admin, describe=str)
    topics, left_out = Cluster(clients, reading("^.")).matches()
    assert topics.keys() == {"open", "unreported"}
    assert left_out == {"described": UNREADABLE, "revoked": UNREADABLE}


def test_scope_key_without_a_match_has_the_tasks_of_its_changelog_or_cannot_start():
    assert Division("key").fitted({}, 6).tasks == 6
    with pytest.raises(BrokerError, match="needs an input"):
        Division("key").fitted({}, None)


def test_only_the_offsets_of_the_topics_that_went_last_are_remembered():
    logged = {"now:0:old id": 5} | {f"day-{n}:0:id": n for n in range(1000)}
    kept = former(logged, ["now:0:new id"])
    assert list(kept.values()) == list(range(256))


def test_the_end_of_a_match_that_was_deleted_is_no_longer_waited_for():
    def topics(**ids):
        inputs = {name: Topic(name, id, 1) for name, id in ids.items()}
        return Topics(inputs, *[None] * 4, Division(), matched=frozenset(ids))

    ends = {("kept", 0): 1, ("deleted", 0): 2, ("replaced", 0): 3}
    at_start, now = topics(kept="1", deleted="2", replaced="3"), topics(kept="1", replaced="4")
    assert remaining(ends, at_start, now) == {("kept", 0): 1}


class Feeds:
    """Its pattern also matches the output, the changelog and the dead letters."""

    def __init__(self, pipeline):
        self._pipeline, self._prefix = pipeline, pipeline.input.removesuffix("in")
        self.sent = []
        pipeline.input_option = f"^.*{self._prefix}"
        pipeline.create_topic(pipeline.output)

    def __getitem__(self, name):
        return self._prefix + name

    def add(self, name, values, partitions=1):
        self._pipeline.create_topic(self[name], partitions)
        self.send(name, values, partitions)

    def send(self, name, values, partitions=1):
        self._pipeline.send(values, self[name], partitions, is_keyed=True)
        self.sent += values

    def outputs(self):
        """By id, once each that was sent has come out exactly once."""
        output = self._pipeline.read()
        assert sorted(message.value() for message in output) == sorted(self.sent)
        assert self._pipeline.read(self._pipeline.dead_letters) == []
        return {json.loads(message.value())["id"]: verdict_of(message) for message in output}


def test_topics_come_and_go_under_a_worker_and_its_standby(pipeline):
    feeds, latest = Feeds(pipeline), ["-X", "auto.offset.reset=latest"]
    active = pipeline.start(*latest).wait_for("tasks", state="active")
    standby = pipeline.start(*latest, state="standby")
    assert "no topic that we may read matches" in active.log
    standby.wait_for("tasks", state="standby")
    wait_until(lambda: standby.probe("/readyz")[0] == 200)

    feeds.add("a", [as_json("first", POST), *feed(20)])
    feeds.add("b", feed(30, seed=2), partitions=3)
    active.wait_for("messages_total", len(feeds.sent))
    assert f'topic="{feeds["a"]}"' in active.probe("/metrics")[1]

    pipeline.delete_topic(feeds["a"])
    feeds.send("b", feed(30, seed=3), partitions=3)  # their commit has the offsets of a
    active.wait_for("messages_total", len(feeds.sent))
    wait_until(lambda: f'topic="{feeds["a"]}"' not in active.probe("/metrics")[1])
    assert "Failed to commit offsets" not in active.stop()

    feeds.add("a", [as_json("again", POST), *feed(5, seed=4)])
    standby.wait_for("messages_total", 6).stop()
    assert feeds.outputs()["again"]["duplicate_of"] == "first"


@pytest.mark.parametrize("count", [3, 30], ids=["shorter", "longer"])
def test_a_standby_reads_a_topic_that_was_just_replaced_from_its_start(pipeline, count):
    feeds = Feeds(pipeline)
    feeds.add("a", feed(20))
    active = pipeline.start().wait_for("messages_total", 20)
    standby = pipeline.start(state="standby", command=[sys.executable, "-c", INATTENTIVE])
    standby.wait_for("tasks", state="standby").process.send_signal(signal.SIGSTOP)
    active.stop()
    pipeline.delete_topic(feeds["a"])
    feeds.add("a", feed(count, seed=2))
    standby.process.send_signal(signal.SIGCONT)
    standby.wait_for("messages_total", count).stop()
    assert [message.value() for message in pipeline.read()] == feeds.sent


def test_later_runs_take_up_new_topics_after_a_restore_and_a_take_over(pipeline):
    feeds = Feeds(pipeline)
    assert "no topic that we may read matches" in error_in(pipeline.run(code=1))
    feeds.add("a", [as_json("first", POST), *feed(5)])
    pipeline.run()
    pipeline.delete_topic(feeds["a"])
    feeds.add("b", [as_json("second", POST), *feed(5, seed=2)])
    pipeline.run(state="restored")

    feeds.add("a", feed(9, seed=3))
    pipeline.set_offset(6, topic=feeds["a"])  # as a commit that crossed the deletion leaves it
    pipeline.run()

    feeds.add("c", [as_json("third", POST)])
    successor = "--group", f"{pipeline.group}-2", "--take-over-from", pipeline.group
    topics = "--input-topic", pipeline.input_option, "--output-topic", pipeline.output
    report = stream_dedup("check", "-b", pipeline.brokers, *topics, *successor).stdout
    assert f"matches 3 topic(s): {feeds['a']}, {feeds['b']}, {feeds['c']}\n" in report
    assert f"leaves out {pipeline.changelog}: it belongs to" in report
    assert f"sample of {feeds['c']}" in report
    pipeline.run(*successor, "--input-topic", feeds["b"], state="successor")
    outputs = feeds.outputs()
    # The first has gone with its topic, and the second was a copy.
    assert [outputs[id]["duplicate_of"] for id in ("second", "third")] == ["first", None]


def test_under_scope_key_workers_share_a_new_topic_and_stop_at_one_that_does_not_fit(pipeline):
    feeds = Feeds(pipeline)
    feeds.add("a", [as_json(f"a{n}", POST) for n in range(2)], partitions=2)
    options = "--scope", "key", "-X", "heartbeat.interval.ms=200"
    workers = [pipeline.start(*options, state=state) for state in "xy"]
    wait_until(lambda: [each.metric("tasks", state="active") for each in workers] == [1, 1])
    feeds.add("b", [as_json(f"b{n}", POST) for n in range(2)], partitions=2)
    wait_until(lambda: sum(each.metric("messages_total") for each in workers) == 4)

    pipeline.create_topic(feeds["odd"], 3)
    for worker in workers:
        assert f"{feeds['odd']} has 3" in error_in(worker.finish(code=1))
    outputs = feeds.outputs()
    assert [outputs[id]["duplicate_of"] for id in ("b0", "b1")] == ["a0", "a1"]


def test_a_pattern_that_matched_nothing_misses_no_topic_made_while_it_was_down(pipeline):
    pipeline.input_option, latest = f"^{pipeline.input}$", ["-X", "auto.offset.reset=latest"]
    pipeline.create_topic(pipeline.output)
    pipeline.start(*latest).wait_for("tasks", state="active").stop()
    pipeline.create_topic(pipeline.input)
    pipeline.send([b"a", b"b"])
    pipeline.run(*latest, state="other")
    assert len(pipeline.read()) == 2
