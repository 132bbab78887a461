"""Data quality on six dimensions."""

from tenure.checks.quality.check import Quality

__all__ = ["Quality"]
