import json
import re
import signal
import subprocess
from collections import Counter
from itertools import islice

from stream_dedup.demo.edits import EDITS, UPDATES
from stream_dedup.demo.feed import posts, with_trends, with_updates
from tests.kafka.harness import COMMAND, PATIENCE_S, wait_until
from tests.monitor.commands import get, stream_dedup

LAST_LINE = r"(\d+) messages: (\d+) of (\d+) reposts caught (\d+) of (\d+) new posts wrongly"


def figures(output):
    return map(int, re.search(LAST_LINE, output.replace(",", "")).groups())


def test_the_feed_is_seeded_and_every_repost_and_update_names_an_earlier_new_post():
    feed = list(islice(with_trends(with_updates(posts())), 3000))
    assert feed == list(islice(with_trends(with_updates(posts())), 3000))
    assert len({post.id for post in feed}) == len(feed)
    assert {post.edit for post in feed} == {None, *EDITS, *UPDATES}
    seen = {None}
    for post in feed:
        assert post.original in seen
        seen.add(None if post.original else post.id)
    assert Counter(post.original for post in feed).most_common(2)[1][1] > 20


def test_a_repost_replaces_no_word_and_an_update_says_one_new_thing():
    texts = {}
    for post in islice(with_updates(posts()), 3000):
        texts[post.id] = post.text
        if post.edit in UPDATES:
            added = Counter(post.text.split()) - Counter(texts[post.original].split())
            assert list(added) == ["do", "not"] or added.total() == 1
        elif post.edit:
            repost = re.sub(r"^RT @\w+: |\u200b|…", "", post.text).lower()
            original = texts[post.original].lower()
            assert original in repost or original.startswith(repost)


def test_the_demo_counts_the_updates_that_were_let_through_and_shows_one():
    output = stream_dedup("demo", "--messages", "2000").stdout
    edits = Counter(post.edit for post in islice(with_updates(posts()), 2000))
    passed, updates = map(int, re.search(r"(\d+) of (\d+) updates let through", output).groups())
    assert updates == sum(edits[edit] for edit in UPDATES)
    assert passed >= edits["number swapped"] > 0
    assert re.search(r"id (\d+)u: changed, similar to \1\n", output)


def test_the_demo_tags_every_post_and_reports_against_the_feeds_answers():
    done = stream_dedup("demo", "--messages", "5000")
    total, caught, reposts, hidden, _ = figures(done.stdout)
    assert (total, hidden) == (5000, 0)
    assert reposts == sum(post.edit in EDITS for post in islice(with_updates(posts()), 5000))
    assert caught >= 0.99 * reposts
    assert done.stderr == ""


def test_a_strict_threshold_shows_in_the_report():
    output = stream_dedup("demo", "--messages", "300", "--threshold", "1").stdout
    _, caught, reposts, _, _ = figures(output)
    assert 0 < caught < 0.75 * reposts  # half of the feed's kinds of edit change some words


def test_serve_prints_an_address_keeps_feeding_and_stops_cleanly_on_ctrl_c():
    command = [*COMMAND, "demo", "--serve", "--messages", "100"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.stdout.readline()
            port = int(re.search(r"http://127.0.0.1:(\d+)/", process.stdout.readline())[1])

            def view_past_the_start():
                view = json.loads(get(port, "/page/data").text)
                return any(each["messages"] > 500 for each in view["samples"]) and view

            view = wait_until(view_past_the_start)
            assert all(each["original_text"] for each in view["recent"])
            assert view["leaders"][0]["reposts"] > 1
            assert all(each["text"] and each["sources"] for each in view["stories"])
            assert view["stories"][0]["gain"] > 1
            process.send_signal(signal.SIGINT)
            output, _ = process.communicate(timeout=PATIENCE_S)
        finally:
            process.kill()
    assert process.returncode == 0
    assert " 0 of " in output.partition("reposts caught")[2]
    joined, retold = map(int, re.search(r"(\d+) of (\d+) retellings joined", output).groups())
    assert joined > 0.8 * retold
