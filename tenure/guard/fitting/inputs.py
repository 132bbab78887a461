"""What is ordinary for each input, alone and given the others."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import special

from tenure.evaluation.columns import values_of
from tenure.guard.screening import Terms
from tenure.guard.spec import Curve, LevelInput, NumberInput, Relations, Residual, fingerprint
from tenure.results import QUOTABLE_ROWS
from tenure.schema import Column
from tenure.stats.bounds import LARGEST
from tenure.stats.outlier_bounds import (
    DEVIATIONS,
    STRETCHES,
    TAIL_ROWS,
    Tail,
    common_stretch,
    normal_scores,
    residual_weights,
    side_spread,
)
from tenure.tables import Table

# The shares of ordinary cases that may lie beyond a bound: over all inputs together, and over all their residuals.
ALONE, TOGETHER = 0.008, 0.004
FEW_VALUES = 10
# New levels are an everyday thing where this share of cases, and at least three, have a level to themselves.
SINGLETONS = 0.002
MOST_LEVEL_TERMS = 12
# An input is judged by the others only if they explain this much of it.
LEAST_EXPLAINED = 0.25
# A case that lacks any term cannot be judged by the others, so an input that is often missing is no term.
MOST_MISSING = 0.02
# In normal scores. Nearer than this, rounding could take a copy of another input over the bound.
NEAREST_BOUND = 1.0


def learn_inputs(table: Table, columns: Sequence[Column], rows: np.ndarray) -> list[NumberInput | LevelInput]:
    names = [column for column in columns if column.kind == "number"]
    # Counted beforehand, since the allowance for outliers is shared among the inputs that have bounds.
    measured = sum(len(np.unique(values_of(table, each, rows[:1_000]))) > FEW_VALUES for each in names)
    tail_share = ALONE / (2 * max(measured, 1))
    numbers = {each.name: _Number(each.name, table.numbers(each.name)[rows], tail_share) for each in names}
    stretch = common_stretch((tail for each in numbers.values() for tail in each.tails.values()), len(rows), ALONE)
    return [
        numbers[each.name].bounded(stretch) if each.kind == "number" else _category(table, each.name, rows)
        for each in columns
    ]


class _Number:
    def __init__(self, name: str, given: np.ndarray, tail_share: float) -> None:
        usable = np.flatnonzero(np.abs(given) < LARGEST / 1_000)
        values, self.tails = given[usable], dict[str, Tail]()
        self.known: dict[str, Any] = {"name": name, "missing": int(np.isnan(given).sum())}
        if len(values) < TAIL_ROWS:
            return
        distinct, counts = np.unique(values, return_counts=True)
        centre, few = float(np.median(values)), len(distinct) <= FEW_VALUES
        self.known["centre"] = centre
        self.known["whole"] = few and len(values) >= 4 * TAIL_ROWS and bool((distinct == np.floor(distinct)).all())
        if _stops_at_zero(values, centre, tail_share):
            self.known["least"] = 0.0
        for side, bound, sign, end in (("below", "least", -1, 0), ("above", "most", 1, -1)):
            tail = Tail.of(sign * (values - centre), tail_share)
            if (few and counts[end] >= TAIL_ROWS) or tail.bound(STRETCHES[0]) < 1 / LARGEST:
                self.known[bound] = float(distinct[end])
            else:
                self.tails[side] = replace(tail, rows=usable[tail.rows])

    def bounded(self, stretch: float) -> NumberInput:
        return NumberInput.model_validate(self.known | {side: tail.bound(stretch) for side, tail in self.tails.items()})


def _stops_at_zero(values: np.ndarray, centre: float, tail_share: float) -> bool:
    """None is negative, and either that is evidently no accident or few cases are lost if it is one."""
    lowest, spread = values.min(), side_spread(centre - values)
    if lowest <= 0 or spread <= 0:
        return bool(lowest >= 0)
    if_normal = float(special.ndtr(-centre / spread))
    return len(values) * if_normal >= 5 or min(if_normal, 1 / len(values)) <= 4 * tail_share


def _category(table: Table, name: str, rows: np.ndarray) -> LevelInput:
    levels = table.levels(name)
    codes = levels.codes[rows]
    counts = np.bincount(codes + 1, minlength=levels.distinct + 1)[1:]
    order = np.argsort(-counts, kind="stable")
    common, rare = order[counts[order] >= QUOTABLE_ROWS], np.flatnonzero((counts > 0) & (counts < QUOTABLE_ROWS))
    is_open = (counts == 1).sum() >= max(3, SINGLETONS * len(rows))
    return LevelInput(
        name=name,
        missing=int((codes < 0).sum()),
        levels=[levels.labels[code] for code in common],
        rare=None if is_open else sorted(fingerprint(levels.labels[code]) for code in rare),
    )


def learn_relations(
    inputs: Sequence[NumberInput | LevelInput], values: np.ndarray, folds: np.ndarray
) -> Relations | None:
    """Regress each number's normal score on the other inputs, and bound its residual on cases left out of the fit."""
    numbers, levels = [], list[tuple[int, int]]()
    for place, each in enumerate(inputs):
        known = values[np.isfinite(values[:, place]), place]
        if isinstance(each, LevelInput):
            levels += [(place, code) for code in range(min(len(each.levels), MOST_LEVEL_TERMS))]
        elif len(known) >= (1 - MOST_MISSING) * len(values):
            low, high = each.below and each.centre - each.below, each.above and each.centre + each.above
            if len((scores := normal_scores(known, low, high)).x) > 1:
                numbers.append((place, scores.x, scores.y))
    terms = Terms(numbers, levels).of(np.where(np.isfinite(values), values, np.nan))
    complete = ~np.isnan(terms).any(axis=1)
    terms, folds = terms[complete], folds[complete]
    if not numbers or len(terms) < 3 * terms.shape[1] + 4 * TAIL_ROWS or len(np.unique(folds)) < 2:
        return None
    left = np.empty(terms.shape)
    for fold in np.unique(folds):
        weights, offsets = residual_weights(terms[folds != fold])
        left[folds == fold] = terms[folds == fold] @ weights - offsets
    judged = [
        at
        for at, (place, _, _) in enumerate(numbers)
        if len(np.unique(values[:1_000, place])) > FEW_VALUES
        and left[:, at].var() < (1 - LEAST_EXPLAINED) * terms[:, at].var()
    ]
    if not judged:
        return None
    (weights, offsets), tail_share = residual_weights(terms), TOGETHER / (2 * len(judged))

    def residual(at: int) -> Residual:
        centre = float(np.median(left[:, at]))
        # However lopsided or bunched the residuals are, a bound stays as far out as their whole spread implies.
        nearest = max(NEAREST_BOUND, DEVIATIONS * float(left[:, at].std()))
        below, above = (max(Tail.of(sign * (left[:, at] - centre), tail_share).bound(), nearest) for sign in (-1, 1))
        own = weights[:, at].round(8).tolist()
        return Residual(input=numbers[at][0], weights=own, offset=offsets[at] + centre, below=below, above=above)

    return Relations(
        numbers=[(place, Curve(x=x.tolist(), y=y.tolist())) for place, x, y in numbers],
        levels=levels,
        residuals=[residual(at) for at in judged],
    )
