"""The share of cases that a version's guard withholds, by reason and by subgroup."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field, PrivateAttr
from scipy.special import ndtri

from tenure.checks.base import Reference, Window
from tenure.checks.columns.budget import RATE_PER_YEAR, yearly_rate
from tenure.checks.columns.ordinary import Ordinary, share_by_period
from tenure.checks.columns.references import Share
from tenure.checks.columns.subjects import Sampling
from tenure.checks.columns.wording import gravest_first, headline, share_or_none
from tenure.checks.pooled import CASES, Evidence, PoolingCheck
from tenure.checks.quality.inspection import Inspection, share_signal
from tenure.checks.withholding import Withholding, bar_charts, reasons_table, share_metric, subgroups_table
from tenure.evaluation.evidence import Comparison, Reading
from tenure.evaluation.pooling import Sums
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import metric, sentence, told
from tenure.formats import counted, format_number, format_share, with_interval
from tenure.guard import Guard
from tenure.guard.choices import CAUSE_LABELS, CAUSES
from tenure.results import QUOTABLE_ROWS, Result, Signal, Verdict, worst
from tenure.schema import SUBGROUP_ROLES, Schema
from tenure.stats.distances import arcsine
from tenure.stats.estimates import Z_POWER, p_value_above, p_value_beyond, share

# A pass must rule out a rise of so many times the greatest, or so many times the agreed limit.
SERIOUS = 1.5
KEY = "withheld_share"
# Where all cases are affected, a subgroup is named as well only if it has this many times their share.
STANDS_OUT = 1.5
ADVICE = (
    "Find out from the reasons whether the data broke or the cases changed, and that those withheld get the fallback. "
    "Widen the guard's limits only after validating the model on such cases."
)


@dataclass(frozen=True)
class InForce:
    """A guard, how a result cites it, and when its model was suspended. An end of None is still to come."""

    guard: Guard
    citation: str
    suspensions: Sequence[tuple[datetime, datetime | None]] = ()


def _counted(marks: np.ndarray) -> Share:
    return Share(int((marks == 1).sum()), int((marks >= 0).sum()))


class Withheld(PoolingCheck):
    key: ClassVar[str] = "withheld"
    title: ClassVar[str] = "Withheld cases"
    purpose: ClassVar[str] = "How many cases the guard withholds, why, and whether any subgroup loses more of them."
    method_version: ClassVar[int] = 2
    upgrades = (RATE_PER_YEAR,)

    smallest_share: float = Field(
        default=0.02,
        gt=0,
        le=1,
        title="Smallest rise that matters",
        description="Where the reference has none withheld. A share that is already large must rise further to warn.",
    )
    most_rise: float = Field(
        default=0.1,
        gt=0,
        le=1,
        title="Greatest rise",
        description="Fail if the share withheld, of all cases or of a subgroup, exceeds the reference's by this much.",
    )
    most_share: float | None = Field(
        default=None,
        gt=0,
        lt=1,
        title="Greatest share withheld",
        description="An agreed limit, whatever the reference has. It holds for each subgroup too.",
    )
    false_alarm_rate: float = yearly_rate(0.005)
    _in_force: InForce | None = PrivateAttr(default=None)

    @classmethod
    def proposed(cls, schema: Schema) -> list[Self]:
        """It is added when a guard is approved."""
        return []

    def under(self, in_force: InForce) -> Self:
        """Without one, the check fits a guard to the reference."""
        copy = self.model_copy()
        copy._in_force = in_force
        return copy

    def run(self, reference: Reference, window: Window) -> Result:
        in_force = self._in_force or reference.learn("default guard", lambda: _default(reference))
        guard = in_force.guard
        # By its text, which is the same in the next process.
        text = reference.learn(("guard's text", guard), guard.to_json)
        before = reference.learn(("withholding", text), lambda: Withholding.of(reference.table, guard))
        now = Withholding.of(window.table, guard, in_force.suspensions)
        groups, ordinary = list(now.groups()), Ordinary.of(reference, window)
        # Half of the false alarms are for the period alone, and half for the periods that are pooled with it.
        rate = self.false_alarm_rate / 2
        at = Inspection(
            reference, window, ordinary, window.step.share_of(rate) / (len(groups) + 1), self.smallest_share
        )

        signals = list(self._judged(at, now, before, None))
        standing_out = STANDS_OUT * _counted(now.marks(None)).value if signals else 0
        for group in groups:
            if _counted(now.marks(group)).value > standing_out:
                signals += self._judged(at, now, before, group)
        signals, total = gravest_first(signals), now.share()
        pooled = self._pooled(at, in_force, now, before, rate)
        parts = pooled.parts
        if signals:
            parts |= {"verdict": worst(each.verdict for each in signals), "pooled": None, "periods_needed": None}
            parts["periods_used"] = 1
        else:
            signals = [pooled.signal(self.key, breach, []) for breach in pooled.weighing.breaches]
        parts |= {"summary": headline(signals), "advice": ADVICE} if signals else self._steady(at, now, before, pooled)
        own = share_metric("Share withheld", total).against(
            {"Reference": before.share().value, "Agreed limit": self.most_share}
        )
        parts["metrics"] = {
            KEY: own.model_copy(update={"pooled": pooled.metrics[KEY].pooled if parts["pooled"] else None}),
            **{f"withheld_{each}": share_metric(CAUSE_LABELS[each], now.share(cause=each)) for each in CAUSES},
        }
        shown = [cause for cause in CAUSES if cause != "suspended" or now.share(cause=cause).count]
        notes = [in_force.citation, ordinary.note]
        if not reference.schema.having(*SUBGROUP_ROLES):
            notes.append("No column is marked as a group or as protected, so there are no subgroups.")
        return Result(
            **parts,
            rows_used=total.rows,
            signals=signals,
            tables=[
                each for each in (reasons_table(now, before), subgroups_table(now, before, groups, shown)) if each.rows
            ],
            charts=bar_charts(now, before, groups, shown),
            notes=notes,
        )

    def _judged(self, at: Inspection, now: Withholding, before: Withholding, group: Group | None) -> Iterator[Signal]:
        marks = now.marks(group)
        # A subgroup that the reference hardly has is compared with all of its cases.
        usual_group = group if _counted(before.marks(group)).rows >= QUOTABLE_ROWS else None
        found, usual = _counted(marks), _counted(before.marks(usual_group))
        if (estimate := share(found.count, found.rows)) is None:
            return
        limit = usual.value + self.most_rise
        verdicts, against = list[Verdict](), f"the reference has {share_or_none(usual.value)}"
        key = ("withheld", before.guard, usual_group)
        if found.value > usual.value and at.departure(key, found, usual, lambda: before.marks(usual_group)).unusual:
            verdicts.append("fail" if found.value - usual.value > self.most_rise else "warn")
        if self.most_share and found.value > self.most_share:
            confirmed = p_value_beyond(estimate, self.most_share, above=True) < at.alpha
            if confirmed or group is None:
                verdicts.append("fail" if confirmed else "warn")
                limit = self.most_share
                against += f", and the agreed limit is {format_share(self.most_share)}"
        if verdicts:
            reason, count = Counter(now.reasons[marks == 1]).most_common(1)[0]
            lead = f"where {group}, the guard" if group else "the guard"
            message = sentence(f"{lead} withholds {format_share(found.value)} of cases; {against}")
            message += f" The commonest reason, for {counted(count, 'case')}, is “{reason}”."
            columns = [group.column] if group else []
            signal = share_signal(KEY, worst(verdicts), columns, message, found, usual.value, limit)
            yield signal.model_copy(update={"check": self.key, "group": group.label if group else None})

    def _pooled(
        self, at: Inspection, in_force: InForce, now: Withholding, before: Withholding, rate: float
    ) -> Evidence:
        """The share of all cases against the limit at which it fails, over as many periods as that takes."""
        effects, own, old = (
            Sampling.of(at.reference, at.window),
            _counted(now.marks(None)),
            _counted(before.marks(None)),
        )
        usual = share(round(old.count / effects.before), max(round(old.rows / effects.before), 1))
        assert usual
        limit = min(usual.value + self.most_rise, self.most_share or 1)
        margin = min(usual.value + SERIOUS * self.most_rise, SERIOUS * (self.most_share or 1))
        # Another guard withholds other cases, and so starts afresh.
        key = f"{zlib.crc32(in_force.citation.encode()):x}"

        def read(sums: Sums) -> Reading:
            periods, count, rows = (round(each) for each in sums.get(key, np.zeros(3)))
            found = share(count, rows)
            reading = Reading({KEY: metric("Share withheld", found, "There are no rows.", "share")})
            if found:
                p_value = 1.0
                if found.value > limit and periods > 1:
                    is_agreed = limit == self.most_share
                    p_value = p_value_beyond(found, limit, above=True) if is_agreed else p_value_above(found, usual)
                message = f"the guard withholds {told(found, 'share')} of cases; the limit is {format_share(limit)}"
                edges = (-math.inf, limit), (-math.inf, margin)
                reading.comparisons.append(
                    Comparison(KEY, found, min(usual.value, limit / 2), *edges, p_value, message)
                )
            return reading

        sums = {CASES: np.array([own.rows]), key: np.array([1, own.count / effects.now, own.rows / effects.now])}
        return Evidence.of(sums, at.window, rate, read)

    def _steady(self, at: Inspection, now: Withholding, before: Withholding, pooled: Evidence) -> dict[str, Any]:
        total, suspended = now.share(), now.share(cause="suspended").count
        if not total.rows:
            return {"verdict": "insufficient", "summary": "There are no rows.", "periods_needed": None}
        text = f"The guard withholds {share_or_none(total.value)} of {counted(total.rows, 'case')}"
        text += f", {suspended:,} of them while the model was suspended" if suspended else ""
        text += f"; the reference has {share_or_none(before.share().value)}."
        if pooled.stretch.pooled and (figure := pooled.reading.metrics[KEY]).value is not None:
            text += " " + pooled.said(f"it withholds {with_interval(figure)}")
        if pooled.verdict != "pass":
            return {"summary": f"{text} A serious rise is not ruled out. {pooled.outlook}"}
        rise = self._sure_rise(at, before, pooled)
        summary = f"{text} A rise of {format_number(100 * rise, 2)} points would have shown."
        return {"summary": summary, "detectable": {KEY: rise}}

    def _sure_rise(self, at: Inspection, before: Withholding, pooled: Evidence) -> float:
        """On the scale 2 asin √p, where a share of n rows has the variance 1 / n."""
        usual, (comparison,) = _counted(before.marks(None)), pooled.reading.comparisons
        error, level = comparison.estimate.size**-0.5, float(arcsine(usual.value))
        significant = -float(ndtri(at.alpha)) * math.hypot(error, max(usual.rows, 1) ** -0.5)
        least = self.most_rise if pooled.stretch.pooled else 0
        limit = max(
            level + max(significant, float(arcsine(self.smallest_share))), float(arcsine(min(usual.value + least, 1)))
        )
        by_period = share_by_period(lambda split: split.tally(before.marks(None).astype(int), 2))
        variation = at.ordinary.variation(("withheld", before.guard, None), by_period)
        if variation and variation.real and not pooled.stretch.pooled:
            swing = variation.detectable(error**2, at.ordinary.days, at.ordinary.periods, at.alpha)
            limit = max(limit, level + swing - Z_POWER * error)
        return math.sin(min(limit + Z_POWER * error, math.pi) / 2) ** 2 - usual.value


def _default(reference: Reference) -> InForce:
    from tenure.guard.fitting import fit_spec

    guard = Guard(fit_spec(reference.table, seed=reference.seed))
    return InForce(guard, "The guard was fitted to the reference for this check, and has its default limits.")
