"""Every page and API route that the tables of roles know, with the bodies that they give. Each write is undone."""

from collections import Counter
from functools import cache
from typing import Any
from unittest.mock import patch

from benchmarks.features.meter import Meter, Wait, cpu_seconds
from benchmarks.features.world import World
from tests.support.routes import TABLE, address_of, all_routes, filled_in, undone_afterwards

PEOPLE = {"*": "owner", "O": "owner", "V": "validator", "P": "approver", "A": "admin"}
QUERIES = {
    "admin:registry_predictivemodel_changelist": ["?q=claims+17", "?export=xlsx"],
    "admin:registry_finding_changelist": ["?q=gap", "?export=xlsx"],
}
ORDINARY_PAGES = ["admin:registry_predictivemodel_changelist", "monitoring:tab", "monitoring:data"]
TRIES = 2


@cache
def addresses() -> dict[str, str]:
    """As they are in the small installation, so that both sizes show the same records."""
    return {name: address_of(name, pattern) for name, pattern in all_routes() if name in TABLE}


def time_ordinary_pages(world: World, meter: Meter) -> None:
    browser = world.browser(world.cast.owner)
    for name in ORDINARY_PAGES * 9:
        began = cpu_seconds()
        assert browser.get(addresses()[name]).status_code == 200
        meter.ordinary.append(cpu_seconds() - began)


def time_routes(world: World, meter: Meter) -> None:
    browser = world.browser(world.cast.owner)
    refused: Counter[str] = Counter()
    # Undoing a write would not bring an erased file back.
    with patch("tenure_core.files.erase_unless_needed", return_value=True):
        for name, row in TABLE.items():
            for method in (each for each in ("get", "post", "patch") if row.get(each)):
                for query in ("", *QUERIES.get(name, ())) if method == "get" else ("",):
                    label = f"{'API' if name.startswith('api:') else 'Page'}: {method} {name}{query}"
                    if not meter.wants(label):
                        continue
                    person = getattr(world.cast, PEOPLE[row[method][0]])
                    if not _time(meter, label, browser, person, method, addresses()[name] + query, row):
                        refused[method] += 1
    meter.notes.append(f"Left out of the {meter.size} routes, since they refuse the tables' request: {dict(refused)}.")


def _time(meter: Meter, label: str, browser: Any, person: Any, method: str, address: str, row: dict[str, Any]) -> bool:
    """The first request of a process loads templates, so a page is tried twice."""
    for _ in range(TRIES if meter.size == "small" and method == "get" else 1):
        body = {} if method == "get" else {field: filled_in(value) for field, value in row.get("body", {}).items()}
        as_json = address.startswith("/api/") and "file" not in body
        with undone_afterwards():
            # Some routes end the session.
            browser.cookies.clear()
            browser.force_login(person)
            began = cpu_seconds()
            response = getattr(browser, method)(address, body, format="json" if as_json else "multipart")
            response.getvalue()
            seconds = cpu_seconds() - began
        is_page = response.get("Content-Type", "").startswith("text/html")
        # A form that comes back was refused.
        if response.status_code >= 400 or (method != "get" and is_page and response.status_code == 200):
            return False
        is_file = response.has_header("Content-Disposition")
        meter.record(label, Wait.LOOK if method == "get" and not is_file else Wait.STEP, seconds)
    return True
