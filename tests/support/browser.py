"""A real Chromium that can reach only this machine."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

LAPTOP, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 700}

_CUT_OFF = """selector => [...document.querySelectorAll(selector)]
    .filter(each => !each.closest('.tabs') && each.getBoundingClientRect().right > innerWidth + 1)
    .map(each => each.outerHTML.slice(0, 100))"""


@contextmanager
def launched():
    if not (program := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as driver:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"]
        yield driver.chromium.launch(executable_path=program, args=arguments)


def assert_fits(page):
    """At a phone's width nothing is off the screen. At a laptop's, only a wide table may scroll sideways."""
    for size, selector in ((PHONE, "body *"), (LAPTOP, "body *:not(.scroll *)")):
        page.set_viewport_size(size)
        assert page.evaluate(_CUT_OFF, selector) == [], (page.url, size)
