"""The disk is disposable, and offsets may be reset."""

import shutil
import signal
from contextlib import closing

import pytest
from confluent_kafka import OFFSET_END, TopicPartition

from stream_dedup import Config
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.store.budget import Budget
from tests.kafka.harness import POST, as_json, error_in, feed, statuses, tagged_by_file, verdict_of


def wipe(state, _):
    shutil.rmtree(state)


def make_stale(state, earlier):
    shutil.rmtree(state)
    earlier.rename(state)


def overwrite_the_index(state, _):
    for file in (state / "task-0").iterdir():
        file.write_bytes(b"\x07" * 100)


def overwrite_the_manifest(state, _):
    (state / "stream-dedup.json").write_text("{")


@pytest.mark.parametrize("harm", [wipe, make_stale, overwrite_the_index, overwrite_the_manifest])
def test_a_harmed_directory_is_rebuilt_and_no_verdict_changes(pipeline, harm):
    values, state, earlier = feed(6000), pipeline.folder / "state", pipeline.folder / "earlier"
    pipeline.create().send(values[:2000])
    pipeline.run()
    shutil.copytree(state, earlier)
    pipeline.send(values[2000:4000])
    pipeline.run()

    harm(state, earlier)
    pipeline.send(values[4000:])
    pipeline.run()
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values)


def test_after_an_offset_reset_every_verdict_comes_out_the_same_again(pipeline):
    pipeline.create().send(feed(3000))
    pipeline.run()
    pipeline.set_offset(0)
    assert "was reset" in pipeline.run()
    verdicts = list(map(verdict_of, pipeline.read()))
    assert verdicts[3000:] == verdicts[:3000]


def test_offsets_that_kafka_has_expired_resume_from_the_changelog(pipeline):
    values = feed(200)
    pipeline.create().send(values[:100])
    pipeline.run()
    pipeline.admin.delete_consumer_groups([pipeline.group])[pipeline.group].result()
    pipeline.send(values[100:])
    pipeline.run(state="empty")
    assert [message.value() for message in pipeline.read()] == values


def test_a_recreated_input_is_read_from_its_start_and_is_no_replay(pipeline):
    pipeline.create().send([as_json("first", POST), *feed(5)])
    pipeline.run()
    pipeline.delete_topic(pipeline.input)
    pipeline.create_topic(pipeline.input)
    pipeline.send([as_json("second", POST), *feed(9, seed=2)])
    assert "created again" in pipeline.run()
    output = pipeline.read()
    assert len(output) == 16
    assert verdict_of(output[6])["duplicate_of"] == "first"


def test_an_input_recreated_under_a_running_worker_loses_nothing(pipeline):
    pipeline.create(inputs=2).send(feed(1), partition=0)
    pipeline.send(feed(5, seed=2), partition=1)
    worker = pipeline.start().wait_for("messages_total", 6)
    pipeline.delete_topic(pipeline.input)
    pipeline.create_topic(pipeline.input, 2)
    early, late = feed(3, seed=3), feed(8, seed=4)
    pipeline.send(early, partition=0)
    worker.wait_for("messages_total", 7).stop()
    pipeline.send(late, partition=1)
    pipeline.run()
    assert {message.value() for message in pipeline.read()} >= {*early, *late}


def test_only_a_new_group_starts_at_the_end(pipeline):
    latest, values = ["-X", "auto.offset.reset=latest"], feed(9)
    pipeline.create().send(values[:3])
    pipeline.run(*latest)
    pipeline.grow(pipeline.input, 2)
    pipeline.send(values[3:], partition=1)
    pipeline.run(*latest)
    assert [message.value() for message in pipeline.read()] == values[3:]


def test_an_offset_past_the_end_is_refused(pipeline):
    pipeline.create().send(feed(3))
    pipeline.set_offset(50)
    assert "is 50, past its end at 3" in error_in(pipeline.run(code=1))


def test_records_that_retention_took_unread_are_named(pipeline):
    worker = pipeline.create().start().wait_for("tasks", state="active")
    worker.process.send_signal(signal.SIGSTOP)
    pipeline.send(feed(30_000))  # more than a fetch under way can bring
    [deleted] = pipeline.admin.delete_records([TopicPartition(pipeline.input, 0, 29_999)]).values()
    deleted.result()
    worker.process.send_signal(signal.SIGCONT)
    pipeline.wait_until_processed()
    assert "to 29998 before they were read" in worker.stop()


def test_a_directory_deleted_under_a_running_worker_does_no_harm(pipeline):
    values = feed(200)
    pipeline.create().send(values[:100])
    worker = pipeline.start().wait_for("messages_total", 100)
    shutil.rmtree(pipeline.folder / "state")
    pipeline.send(values[100:150])
    assert "Traceback" not in worker.wait_for("messages_total", 150).stop()
    pipeline.send(values[150:])
    pipeline.run()
    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values)


def test_a_tombstone_forgets_its_message_even_after_a_restore(pipeline):
    options = "--id-field", "@key", "--forget-tombstones"
    pipeline.create()
    for key, value in ("a", POST), ("b", POST), ("a", None):
        pipeline.send([value], key=key)
    pipeline.run(*options)
    for key in "c", "d":
        pipeline.send([POST], key=key)
    pipeline.run(*options, state="empty")

    output = pipeline.read()
    assert statuses(output) == "uduud"
    assert verdict_of(output[-1])["duplicate_of"] == "c"


def test_without_the_setting_a_tombstone_forgets_nothing(pipeline):
    pipeline.create()
    for key, value in ("a", POST), ("a", None), ("b", POST):
        pipeline.send([value], key=key)
    pipeline.run("--id-field", "@key")
    assert statuses(pipeline.read()) == "uud"


def delete_changelog_up_to(pipeline, offset):
    [deleted] = pipeline.admin.delete_records(
        [TopicPartition(pipeline.changelog, 0, offset)]
    ).values()
    deleted.result()


def test_a_changelog_that_has_lost_its_start_is_a_warning_and_a_metric(pipeline):
    values = feed(600)
    pipeline.create().send(values[:500])
    pipeline.run()
    lost, end = statuses(pipeline.read()).count("u"), pipeline.read(pipeline.changelog)[-1].offset()
    pipeline.send(values[500:])
    pipeline.run()
    delete_changelog_up_to(pipeline, end + 1)
    for _ in "restored", "restarted":
        worker = pipeline.start(state="empty").wait_for("tasks", state="active")
        assert worker.metric("missing_originals") == lost
        assert f"lacks {lost} live original(s)" in worker.stop()


def test_a_changelog_that_has_lost_everything_stops_the_run(pipeline):
    pipeline.create().send(feed(50))
    pipeline.run()
    delete_changelog_up_to(pipeline, pipeline.read(pipeline.changelog)[-1].offset() + 1)
    assert "have been deleted" in error_in(pipeline.run(state="empty", code=1))


def test_an_index_that_is_the_last_copy_is_not_wiped(pipeline):
    pipeline.create().send([as_json(1, POST)])
    pipeline.run()
    delete_changelog_up_to(pipeline, OFFSET_END)
    assert "have been deleted" in error_in(pipeline.run(code=1))
    with closing(Replica(pipeline.folder / "state/task-0", Config(), Budget(10**9))) as replica:
        assert replica.index.ledger.originals == 1


def test_a_restore_keeps_to_a_new_size_limit(pipeline):
    pipeline.create().send(feed(20_000))
    pipeline.run()
    worker = pipeline.start("--max-state-size", "2MB", state="empty")
    assert 0 < worker.wait_for("tasks", state="active").metric("index_entries") < 4000
    assert worker.metric("missing_originals") == 0
    assert "--max-state-size dropped" in worker.log
