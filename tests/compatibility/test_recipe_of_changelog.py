"""Which recipe a worker gets when its own directory cannot say."""

import json
from types import SimpleNamespace

import msgspec
import pytest
from confluent_kafka import TopicPartition

from stream_dedup import Config
from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog import peek
from stream_dedup.kafka.changelog.records import CLAIM
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.store.disk.directory import stored_recipe
from stream_dedup.store.disk.folder import MANIFEST
from tests.kafka.harness import POST, as_json, error_in, feed, statuses
from tests.monitor.commands import stream_dedup, topics_of


@pytest.fixture
def old(pipeline):
    """A group of recipe 1 that has seen one post."""
    pipeline.create().send([as_json("a", POST)])
    pipeline.run("--recipe", "1")
    return pipeline


def checked(pipeline, *options, code=0):
    arguments = "-b", pipeline.brokers, *topics_of(pipeline), *options
    return stream_dedup("check", *arguments, code=code).stdout


def peeked(pipeline, **replaced):
    settings = KafkaSettings(input_topic=(pipeline.input,), output_topic=pipeline.output)
    clients = Clients(settings, {"bootstrap.servers": pipeline.brokers})
    vars(clients).update(replaced)
    cluster = Cluster(clients, settings)
    commit = peek.first_commit(cluster, clients, cluster.require(pipeline.changelog))
    return commit and commit.recipe


def test_a_kept_a_lost_and_a_damaged_directory_go_on_under_recipe_1(old):
    for number, state in enumerate(["state", "lost", "lost"]):
        if number == 2:
            (old.folder / state / MANIFEST).write_text("damaged")
        old.send([as_json(number, POST)])
        old.run(state=state)
        assert stored_recipe(old.folder / state).version == 1
    assert statuses(old.read()) == "uddd"


def test_a_new_standby_takes_the_recipe_of_the_active_worker_and_takes_over(old):
    active = old.start().wait_for("tasks", state="active")
    standby = old.start(state="standby").wait_for("tasks", state="standby")
    assert [worker.metric("build_info", recipe="1") for worker in (active, standby)] == [1, 1]
    active.stop()
    old.send([as_json("b", POST)])
    standby.wait_for("messages_total")
    assert statuses(old.read()) == "ud"


def test_keyed_tasks_take_the_recipe_from_whichever_partition_has_a_commit(pipeline):
    pipeline.create(inputs=3).send([as_json("a", POST)], key="ann", partition=2)
    pipeline.run("--scope", "key", "--recipe", "1")
    records = [each.value() for each in pipeline.read(pipeline.changelog) if each.partition() == 2]
    changelog = "moved-" + pipeline.group + "-changelog"
    pipeline.create_topic(changelog, 3, {"retention.ms": "-1"})
    pipeline.send([CLAIM], topic=changelog, partition=0)
    pipeline.send(records, topic=changelog, partition=2)
    pipeline.send([as_json("b", POST)], key="ann", partition=2)
    pipeline.run("--scope", "key", "--group", "moved-" + pipeline.group, state="lost")
    assert stored_recipe(pipeline.folder / "lost").version == 1
    assert statuses(pipeline.read()) == "ud"


def test_a_changelog_that_has_lost_its_start_still_tells_its_recipe(old):
    end = old.read(old.changelog)[-1].offset() + 1
    old.send(feed(3000))
    old.run()
    [deleting] = old.admin.delete_records([TopicPartition(old.changelog, 0, end)]).values()
    deleting.result()
    old.run(state="lost")
    assert stored_recipe(old.folder / "lost").version == 1


def test_a_changelog_without_a_commit_gets_the_newest_recipe(pipeline):
    pipeline.create().create_topic(pipeline.changelog, config={"retention.ms": "-1"})
    assert peeked(pipeline, reader=None) is None  # an empty one costs no consumer
    pipeline.send([CLAIM], topic=pipeline.changelog)
    assert f"recipe: {RECIPE_VERSION}, for a new index" in checked(pipeline)
    worker = pipeline.start().wait_for("tasks", state="active")
    assert worker.metric("build_info", recipe=str(RECIPE_VERSION)) == 1


def test_records_that_never_arrive_give_an_error_and_no_guess(old, monkeypatch):
    silent = SimpleNamespace(assign=len, poll=lambda _: None, close=lambda: None)
    monkeypatch.setattr(peek, "_PATIENCE_S", 0.01)
    with pytest.raises(BrokerError, match=f"cannot learn the recipe of {old.changelog}"):
        peeked(old, reader=lambda: silent)


def test_another_recipe_is_refused_before_anything_is_written(old):
    records = len(old.read(old.changelog))
    refusal = "the changelog has recipe 1, and --recipe 2 cannot convert it"
    assert refusal in error_in(old.run("--recipe", "2", state="lost", code=2))
    assert refusal in checked(old, "--recipe", "2", code=1)
    assert stored_recipe(old.folder / "lost") is None
    assert len(old.read(old.changelog)) == records


def test_a_link_field_is_refused_because_of_the_recipe_of_the_changelog(old):
    refusal = "--link-field cannot be used: the index has recipe 1"
    for state in "state", "lost":
        assert refusal in error_in(old.run("--link-field", "url", state=state, code=2))
    assert refusal in checked(old, "--link-field", "url", code=1)


def test_check_reports_the_recipe_of_the_changelog(old):
    output = checked(old)
    assert "\nrecipe = 1\n" in output
    assert "recipe: 1, which the changelog has" in output


def test_a_directory_at_odds_with_its_changelog_is_refused_with_the_way_out(old):
    manifest = old.folder / "state" / MANIFEST
    (old.folder / "other").mkdir()
    newer = json.loads(manifest.read_text()) | {"recipe": resolve(Config())[0]}
    (old.folder / "other" / MANIFEST).write_bytes(msgspec.json.encode(newer))
    error = error_in(old.run(state="other", code=2))
    assert "the changelog has recipe 1, and this worker started with recipe 2" in error
