"""An index of an earlier release gains texts beside its hashes, and then the newest recipe."""

import json
import shutil

import msgspec
import pytest

from stream_dedup import Config, Deduplicator, SettingsError
from stream_dedup.kafka.changelog.records import Assembler
from stream_dedup.store.disk.directory import stored_manifest
from tests.compatibility.test_formats import unpacked
from tests.engine.streams import START_MS, new_posts
from tests.kafka.harness import as_json, error_in, verdict_of, wait_until
from tests.monitor.commands import stream_dedup, topics_of

LATER = [post._replace(time_ms=START_MS + 180_000 * n) for n, post in enumerate(new_posts(6000, 9))]
NEW = "A post that came after the upgrade, and so has its text in the index"
TIMED = "--time-field", "ts"


@pytest.fixture(params=[1, 2])
def old(request, tmp_path):
    """Its folder, its recipe, and the text and the id of one of its posts."""
    stored = unpacked(f"format-{request.param}", tmp_path)
    text, id, _ = json.loads((stored / "posts.json").read_text())[7]
    return stored, stored_manifest(stored / "state").recipe.version, text, id


def test_a_directory_has_old_and_new_originals_and_moves_on_once_the_old_have_expired(old, caplog):
    folder, recipe, text, id = old
    manifest = stored_manifest(folder / "state")
    with pytest.raises(SettingsError, match=r"seed is 1 there and 2 here.*They expire "):
        Deduplicator(Config(seed=2), folder / "state")
    assert stored_manifest(folder / "state") == manifest  # so its own release still opens it
    for _ in range(2):
        with Deduplicator(state_dir=folder / "state") as dedup:
            dedup.check(NEW, id="new", time=START_MS)
            copies = [dedup.query(f"{each} #x", time=START_MS) for each in (text, NEW)]
            assert ([each.duplicate_of for each in copies], dedup.info().recipe) == (
                [id, "new"],
                recipe,
            )
    assert caplog.text.count("--store hashes") == 1
    with Deduplicator(state_dir=folder / "state") as dedup:
        texts, ids, times_ms = zip(*(post[:3] for post in LATER), strict=True)
        dedup.check_many(texts, ids=ids, times=times_ms)
        dedup.check_state()
        assert dedup.info().recipe == 3
        assert dedup.query(f"{texts[-1]} #x", time=times_ms[-1]).duplicate_of == ids[-1]


def test_a_forget_marks_an_older_directory_and_keeps_its_recipe(old, caplog):
    folder, recipe, text, id = old
    stream_dedup("state", "forget", "--state-dir", folder / "state", id)
    info = json.loads(
        stream_dedup("state", "info", "--json", "--state-dir", folder / "state").stdout
    )
    assert (info["format"], info["store"], info["recipe"]["version"]) == (3, "hashes", recipe)
    with Deduplicator(state_dir=folder / "state") as dedup:
        assert not dedup.query(text).is_duplicate
    assert "--store hashes" in caplog.text


def with_changelog(pipeline, folder):
    pipeline.create().create_topic(pipeline.changelog, config={"retention.ms": "-1"})
    pipeline.send(
        msgspec.msgpack.decode((folder / "changelog.msgpack").read_bytes()),
        topic=pipeline.changelog,
    )


def test_workers_move_on_by_themselves_and_refuse_other_settings_until_then(old, pipeline):
    folder, recipe, text, id = old
    with_changelog(pipeline, folder)
    refusal = "the changelog was written with other settings: seed is 1 there and 2 here"
    assert refusal in error_in(pipeline.run("--seed", "2", code=2))
    checked = stream_dedup(
        "check", "-b", pipeline.brokers, *topics_of(pipeline), "--seed", "2", code=1
    )
    assert refusal in checked.stdout
    assert stored_manifest(pipeline.folder / "state") is None

    workers = [pipeline.start(*TIMED).wait_for("tasks", state="active")]
    workers.append(pipeline.start(*TIMED, state="standby").wait_for("tasks", state="standby"))
    pipeline.send([as_json("a", NEW, ts=START_MS), as_json("b", f"{text} #x", ts=START_MS)])
    pipeline.wait_until_processed()
    assert [each.metric("build_info", recipe=str(recipe)) for each in workers] == [1, 1]
    pipeline.send([as_json(post.id, post.text, ts=post.time_ms) for post in LATER])
    for worker in workers:
        worker.wait_for("build_info", recipe="3")
    assert [each.stop().count("--store hashes") for each in reversed(workers)] == [1, 1]

    shutil.rmtree(pipeline.folder / "state")
    pipeline.send([as_json("c", f"{LATER[-1].text} #x", ts=LATER[-1].time_ms)])
    pipeline.run(*TIMED, "--seed", "2")
    copies = [each for each in map(verdict_of, pipeline.read()) if each["duplicate_of"]]
    assert [each["duplicate_of"] for each in copies] == [id, LATER[-1].id]


@pytest.mark.parametrize("old", [2], indirect=True)
def test_no_text_is_logged_while_a_member_could_not_read_it(old, pipeline):
    with_changelog(pipeline, old[0])

    def formats_and_texts():
        records, assembler = pipeline.read(pipeline.changelog), Assembler("", 0)
        logged = filter(None, (assembler.add(each.offset(), each.value()) for each in records))
        return max(each.format for each in logged), sum(
            b"upgrade" in each.value() for each in records
        )

    with pipeline.consumer(
        pipeline.group,
        **{"partition.assignment.strategy": "cooperative-sticky", "heartbeat.interval.ms": 100},
    ) as older:
        older.subscribe([pipeline.output])  # so that it is dealt no seat
        wait_until(lambda: older.poll(0.05) or older.assignment())
        worker = pipeline.start(*TIMED)
        pipeline.send([as_json("a", NEW, ts=START_MS)])
        wait_until(lambda: (older.poll(0.05), worker.metric("messages_total"))[1])
        assert formats_and_texts() == (2, 0)

    def has_logged_a_text(posts=iter(LATER)):  # noqa: B008
        pipeline.send([as_json(None, f"{next(posts).text} upgrade", ts=START_MS)])
        return formats_and_texts()[1]

    wait_until(has_logged_a_text)
    assert formats_and_texts()[0] == 3


def test_an_empty_partition_of_the_changelog_waits_for_older_members_too(pipeline):
    pipeline.create()
    settings = {"partition.assignment.strategy": "cooperative-sticky", "heartbeat.interval.ms": 100}
    with pipeline.consumer(pipeline.group, **settings) as older:
        older.subscribe([pipeline.output])
        wait_until(lambda: older.poll(0.05) or older.assignment())
        worker = pipeline.start("--scope", "key")
        pipeline.send([as_json("a", NEW)])
        wait_until(lambda: (older.poll(0.05), worker.metric("messages_total"))[1])
    logged = [each.value() for each in pipeline.read(pipeline.changelog)]
    assert logged
    assert not any(b"upgrade" in each for each in logged)


def test_a_new_group_under_scope_key_stores_text_at_once_and_says_nothing_of_it(pipeline):
    pipeline.create().send([as_json("a", NEW)])
    worker = pipeline.start("--scope", "key").wait_for("messages_total")
    assert "--store hashes" not in worker.stop()
    assert any(b"upgrade" in each.value() for each in pipeline.read(pipeline.changelog))
