"""How well the predictions match the outcomes."""

from tenure.diagnostics.performance.diagnostic import Performance

__all__ = ["Performance"]
