"""Agreed limits on a measure of a model, as a retraining agreement states them."""

from typing import Any

import pydantic

from tenure.evaluation.metrics import METRICS
from tenure.formats import format_number
from tenure.results import Metric


def label_of(measure: str) -> str:
    return METRICS[measure].label if measure in METRICS else measure


class Limit(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    # A key of METRICS, or that of a typed-in metric's check.
    measure: str = pydantic.Field(min_length=1, max_length=300)
    least: float | None = None
    most: float | None = None

    @property
    def label(self) -> str:
        return label_of(self.measure)

    @property
    def edges(self) -> list[float]:
        return [edge for edge in (self.least, self.most) if edge is not None]

    def __str__(self) -> str:
        words = "between {} and {}" if len(self.edges) == 2 else "at least {}" if self.most is None else "at most {}"
        return f"{self.label} {words.format(*(f'{edge:g}' for edge in self.edges))}"

    def allows(self, value: float) -> bool:
        return (self.least is None or value >= self.least) and (self.most is None or value <= self.most)

    def telling_figure(self, metric: Metric) -> Metric:
        """The pooled figure, unless the period alone is clearly outside the limit. Pooling must not hide that."""
        return metric if self.is_clearly_crossed_by(metric) else metric.judged

    def is_clearly_crossed_by(self, metric: Metric) -> bool:
        """The whole interval must lie outside, or small batches would call for retraining by chance."""
        if metric.value is None:
            return False
        low, high = (metric.value if edge is None else edge for edge in (metric.low, metric.high))
        return (self.least is not None and high < self.least) or (self.most is not None and low > self.most)


def limits_from(stored: Any) -> list[Limit]:
    """Raises ValueError with a sentence for people."""
    try:
        limits = pydantic.TypeAdapter(list[Limit]).validate_python(stored)
    except pydantic.ValidationError:
        raise ValueError("Give each limit a measure, and its least or most as a number.") from None
    for limit in limits:
        if not limit.edges:
            raise ValueError(f"Give the least or the most for {limit.label}.")
        if limit.edges != sorted(limit.edges):
            raise ValueError(f"The least for {limit.label} is above the most.")
    return limits


def checked_limits(given: Any) -> list[Limit]:
    """For limits that are being set. Those already agreed are read whatever their metric's range has become."""
    limits = limits_from(given)
    for limit in limits:
        kind = METRICS.get(limit.measure)
        if kind and (strays := [edge for edge in limit.edges if not kind.least <= edge <= kind.most]):
            bound = f"below {kind.least:g}" if strays[0] < kind.least else f"above {kind.most:g}"
            raise ValueError(f"{limit.label} is never {bound}, so {format_number(strays[0])} cannot be a limit.")
    return limits


def metric_key(measure: str, check_key: str) -> str:
    """Where this check's results hold the measure."""
    return "value" if measure == check_key else measure
