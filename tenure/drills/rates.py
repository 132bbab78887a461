"""Rates with intervals, and the tables that turn what was measured into ratings."""

import math

from scipy.special import ndtr, ndtri

from tenure.formats import format_share
from tenure.results import Part
from tenure.stats.estimates import Z95, wilson

# The least share caught, at the interval's cautious end, for the detection ratings 1 to 9. Below the last it is 10.
DETECTION = (0.975, 0.9, 0.8, 0.7, 0.55, 0.4, 0.25, 0.1, 0.02)
# The least findings a year for the occurrence ratings 10 down to 3. Below the last it is 2, since no record shows 1.
OCCURRENCE = (12, 6, 4, 2, 1, 0.5, 0.2, 0.1)


class Rate(Part):
    """A share with its 95% interval."""

    value: float
    low: float
    high: float

    @property
    def share(self) -> str:
        return format_share(self.value)

    @property
    def interval(self) -> str:
        return f"{format_share(self.low)} to {format_share(self.high)}"

    def __str__(self) -> str:
        return f"{self.share} ({self.interval})"


def rate_of(hits: int, trials: int, worth: float = math.inf, distinct: float = math.inf) -> Rate:
    """`worth` is how many batches the rows that were drawn on would fill, and `distinct` how many batches differ.

    Wilson's interval covers the luck of the trials. But they all share the same rows, whose own luck moves a check's
    statistic by 1/√worth of its standard error, while sampling without replacement narrows that error by
    √(1 − 1/worth). Both are allowed for on the probit scale, on which a test's power is linear in its statistic.
    """
    share, size = hits / trials, min(trials, distinct)
    narrowing = math.sqrt(1 - 1 / max(worth, 1.01))
    centre = narrowing * ndtri((share * size + 0.5) / (size + 1))
    below, above = (
        math.hypot(narrowing * ndtri(end) - centre, Z95 / math.sqrt(max(worth, 1))) for end in wilson(share, size)
    )
    return Rate(value=share, low=min(share, float(ndtr(centre - below))), high=max(share, float(ndtr(centre + above))))


def detection_rating(caught: Rate) -> int:
    return 1 + sum(caught.low < least for least in DETECTION)


def occurrence_rating(findings: int, days: float) -> int:
    """Half a finding is added (Jeffreys), so that a short quiet spell does not make a failure look rare."""
    yearly = (findings + 0.5) * 365.25 / days
    return 10 - sum(yearly < least for least in OCCURRENCE)
