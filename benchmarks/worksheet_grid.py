"""How the grid's costs grow from 50 rows to 500: CPU milliseconds in the server, and in the browser's main thread."""

import os
import shutil
import time
from collections.abc import Callable
from statistics import median
from timeit import repeat
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.throwaway import Site, throwaway_site

SIZES = (50, 500)
ADDRESS = "http://localhost"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def filled_worksheet(site: Site, rows: int) -> Any:
    from fmea import library
    from fmea.rows.services import add_failure_mode
    from fmea.worksheets.services import start_worksheet
    from registry.inventory.services import register_model

    worksheet = start_worksheet(site.admin, register_model(site.admin, {"name": f"{rows} rows"}).leading)
    entries = list(library.built_in().values())
    for at in range(rows):
        ratings = {"severity": 1 + at % 10, "occurrence": 1 + at % 7, "detection": 1 + at % 9}
        add_failure_mode(site.admin, worksheet, library.row_values(entries[at % len(entries)], None) | ratings)
    return worksheet


def measure(site: Site, page: Any, rows: int) -> dict[str, float]:
    from django.test import Client

    client, address = Client(headers={"host": "localhost"}), filled_worksheet(site, rows).get_absolute_url()
    client.force_login(site.admin)
    costs = {"Serve the page": 1000 * median(repeat(lambda: client.get(address), timer=time.process_time, number=1))}

    def answer(route: Any) -> None:
        request = route.request
        response = client.generic(
            request.method, request.url.removeprefix(ADDRESS), request.post_data or "", "application/json"
        )
        route.fulfill(status=response.status_code, content_type=response["Content-Type"], body=response.getvalue())

    page.route("**/*", answer)
    meter = page.context.new_cdp_session(page)
    meter.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy() -> float:
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return 1000 * next(
            each["value"] for each in meter.send("Performance.getMetrics")["metrics"] if each["name"] == "TaskDuration"
        )

    def timed(name: str, act: Callable[[], Any], times: int = 1) -> None:
        before = busy()
        for _ in range(times):
            act()
            after = busy()
        costs[name] = (after - before) / times

    def rate() -> None:
        page.keyboard.press("9")
        page.keyboard.press("Enter")
        page.wait_for_function("() => document.querySelector('#saving').textContent === 'All saved'", polling=100)

    page.goto(ADDRESS + address)
    page.wait_for_function(f"() => document.querySelectorAll('#grid tbody').length === {rows}")
    costs["Load and draw it"] = busy()
    page.locator("td[data-field=severity]").first.click()
    timed("Move one cell", lambda: page.keyboard.press("ArrowDown"), 10)
    timed("Rate and save a row", rate, 5)
    timed("Sort by priority", lambda: page.evaluate("document.querySelector('th[data-kind=risk] button').click()"))
    return costs


if __name__ == "__main__":
    # The pages are served from this thread, inside Playwright's event loop.
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"
    with throwaway_site() as site, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        few, many = (measure(site, browser.new_page(viewport={"width": 1280, "height": 800}), rows) for rows in SIZES)
    for name in few:
        print(f"| {name} | {few[name]:.0f} | {many[name]:.0f} | {many[name] / few[name]:.1f} |")
