"""A broker that limits the settings of topics, or refuses compression. See HostedPolicy.java."""

import pytest
from confluent_kafka import TopicPartition
from confluent_kafka.admin import ConfigResource

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster import own_topics
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.settings.kafka import PROBES, KafkaSettings
from tests.kafka.harness import POST, as_json, error_in, feed, statuses, wait_until
from tests.monitor.commands import stream_dedup, topics_of
from tests.security.cluster import renewed
from tests.security.stand_ins import Gateway, serving

DAY_MS = 86_400_000
TASKS, SHARDS = ["--tasks", "2", "--scope", "field:lang"], ["--shards", "2"]


def on(service, pipeline):
    """The options that put the group's own topics under that policy."""
    pipeline.group = f"{service}-{pipeline.output}"
    pipeline.changelog = f"{pipeline.group}-changelog"
    return ["--group", pipeline.group]


def check(pipeline, *options, code=0):
    arguments = "-b", pipeline.brokers, *topics_of(pipeline), *options
    return stream_dedup("check", *arguments, code=code).stdout


def setting(pipeline, ending, name):
    topic = ConfigResource("topic", pipeline.group + ending)
    return int(pipeline.admin.describe_configs([topic])[topic].result()[name].value)


def test_only_what_the_broker_refuses_is_given_up(pipeline):
    options = [*on("msk", pipeline), *TASKS, "--counts-topic", f"{pipeline.group}-counts"]
    pipeline.send([as_json(id, POST, lang="en") for id in "ab"])
    assert "warning" not in check(pipeline, *options)
    assert pipeline.changelog not in pipeline.admin.list_topics().topics
    assert "WARNING" not in pipeline.run(*options)
    assert statuses(pipeline.read()) == "ud"
    for ending, mib in ("-changelog", 1), ("-repartition", 8), ("-dead-letters", 8):
        assert setting(pipeline, ending, "retention.ms") == -1
        assert setting(pipeline, ending, "max.message.bytes") == mib * 2**20


def test_a_broker_without_limits_gets_every_setting_and_a_refusal_names_only_the_needed(pipeline):
    settings = KafkaSettings()
    cluster = Cluster(Clients(settings, {"bootstrap.servers": pipeline.brokers}), settings)
    cluster.create([own_topics.changelog(pipeline.changelog, Division(), DAY_MS)])
    cluster.once_known(pipeline.changelog)
    assert setting(pipeline, "-changelog", "segment.bytes") == 64 * 2**20

    probes = own_topics.channel("bad name" + PROBES, 1, Division("shards", 2))
    with pytest.raises(BrokerError) as refusal:
        cluster.create([probes, own_topics.changelog("bad name", Division(), DAY_MS)])
    assert str(refusal.value).partition("). Create ")[2].split("; ")[:2] == [
        "bad name-shard-probes with 1 partition(s) and cleanup.policy=delete",
        "bad name with 1 partition(s) and cleanup.policy=delete, retention.ms=-1, "
        "retention.bytes=-1",
    ]


def test_a_window_that_the_retention_cannot_hold_is_refused_and_nothing_is_created(pipeline):
    options = on("hubs", pipeline)
    assert "only 90 day(s). The window fits" in check(pipeline, *options, "--window", "1080h")
    assert "--window 1080h or less" in check(pipeline, *options, "--window", "1081h", code=1)
    assert "--window 1080h or less" in error_in(pipeline.run(*options, "--window", "46d", code=1))
    assert not [name for name in pipeline.admin.list_topics().topics if pipeline.group in name]


@pytest.mark.parametrize("division", [TASKS, SHARDS], ids=["tasks", "shards"])
def test_a_quiet_group_outlives_a_limited_retention_and_a_loss_is_told(pipeline, division):
    options = *on("hubs", pipeline), *division
    pipeline.send([as_json("a", POST, lang="en")])
    pipeline.run(*options)
    assert setting(pipeline, "-changelog", "retention.ms") == 90 * DAY_MS

    ends = {record.partition(): record.offset() + 1 for record in pipeline.read(pipeline.changelog)}
    worker = pipeline.start(*options)
    wait_until(lambda: worker.metric("tasks", state="active") == 3 and renewed(pipeline, ends))
    worker.stop()
    places = [TopicPartition(pipeline.changelog, *each) for each in ends.items()]
    for deleted in pipeline.admin.delete_records(places).values():  # as retention would
        deleted.result()

    pipeline.send([as_json("b", POST, lang="en")])
    pipeline.run(*options)
    assert statuses(pipeline.read()) == "ud"
    pipeline.start(*options, state="empty").wait_for("missing_originals").stop()


@pytest.fixture
def gateway(cluster):
    with serving(Gateway(cluster.gateway_port, cluster.broker.ports["BEHIND"])):
        yield ["-b", f"127.0.0.1:{cluster.gateway_port}"]


@pytest.mark.parametrize("guarantee", ["exactly-once", "at-least-once"])
def test_a_broker_that_refuses_compression_gets_every_record_without(pipeline, gateway, guarantee):
    values = feed(200)
    pipeline.send(values)
    assert "go uncompressed from now on" in pipeline.run(*gateway, "--guarantee", guarantee)
    written = [message.value() for message in pipeline.read()]
    assert written == values if guarantee == "exactly-once" else {*written} == {*values}
    assert pipeline.read(pipeline.dead_letters) == []


def test_a_codec_that_was_asked_for_and_is_refused_ends_the_run_with_the_remedy(pipeline, gateway):
    pipeline.send(feed(200))
    log = pipeline.run(*gateway, "-X", "compression.codec=gzip", code=1)
    assert "-X compression.type=none" in error_in(log)
