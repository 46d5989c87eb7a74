"""Figures that are not live are greyed out, and the page says why and how old they are."""

import re
from dataclasses import replace
from functools import partial

import pytest

from stream_dedup.monitor.health import Health
from stream_dedup.monitor.live import Live
from tests.kafka.harness import wait_until
from tests.monitor.browser import browser_or_skip, find, load, poll, text, texts, visit
from tests.monitor.reports import Clock, monitor, port_of, report, status

browser = pytest.fixture(scope="module")(browser_or_skip)


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr("stream_dedup.monitor.monitor.Live", partial(Live, clock=clock))
    monkeypatch.setattr("stream_dedup.monitor.monitor.Health", partial(Health, clock))
    return clock


def colours_of(browser, selector):
    script = """return [...document.querySelectorAll(arguments[0])]
        .map((node) => getComputedStyle(node).color)"""
    return browser.execute_script(script, selector)


def is_greyed(browser):
    return len(set(colours_of(browser, "svg, .figures strong, .lists .reason"))) == 1


def is_in_view(browser, selector):
    script = """const { top, bottom } = arguments[0].getBoundingClientRect();
        return top >= 0 && bottom <= innerHeight"""
    return browser.execute_script(script, find(browser, selector))


def is_live(browser):
    says_now = texts(browser, "svg .end") == ["now"] * 4
    return says_now and not find(browser, "#banner").text and not is_greyed(browser)


def assert_old(browser, cause, age):
    assert cause in text(browser, "#cause")
    assert re.search(age, find(browser, "#age").text)
    assert [bool(re.search(age, end)) for end in texts(browser, "svg .end")] == [True] * 4
    assert is_greyed(browser)


def test_when_the_worker_has_gone_its_last_figures_stay_and_their_age_counts_up(browser, clock):
    with monitor(http="0") as watching:
        visit(browser, watching, ("1", "a"), ("2", "a", "1"))
        assert is_live(browser)
    poll(browser)
    wait_until(lambda: text(browser, "#state") == "unreachable")
    assert_old(browser, "does not answer", r"\d+ s")
    assert text(browser, "#lag strong") == "1,234"
    age = text(browser, "#age")
    wait_until(lambda: text(browser, "#age") != age, "the age to count up")
    with monitor(http=str(port_of(watching))):
        poll(browser)
        wait_until(lambda: text(browser, "#state") == "starting")
        assert "trying to reach Kafka" in text(browser, "#cause")
        assert texts(browser, "#lag strong, svg .end, .lists li") == ["\N{EN DASH}"]


def test_pausing_holds_the_page_still_with_its_marks_and_state_and_resume_in_reach(browser, clock):
    with monitor(http="0", show_text=True) as watching:
        visit(browser, watching, ("1", "Toll is 5"), ("2", "Toll is 6", "1"), width=390)
        colours = colours_of(browser, ".lists del, .lists ins")
        find(browser, "#pause").click()
        assert_old(browser, "paused", r"\d+ s")
        assert colours_of(browser, ".lists del, .lists ins") == colours
        watching.batch_done(report(("3", "a", "1")))
        clock.now += 1
        watching.update(status("standby"))
        poll(browser)
        wait_until(lambda: text(browser, "#state") == "standby")
        assert (len(texts(browser, "#recent li")), text(browser, "#lag strong")) == (1, "1,234")
        browser.execute_script("scrollTo(0, document.body.scrollHeight)")
        assert (is_in_view(browser, "#pause"), is_in_view(browser, "#resume")) == (False, True)
        find(browser, "#resume").click()
        assert len(texts(browser, "#recent li")) == 2
        assert is_live(browser)


@pytest.mark.parametrize("cause", ["lost Kafka", "blocked"])
def test_a_page_opened_during_an_outage_gives_the_true_age_until_it_ends(browser, clock, cause):
    with monitor(http="0") as watching:
        watching.batch_done(report(("1", "a"), ("2", "a", "1")))
        watching.update(status("active", lag=1234))
        watching.connected(cause == "blocked")
        for _ in range(7200):  # the loop goes on reporting
            clock.now += 1
            watching.update(replace(status(), obstacle="a topic is missing"))
        load(browser, watching)
        assert_old(browser, cause, r"2 h \d min ago")
        assert texts(browser, "#lag strong, #leaders bdi") == ["1,234", "1"]
        watching.connected(True)
        watching.update(status("active"))
        poll(browser)
        assert is_live(browser)


@pytest.mark.parametrize(
    ("silence_s", "cause", "age"), [(7200, "stalled", r"2 h \d min"), (60, "no newer", r"\d\d+ s")]
)
def test_a_loop_that_stands_still_does_not_look_live(browser, clock, silence_s, cause, age):
    with monitor(http="0") as watching:
        watching.update(status("active"))
        clock.now += silence_s
        load(browser, watching)
        assert_old(browser, cause, age)


def test_a_worker_that_lost_kafka_before_its_first_figures_gives_no_age(browser):
    with monitor(http="0") as watching:
        watching.connected(False)
        load(browser, watching)
        assert text(browser, "#banner p") == "The worker has lost Kafka. There are no figures yet."
        assert browser.get_log("browser") == []


def test_a_share_holds_through_a_slow_feed_and_a_pause_and_what_is_unknown_is_a_dash(
    browser, clock
):
    def after(*seconds, latest=None):
        for messages in seconds:
            watching.batch_done(report(*messages))
            clock.now += 1
            watching.update(latest or status("active"))
        poll(browser)
        return texts(browser, "#share strong, #lag strong")

    four_seconds = [[("2", "a", "1")], *[[("1", "a")]] * 3]
    [unheard] = status("active").tasks
    with monitor(http="0") as watching:
        watching.update(status("active"))
        load(browser, watching)
        assert after(*four_seconds) == ["\N{EN DASH}", "0"]
        assert after(*four_seconds * 9) == ["25%", "0"]
        assert after(*[[]] * 5) == ["25%", "0"]
        assert text(browser, "#share small").startswith("over 45 s")
        unknown = replace(status(), tasks=[replace(unheard, knows_lags=False)])
        assert after([], latest=unknown) == ["25%", "\N{EN DASH}"]
