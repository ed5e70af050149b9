"""Headless Chromium, for the console's tests, its benchmark and its picture."""

import os
import shutil

from selenium import webdriver

# Most of these keep it off the network.
FLAGS = (
    *("--headless", "--disable-gpu", "--hide-scrollbars", "--no-first-run", "--disable-quic"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
PROGRAMS = {name: shutil.which(name) for name in ("chromium", "chromedriver")}


def chromium() -> webdriver.Chrome:
    """Return a browser, which quits at the end of a `with` block."""
    if not all(PROGRAMS.values()):  # or Selenium would download them
        raise SystemExit("this needs chromium and chromedriver on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = str(PROGRAMS["chromium"])
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    return webdriver.Chrome(options, webdriver.ChromeService(PROGRAMS["chromedriver"]))


def resize(browser: webdriver.Chrome, width: int, height: int) -> None:
    """Give the page this many pixels; if they are few, as a phone does."""
    screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
