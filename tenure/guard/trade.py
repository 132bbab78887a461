"""The trade between cases answered and errors made, at a guard's limits and at others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tenure.guard.choices import OUTLIER_LIMITS, Limits
from tenure.guard.judging import preference
from tenure.guard.spec import Spec
from tenure.results import Part

LOOSEST = Limits.model_construct(outlier=OUTLIER_LIMITS[-1], error_ratio=np.inf)


@dataclass(frozen=True)
class Trade:
    # The value of the limit that was varied.
    limit: float | None
    # As a share of the cases. None if it is not known.
    answered: float | None
    # The mean error among the cases answered. None if there are none.
    error: float | None


UNKNOWN = Trade(None, None, None)


class Trades(Part):
    # How many cases the guard was run on. None for figures from the record in its file.
    cases: int | None
    at_limits: Trade
    loosest: Trade
    by_outlier: list[Trade]
    # One for each region that a rising limit lets in.
    by_most_error: list[Trade]

    @classmethod
    def of(cls, spec: Spec, trade_at: Callable[[Limits], Trade], cases: int | None) -> Self:
        def varied(name: str, value: float) -> Trade:
            return replace(trade_at(spec.limits.model_copy(update={name: value})), limit=value)

        loose = spec.limits.model_copy(update={"most_error": None})
        errors = {min(preference(region, loose)) for region in spec.regions} - {np.inf}
        return cls(
            cases=cases,
            at_limits=trade_at(spec.limits),
            loosest=trade_at(LOOSEST),
            by_outlier=[varied("outlier", limit) for limit in OUTLIER_LIMITS],
            by_most_error=[varied("most_error", limit) for limit in sorted(set(map(_rounded_up, errors)))],
        )


def recorded_trades(spec: Spec) -> Trades | None:
    """From the totals in the guard's file. They hold no rows, so they cannot say what `required` and `ranges` do."""
    if spec.limits.required or any(ends != (None, None) for ends in spec.limits.ranges.values()):
        return None
    return Trades.of(spec, lambda limits: _recorded_at(spec, limits), None)


def _recorded_at(spec: Spec, limits: Limits) -> Trade:
    step, answered, errors = OUTLIER_LIMITS.index(limits.outlier), 0.0, 0.0
    for region in spec.regions:
        # Cases for which the best model gave no prediction go to the next.
        taken, order = 0.0, preference(region, limits)
        for place in np.argsort(order, kind="stable"):
            record = region.records[place]
            if record and order[place] < np.inf and (more := record.answered[step] - taken) > 0:
                answered, taken = answered + more, taken + more
                errors += record.errors[step] * more / record.answered[step]
    return Trade(None, min(answered, 1.0), errors / answered if answered else None)


def _rounded_up(error: float) -> float:
    """So that it can be typed in."""
    error = max(error, 1e-9)
    nearest = float(f"{error:.2e}")
    return nearest if nearest >= error else float(f"{nearest + 10 ** (np.floor(np.log10(error)) - 2):.2e}")
