import json
import subprocess
import sys

from tests.kafka.harness import PATIENCE_S, wait_until


def start(pipeline, *options):
    where = ["-b", pipeline.brokers, "--topic", pipeline.input]
    line = [sys.executable, "-m", "stream_dedup.demo", *where, *options]
    return subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def finish(feed, code=0):
    printed, _ = feed.communicate(timeout=PATIENCE_S)
    assert feed.returncode == code, printed
    return printed


def test_a_second_run_repeats_no_id_and_no_text_of_the_first(pipeline):
    pipeline.create()
    for _ in range(2):
        assert "300 posts" in finish(start(pipeline, "--rate", "100000", "--messages", "300"))
    posts = [json.loads(message.value()) for message in pipeline.read(pipeline.input)]
    assert len({post["id"] for post in posts}) == len(posts) == 600
    assert {post["text"] for post in posts[:300]}.isdisjoint(post["text"] for post in posts[300:])


def test_term_stops_an_endless_feed_which_says_what_it_wrote(pipeline):
    feed = start(pipeline.create(), "--rate", "50")
    try:
        wait_until(lambda: pipeline.read(pipeline.input))
    finally:
        feed.terminate()
    assert finish(feed).startswith(f"{len(pipeline.read(pipeline.input)):,} posts written")


def test_a_missing_topic_is_named_and_not_created(pipeline):
    printed = finish(start(pipeline), code=1)
    assert f"cannot write to {pipeline.input}" in printed
    assert "Unknown topic" in printed
    assert pipeline.input not in pipeline.admin.list_topics().topics
