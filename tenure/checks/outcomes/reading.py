"""What was measured on one set of cases, and the ways in which it might be beyond a limit."""

from dataclasses import dataclass, field

from tenure.results import Metric


@dataclass(frozen=True)
class Trial:
    """One comparison with a limit. `departure` and `reach` are in units of that limit, so 1 is on it."""

    key: str
    # The p-value.
    chance: float
    # Signed, where a limit has two sides.
    departure: float
    # The furthest departure within the 95% interval.
    reach: float
    # A clause without its full stop, said if the trial is failed.
    message: str
    # Whether people agreed this limit for this model, rather than leaving it to a default.
    agreed: bool = False
    # A catch-all, which is worth saying only where no other trial has named the fault.
    fallback: bool = False
    # The p-value among the reference's own periods, where they differ by more than sampling explains.
    among_periods: float = 0
    # The key of the metric that it judges, where that is not its own key.
    metric: str = ""

    @property
    def material(self) -> bool:
        return abs(self.departure) > 1


@dataclass
class Reading:
    metrics: dict[str, Metric] = field(default_factory=dict)
    # Most telling first.
    trials: list[Trial] = field(default_factory=list)
    # The main figure as a clause, said when nothing is wrong.
    headline: str = ""
    # What could not be tested, and why.
    gaps: list[str] = field(default_factory=list)

    @property
    def conclusive(self) -> bool:
        """Whether the sample is large enough to rule out a departure beyond the limits."""
        return bool(self.trials) and not self.gaps and all(trial.reach <= 1 for trial in self.trials)


def in_limits(amount: float, limit: float) -> float:
    """amount / limit, where any amount is beyond a limit of nothing."""
    return amount / max(limit, 1e-12)
