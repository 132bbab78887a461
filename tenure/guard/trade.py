"""The trade between cases answered and errors made, from the record that a guard keeps of its validation cases."""

from dataclasses import dataclass

import numpy as np

from tenure.guard.choices import OUTLIER_LIMITS, Limits
from tenure.guard.judging import preference
from tenure.guard.spec import Spec


@dataclass(frozen=True)
class Trade:
    # The value of the limit that was varied.
    limit: float | None
    answered: float
    # The mean error among the cases answered. None if there are none.
    error: float | None


def trade_at(spec: Spec, limits: Limits, limit: float | None = None) -> Trade:
    """The record holds no rows, so it cannot show what `required` and `ranges` would withhold."""
    step, answered, errors = OUTLIER_LIMITS.index(limits.outlier), 0.0, 0.0
    for region in spec.regions:
        # Cases for which the best model gave no prediction go to the next.
        taken, order = 0.0, preference(region, limits)
        for place in np.argsort(order, kind="stable"):
            record = region.records[place]
            if record and order[place] < np.inf and (more := record.answered[step] - taken) > 0:
                answered, taken = answered + more, taken + more
                errors += record.errors[step] * more / record.answered[step]
    return Trade(limit, min(answered, 1.0), errors / answered if answered else None)


def unguarded(spec: Spec) -> Trade:
    """At the loosest limits."""
    return trade_at(spec, Limits.model_construct(outlier=OUTLIER_LIMITS[-1], error_ratio=np.inf))


def by_outlier_limit(spec: Spec) -> list[Trade]:
    return [trade_at(spec, spec.limits.model_copy(update={"outlier": limit}), limit) for limit in OUTLIER_LIMITS]


def by_greatest_error(spec: Spec) -> list[Trade]:
    """One for each region that a rising limit lets in. Each limit is rounded up, so that it can be typed in."""
    loose = spec.limits.model_copy(update={"most_error": None})
    errors = {min(preference(region, loose)) for region in spec.regions} - {np.inf}
    limits = sorted({_rounded_up(error) for error in errors})
    return [trade_at(spec, loose.model_copy(update={"most_error": limit}), limit) for limit in limits]


def _rounded_up(error: float) -> float:
    error = max(error, 1e-9)
    nearest = float(f"{error:.2e}")
    return nearest if nearest >= error else float(f"{nearest + 10 ** (np.floor(np.log10(error)) - 2):.2e}")
