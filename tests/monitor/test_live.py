import json
import sys
import tracemalloc

import pytest

from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.live import LONGEST_COMPARED, Live
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.texts import LONGEST_TEXT, RecentTexts
from stream_dedup.monitor.totals import Totals
from tests.monitor.reports import Clock, changed, monitor, report


def view_after(*reports, shows_text=True):
    live = Live(shows_text=shows_text)
    for each in reports:
        live.batch_done(each)
    live.sample(lambda: Totals(0, 0, 0, 0, 0, 0))
    return live.view()


def pairs(count, start=0):
    numbers = range(start, start + count)
    return report(*(m for n in numbers for m in ((f"{n}", f"{n:400}"), (f"{n}b", "x", f"{n}"))))


def test_without_the_flag_no_text_reaches_the_page():
    view = view_after(report(("1", "private"), ("2", "private", "1")), shows_text=False)
    assert [(each["id"], each["original"]) for each in view["recent"]] == [("2", "1")]
    assert "private" not in json.dumps(view)


def test_without_the_flag_a_changed_message_shows_only_its_ids():
    view = view_after(changed(("1", "private 5"), ("2", "private 6", "1")), shows_text=False)
    assert [(each["id"], each["original"]) for each in view["changed"]] == [("2", "1")]
    assert "private" not in json.dumps(view)


def test_the_last_eight_changed_messages_are_listed_the_newest_first_and_are_no_reposts():
    updates = [(f"{n}", f"toll {n}", "0") for n in range(1, 21)]
    view = view_after(changed(("0", "toll 0"), *updates[:17]), changed(*updates[17:]))
    shown = [(each["original_text"], each["text"]) for each in view["changed"]]
    assert shown == [("toll 0", f"toll {n}") for n in range(20, 12, -1)]
    assert view["recent"] == view["leaders"] == []


def test_an_allowed_copy_is_a_repost_and_no_change():
    allowed = changed(("1", "a"), ("2", "a", "1"))
    allowed.verdicts.reasons[1] = Reason.ALLOWED
    view = view_after(allowed)
    assert (view["leaders"], view["changed"]) == ([{"id": "1", "reposts": 1, "text": "a"}], [])


def test_authors_are_kept_for_the_leaders_and_not_for_every_original():
    reposts = Reposts()
    for batch in range(100):
        ids = [f"{batch}-{n}" for n in range(1000)]
        reposts.add(["viral", "viral", *ids], batch)
        reposts.note_authors(dict.fromkeys(ids, 2) | ({} if batch else {"viral": 7}))
    assert reposts.authors["viral"] == 7
    assert len(reposts.authors) <= 10_000


def test_a_duplicate_under_its_originals_id_does_not_replace_that_text():
    [shown] = view_after(report(("1", "First")), report(("1", "first!", "1")))["recent"]
    assert (shown["original_text"], shown["text"]) == ("First", "first!")


def test_long_texts_are_cut_and_features_are_shown_as_text():
    [shown] = view_after(report(("1", "a" * 10_000), ("2", {"price": 5}, "1")))["recent"]
    assert shown["original_text"] == "a" * LONGEST_COMPARED + " […]"
    assert shown["text"] == "{'price': 5}"


def test_a_much_reposted_post_is_kept_whole_and_an_article_is_cut():
    post, article = "a" * LONGEST_TEXT, "b" * (LONGEST_TEXT + 1)
    view = view_after(report(("1", post), ("2", article), ("3", "a", "1"), ("4", "b", "2")))
    assert [each["text"] for each in view["leaders"]] == [post, article[:-1] + " […]"]


def test_a_known_row_takes_neither_the_text_nor_the_count_of_an_original_with_its_id():
    made = report(("1", "Hello"), ("2", "hello", "1"), ("3", "Buy now", "1"), ("4", "Buy!", "1"))
    made.verdicts.reasons[2:] = Reason.KNOWN
    view = view_after(made)
    assert [each["original_text"] for each in view["recent"]] == [None, None, "Hello"]
    assert view["leaders"] == [
        {"id": "1", "reposts": 2, "text": None, "known": True},
        {"id": "1", "reposts": 1, "text": "Hello"},
    ]


@pytest.mark.parametrize("work", [{"messages": 9}, {"dead_letters": 1}, {"originals": 9}])
def test_the_view_of_the_latest_work_outlasts_the_samples_of_an_outage(work):
    clock, nothing = Clock(), Totals(0, 0, 0, 0, 0, 0)
    live = Live(shows_text=False, clock=clock)
    live.sample(lambda: nothing)
    clock.now += 1
    live.batch_done(report(("1", "a"), ("2", "a", "1")))
    live.sample(lambda: nothing._replace(**work))
    assert live.view()["last_busy"] is None
    for _ in range(1000):
        clock.now += 1
        live.sample(lambda: nothing._replace(**work)._replace(originals=0))  # its task is closed
    view = live.view()
    assert view["now"] - view["last_busy"]["samples"][-1]["time"] == 1000
    assert (len(view["last_busy"]["leaders"]), view["leaders"]) == (1, [])


def test_old_texts_make_way_for_new_ones():
    texts = RecentTexts(generation_bytes=10_000)
    for start in range(0, 100, 10):
        made = pairs(10, start)
        texts.add(made.batch, made.verdicts)
    assert texts.get("0") is None
    assert texts.get("99").strip() == "99"


def test_a_leader_keeps_its_text_after_the_buffer_has_moved_on():
    clock = Clock()
    live = Live(shows_text=True, clock=clock)
    live.batch_done(report(("viral", "Seen everywhere"), *[("2", "copy", "viral")] * 3))
    for step in range(3):
        live.sample(lambda: Totals(0, 0, 0, 0, 0, 0))
        live.batch_done(pairs(20_000, 20_000 * step))
        clock.now += 1
    live.sample(lambda: Totals(0, 0, 0, 0, 0, 0))
    assert live.view()["leaders"][0] == {"id": "viral", "reposts": 3, "text": "Seen everywhere"}


def test_a_much_reposted_original_leads_through_a_flood_of_others_then_ages_out():
    reposts = Reposts()
    for second in range(30):
        reposts.add([*(f"{second}-{n}" for n in range(4000)), "viral", "viral"], second)
    assert reposts.leaders(1, 30) == [("viral", 60)]
    assert reposts.leaders(1, 75) == [("viral", 20)]
    assert reposts.leaders(1, 90) == []


def test_memory_stays_bounded_over_a_feed_several_times_the_buffer():
    clock = Clock()
    live = Live(shows_text=True, clock=clock)
    tracemalloc.start()
    try:
        for step in range(400):
            live.batch_done(pairs(300, 300 * step))
            live.sample(lambda: Totals(step, 0, 0, 0, 0, 0))  # noqa: B023
            clock.now += 1
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 20 * 10**6  # the feed's texts alone are 54 MB
    assert len(live.view()["samples"]) == 300


@pytest.mark.parametrize("settings", [{}, {"http": "0"}, {"http": "0", "show_text": True}])
def test_a_larger_batch_runs_no_more_lines_of_python(settings):
    def lines_run(batch):
        events = []

        def trace(frame, event, argument):
            events.append(event)
            return trace

        with monitor(**settings) as watching:
            watching.batch_done(pairs(10))
            earlier = sys.gettrace()
            sys.settrace(trace)
            watching.batch_done(batch)
            sys.settrace(earlier)
        return events.count("line")

    # The slack is for pruning the counts, which some batches do once.
    assert lines_run(pairs(8000)) < lines_run(pairs(10)) + 200
