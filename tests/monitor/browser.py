"""Headless Chromium, kept from calling out."""

import os
import shutil

from selenium import webdriver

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
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))
