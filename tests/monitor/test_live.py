import json
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from stream_dedup.engine.expiry.clock import Span
from stream_dedup.engine.groups.summaries import Member, Summary
from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.excerpts import LONGEST_COMPARED, excerpt
from stream_dedup.monitor.health import Health
from stream_dedup.monitor.live import Live
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.texts import LONGEST_TEXT
from stream_dedup.monitor.totals import Totals
from tests.monitor.commands import get
from tests.monitor.reports import Clock, Stored, changed, monitor, port_of, report, status

NOTHING = Totals(0, 0, 0, 0, 0, 0)


def live_after(*reports, stored=None):
    live = Live(Health(), stored)
    for each in reports:
        if stored is not None:
            stored.note(each)
        live.batch_done(each)
    live.sample(lambda: NOTHING)
    return live


def view_after(*reports, shows_text=True):
    return live_after(*reports, stored=Stored() if shows_text else None).view()


def columns(rows, *names):
    return [tuple(row.get(name) for name in names) for row in rows]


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
    assert columns(view["leaders"], "id", "reposts", "text") == [("1", 1, "a")]
    assert view["changed"] == []


def test_authors_are_kept_for_the_leaders_and_not_for_every_original():
    reposts = Reposts()
    for batch in range(100):
        ids = [f"{batch}-{n}" for n in range(1000)]
        reposts.add(["viral", "viral", *ids], batch)
        reposts.note_authors([(id, 2) for id in ids] + ([] if batch else [("viral", 7)]))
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
    leaders = columns(view["leaders"], "id", "reposts", "text", "known")
    assert leaders == [("1", 2, None, True), ("1", 1, "Hello", False)]


def test_a_much_reposted_original_leads_through_a_flood_of_others_then_ages_out():
    reposts = Reposts()
    for second in range(30):
        reposts.add([*(f"{second}-{n}" for n in range(4000)), "viral", "viral"], second)
    assert reposts.leaders(1, 30) == [("viral", 60)]
    assert reposts.leaders(1, 75) == [("viral", 20)]
    assert reposts.leaders(1, 90) == []


def test_memory_stays_bounded_over_a_long_feed():
    clock = Clock()
    live = Live(Health(), Stored(), clock=clock)
    tracemalloc.start()
    try:
        for step in range(400):
            live.batch_done(pairs(300, 300 * step))
            live.sample(lambda: Totals(step, 0, 0, 0, 0, 0))  # noqa: B023
            clock.now += 1
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 10 * 10**6  # the feed's texts alone are 54 MB
    assert len(live.view()["samples"]) == 300


@pytest.mark.parametrize("settings", [{}, {"http": "0"}, {"http": "0", "show_text": True}])
def test_a_larger_batch_runs_no_more_lines_of_python(settings):
    def lines_run(batch):
        events = []

        def trace(frame, event, argument):
            events.append(event)
            return trace

        with monitor(**settings) as watching:
            watching.stored.note = lambda _: None
            watching.batch_done(pairs(10))
            earlier = sys.gettrace()
            sys.settrace(trace)
            watching.batch_done(batch)
            sys.settrace(earlier)
        return events.count("line")

    # The slack is for pruning the counts, which some batches do once.
    assert lines_run(pairs(8000)) < lines_run(pairs(10)) + 200


def test_a_text_with_many_marks_is_cut_to_a_bounded_length_with_its_marks_in_place():
    text = "".join(f"{'filler ' * 50}<{n:03}>" for n in range(100))
    shown, marks = excerpt(text, [(355 * n + 350, 355 * n + 355) for n in range(100)])
    assert [shown[start:end] for start, end in marks] == [f"<{n:03}>" for n in range(20)]
    assert shown.endswith("[…]")
    assert len(shown) < 2 * LONGEST_COMPARED


def test_a_row_is_compared_once_and_loses_its_marks_with_its_original():
    stored = Stored()
    live = live_after(report(("1", "Toll is 5"), ("2", "Toll is 6", "1")), stored=stored)
    assert live.view()["recent"] == live.view()["recent"]
    assert stored.comparisons == 1
    stored.clear()
    shown = columns(live.view()["recent"], "original_text", "text", "marks")
    assert shown == [(None, "Toll is 6", None)]


def test_once_the_time_for_comparing_is_spent_rows_say_that_they_wait(monkeypatch):
    monkeypatch.setattr("stream_dedup.monitor.texts._MOST_SAVED_S", 0)
    rows = view_after(report(("1", "Toll is 5"), ("2", "Toll is 6", "1")))["recent"]
    assert columns(rows, "text", "marks", "is_uncompared") == [("Toll is 6", None, True)]


def story_by(author):
    made = report(("1", "Hello"), ("2", "secret", "1"))
    made.verdicts.stories = ["1", "1"]
    members = [Member("1", b""), Member("2", author)]
    return replace(made, summaries=[Summary("1", "1", b"", 1, 1, None, None, 2, members)])


@pytest.mark.parametrize("how", ["erased", "cut off", "moved", "while it is read"])
def test_no_text_or_name_that_was_held_is_served_after_an_erasure(how):
    with monitor(http="0", show_text=True) as watching:
        watching.batch_done(story_by(b"mallory"))
        watching.update(status("active"))
        watching.connected(how != "cut off")
        before = get(port_of(watching), "/page/data").text
        if how == "moved":
            watching.update(status("standby"))
        elif how == "while it is read":
            watching.stored.texts = lambda _: watching.erased() or {}
        else:
            watching.erased()
        after = get(port_of(watching), "/page/data").text
    for word in "secret", "mallory":
        assert (word in before, word in after) == (True, False)


def test_a_duplicates_text_goes_when_it_is_forgotten_or_the_feed_deletes_it():
    deletion = report(("2", ""))
    deletion.verdicts.reasons[0] = Reason.EMPTY
    for forget in lambda live: live.forgot([], []), lambda live: live.batch_done(deletion):
        forget(live := live_after(story_by(b""), stored=Stored()))
        assert columns(live.view()["recent"], "original_text", "text") == [("Hello", None)]


def test_the_view_of_the_latest_work_outlasts_an_outage_and_all_that_the_loop_reports_in_it():
    clock = Clock()
    live = Live(health := Health(clock), None, clock=clock)

    def after(seconds, messages, originals):
        clock.now += seconds
        live.sample(lambda: NOTHING._replace(messages=messages, originals=originals))

    after(0, 0, 0)
    clock.now += 0.5
    live.batch_done(report(("1", "a"), ("2", "a", "1")))
    after(0.5, 2, 1)
    clock.now += 0.5
    live.batch_done(report(("3", "b")))
    after(9, 3, 2)  # the loop was waiting for Kafka
    health.has_lost_kafka = True
    after(30, 3, 0)  # its task is closed
    live.worked()
    after(1, 3, 2)  # and opened again
    view = live.view()
    assert view["now"] - view["samples"][-1]["time"] == 41
    assert (view["samples"][-1]["messages"], len(view["leaders"])) == (2, 1)


def test_the_feeds_time_is_that_of_its_last_messages_also_when_only_the_ledger_knows_it():
    pending = (2 * np.array([1000, 5000, 10**15, 6000], "<i8") + 1).tobytes()
    assert status("active", pending=pending).feed_time_ms == 6000
    sources = Span(8999, 9000, 1000, 0), Span(10**15, 10**15, 24, 0)
    assert status("standby", median_ms=7000, sources=sources).feed_time_ms == 9000
    assert status("active").feed_time_ms is None


def test_dead_letters_are_trouble_only_while_they_are_most_of_what_a_spreader_reads():
    health = Health()

    def trouble_after(sound):
        [task] = status("active", messages=sound).tasks
        health.update(replace(status(), tasks=[replace(task, role="spreader")]))
        return health.trouble

    trouble_after(0)
    health.batch_done(report(dead_letters=["decode"] * 5))
    assert trouble_after(1).cause.startswith("5 of the last 6 records")
    assert trouble_after(100) is None
