"""The adverse impact ratio: a group's rate of the favourable decision over that of the most favoured group."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from pydantic import Field

from tenure.errors import Refused
from tenure.evaluation.cases import Cases
from tenure.evaluation.evidence import Comparison
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import sentence, told
from tenure.formats import format_number, format_share, quoted_list
from tenure.results import Metric, Unchecked, Verdict
from tenure.schema import Schema, Side
from tenure.stats.estimates import Estimate
from tenure.stats.rate_ratio import p_value_below, rate_ratio
from tenure.tables.levels import plain_label

IMPACT = METRICS["adverse_impact_ratio"]
# Unless another margin is given, a pass must rule out a ratio below this share of the limit.
SERIOUS = 0.75
# A pass does not wait for a smaller share of the cases, nor is its rate the standard for others by luck.
SIZEABLE = 0.05

STATE_IT = "State what is missing. Where the model makes no decisions about people, set the least ratio to 0."

Rates = Mapping[Group, Estimate]


def favourable_classes_field() -> Any:
    description = "For a model of several classes: those that are good for the person."
    return Field(default=[], title="Favourable classes", description=description)


@dataclass(frozen=True)
class Favour:
    """Which predictions are good for the person."""

    side: Side | None = None
    threshold: float | None = None
    classes: tuple[str, ...] = ()
    # What has yet to be stated, as a clause. Nothing is assumed in its place.
    lack: str = ""

    @classmethod
    def of(cls, schema: Schema, cases: Cases, threshold: float | None, classes: Sequence[str]) -> Self:
        if cases.task == "multiclass":
            labels = tuple(sorted(map(plain_label, classes)))
            if unknown := [label for label in labels if label not in cases.classes]:
                raise Refused(f"Each favourable class must be one of the model's, unlike {quoted_list(unknown)}.")
            return cls(classes=labels, lack="" if labels else "no class is stated to be good for the person")
        if classes:
            raise Refused(
                "Favourable classes are for a model that predicts classes. State the favourable side instead."
            )
        threshold = cases.scale.threshold(threshold)
        lacks = {
            "no decision threshold is set": threshold is None,
            "it is not stated which side of the threshold is good for the person": schema.favourable is None,
        }
        return cls(schema.favourable, threshold, lack=" and ".join(clause for clause in lacks if lacks[clause]))

    def marks(self, cases: Cases) -> np.ndarray:
        if self.threshold is None:
            return np.isin(cases.predictions, [cases.classes.index(label) for label in self.classes])
        return (cases.predictions >= self.threshold) == (self.side == "above")

    def unchecked(self, columns: list[str]) -> Unchecked:
        reason = f"The adverse impact ratio is not judged, because {self.lack}."
        return Unchecked(key=IMPACT.key, columns=columns, reason=reason)

    @property
    def note(self) -> str:
        if self.threshold is None:
            return f"A prediction of {quoted_list(self.classes)} counts as favourable."
        side = "at or above" if self.side == "above" else "below"
        return f"A prediction {side} {self.threshold:g} counts as favourable."


@dataclass(frozen=True)
class GroupComparison(Comparison):
    group: Group = field(kw_only=True)
    # Of a ratio: the rate that the group's is divided by.
    standard: float = 1

    @property
    def name(self) -> tuple[str, str | None]:
        return f"{self.key}: {self.group}", self.label


@dataclass(frozen=True)
class FourFifths:
    """The rule, with whatever limit was chosen in place of four fifths."""

    least: float
    serious: float | None = None
    gravest: Verdict = "warn"

    def compare(self, rates: Rates, shares: Mapping[Group, float], before: Rates) -> list[GroupComparison]:
        """Each group of one column against a more favoured one. `before` are the reference's rates.

        The highest rate may be a lucky one of few cases, and must not hide a sure gap to the next.
        """
        named = {group: rate for group, rate in rates.items() if group.label is not None}
        if len(named) < 2:
            return []
        surest = max(named, key=lambda group: named[group].low)
        standards = [group for group in named if shares[group] >= SIZEABLE or group == surest]
        highest = max(standards, key=lambda group: named[group].value)
        found = []
        for group in named:
            if group != highest and named[highest].value:
                others = [other for other in dict.fromkeys([highest, surest]) if other != group and named[other].value]
                options = [self._pair(group, other, named, before, shares[group]) for other in others]
                found.append(min(options, key=lambda each: each.p_value))
        return sorted(found, key=lambda each: each.estimate.value)

    def _pair(self, group: Group, other: Group, rates: Rates, before: Rates, share: float) -> GroupComparison:
        own, best = rates[group], rates[other]
        ratio = rate_ratio(own, best)
        old = rate_ratio(before[group], before[other]) if group in before and _is_above_0(before.get(other)) else None
        # A gap that was within the rule when the model was validated is no news, so chance is measured from there.
        expected, error = (min(old.value, 1.0), old.error) if old and old.value > self.least else (1.0, 0.0)
        p_value = 1.0
        if ratio.value < self.least:
            p_value = min(p_value_below(own, best, expected, error), p_value_below(own, best, self.least))
        message = (
            f"where {group}, {format_share(own.value)} of decisions are favourable, against {format_share(best.value)} "
            f"where {other}. The adverse impact ratio is {told(ratio)}, below the limit of {self.least:g}"
        )
        return GroupComparison(
            IMPACT.key,
            ratio,
            expected,
            (self.least, math.inf),
            (SERIOUS * self.least if self.serious is None else self.serious, math.inf),
            # The highest of several rates is partly the luckiest.
            min(p_value * (len(rates) - 1), 1.0),
            message + (f". It was {format_number(old.value)} in the reference" if old else ""),
            expected_error=error,
            required=share >= SIZEABLE or ratio.value < self.least,
            gravest=self.gravest,
            group=group,
            standard=best.value,
        )


def lowest_ratio(comparisons: Sequence[GroupComparison], lack: str = "") -> Metric:
    if not comparisons:
        return IMPACT.metric(None, reason=sentence(lack or "no two groups have enough cases and a favourable decision"))
    lowest = min(comparisons, key=lambda each: each.estimate.value)
    return IMPACT.metric(lowest.estimate).against({"Limit": lowest.limits[0]})


def _is_above_0(rate: Estimate | None) -> bool:
    return rate is not None and rate.value > 0
