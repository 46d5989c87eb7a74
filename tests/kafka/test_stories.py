"""Stories and their summaries, on a real broker."""

import json
import shutil

import pytest

from stream_dedup import Config
from stream_dedup.engine.groups.summaries import name_of
from stream_dedup.formats.shown import membership
from tests.engine.streams import news_feed
from tests.engine.test_members import Topic
from tests.engine.test_stories import AGAIN, QUAKE, RETOLD
from tests.kafka.harness import QUICK_SESSION, as_json, tagged_by_file, verdict_of, wait_until
from tests.monitor.api_client import Client
from tests.monitor.reports import TOKEN

STORIES = ["--stories", "--author-field", "by", "--prefer", "7"]


def compacted(pipeline):
    records = {each.key().decode(): each.value() for each in pipeline.read(counts_of(pipeline))}
    return {name: json.loads(value) for name, value in records.items() if value}


def counts_of(pipeline):
    return f"{pipeline.output}-counts"


@pytest.mark.parametrize("division", [[], ["--shards", "2"]], ids=["one", "shards"])
def test_kills_a_lost_disk_and_a_failover_change_no_story_and_no_summary(pipeline, division):
    feed = news_feed(9000, 1)
    feed = [m._replace(time_ms=10**12 + 1000 * n, forgets=False) for n, m in enumerate(feed)]
    feed = [m._replace(scope=b"") for m in feed] if division else feed
    values = [as_json(m.id, m.text, ts=m.time_ms, by=m.author, to=m.scope.decode()) for m in feed]
    settings = [*STORIES, "--keep-copies", "--window", "20m", "--time-field", "ts"]
    settings += [] if division else ["--scope", "field:to"]
    options = *settings, *division, *QUICK_SESSION, "--counts-topic", counts_of(pipeline)

    def kill_under_load(worker, part):
        with pipeline.trickle(values[3000 * part : 3000 * (part + 1)], per_second=4000):
            worker.wait_for("messages_total", 1500).kill()

    pipeline.create()
    for part in range(2):
        kill_under_load(pipeline.start(*options).wait_for("tasks", state="active"), part)
    shutil.rmtree(pipeline.folder / "state")
    workers = [pipeline.start(*options, state=state) for state in ("state", "other")]
    wait_until(lambda: all(each.metric("tasks") for each in workers))
    with pipeline.trickle(values[6000:], per_second=4000):
        [busy, *_] = wait_until(lambda: [w for w in workers if w.metric("messages_total")])
        busy.kill()
    pipeline.wait_until_processed()

    assert list(map(verdict_of, pipeline.read())) == tagged_by_file(values, *settings)
    config = Config(stories=True, keep_copies=True, prefer="7", window="20m")
    with Topic(pipeline.folder / "undisturbed", config) as topic:
        topic.check(feed, len(feed))
        assert topic.engine.ledger.floor > 2000
    assert compacted(pipeline) == {
        name_of(each.id, each.scope): {
            "id": each.id,
            "scope": each.scope.decode() or None,
            "copies": each.copies,
            "authors": each.authors,
            "first_time": each.first_ms,
            "last_time": each.last_ms,
            **membership(each.messages, each.members),
        }
        for each in topic.table.values()
    }
    assert max(each.messages for each in topic.table.values()) > 50


def test_a_lead_that_is_forgotten_or_deleted_gives_way_and_a_take_over_ends_the_story(pipeline):
    def summary():
        return {key: compacted(pipeline)["a"][key] for key in ("messages", "lead", "members")}

    options = "--counts-topic", counts_of(pipeline), "--id-field", "@key", "--forget-tombstones"
    pipeline.create().send([as_json("", QUAKE, by=1)], key="a")
    pipeline.run(*options, "--author-field", "by")
    for id, text, author in ("b", RETOLD, 7), ("c", AGAIN, None), ("d", QUAKE, 7), ("e", AGAIN, 2):
        pipeline.send([as_json("", text, by=author)], key=id)
    worker = pipeline.start(
        *options, *STORIES, "--keep-copies", "--api-token", TOKEN, "--emit", "json"
    )
    worker.wait_for("stories_joined_total", 4)
    assert worker.metric("stories_opened_total") == 0
    assert [json.loads(each.value())["dedup"]["story"] for each in pipeline.read()[1:]] == [*"aaaa"]
    assert (summary()["messages"], summary()["lead"]) == (5, "b")

    wait_until(lambda: Client(worker.port).forget("b").status == 204)
    assert (summary()["messages"], summary()["lead"]) == (4, "d")
    pipeline.send([None], key="d")
    pipeline.wait_until_processed()
    members = [{"id": "a", "author": "1"}, {"id": "c", "author": None}, {"id": "e", "author": "2"}]
    assert summary() == {"messages": 3, "lead": "a", "members": members}

    worker.stop()
    heir = "--group", f"{pipeline.group}-2", "--take-over-from", pipeline.group
    pipeline.run(*options, *heir, *STORIES, state="heir")
    assert summary()["messages"] == 3
    heir = "--group", f"{pipeline.group}-3", "--take-over-from", f"{pipeline.group}-2"
    pipeline.run(*options, *heir, "--min-words", "50", state="next")
    assert compacted(pipeline) == {}


def test_a_story_that_would_not_fit_is_left_out_of_its_record(pipeline):
    pipeline.create_topic(pipeline.input)
    pipeline.create_topic(pipeline.output, config={"max.message.bytes": "4000"})
    long = "a" * 1000
    pipeline.send([as_json(long, QUAKE), as_json("b", RETOLD, pad="x" * 3000), as_json("c", AGAIN)])
    pipeline.run("--stories")
    assert [verdict_of(each).get("story") for each in pipeline.read()] == [long, None, long]

    pipeline.create_topic(roomy := f"{pipeline.output}-roomy")
    pipeline.send([as_json("d", RETOLD, pad="x" * 3000)])
    topics = (
        "--output-topic",
        roomy,
        "--duplicates-topic",
        pipeline.output,
        "--group",
        pipeline.group,
    )
    pipeline.run("--stories", *topics)
    assert verdict_of(pipeline.read()[-1])["duplicate_of"] == "b"
