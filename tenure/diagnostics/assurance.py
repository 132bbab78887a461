"""What a diagnostic that raised no alarm has shown, by the one rule of `tenure.evaluation.evidence`."""

import math
from dataclasses import dataclass
from functools import cached_property

from scipy.special import ndtri

from tenure.evaluation.evidence import Comparison
from tenure.evaluation.wording import Style, written
from tenure.stats.estimates import Z_POWER, Estimate

# Beyond this, a count of the cases needed would be a guess.
MOST_GROWTH = 20


@dataclass(frozen=True)
class Assurance:
    """The figure on which a pass rests. A fault is serious at twice the limit's distance from what is expected."""

    # That of its metric.
    key: str
    found: Estimate
    limit: float
    # With a place for its size, as in "a loss of {}".
    fault: str
    expected: float = 0
    serious: float | None = None
    style: Style = "number"
    # The p-value at which the diagnostic alarms.
    alpha: float = 0.002
    # Whether an alarm needs the figure to be surely past the limit, and not only surely past what is expected.
    surely: bool = False
    # The standard error of `expected`, where that is itself measured.
    expected_error: float = 0
    # Of a paired difference, which hardly varies while it is nil: the cases behind it. A fault of size g adds about
    # 4g / cases to its variance, as it does exactly for a small gain in R².
    paired: float = math.inf
    # Whether its error is in proportion to it, as that of a variance is.
    proportional: bool = False

    @property
    def side(self) -> int:
        return 1 if self.limit >= self.expected else -1

    @cached_property
    def comparison(self) -> Comparison:
        serious = 2 * self.limit - self.expected if self.serious is None else self.serious
        limits, margins = ((-math.inf, end) if self.side > 0 else (end, math.inf) for end in (self.limit, serious))
        return Comparison(self.key, self.found, self.expected, limits, margins, 1.0, "")

    @property
    def detectable(self) -> float:
        """The figure at which an alarm would come four times in five."""
        z, gap, error = -float(ndtri(self.alpha)), abs(self.limit - self.expected), self.comparison.error
        size = gap
        # The error is that under the fault, so the two are found together.
        for _ in range(10):
            grown = math.sqrt(error**2 + 4 * size / self.paired)
            if self.proportional and self.found.value > 0:
                grown = max(grown, error / self.found.value * min(self.expected + size, 2 * self.limit))
            reach = z * math.hypot(grown, self.expected_error)
            size = (gap + reach if self.surely else max(gap, reach)) + Z_POWER * grown
        return self.expected + self.side * size

    @property
    def clause(self) -> str:
        """What it could have caught, or what is still in doubt."""
        end = self.found.high if self.side > 0 else self.found.low
        if self.comparison.is_cleared and self.style == "share" and not 0 <= self.detectable <= 1:
            return f"{self._sized(end)} is the worst that fits these cases"
        if self.comparison.is_cleared:
            return f"{self._sized(self.detectable)} would have shown"
        doubt = self._sized(end if math.isfinite(end) else self.limit)
        return f"{doubt} is not ruled out, and {self.cases_needed}"

    @property
    def cases_needed(self) -> str:
        growth = self.comparison.growth_needed
        if not growth <= MOST_GROWTH:
            return "many more cases are needed"
        if self.comparison.material or growth <= 1.5:
            return "more cases are needed"
        return f"about {round(growth)} times as many cases are needed"

    def _sized(self, size: float) -> str:
        return self.fault.replace("{}", written(float(f"{size:.2g}"), self.style))
