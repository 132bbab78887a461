"""Tenure's library: tables, statistics, checks, charts and PDFs. It imports no Django."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tenure.errors import Refused

if TYPE_CHECKING:
    from tenure.baseline import Baseline
    from tenure.client import Client
    from tenure.diagnostics.suite import diagnose
    from tenure.guard import Guard
    from tenure.report import Report

__all__ = ["Baseline", "Client", "Guard", "Refused", "Report", "diagnose"]

# Loaded on first use, so that `tenure --help` does not wait for NumPy and Arrow.
_HOMES = {
    "Client": "tenure.client",
    "Guard": "tenure.guard",
    "Baseline": "tenure.baseline",
    "Report": "tenure.report",
    "diagnose": "tenure.diagnostics.suite",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'tenure' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
