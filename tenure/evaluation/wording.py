"""Estimates as the figures and sentences of a result."""

import math
from typing import Literal

from tenure.formats import capitalised, format_number, format_share, with_interval
from tenure.results import Metric
from tenure.stats.estimates import Estimate

Style = Literal["number", "share"]
ONE_CLASS = "Every case had the same outcome."


def metric(label: str, estimate: Estimate | None, reason: str = "", style: Style = "number") -> Metric:
    """`reason` is given only if there is no estimate."""
    if estimate is None:
        return Metric(label=label, value=None, reason=reason, style=style)
    low, high = (estimate.low, estimate.high) if math.isfinite(estimate.high - estimate.low) else (None, None)
    return Metric(label=label, value=estimate.value, low=low, high=high, style=style)


def written(value: float, style: str) -> str:
    return format_share(value) if style == "share" else format_number(value)


def told(estimate: Estimate, style: Style = "number") -> str:
    return with_interval(metric("", estimate, style=style))


def sentence(clause: str) -> str:
    return f"{capitalised(clause)}."
