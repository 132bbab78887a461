"""The one rule from evidence to a verdict.

A figure has limits, and beyond them margins, where a fault becomes serious. It fails if it is past a limit and chance
cannot explain that. It passes if it is within its limits and its whole 95% interval is within the margins. Anything
else is inconclusive.
"""

import math
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field
from scipy.special import ndtri

from tenure.evaluation.metrics import METRICS
from tenure.evaluation.wording import sentence
from tenure.formats import format_number, format_share
from tenure.results import Metric, Unchecked, Verdict
from tenure.schema import Task
from tenure.stats.estimates import Z95, Z_POWER, Estimate

Range = tuple[float, float]


@dataclass(frozen=True)
class Comparison:
    # Stable, and free of any cell's value.
    key: str
    estimate: Estimate
    # What a sound model shows. It lies strictly within the limits, and they within the margins. An open side is inf.
    expected: float
    limits: Range
    margins: Range
    p_value: float
    # A clause without its full stop, said if it fails.
    message: str
    # The key of the metric that it judges, where that is not its own key.
    metric: str = ""
    # The class that it is about, of a multiclass model.
    label: str | None = None
    # The standard error of `expected`, where that is itself measured.
    expected_error: float = 0
    # Whether people agreed this limit for this model, rather than leaving it to a default.
    agreed: bool = False
    # Whether a pass waits for it. One that is not required can still fail.
    required: bool = True
    # A catch-all, which is worth saying only where no other comparison has named the fault.
    fallback: bool = False
    gravest: Verdict = "fail"
    # The p-value among the reference's own periods, where they differ by more than sampling explains.
    among_periods: float = 0

    @property
    def name(self) -> tuple[str, str | None]:
        return self.key, self.label

    @property
    def metric_key(self) -> str:
        return self.metric or self.key

    @property
    def limit(self) -> float:
        """The one that the estimate lies towards, or else the only one."""
        nearer = self.limits[int(self.estimate.value > self.expected)]
        return nearer if math.isfinite(nearer) else min(self.limits, key=abs)

    def _in_limits(self, value: float) -> float:
        return (value - self.expected) / max(abs(self.limits[int(value > self.expected)] - self.expected), 1e-12)

    @property
    def departure(self) -> float:
        """Signed, and in units of the limit, so that 1 and −1 are on it."""
        return self._in_limits(self.estimate.value)

    @property
    def reach(self) -> float:
        """The furthest departure within the 95% interval."""
        return max(abs(self._in_limits(self.estimate.low)), abs(self._in_limits(self.estimate.high)))

    @property
    def material(self) -> bool:
        return abs(self.departure) > 1

    @property
    def is_cleared(self) -> bool:
        return not self.material and self.margins[0] <= self.estimate.low and self.estimate.high <= self.margins[1]

    def excludes(self, low: float | None, high: float | None) -> bool:
        """Whether this whole interval lies beyond a limit."""
        return low is not None and high is not None and (low > self.limits[1] or high < self.limits[0])

    @property
    def is_contradicted(self) -> bool:
        return self.excludes(self.estimate.low, self.estimate.high)

    @property
    def numbers(self) -> dict[str, Any]:
        """For its `Signal`."""
        found = self.estimate
        numbers = {"value": found.value, "low": found.low, "high": found.high, "limit": self.limit}
        if self.expected_error:
            numbers["reference"] = self.expected
        return {"key": self.key} | {name: float(each) for name, each in numbers.items() if math.isfinite(each)}

    def verdict(self, alpha: float) -> Verdict:
        """`alpha` is this one test's chance of a false alarm."""
        if self.material and max(self.p_value, self.among_periods) <= alpha:
            return self.gravest
        if self.material and self.agreed:
            return "warn"
        return "pass" if self.is_cleared else "inconclusive"

    @property
    def error(self) -> float:
        return (self.estimate.high - self.estimate.low) / (2 * Z95)

    @property
    def is_ample(self) -> bool:
        """Whether it is so exact that more cases would change little."""
        return 2 * Z95 * self.error <= min(abs(limit - self.expected) for limit in self.limits)

    def detectable(self, alpha: float) -> float:
        """The smallest change from what is expected that would probably have raised an alarm."""
        z = -float(ndtri(alpha / sum(map(math.isfinite, self.limits))))
        gap = max(abs(limit - self.expected) for limit in self.limits if math.isfinite(limit))
        kind, size, error = METRICS.get(self.metric_key), 0.0, self.error
        # A figure's error changes with the figure, so it is worked out again at the change found.
        for _ in range(3):
            size = max(gap, z * math.hypot(error, self.expected_error)) + Z_POWER * error
            if kind and (now := kind.spread(self.estimate.value)) > 0:
                error = self.error * max(kind.spread(self._worse_by(size)) / now, 1)
        return size

    def _worse_by(self, size: float) -> float:
        return self.expected + (size if math.isfinite(self.limits[1]) else -size)

    def would_have_shown(self, alpha: float, task: Task) -> str:
        kind, size = METRICS[self.metric_key].of(task), self.detectable(alpha)
        name, upwards = kind.name.removeprefix("the "), math.isfinite(self.limits[1])
        at = self._worse_by(size)
        if not kind.least <= at <= kind.most:
            return f"No change in {name} would yet have shown."
        if kind.ideal is None and not self.agreed:
            amount = format_share(size, 2) if kind.style == "share" else format_number(size, 2)
            return f"A {'rise' if upwards else 'fall'} in {name} of {amount} would have shown."
        return sentence(f"{kind.name} at {kind.write(at)} would have shown")

    @property
    def growth_needed(self) -> float:
        """How many times as many cases would clear it, if the truth is no worse than halfway to a limit."""
        truth = self.expected + (self.estimate.value - self.expected) / max(2 * abs(self.departure), 1)
        to_margin, to_limit = (min(abs(end - truth) for end in ends) for ends in (self.margins, self.limits))
        return (min(self.error, self.estimate.error or self.error) / max(min(to_margin / Z95, to_limit), 1e-12)) ** 2


@dataclass
class Reading:
    """What was measured on one set of cases."""

    metrics: dict[str, Metric] = field(default_factory=dict)
    # Most telling first.
    comparisons: list[Comparison] = field(default_factory=list)
    # The main figure as a clause, said when nothing is wrong.
    headline: str = ""
    unchecked: list[Unchecked] = field(default_factory=list)
    # Whether one of those would have been required, and waits only for more cases.
    is_thin: bool = False
    # Why no number of cases could clear it.
    obstacle: str = ""

    def lacks(self, key: str, reason: str, *, thin: bool = False) -> None:
        self.unchecked.append(Unchecked(key=key, reason=reason))
        self.is_thin |= thin

    @property
    def required(self) -> list[Comparison]:
        return [each for each in self.comparisons if each.required]

    @property
    def is_cleared(self) -> bool:
        if self.is_thin or self.obstacle or not self.required:
            return False
        return all(each.is_cleared if each.required else not each.is_contradicted for each in self.comparisons)

    @property
    def is_ample(self) -> bool:
        return bool(self.required) and not self.is_thin and all(each.is_ample for each in self.required)


def margin_field(title: str, description: str, least: float, most: float) -> Any:
    return Field(default=None, gt=least, le=most, title=title, description=f"A pass must rule this out. {description}")


def require_wider(**pairs: tuple[float, float | None]) -> None:
    """Each pair is a limit and its margin, both as distances that grow with the fault."""
    for name, (limit, margin) in pairs.items():
        if margin is not None and margin <= limit:
            raise ValueError(f"{name} must lie beyond its limit.")
