"""Drift of inputs, predictions and outcomes."""

from tenure.checks.drift.check import Drift

__all__ = ["Drift"]
