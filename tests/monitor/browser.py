"""Headless Chromium, kept from calling out, and the steps that the page's tests share."""

import os
import shutil

import pytest
from selenium import webdriver
from selenium.webdriver import Keys

from tests.broker.ports import free_port
from tests.kafka.harness import wait_until
from tests.monitor.reports import TOKEN, report, status

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script>&amp;'

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1280,1000",
]

# Lets a test bring the next poll forward.
HURRY = """{
  const later = setTimeout;
  window.setTimeout = (action, ms) => {
    const timer = later(action, ms);
    if (action.name === "poll") window.pollNow = () => (clearTimeout(timer), action());
    return timer;
  };
}"""


def chromium_path():
    return next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)


def why_no_browser():
    if not chromium_path():
        return "chromium is not installed"
    return None if shutil.which("chromedriver") else "chromedriver is not installed"


def open_browser():
    options = webdriver.ChromeOptions()
    options.binary_location = chromium_path()
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    # Chromium cannot use its sandbox as root.
    for flag in [*FLAGS, *(["--no-sandbox"] if os.geteuid() == 0 else [])]:
        options.add_argument(flag)
    # With the driver's path given, Selenium downloads nothing and sends no statistics.
    service = webdriver.ChromeService(shutil.which("chromedriver"), port=free_port())
    return webdriver.Chrome(options, service)


def browser_or_skip():
    """The body of a fixture."""
    if reason := why_no_browser():
        pytest.skip(reason)
    with open_browser() as opened:
        opened.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": HURRY})
        yield opened


def texts(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)"
    return browser.execute_script(script, selector)


def text(browser, selector):
    [found] = texts(browser, selector)
    return found


def find(browser, selector):
    return browser.find_element("css selector", selector)


def load(browser, watching, width=1280):
    """`watching` is a monitor, or the address of a page."""
    browser.get("about:blank")
    browser.get_log("browser")
    resize(browser, width)
    browser.get(watching if isinstance(watching, str) else watching.server.url)
    wait_until(lambda: text(browser, "#state") != "connecting", "the page to fill")


def poll(browser):
    """Returns once the page has shown the answer."""
    browser.execute_async_script("pollNow().then(arguments[0])")


def visit(browser, watching, *messages, width=1280):
    watching.batch_done(report(*messages))
    watching.update(status("active", lag=1234, next_number=56))
    load(browser, watching, width)


def resize(browser, width):
    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)


def scrolls_sideways(browser):
    return browser.execute_script(
        "const page = document.documentElement; return page.scrollWidth > page.clientWidth"
    )


def fill(browser, selector, value):
    find(browser, selector).send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, value)


def answer(browser):
    wait_until(lambda: text(browser, "#answer") not in ("", "Asking…"), "an answer")
    return text(browser, "#answer")


def ask(browser, post, token=TOKEN):
    fill(browser, "#text", post)
    fill(browser, "#token", token)
    find(browser, "#ask").click()
    return answer(browser)
