"""docs/checks/ must describe the checks as they are."""

import json
import re
from pathlib import Path
from typing import Literal, get_args, get_origin

import pandas as pd
import pytest
from click.testing import CliRunner

from tenure import Baseline
from tenure.checks.catalogue import CHECKS
from tenure.checks.typed_metric import TypedMetric
from tenure.commands.check import check

DOCS = Path(__file__).parents[3] / "docs/checks"
INDEX = (DOCS / "README.md").read_text(encoding="utf-8")
PAGES = dict(re.findall(r"^\| `(\w+)` \| \[.+?\]\(([\w-]+\.md)", INDEX, re.MULTILINE))
KINDS = {**CHECKS, TypedMetric.key: TypedMetric}
BOUNDS = {"ge": "≥", "gt": ">", "le": "≤", "lt": "<"}


def written(value):
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int | float):
        return f"{value:,f}".rstrip("0").rstrip(".")
    return f"`{value}`" if value else "none"


def default_and_allowed(field):
    allowed = [
        f"{sign} {written(getattr(bound, name))}"
        for name, sign in BOUNDS.items()
        for bound in field.metadata
        if hasattr(bound, name)
    ]
    if get_origin(field.annotation) is Literal:
        allowed = map(written, get_args(field.annotation))
    return "required" if field.is_required() else written(field.default), ", ".join(allowed)


def documented(key):
    """The rows of every table on the check's page that is headed "Parameter of" and its key."""
    rows = {}
    for table in re.findall(r"^\| Parameter of .*(?:\n\|.*)+", (DOCS / PAGES[key]).read_text("utf-8"), re.MULTILINE):
        header, _, *lines = table.splitlines()
        for line in lines if f"`{key}`" in header else ():
            name, default, allowed = (cell.strip() for cell in line.split("|")[1:4])
            rows[name.strip("`")] = default, allowed
    return rows


def test_the_index_lists_every_check():
    assert list(PAGES) == list(KINDS)


@pytest.mark.parametrize("key", KINDS)
def test_a_checks_page_gives_every_parameter_with_its_default_and_bounds(key):
    assert documented(key) == {name: default_and_allowed(field) for name, field in KINDS[key].model_fields.items()}


def test_the_example_check_works_once_it_is_listed(tmp_path, monkeypatch):
    example = {"__name__": "capacity"}
    exec(re.search(r"```python\n(.*?)```", INDEX, re.DOTALL)[1], example)
    monkeypatch.setitem(CHECKS, "capacity", example["Capacity"])
    rows, limits = tmp_path / "rows.csv", tmp_path / "checks.toml"
    pd.DataFrame({"x": [1, 2, 3] * 20}).to_csv(rows, index=False)
    limits.write_text("[capacity]\nmost_rows = 50")

    by_default = Baseline.fit(rows).check(rows).results[-1]
    assert (by_default.title, by_default.verdict) == ("Capacity", "pass")
    ended = CliRunner().invoke(check, [str(rows), str(rows), "--checks", str(limits), "--json"])
    assert [each["message"] for each in json.loads(ended.stdout)["signals"]] == ["There are 60 cases; the limit is 50."]
