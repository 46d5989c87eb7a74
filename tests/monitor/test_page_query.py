"""The desk's form and its tried texts, against the real routes and a real index."""

import threading

import pytest
from selenium.webdriver import ActionChains, Keys

from stream_dedup.engine.verdict import Verdict
from stream_dedup.monitor.api.index import Misdirected, Unavailable
from tests.kafka.harness import wait_until
from tests.monitor.browser import (
    MARKUP,
    answer,
    ask,
    browser_or_skip,
    fill,
    find,
    load,
    scrolls_sideways,
    text,
    texts,
)
from tests.monitor.reports import TOKEN, monitor, monitor_with_index

browser = pytest.fixture(scope="module")(browser_or_skip)

POST = "The bridge over the river is closed until Monday while engineers inspect its cables"


def test_without_the_api_a_line_says_how_to_turn_it_on(browser):
    with monitor(http="0") as watching:
        load(browser, watching)
        assert "--api-token" in find(browser, "#desk-hint").text
        assert not find(browser, "#desk").is_displayed()


def test_a_tried_text_gets_its_verdict_in_words_and_the_token_is_kept_nowhere(browser):
    with monitor_with_index(POST) as watching:
        load(browser, watching)
        assert not find(browser, "#desk-hint").is_displayed()
        assert "a duplicate of original 1. exact 1.00 It equals" in ask(browser, POST.upper())
        assert "would be unique. new Nothing" in ask(browser, "Lunch is served")
        assert "like original 1. changed" in ask(browser, POST.replace("Monday", "Friday"))
        stored = "return [localStorage.length, sessionStorage.length, history.state]"
        assert browser.execute_script(stored) == [0, 0, None]
        assert browser.get_cookies() == []
        assert browser.current_url.startswith(f"{watching.server.url}#text=The+bridge")
        assert TOKEN not in browser.page_source + browser.current_url
        assert texts(browser, "form, [type=password], input[name]") == []
        assert {each["source"] for each in browser.get_log("browser")} <= {"network"}  # no such id
        browser.get(watching.server.url + "healthz")
        browser.back()
        assert find(browser, "#token").get_property("value") == ""


def test_the_keyboard_is_enough_and_each_part_of_the_scope_has_a_named_field(browser):
    with monitor_with_index(POST, scope=["field:tenant", "key"]) as watching:
        watching.live_index.query = lambda batch: [Verdict("duplicate", "near", repr(batch.scopes))]
        load(browser, watching)
        names = []
        for typed in "", "Hello", "north", "7", TOKEN:
            ActionChains(browser).send_keys(Keys.TAB, typed).perform()
            names.append(browser.switch_to.active_element.accessible_name.strip())
        assert names == ["Pause", "Id or text", "Scope: tenant", "Scope: key", "API token"]
        ActionChains(browser).send_keys(Keys.ENTER).perform()
        assert answer(browser).index("north") < answer(browser).index("7")
        assert find(browser, "#answer").aria_role == "status"


def test_a_text_is_a_duplicate_only_in_its_own_scope(browser):
    with monitor_with_index(POST, scopes=[b"north"], scope="field:tenant") as watching:
        load(browser, watching)
        assert "would be unique" in ask(browser, POST)
        fill(browser, "#scopes input", "north")
        assert text(browser, "#answer") == ""
        find(browser, "#text").send_keys(Keys.ENTER)
        assert "a duplicate of original 1" in answer(browser)


def test_each_refusal_says_what_to_do_in_the_words_of_a_form(browser):
    with monitor_with_index(POST) as watching:
        load(browser, watching)
        assert "Enter the API token" in ask(browser, "Hi", "")
        assert "has a character" in ask(browser, "Hi", "ключ")
        assert ask(browser, "Hi", "wrong").endswith("API token. Check it and try again.")
        assert "A browser cannot ask about “..”" in ask(browser, "..")
        for refusal, words in (
            (Misdirected("send this to the head"), "on the other workers' pages."),
            (Unavailable(MARKUP), f"Try again in a moment. {MARKUP}."),
        ):

            def refuse(_, refusal=refusal):
                raise refusal

            watching.live_index.query = refuse
            assert ask(browser, "Hi there").endswith(words)
        browser.execute_script(  # taken out again at once, since laying it out takes seconds
            """const text = document.querySelector("#text");
            text.value = "ab ".repeat(400000);
            document.querySelector("#ask").click();
            text.value = "";"""
        )
        assert "The text is too long." in answer(browser)
    assert ask(browser, "Hi") == "No answer. The worker does not answer."


def test_a_known_rows_long_id_stays_text_and_fits_390_px(browser):
    id = MARKUP + "x" * 900
    with monitor_with_index(POST) as watching:
        watching.live_index.query = lambda _: [Verdict("duplicate", "known", id, 0.9, copy=1200)]
        load(browser, watching, width=390)
        assert f"a duplicate of known row {id}. known 0.90" in ask(browser, "Hi")
        assert "copy number 1,200" in answer(browser)
        assert not scrolls_sideways(browser)


def test_an_answer_that_comes_after_the_text_has_changed_is_never_shown(browser):
    asked, may_answer = threading.Event(), threading.Event()
    with monitor_with_index(POST) as watching:
        query = watching.live_index.query
        watching.live_index.query = lambda batch: (
            asked.set() or (may_answer.wait() and query(batch))
        )
        load(browser, watching)
        browser.execute_script(
            """const answer = document.querySelector("#answer");
            window.seen = [];
            new MutationObserver(() => seen.push(answer.textContent))
              .observe(answer, { childList: true });"""
        )
        fill(browser, "#text", POST)
        fill(browser, "#token", TOKEN + Keys.ENTER)
        try:
            wait_until(asked.is_set)
            fill(browser, "#text", "Lunch is served")
        finally:
            may_answer.set()
        find(browser, "#ask").click()  # the worker answers in turn, so the first has come by then
        last = answer(browser)
        assert "would be unique" in last
        assert browser.execute_script("return seen") == ["Asking…", "", "Asking…", last]
