"""How far one group's predictions have moved since the reference, beyond the move that the other groups made too."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri

from tenure.checks.fairness.tallies import Tally
from tenure.evaluation.cases import Cases
from tenure.evaluation.fairness import SIZEABLE, GroupComparison
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import told
from tenure.results import Verdict
from tenure.stats.estimates import Estimate, normal, tail

KEY = "group_shift"
MOST_CLASSES = 6
KNOTS = 500
# No limit is closer than this many times the reference's own uncertainty, or a sound model could never pass.
ROOM = 2.5


@dataclass(frozen=True, eq=False)
class Gauge:
    """Puts predictions, or whether one class is predicted, on a scale on which the reference's have a spread of 1."""

    knots: np.ndarray
    scores: np.ndarray
    label: str | None = None

    @property
    def name(self) -> str:
        return f"shift {self.label}"

    def of(self, cases: Cases) -> np.ndarray:
        values = cases.predictions if self.label is None else cases.predictions == cases.classes.index(self.label)
        # In order, each value's knots are found at once.
        order = np.argsort(values)
        scores = np.empty(len(values))
        scores[order] = np.interp(values[order], self.knots, self.scores)
        return scores


def gauges(known: Cases) -> list[Gauge]:
    """By normal scores, so that neither the model's units nor a long tail matter. Empty if nothing varies."""
    samples: dict[str | None, np.ndarray] = {None: known.predictions}
    if known.task == "multiclass":
        counts = np.bincount(known.predictions)
        common = [at for at in np.argsort(-counts, kind="stable")[:MOST_CLASSES] if counts[at] >= SIZEABLE * len(known)]
        samples = {known.classes[index]: (known.predictions == index).astype(float) for index in common}
    found = []
    for label, values in samples.items():
        if len(values) and np.ptp(values):
            ordered = np.sort(values)
            knots = np.unique(ordered[np.linspace(0, len(values) - 1, KNOTS).astype(int)])
            ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
            scores = ndtri(ranks / (2 * len(values)))
            found.append(Gauge(knots, scores / np.interp(values, knots, scores).std(), label))
    return found


@dataclass(frozen=True)
class Sway:
    """The variance of a group's gap to the others among the reference's periods, beyond what sampling explains."""

    variance: float = 0
    freedom: int = 1


def sway(scores: np.ndarray, inside: np.ndarray, periods: np.ndarray) -> Sway:
    """By DerSimonian and Laird's (1986) moments, where the periods are shown to differ. A period of −1 is none."""
    dated = periods >= 0
    cells, size = 2 * periods[dated] + inside[dated], 2 * (periods.max(initial=0) + 1)
    rows, totals = (np.bincount(cells, each, size).reshape(-1, 2) for each in (None, scores[dated]))
    both = rows.min(axis=1) > 0
    if (freedom := int(both.sum()) - 1) < 2:
        return Sway()
    spreads = np.array([scores[~inside].var(), scores[inside].var()]).clip(1e-6)
    gaps = np.diff(totals[both] / rows[both]).ravel()
    weights = 1 / (spreads / rows[both]).sum(axis=1)
    unevenness = float(weights @ np.square(gaps - np.average(gaps, weights=weights)))
    if chdtrc(freedom, unevenness) > 0.05:
        return Sway()
    return Sway((unevenness - freedom) / float(weights.sum() - weights @ weights / weights.sum()), freedom)


def size_of(shift: Estimate) -> Estimate:
    return normal(abs(shift.value), shift.error, shift.size, 0)


@dataclass(frozen=True)
class Shifts:
    """Of the groups of one column that both samples hold."""

    gauge: Gauge
    now: Mapping[Group, Tally]
    before: Mapping[Group, Tally]

    def own_move(self, group: Group) -> float:
        return self.now[group].mean - self.before[group].mean

    def compare(self, group: Group, ordinary: Sway, most: float, required: bool, gravest: Verdict) -> GroupComparison:
        rest = sum(tally.mass for other, tally in self.now.items() if other != group)
        weights = {other: 1 if other == group else -tally.mass / rest for other, tally in self.now.items()}
        gap = sum(weight * self.own_move(other) for other, weight in weights.items())
        variance = sum(weight**2 * self._variance(other) for other, weight in weights.items())
        unknown = ordinary.variance + sum(weight**2 * self.before[other].variance for other, weight in weights.items())
        size = min(self.now[group].size, sum(tally.size for other, tally in self.now.items() if other != group))
        total = max(variance + unknown, 1e-12)
        # Satterthwaite's.
        freedom = total**2 / max(variance**2 / max(size - 1, 1) + ordinary.variance**2 / ordinary.freedom, 1e-300)
        limit = max(most, ROOM * math.sqrt(unknown))
        estimate, label = normal(gap, math.sqrt(variance), size), self.gauge.label
        subject = "the predictions have" if label is None else f"the share predicted as “{label}” has"
        message = (
            f"where {group}, {subject} moved {'up' if gap > 0 else 'down'} since the reference, relative to the other "
            f"groups, by {told(size_of(estimate))} standard deviations; the limit is {limit:.2g}"
        )
        return GroupComparison(
            KEY,
            estimate,
            0,
            (-limit, limit),
            (-2 * limit, 2 * limit),
            min(2 * tail(abs(gap), math.sqrt(total), freedom), 1),
            message,
            label=label,
            expected_error=math.sqrt(unknown),
            required=required,
            gravest=gravest,
            group=group,
        )

    def _variance(self, group: Group) -> float:
        """Few cases can be alike by luck, so their spread is taken as no less than the reference's."""
        now, before = self.now[group], self.before[group]
        return max(now.variance, before.variance * before.size / now.size)
