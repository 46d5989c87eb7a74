"""Long posts and ids can be read whole, at any width and while the worker goes on."""

from dataclasses import replace
from functools import partial

import pytest
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.support.wait import WebDriverWait

from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.monitor.live import Live
from tests.kafka.harness import wait_until
from tests.monitor.browser import (
    browser_or_skip,
    find,
    poll,
    resize,
    scrolls_sideways,
    text,
    texts,
    visit,
)
from tests.monitor.reports import Clock, changed, monitor, report, status

browser = pytest.fixture(scope="module")(browser_or_skip)

LONG_ID = "x" * 1024
POST = "The bridge is closed until Monday while engineers inspect it. " * 40 + "w" * 200


def is_cut(browser, selector):
    script = """return [...document.querySelectorAll(arguments[0])].map((node) =>
        node.scrollHeight > node.clientHeight + 1 || node.scrollWidth > node.clientWidth)"""
    return browser.execute_script(script, selector)


@pytest.mark.parametrize("width", [320, 390, 700, 1280])
def test_long_ids_and_posts_open_whole_and_nothing_scrolls_sideways(browser, width):
    with monitor("t" * 249, http="0", show_text=True) as watching:
        made = report((LONG_ID, POST), ("y" * 1024, "الجسر مغلق " * 50, LONG_ID))
        authors = Summary(LONG_ID, LONG_ID, b"", 2000, 1_234_567, None, None)
        watching.batch_done(replace(made, summaries=[authors]))
        watching.batch_done(changed(("z" * 1024, POST, LONG_ID)))
        visit(browser, watching, width=width)
        assert not scrolls_sideways(browser)
        assert is_cut(browser, ".cut") == [True] * 6
        for selector in "#leaders .more", "#recent .more", "#changed .more", "summary":
            find(browser, selector).send_keys(" ")
        assert not any(is_cut(browser, ".cut, .label, .label b, li p, section"))
        assert not scrolls_sideways(browser)
        assert text(browser, "#leaders p") == POST


def test_at_390_px_a_short_id_stands_whole_beside_the_longest_labels(browser):
    id = "1234567890123456789"
    with monitor(http="0") as watching:
        authors = Summary(id, id, b"", 2000, 1_234_567, None, None)
        watching.batch_done(replace(report((id, "a"), (id, "a", id)), summaries=[authors]))
        visit(browser, watching, width=390)
        assert is_cut(browser, ".id") == [False] * 3
        assert texts(browser, ".more:not([hidden])") == []
        assert find(browser, "#leaders b").text == "1 × · 1,234,567 authors in all"


def test_a_post_offers_to_open_only_at_a_width_that_cuts_it(browser):
    with monitor(http="0", show_text=True) as watching:
        visit(browser, watching, ("1", POST[:220]), ("2", "a", "1"), width=880)
        find(browser, "#pause").click()
        assert not find(browser, "#leaders .more").is_displayed()
        resize(browser, 390)
        wait_until(find(browser, "#leaders .more").is_displayed)


def open_it(browser):
    find(browser, "#leaders .more").click()
    browser.execute_script("document.activeElement.blur()")
    return lambda: not any(is_cut(browser, "#leaders .cut"))


def select_it(browser):
    find(browser, "#leaders bdi").click()
    return lambda: browser.execute_script("return getSelection().toString()") == LONG_ID


def focus_it(browser):
    button = find(browser, "#leaders .more")
    button.send_keys("")
    return lambda: browser.switch_to.active_element == button


@pytest.mark.parametrize("start_reading", [open_it, select_it, focus_it])
def test_what_is_being_read_stays_while_the_figures_go_on(browser, monkeypatch, start_reading):
    clock = Clock()
    monkeypatch.setattr("stream_dedup.monitor.monitor.Live", partial(Live, clock=clock))
    with monitor(http="0", show_text=True) as watching:
        visit(browser, watching, (LONG_ID, POST), ("2", "a", LONG_ID))
        # Until the reading has begun, any poll may redraw the row between finding and clicking it.
        patient = WebDriverWait(browser, 30, ignored_exceptions=[StaleElementReferenceException])
        has_stayed = patient.until(start_reading)
        clock.now += 100  # the post drops out of the most reposted
        watching.batch_done(report(("3", "b"), ("4", "b", "3")))
        watching.update(status("active", lag=7))
        poll(browser)
        assert text(browser, "#lag strong") == "7"
        assert has_stayed()
        assert "stand still" in find(browser, "#held").text
        find(browser, "#follow").click()
        assert texts(browser, "#leaders bdi") == ["3"]
        assert not find(browser, "#held").is_displayed()
