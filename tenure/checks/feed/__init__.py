"""The flow of rows: empty periods, gaps, volume and stalled columns."""

from tenure.checks.feed.check import Feed

__all__ = ["Feed"]
