"""Reports in a real headless Chromium."""

import contextlib
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright
from support.cli import bootmatrix

DEBIAN_CHROMIUM = Path("/usr/bin/chromium")
PATIENCE_MS = 120_000
MISPLACED_TEXT = """selector => [...document.querySelectorAll(selector)].flatMap(picture => {
  const frame = picture.getBoundingClientRect();
  const boxes = [...picture.querySelectorAll("text")]
    .map(text => [text.textContent, text.getBoundingClientRect()]);
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top + 2 < b.bottom && b.top + 2 < a.bottom;
  return boxes
    .filter(([, box], at) => box.left < frame.left - 1 || box.right > frame.right + 1
      || box.bottom > frame.bottom + 1 || boxes.slice(0, at).some(([, other]) => meet(box, other)))
    .map(([words]) => words);
})"""
BEYOND_THE_EDGE = """selector => [...document.querySelectorAll(selector)]
  .filter(each => each.getBoundingClientRect().right > document.documentElement.clientWidth + 1)
  .map(each => each.textContent.slice(0, 40))"""


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=DEBIAN_CHROMIUM if DEBIAN_CHROMIUM.exists() else None
        )


def report_of(sweep):
    return written(sweep.path, sweep.report_file)


def written(source, file):
    finished = bootmatrix("report", source, "--output", file)
    assert finished.status == 0, finished.stderr
    return file


@contextlib.contextmanager
def opened(browser, file, fragment="", **options):
    """Fails if the page logs anything or asks for anything, from its loading to the end of the block."""
    with browser.new_context(offline=True, **options) as context:
        page, messages, requests = context.new_page(), [], []
        page.set_default_timeout(PATIENCE_MS)
        page.on("console", lambda message: messages.append(message.text))
        page.on("pageerror", lambda error: messages.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(file.as_uri() + fragment)
        yield page
        assert messages == []
        assert [url.partition("#")[0] for url in requests] == [file.as_uri()]
