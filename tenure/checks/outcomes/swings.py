"""How far a measure of performance ordinarily swings from one of the reference's periods to the next."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from tenure.checks.columns.ordinary import Ordinary, Split
from tenure.checks.outcomes.looks import reference_within
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.subgroups import Group
from tenure.stats.distances import arcsine
from tenure.stats.estimates import Estimate
from tenure.stats.variation import Variation

# A thinner period's figures are too far from normal to learn from.
FEWEST_CASES = 20
# A metric's key, and the class that it is about.
Name = tuple[str, str | None]
Estimates = dict[Name, Estimate | None]


@dataclass(frozen=True)
class Swings:
    ordinary: Ordinary
    # Tells what this way of measuring has learned from what another has.
    owner: Hashable
    measure: Callable[[Cases, Group | None], Estimates]

    def p_value(self, key: Name, group: Group | None, now: Estimate, periods: int) -> float:
        """One-sided p-value for so many periods this bad. 0 where the reference's are as alike as random samples.

        Whatever moves all cases moves a subgroup too, though its own periods may be too thin to show it.
        """
        if self.ordinary.split is None or not (whole := self._whole(group).get(key)):
            return 0.0
        days, worse = self.ordinary.days, 1 if METRICS[key[0]].lower_is_better else -1
        change = _scaled(key, now) - _scaled(key, whole)
        variance = max(_noise(key, now), _noise(key, whole)) / now.size
        p_value = 0.0
        for source in {None, group}:
            if (variation := self._variation(key, source)) and (level := self._whole(source).get(key)):
                value = _scaled(key, level) + change
                tail = variation.p_value(value, variance, days, self.ordinary.periods * periods) / 2
                p_value = max(p_value, tail if worse * (value - variation.expected(days)) > 0 else 1 - tail)
        return p_value

    def _whole(self, group: Group | None) -> Estimates:
        def measured() -> Estimates:
            cases = reference_within(self.ordinary.reference, group)
            return self.measure(cases, group) if len(cases) else {}

        return self.ordinary.reference.learn((self.owner, "whole", group), measured)

    def _by_period(self, split: Split, group: Group | None) -> list[Estimates]:
        reference = self.ordinary.reference

        def measured() -> list[Estimates]:
            cases = reference_within(reference, group)
            periods = split.index[cases.rows]
            members = replace(split, index=periods, sizes=np.bincount(periods + 1, minlength=len(split.sizes) + 1)[1:])
            return [
                self.measure(cases.take(places), group) if len(places) >= FEWEST_CASES else {}
                for places in members.members()
            ]

        return reference.learn((self.owner, "by period", split.unit, group), measured)

    def _variation(self, key: Name, group: Group | None) -> Variation | None:
        if not (whole := self._whole(group).get(key)):
            return None

        def figures(split: Split) -> tuple[np.ndarray, np.ndarray]:
            found = [estimates.get(key) for estimates in self._by_period(split, group)]
            values, sizes = np.array([(_scaled(key, each), each.size) if each else (np.nan, 1) for each in found]).T
            # A period's own standard error rises and falls with its value, so the whole reference's is used.
            return values, _noise(key, whole) / sizes

        variation = self.ordinary.variation((self.owner, key, group), figures)
        return variation if variation and variation.real else None


def _scaled(key: Name, estimate: Estimate) -> float:
    """On a scale where swings are about as large at any level."""
    if estimate.hits is not None:
        return float(arcsine(estimate.value))
    return math.log(max(estimate.value, 1e-100)) if METRICS[key[0]].is_error else estimate.value


def _noise(key: Name, estimate: Estimate) -> float:
    """The sampling variance on that scale, times the sample's size."""
    if estimate.hits is not None:
        return 1.0
    return (estimate.error / (max(estimate.value, 1e-100) if METRICS[key[0]].is_error else 1)) ** 2 * estimate.size
