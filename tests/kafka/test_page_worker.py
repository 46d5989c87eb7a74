"""The live page in a browser, on a real worker and a broker of its own, which a test can freeze."""

import json
import re
import signal
import sys
from contextlib import closing, contextmanager
from itertools import pairwise

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.broker.jars import JarBroker, missing_tool
from tests.kafka.harness import POST, QUICK_SESSION, Pipeline, as_json, feed, verdict_of, wait_until
from tests.monitor.browser import (
    MARKUP,
    answer,
    ask,
    browser_or_skip,
    fill,
    find,
    load,
    poll,
    scrolls_sideways,
    text,
    texts,
)
from tests.monitor.reports import TOKEN

pytestmark = pytest.mark.skipif(bool(missing_tool()), reason=f"to freeze Kafka: {missing_tool()}")
browser = pytest.fixture(scope="module")(browser_or_skip)

LONG_AGO_MS = 1_500_000_000_000
# It notices a silent broker in 2 s, and not in 18, and it commits even on a quiet input.
IMPATIENT = """
from stream_dedup.cli.main import main
from stream_dedup.kafka.cluster import watch
from stream_dedup.kafka.processing import pipeline
pipeline._RECOMMIT_S = 2
watch._EVERY_S, watch._PATIENCE_S = 0.1, 0.6
main()
"""


@pytest.fixture(scope="module")
def broker():
    with JarBroker() as started:
        yield started


@pytest.fixture
def pipeline(broker, tmp_path):
    with closing(Pipeline(broker.address, tmp_path)) as made:
        yield made.create()


@contextmanager
def frozen(broker):
    broker._process.send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        broker._process.send_signal(signal.SIGCONT)


def confirm(browser, selector, choice="#yes"):
    find(browser, selector).click()
    find(browser, choice).click()


def outcome(browser):
    wait_until(lambda: not re.match("$|Waiting", text(browser, "#outcome")), "an outcome")
    return text(browser, "#outcome")


def test_a_hidden_post_of_a_replay_is_found_released_and_forgotten(browser, pipeline):
    hidden, copy = f"a/b?{MARKUP}", f"🌉 {POST} {MARKUP}"
    posts = [("1", f"{POST} {MARKUP}", "ann"), (hidden, copy, "bob")]
    posts += [(f"c{n}", f"{POST} {MARKUP}", "cy") for n in range(120)]
    values = [as_json(id, post, by=by, site="uk") for id, post, by in posts]
    pipeline.send(values, timestamp=LONG_AGO_MS)
    options = "--api-token", TOKEN, "--show-text", "--keep-copies", "--stories", "--drop-duplicates"
    worker = pipeline.start(*options, "--author-field", "by", "--scope", "field:site")
    page = f"http://127.0.0.1:{worker.wait_for('messages_total', len(posts)).port}/"
    load(browser, page, width=390)

    fill(browser, "#scopes input", "uk")
    assert re.search(r"text, at .* 2017-07-14.* duplicate of original 1", ask(browser, copy))
    assert re.match("Not found as an id.*would be unique", ask(browser, "nobody"))
    assert re.match("Found by its id.*is a duplicate of original 1", ask(browser, hidden))
    assert texts(browser, "#result .whole") == [posts[0][1], copy]
    assert texts(browser, "#result .whole ins") == ["🌉"]
    wait_until(lambda: texts(browser, "#copies li") and texts(browser, "#story li"))
    while (more := find(browser, "#copies > button")).is_displayed():
        more.click()
        wait_until(lambda: more.get_attribute("aria-disabled") is None)
    assert texts(browser, "#copies li a") == [id for id, _, _ in posts[1:]]
    assert texts(browser, "img, body script") == []
    assert not scrolls_sideways(browser)

    find(browser, "#result .share").send_keys(Keys.ENTER)
    fill(browser, "#text", Keys.CONTROL + "v")
    address = find(browser, "#text").get_property("value")
    assert address == browser.current_url
    assert TOKEN not in address
    load(browser, address)  # as a colleague does
    assert answer(browser) == "No answer. Enter the API token."
    browser.switch_to.active_element.send_keys(TOKEN, Keys.ENTER)
    assert "is a duplicate of original 1" in answer(browser)

    confirm(browser, "#forget", "#no")
    confirm(browser, "#release")
    assert outcome(browser) == "The message was released."
    assert "is unique. released" in answer(browser)
    reasons = [(json.loads(m.value())["id"], verdict_of(m)["reason"]) for m in pipeline.read()]
    assert reasons == [("1", "new"), (hidden, "released")]
    confirm(browser, "#forget")
    assert outcome(browser) == "The message was forgotten."
    assert ask(browser, hidden).startswith("Tried as a text")

    # A new copy, since the list reaches back only a minute.
    pipeline.send([as_json("late", posts[0][1], by="cy", site="uk")], timestamp=LONG_AGO_MS)
    worker.wait_for("messages_total", len(posts) + 2)
    wait_until(lambda: poll(browser) or texts(browser, "#leaders a") == ["1"])
    browser.execute_script("document.querySelector('#leaders a').focus()")  # it holds the lists
    ActionChains(browser).send_keys(Keys.TAB, Keys.ENTER).perform()
    assert text(browser, "#copied") == "Copied"
    find(browser, "#leaders a").send_keys(Keys.ENTER)
    wait_until(lambda: answer(browser).startswith("Found by its id.This message is unique."))
    confirm(browser, "#forget-author")
    assert outcome(browser) == "The author was forgotten."
    assert "harbour" not in browser.page_source + worker.probe("/page/data")[1]


def test_the_page_says_what_is_wrong_and_keeps_its_figures_while_kafka_is_frozen(
    browser, broker, pipeline
):
    worker = pipeline.start(*QUICK_SESSION, command=[sys.executable, "-c", IMPATIENT])
    page = f"http://127.0.0.1:{worker.wait_for('tasks', state='active').port}/"
    pipeline.send([*feed(10), *[b"{"] * 90])
    worker.wait_for("dead_letters_total", 90)
    load(browser, page)
    assert text(browser, "#state.troubled") == "failing"
    assert text(browser, "#cause").startswith("90 of the last 100 records became dead letters")

    def view():
        return json.loads(worker.probe("/page/data")[1])

    with pipeline.trickle(feed(600), 400):
        worker.wait_for("messages_total", 610)
    with frozen(broker):
        wait_until(lambda: view()["state"] == "disconnected")
        load(browser, page)
        figures, views = texts(browser, ".figures strong"), []
        # The loop goes on reporting, first with its task and then without.
        wait_until(lambda: views.append(view()) or not worker.metric("tasks", state="active"))
        since = worker.metric("last_progress_timestamp_seconds")
        worker.wait_for("last_progress_timestamp_seconds", since + 1.5)
        views.append(view())
        load(browser, page)
        assert text(browser, "#cause") == "The worker has lost Kafka."
        assert texts(browser, ".figures strong") == figures
        assert float(figures[0]) > 0
        assert all(a["samples"] == b["samples"] and a["now"] < b["now"] for a, b in pairwise(views))

    wait_until(lambda: view()["state"] == "active")
    pipeline.delete_topic(pipeline.input)
    wait_until(lambda: (view()["trouble"] or {}).get("label") == "no input")
    load(browser, page)
    assert text(browser, "#state.troubled") == "no input"
    assert text(browser, "#cause") == f"The input topic {pipeline.input} does not exist."
