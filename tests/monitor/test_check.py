import json
import re
from contextlib import closing

import pytest
from confluent_kafka import Producer

from tests.kafka.harness import Pipeline, as_json, feed
from tests.monitor.commands import stream_dedup, topics_of

SECRET = "hunter2hunter2"
TOPICS = ["--input-topic", "posts", "--output-topic", "tagged"]


@pytest.fixture
def pipeline(brokers, tmp_path):
    with closing(Pipeline(brokers, tmp_path)) as made:
        yield made.create(inputs=3)


def settings_in(output):
    return {name: json.loads(value) for name, value in re.findall(r"(?m)^(\w+) = (.*)", output)}


def problems(pipeline, *options, code=0):
    done = stream_dedup("check", "-b", pipeline.brokers, *topics_of(pipeline), *options, code=code)
    assert done.stderr.count("\n") == code
    return re.findall(r"(?m)^(?:failed|warning) .*", done.stdout)


def test_without_a_broker_the_effective_settings_are_printed(tmp_path, monkeypatch):
    file = tmp_path / "dedup.toml"
    file.write_text('window = "1h"\nmemory = "2GB"\nseed = 5\nhttp = 9464\npreset = "bing"\n')
    monkeypatch.setenv("STREAM_DEDUP_MEMORY", "3GB")
    monkeypatch.setenv("STREAM_DEDUP_SEED", "6")
    topics = "--input-topic", "posts", "--output-topic", "tagged"
    output = stream_dedup("check", "--config", file, "--seed", "7", *topics).stdout
    expected = {"window": "1h", "memory": "3GB", "seed": 7, "k": 5, "s": 6, "m": 4}
    expected |= {"group": "stream-dedup-tagged", "http": "127.0.0.1:9464"}
    assert settings_in(output).items() >= expected.items()
    assert "nothing is checked on Kafka" in output


def test_secrets_are_redacted_from_every_source(tmp_path, monkeypatch):
    file = tmp_path / "client.properties"
    file.write_text(f"sasl.password={SECRET}\nclient.rack=a\n")
    monkeypatch.setenv("STREAM_DEDUP_X_SSL_KEY_PASSWORD", SECRET)
    registry = f"https://me:{SECRET}@{SECRET}@registry.example/api?token={SECRET}"
    options = "-F", file, "-X", f"sasl.username={SECRET}", "--schema-registry", registry
    done = stream_dedup("check", *options)
    assert SECRET not in done.stdout + done.stderr
    shown = settings_in(done.stdout)
    assert shown["schema_registry"] == "https://[redacted]@registry.example/api?[redacted]"
    assert shown["client"][:2] == ["client.rack=a", "sasl.password=[redacted]"]


def test_the_registrys_properties_come_from_lines_and_keep_their_secrets(monkeypatch):
    shown = ["bearer.auth.credentials.source=STATIC_TOKEN", "bearer.auth.logical.cluster=a,b"]
    lines = "\n".join([*shown, f"bearer.auth.token={SECRET},{SECRET}", ""])
    monkeypatch.setenv("STREAM_DEDUP_REGISTRY_PROPERTY", lines)
    done = stream_dedup("check", "--schema-registry", "https://127.0.0.1:1")
    assert SECRET not in done.stdout + done.stderr
    assert settings_in(done.stdout)["registry_property"] == [*shown, "bearer.auth.token=[redacted]"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-X", f"sasl.pasword={SECRET}"], 'No such configuration property: "sasl.pasword"'),
        (["-X", f"sasl.jaas.config=password={SECRET}"], "JAAS"),
        (["--schema-registry", f"me:{SECRET}@registry.example"], "schema_registry must look like"),
        (["-X", "acks=1"], "acks=1 is refused"),
        (["--input-topic", "a", "--output-topic", "a"], "named twice"),
        ([*TOPICS, "--counts-topic", "tagged"], "named twice"),
        ([*TOPICS, "--stories", "--prefer", "wire"], "--author-field, which is not set"),
        ([*TOPICS, "--metric-label", "source"], "needs --http"),
        (["--metric-label", "a|"], "is not a field path"),
    ],
)
def test_a_bad_setting_gives_one_line_and_prints_nothing_else(options, cause):
    done = stream_dedup("check", *options, code=2)
    [line] = (done.stdout + done.stderr).splitlines()
    assert cause in line
    assert SECRET not in line


def test_another_recipe_is_refused_without_text_and_a_missing_directory_is_not_made(tmp_path):
    state = tmp_path / "state"
    stream_dedup("check", "--state-dir", state)
    assert not state.exists()
    tag, check = ("tag", "--state-dir", state), ("check", "--state-dir", state, "--seed", "2")
    stream_dedup(*tag, input='{"text": "hello"}\n')
    assert "seed is 1 there and 2 here. It is hashed again" in stream_dedup(*check).stdout
    stream_dedup(*tag, "--store", "hashes", input="")
    assert "seed is 1 there and 2 here. Use the earlier" in stream_dedup(*check, code=2).stderr
    stricter = "check", "--state-dir", state, "--threshold", "0.8"
    assert "add --k 2 --s 4 --m 2" in stream_dedup(*stricter, code=2).stderr


def test_a_sound_setup_passes_and_nothing_is_created(pipeline):
    pipeline.send(feed(500), partitions=2)
    assert problems(pipeline) == []
    assert not {pipeline.changelog, pipeline.dead_letters} & set(
        pipeline.admin.list_topics().topics
    )
    groups = pipeline.admin.list_consumer_groups().result().valid
    assert pipeline.group not in [group.group_id for group in groups]


def test_a_running_worker_does_not_notice_a_check(pipeline):
    pipeline.send(feed(10))
    worker = pipeline.start().wait_for("messages_total", 10)
    assert problems(pipeline, "--state-dir", pipeline.folder / "state") == []
    pipeline.send(feed(10, seed=2))
    worker.wait_for("messages_total", 20)
    assert (worker.metric("aborted_batches_total"), worker.metric("restores_total")) == (0, 1)


def test_every_problem_is_listed_not_just_the_first(pipeline):
    pipeline.create_topic(pipeline.changelog, config={"cleanup.policy": "compact"})
    pipeline.send([json.dumps({"body": "private words", "\x1b[2J": 1}).encode()] * 20)
    missing, changelog, sample = problems(pipeline, "--duplicates-topic", "absent", code=1)
    assert "the topic absent does not exist" in missing
    assert "would lose live originals" in changelog
    assert r"20 × no text field 'text'; the fields are 'body', '\x1b[2J'" in sample


def test_fields_that_no_record_has_and_a_few_bad_records_are_warnings(pipeline):
    pipeline.send([*[as_json("1", None)] * 9, b"{"])
    options = "--id-field", "uid", "--time-field", "at", "--scope", "field:user"
    options += "--link-field", "url", "--scope", "field:id", "--pass", "bot=true", "--pass", "id=7"
    options += "--author-field", "by", "--metric-label", "@header:app", "--http", "0"
    found = [line.split(": ", 1)[1] for line in problems(pipeline, *options)]
    assert found[0].startswith("1 of the newest 10 records cannot be read")
    flags = ["--text-field", "--id-field", "--time-field", "--link-field"]
    flags += ["--scope", "--author-field", "--metric-label", "--pass"]
    assert [line.split()[-1] for line in found[1:]] == flags


def test_a_counts_topic_may_be_missing_but_should_be_compacted(pipeline):
    name = f"{pipeline.output}-counts"
    pipeline.send(feed(10))
    assert problems(pipeline, "--counts-topic", name) == []
    pipeline.create_topic(name)
    [warning] = problems(pipeline, "--counts-topic", name)
    assert warning.endswith("set cleanup.policy=compact")


def test_a_broker_without_admin_calls_still_has_its_topics_checked():
    embedded = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = embedded.list_topics(timeout=60).brokers.values()
    topics = "--input-topic", "posts", "--output-topic", "tagged"
    output = stream_dedup("check", "-b", f"{broker.host}:{broker.port}", *topics).stdout
    assert "the broker does not report rights" in output
    assert "no records, so the field settings go unchecked" in output
