"""Packages with entry points, laid out as pip would leave them."""

import sys
from contextlib import contextmanager

from tenure.checks.catalogue import CHECKS
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.drills.faults import FAULTS

CAPACITY = """
from pydantic import Field
from tenure.checks.base import Check
from tenure.results import Result
class Plugin(Check):
    key = "capacity"
    title = "Capacity"
    purpose = "Why."
    most_rows: int = Field(default=100, title="Most cases")
    def run(self, reference, window):
        return Result(verdict="fail" if window.table.rows > self.most_rows else "pass", summary="Counted.")
"""


def forget_plugins():
    for catalogue in (CHECKS, DIAGNOSTICS, FAULTS):
        vars(catalogue).pop("_loaded", None)


@contextmanager
def installing(folder, monkeypatch):
    """Gives `install(name, group, source)`, for a module whose entry point is its class `Plugin`."""
    names = []

    def install(name, group, source):
        (folder / f"{name}.py").write_text(source)
        record = folder / f"{name}-1.0.dist-info"
        record.mkdir()
        (record / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        (record / "entry_points.txt").write_text(f"[tenure.{group}]\n{name} = {name}:Plugin\n")
        monkeypatch.syspath_prepend(folder)
        names.append(name)
        forget_plugins()

    try:
        yield install
    finally:
        for name in names:
            sys.modules.pop(name, None)
        forget_plugins()
