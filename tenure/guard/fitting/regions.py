"""Regions are drawn on one half of the cases, and each model's record in them is taken on the other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tenure.evaluation.metrics import METRICS, MetricKind
from tenure.evaluation.places import ERROR_RATE, LEAST_EXCESS
from tenure.evaluation.sample import Sample
from tenure.guard.choices import OUTLIER_LIMITS
from tenure.guard.spec import Record
from tenure.results import QUOTABLE_ROWS
from tenure.stats.conformal import Intervals
from tenure.stats.design import p_value_of_positive
from tenure.stats.partitions import Columns, Partition, Rule, fit_partition

LEAST_SHARE = 0.04
LEAST_ROWS = 40
EXCESS_ALPHA = 0.01
# The share of cases that may change sides when a cut is rounded.
ROUNDING_SHARE = 0.002


@dataclass(frozen=True)
class Losses:
    """One model's error on each case, or NaN where it gave no prediction."""

    sample: Sample
    recalibrated: np.ndarray
    # As it is reported.
    made: np.ndarray
    # As it is compared with `expected`, which is what the prediction gave reason to expect.
    judged: np.ndarray
    expected: np.ndarray
    flagged: np.ndarray | None = None

    @classmethod
    def of(cls, sample: Sample, recalibrated: np.ndarray, threshold: float | None) -> Self:
        gaps = sample.outcomes - recalibrated
        if sample.task == "regression":
            return cls(sample, recalibrated, np.abs(gaps), np.abs(gaps), _usual_error(sample, recalibrated))
        if sample.task == "multiclass":
            wrong = (~sample.outcomes).astype(float)
            return cls(sample, recalibrated, wrong, wrong, 1 - recalibrated)
        brier = cls(sample, recalibrated, gaps**2, gaps**2, recalibrated * (1 - recalibrated))
        if threshold is None:
            return brier
        flagged = sample.flagged(threshold)
        return replace(brier, made=np.where(np.isnan(gaps), np.nan, flagged != sample.outcomes), flagged=flagged)

    @property
    def known(self) -> np.ndarray:
        return ~np.isnan(self.made)

    def excess(self, inside: np.ndarray) -> float | None:
        """The error made over the error expected, if these cases show beyond chance that it is higher."""
        inside = inside & self.known
        if inside.sum() < QUOTABLE_ROWS:
            return None
        part = self.sample.take(inside)
        gap, expected = part.average((self.judged - self.expected)[inside]), part.average(self.expected[inside]).value
        if gap.value <= LEAST_EXCESS * _mean(self.judged, self.sample) or p_value_of_positive(gap) > EXCESS_ALPHA:
            return None
        return 1 + gap.value / max(expected, gap.value / 1e6)


def _mean(values: np.ndarray, sample: Sample) -> float:
    known = ~np.isnan(values)
    return float(np.average(values[known], weights=sample.mass[known]))


def _usual_error(sample: Sample, predicted: np.ndarray) -> np.ndarray:
    """The mean error. Where all amounts are positive, a larger one may err in proportion."""
    sizes = predicted / _mean(predicted, sample) if np.nanmin(predicted) > 0 else np.ones(len(predicted))
    return _mean(np.abs(sample.outcomes - predicted), sample) * np.maximum(sizes, 1)


def error_kind(task: str, threshold: float | None) -> MetricKind:
    if task == "regression":
        return METRICS["mae"]
    return METRICS["brier"] if task == "binary" and threshold is None else ERROR_RATE


@dataclass(frozen=True)
class Survey:
    """The cases, as far as regions are concerned."""

    sample: Sample
    columns: Columns
    # The half on which regions are drawn.
    first: np.ndarray
    coverage: float

    def places(self, partition: Partition) -> np.ndarray:
        return partition.apply(self.columns, len(self.sample))

    def refined(self, partition: Partition, losses: np.ndarray, depth: int, names: Sequence[str]) -> Partition:
        """Each region split further wherever the mean of these losses differs."""
        least = max(LEAST_ROWS, int(LEAST_SHARE * self.first.sum()))
        if self.sample.task == "regression":
            least = max(least, math.ceil(4 / (1 - self.coverage) - 1e-9))
        places, regions = self.places(partition), []
        for place, rules in enumerate(partition.regions):
            inside = self.first & (places == place) & ~np.isnan(losses)
            if inside.sum() < 2 * least:
                regions.append(rules)
                continue
            own = losses[inside]
            if (weights := self.sample.weights) is not None:
                own = (own - np.average(own, weights=weights[inside])) * weights[inside]
            found = fit_partition({name: self.columns[name][inside] for name in names}, own, depth, least)
            regions += [(*rules, *map(self._rounded, more)) for more in found.regions]
        return Partition(tuple(regions))

    def _rounded(self, rule: Rule) -> Rule:
        """Its cut ends up in a sentence, so it has as few digits as will do."""
        values = self.columns[rule.column]
        for digits in range(6 * (rule.test == "above")):
            cut = float(f"{rule.value:.{digits}e}")
            if np.mean((values > cut) != (values > rule.value)) <= ROUNDING_SHARE:
                return replace(rule, value=cut)
        return rule

    def by_best_model(self, models: Sequence[Losses], names: Sequence[str]) -> Partition:
        """Regions within which the same model is the better throughout."""
        penalty = 2 * max(float(np.nanmean(each.made)) for each in models)
        losses = np.array([np.nan_to_num(each.made, nan=penalty) for each in models])
        partition, best = Partition(((),)), losses[0]
        for count, challenger in enumerate(losses[1:], 2):
            partition = self.refined(partition, best - challenger, 3 if count == 2 else 2, names)
            best = np.choose(self.best_model(partition, losses[:count]), losses[:count])
        return partition

    def best_model(self, partition: Partition, losses: np.ndarray) -> np.ndarray:
        """For each case, the model with the least loss on the first half of its region."""
        places = self.places(partition)
        mass = self.sample.mass[self.first]
        sums = [np.bincount(places[self.first], row[self.first] * mass, len(partition.regions)) for row in losses]
        return np.argmin(sums, axis=0)[places]


@dataclass(frozen=True)
class Recorder:
    """Takes a model's record in a region."""

    # The cases that played no part in drawing the regions.
    held_out: np.ndarray
    # The lowest limit on outliers at which each case would pass.
    distances: np.ndarray
    coverage: float
    kind: MetricKind

    def record(self, losses: Losses, inside: np.ndarray, excess: float | None) -> Record | None:
        own = inside & losses.known & self.held_out
        if own.sum() < QUOTABLE_ROWS:
            return None
        part, made = losses.sample.take(own), losses.made[own]
        error = part.average(made == 1 if self.kind.style == "share" else made)
        weights = losses.sample.mass
        shares = weights[own] / weights[self.held_out].sum()
        steps = np.searchsorted(OUTLIER_LIMITS, self.distances[own])
        answered, errors = (
            np.bincount(steps, mass, len(OUTLIER_LIMITS) + 1).cumsum()[:-1].tolist() for mass in (shares, shares * made)
        )
        record = Record(
            cases=len(part),
            error=self.kind.metric(error),
            excess=excess,
            answered=answered,
            errors=errors,
        )
        return record.model_copy(update=self._intervals(losses, own) | _decision_rates(losses, own))

    def _intervals(self, losses: Losses, own: np.ndarray) -> dict[str, list[float]]:
        if losses.sample.task != "regression":
            return {}
        # A region with too few cases for this coverage borrows the intervals of them all.
        for inside in (own, losses.known):
            part = losses.sample.take(inside)
            reach = Intervals.fit(part.outcomes, losses.recalibrated[inside], self.coverage, part.weights).reach
            if np.isfinite(reach.values).all():
                break
        return {"cuts": reach.cuts.tolist(), "reaches": reach.values.tolist()}


def _decision_rates(losses: Losses, own: np.ndarray) -> dict[str, float]:
    if losses.flagged is None:
        return {}
    sample, rates = losses.sample, {}
    for name, outcome in (("false_negative_rate", True), ("false_positive_rate", False)):
        inside = own & (sample.outcomes == outcome)
        if inside.sum() >= QUOTABLE_ROWS:
            rates[name] = sample.take(inside).average(losses.flagged[inside] != outcome).value
    return rates
