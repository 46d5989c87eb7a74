"""Other hash settings at a restart, on Apache Kafka."""

import shutil
import time

import pytest

from tests.kafka.harness import (
    POST,
    QUICK_SESSION,
    as_json,
    feed,
    statuses,
    tagged_by_file,
    verdict_of,
    wait_until,
)

OLD = "--count", "--mask", r"^\s*RT"
NEW = *OLD, "--mask", "the", "--threshold", "0.5", "--shingle", "char:6", "--seed", "7"


@pytest.mark.parametrize("division", [(), ("--shards", "2")], ids=["plain", "shards"])
def test_verdicts_after_a_change_kills_and_a_lost_disk_are_those_of_tag(pipeline, division):
    values, tagged = feed(9000), ("--state-dir", pipeline.folder / "tagged")
    wanted = tagged_by_file(values[:4000], *OLD, *tagged) + tagged_by_file(
        values[4000:], *NEW, *tagged
    )
    pipeline.create().send(values[:4000])
    pipeline.run(*OLD, *division)

    worker = pipeline.start(*NEW, *division, *QUICK_SESSION)
    wait_until(lambda: "has other settings" in worker.log)
    worker.kill()
    pipeline.send(values[4000:6000])
    worker = pipeline.start(*NEW, *division, *QUICK_SESSION).wait_for("messages_total")
    worker.kill()
    shutil.rmtree(pipeline.folder / "state")
    pipeline.send(values[6000:])
    pipeline.run(*NEW, *division, *QUICK_SESSION)
    assert list(map(verdict_of, pipeline.read())) == wanted != tagged_by_file(values, *OLD)


def test_a_standby_with_new_settings_follows_the_active_worker_and_takes_over_warm(pipeline):
    pipeline.create().send(feed(2000))
    active = pipeline.start("--count").wait_for("messages_total", 2000)
    standby = pipeline.start("--count", "--preset", "spam", state="standby").wait_for(
        "tasks", state="standby"
    )
    pipeline.send([as_json("a", POST), as_json("b", POST)])
    active.wait_for("messages_total", 2002).stop()
    pipeline.send([as_json("c", POST.replace("e", "3"))])  # which only `spam` sees through
    standby.wait_for("messages_total")
    last = verdict_of(pipeline.read()[-1])
    assert (last["duplicate_of"], last["copy"]) == ("a", 2)
    assert "rebuilding" not in standby.log


def test_a_shard_does_not_answer_a_head_with_other_settings(pipeline):
    sharded = "--shards", "2"
    pipeline.create().send([as_json("a", POST)])
    pipeline.run(*sharded, state="gone")  # so that the next head has nothing in RAM
    first = pipeline.start(*sharded).wait_for("task_info", role="head", state="active")
    workers = [first, pipeline.start(*sharded, "--seed", "2", state="other")]
    wait_until(
        lambda: any("does not answer a head with other settings: seed is" in w.log for w in workers)
    )
    wait_until(lambda: first.metric("task_info", role="shard") == 1 == first.metric("shards_away"))
    pipeline.send([as_json("b", POST)])
    first.wait_for("last_progress_timestamp_seconds", time.time() + 1)
    assert statuses(pipeline.read()) == "u"
    first.stop()
    pipeline.wait_until_processed()
    assert statuses(pipeline.read()) == "ud"


def test_under_hashes_a_worker_keeps_no_text_on_its_disk_and_logs_no_more(pipeline):
    later = "Ferries will run every ten minutes while the works go on"
    pipeline.create().send([as_json("a", POST)])
    pipeline.run()
    pipeline.send([as_json("b", f"{POST} #news"), as_json("c", later)])
    pipeline.run("--store", "hashes")
    assert statuses(pipeline.read()) == "udu"
    held = b"".join(f.read_bytes() for f in (pipeline.folder / "state").rglob("*") if f.is_file())
    logged = b"".join(each.value() for each in pipeline.read(pipeline.changelog))
    assert [each in held for each in (b"harbour", b"Ferries")] == [False, False]
    assert [each in logged for each in (b"harbour", b"Ferries")] == [True, False]
