"""Whether decisions and predictions treat groups alike, from predictions alone."""

from tenure.checks.fairness.check import Fairness

__all__ = ["Fairness"]
