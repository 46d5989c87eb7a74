"""`state export`, and the backup procedure of the manual."""

import json
import shutil
import time

import pytest

from stream_dedup import Config, Deduplicator
from tests.engine.streams import START_MS, new_posts
from tests.kafka.harness import error_in, feed, tagged_by_file, verdict_of
from tests.monitor.commands import stream_dedup


def exported(state, **how):
    return stream_dedup("state", "export", "--state-dir", state, **how)


def rows_in(done):
    return [json.loads(line) for line in done.stdout.split("\n")[:-1]]


def test_each_live_original_is_a_line_with_the_members_that_it_has(tmp_path):
    with Deduplicator(Config(mask=r"\d+", window="8s", window_from="last"), tmp_path) as dedup:
        dedup.check("Call 555 about the <b>bridge</b> &amp;", id="bare")
        dedup.check(
            "Bridge shut", id="full", time=START_MS, scope="a", links=["https://b.example/c"]
        )
        dedup.check("The bridge is shut", id="copied", time=START_MS)
        dedup.check("The bridge is shut", id="copy", time=START_MS + 5000)  # which stores it again
        dedup.check_many(
            ["First thoughts", "Second thoughts", "Regrets"], ids=["edited", "edited", "forgotten"]
        )
        dedup.forget("forgotten")
    assert rows_in(exported(tmp_path)) == [
        {"id": "bare", "text": "Call   about the <b>bridge</b> &amp;"},
        {
            "id": "full",
            "text": "Bridge shut",
            "time": START_MS,
            "scope": "a",
            "links": ["https://b.example/c"],
        },
        {"id": "copied", "text": "The bridge is shut", "time": START_MS},
        {"id": "edited", "text": "Second thoughts"},
    ]


def test_a_lone_surrogate_comes_back_as_it_was(tmp_path):
    with Deduplicator(state_dir=tmp_path) as dedup:
        dedup.check("Half of an emoji \ud83d", id="a", scope="\udc00")
    assert rows_in(exported(tmp_path)) == [
        {"id": "a", "text": "Half of an emoji \ud83d", "scope": "\udc00"}
    ]


def test_expired_originals_are_left_out_and_those_without_text_are_counted(tmp_path):
    posts = new_posts(5000, words=80)
    for store, part in ("text", posts[:-2]), ("hashes", []), ("text", []):
        path = tmp_path / "state"
        with Deduplicator(Config(store=store, window="100s"), path) as dedup:
            dedup.check_many(
                [p.text for p in part], ids=[p.id for p in part], times=[p.time_ms for p in part]
            )
            live = posts[-2 - dedup.info().originals : -2]
        done = exported(path)
        assert 100 < len(live) < 4000
        assert [(row["id"], row["text"]) for row in rows_in(done)] == [
            (p.id, p.text if part else None) for p in live
        ]
        assert (f"{len(live):,} original(s) have no text" in done.stderr) != bool(part)


@pytest.mark.parametrize(
    "division",
    [("--shards", "2"), ("--tasks", "2", "--scope", "field:room", "--scope", "field:lang")],
    ids=["shards", "tasks"],
)
def test_a_backup_outlasts_the_directory_and_the_changelog(pipeline, division):
    start_s, fields = (
        int(time.time()) - 9000,
        ["--text-field", "body", "--link-field", "url", "--window", "1h"],
    )
    fields += ["--time-field", "at", "--time-unit", "s", *division[2:]]

    def reshaped(number, value):
        post = json.loads(value)
        more = {
            "room": number % 2,
            "lang": "en",
            "who": f"u{number % 5}",
            "at": start_s + 3 * number,
        }
        return json.dumps(
            {
                "id": post["id"],
                "body": post["text"],
                "url": f"https://a.example/{number % 3}",
                **more,
            }
        ).encode()

    values = [reshaped(*each) for each in enumerate(feed(2400))]
    options = *fields, *division[:2], "--author-field", "who"
    pipeline.create().send(values[:1200])
    pipeline.run(*options)
    done = exported(pipeline.folder / "state")
    assert (rows_in(done)[0]["author"], done.stderr) == ("u0", "")
    (backup := pipeline.folder / "backup.jsonl").write_text(done.stdout)

    shutil.rmtree(pipeline.folder / "state" / "task-1")
    if division[0] == "--shards":
        assert "the head and every shard" in error_in(
            exported(pipeline.folder / "state", code=1).stderr
        )
    else:
        assert "lacks task(s) 1" in exported(pipeline.folder / "state").stderr
    shutil.rmtree(pipeline.folder / "state")
    pipeline.delete_topic(pipeline.changelog)
    pipeline.send(values[1200:])
    assert "WARNING" not in pipeline.run(*options, "--preload", backup)
    verdicts = {json.loads(each.value())["id"]: verdict_of(each) for each in pipeline.read()}
    assert [verdicts[json.loads(each)["id"]] for each in values] == tagged_by_file(values, *fields)
    assert exported(pipeline.folder / "state").stdout.startswith(done.stdout[:300])
