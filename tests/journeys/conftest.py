import os
from itertools import count
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.servers import program

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
PATIENCE_MILLISECONDS = 120_000


@pytest.fixture
def page():
    """A real Chromium on a laptop's screen. A script error, or a request to anywhere else, fails the test."""
    chromium, problems = program("chromium", "chromium-browser", "google-chrome"), []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET)
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.set_default_timeout(PATIENCE_MILLISECONDS)
        expect.set_options(timeout=PATIENCE_MILLISECONDS)
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1") or problems.append(request.url))
        yield page
        browser.close()
    assert problems == []


@pytest.fixture
def keep():
    """Saves a file for people to look at, if TENURE_SCREENSHOTS names a folder."""
    folder = os.environ.get("TENURE_SCREENSHOTS")
    if folder:
        Path(folder).mkdir(parents=True, exist_ok=True)
    return lambda name, make: folder and (Path(folder) / name).write_bytes(make())


@pytest.fixture
def picture(page, request, keep):
    numbers = count(1)
    return lambda name: keep(
        f"{request.path.stem}-{next(numbers):02}-{name}.png", lambda: page.screenshot(full_page=True)
    )
