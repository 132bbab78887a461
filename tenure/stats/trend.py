"""When a measure that drifts steadily would reach a limit."""

from typing import NamedTuple

import numpy as np

LEAST_POINTS = 6


class Trend(NamedTuple):
    """A line through `level` at time `centre`, with the 95% interval of its slope."""

    centre: float
    level: float
    slope: float
    slope_low: float
    slope_high: float

    def at(self, time: float) -> float:
        return self.level + self.slope * (time - self.centre)

    @property
    def is_shown(self) -> bool:
        return self.slope_low > 0 or self.slope_high < 0

    def crossing(self, limit: float) -> tuple[float, float, float]:
        """The time at which it reaches the limit, and the earliest and latest that the slope's interval allows."""
        best, *ends = (self.centre + (limit - self.level) / slope for slope in self[2:])
        return best, min(ends), max(ends)


def fit_trend(times: np.ndarray, values: np.ndarray) -> Trend | None:
    """Theil and Sen's median slope, so that one bad period does not set it. It takes periods as independent."""
    from scipy.stats import theilslopes

    if len(np.unique(times)) < LEAST_POINTS:
        return None
    centre = float(np.median(times))
    slope, level, low, high = theilslopes(values, times - centre, method="joint")
    if not np.isfinite([low, high]).all():
        low = high = 0
    return Trend(centre, float(level), float(slope), float(low), float(high))
