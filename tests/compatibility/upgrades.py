"""`make check-upgrades`: the released commits themselves, and then this one, on Apache Kafka.

It needs the repository's history, which is why the usual run of the tests leaves it out.
"""

import json
import shutil
import subprocess

import pytest

from stream_dedup.kafka.cluster.groups import describe
from stream_dedup.kafka.group.announcement import Announcement
from tests.compatibility.releases import FORMAT_1, FORMAT_2, command_of
from tests.kafka.harness import feed, tagged_by_file, verdict_of, wait_until

SCOPED = "--scope", "field:room"
DIVISIONS = {"standby": (), "tasks": ("--tasks", "3", *SCOPED), "shards": ("--shards", "3")}


def uncut(count):
    """The releases differ on a few posts that are cut off, and agree on all the others."""
    return [each for each in feed(2 * count) if "…" not in json.loads(each)["text"]][:count]


def in_rooms(values):
    return [
        json.dumps(json.loads(each) | {"room": n % 7}).encode() for n, each in enumerate(values)
    ]


def older_members(pipeline):
    members = describe(pipeline.admin, pipeline.group).members
    return sum(not Announcement.of(each.client_id) for each in members)


def assert_as_tagged(pipeline, values, *options):
    found = [(json.loads(each.value())["id"], verdict_of(each)) for each in pipeline.read()]
    ids = [json.loads(each)["id"] for each in values]
    assert len(found) == len(values)
    assert dict(found) == dict(zip(ids, tagged_by_file(values, *options), strict=True))


@pytest.mark.parametrize("division", DIVISIONS)
def test_a_rolling_upgrade_stops_no_worker_and_changes_no_verdict(pipeline, division):
    values, options = (
        in_rooms(uncut(70_000)),
        (*DIVISIONS[division], "--count", "--memory", "256MB"),
    )
    parts = (values[first : first + 10_000] for first in range(0, len(values), 10_000))
    pipeline.create()
    workers = [
        pipeline.start(*options, state=str(n), command=command_of(FORMAT_2)) for n in range(3)
    ]

    def process_a_part():
        with pipeline.trickle(next(parts), per_second=4000):
            pass
        pipeline.wait_until_processed()
        assert [each.process.poll() for each in workers] == [None] * 3

    process_a_part()
    for number in range(3):
        with pipeline.trickle(next(parts), per_second=4000):
            workers[number].stop()
            workers[number] = pipeline.start(*options, state=str(number))
        # A stopped worker can stay a member for a while, and no text is stored until it has gone.
        wait_until(lambda left=2 - number: older_members(pipeline) <= left)
        process_a_part()
    wait_until(lambda: len(pipeline.read()) == len(values))
    logs = [each.stop() for each in workers]
    assert_as_tagged(pipeline, values, "--count", *SCOPED * (division == "tasks"))
    assert max(log.count("--store hashes") for log in logs) == 1
    texts = b"".join(each.value() for each in pipeline.read(pipeline.changelog))
    assert any(json.loads(each)["text"].encode() in texts for each in values[-20:])


def test_one_group_goes_through_every_format_and_then_loses_its_disk(pipeline):
    values = feed(80_000)
    pipeline.create()
    for first, commit in zip(
        range(0, 80_000, 20_000), (FORMAT_1, FORMAT_2, None, None), strict=True
    ):
        if first == 60_000:
            shutil.rmtree(pipeline.folder / "state")
        pipeline.send(values[first : first + 20_000])
        pipeline.start(
            "--exit-at-end", "--memory", "256MB", command=commit and command_of(commit)
        ).finish()
    released = subprocess.run(
        [*command_of(FORMAT_1), "tag"], input=b"\n".join(values), capture_output=True, check=True
    )
    wanted = [json.loads(line)["dedup"] for line in released.stdout.splitlines()]
    assert list(map(verdict_of, pipeline.read())) == wanted
