"""The share of cases that a version's guard withholds, by reason and by subgroup."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar, Self

import numpy as np
from pydantic import Field, PrivateAttr

from tenure.checks.base import Check, Reference, Window
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.columns.references import Share
from tenure.checks.columns.wording import gravest_first, headline, share_or_none
from tenure.checks.quality.inspection import Inspection
from tenure.checks.withholding import Withholding, bar_charts, reasons_table, share_metric, subgroups_table
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import sentence
from tenure.formats import counted, format_share
from tenure.guard import Guard
from tenure.guard.choices import CAUSE_LABELS, CAUSES
from tenure.results import QUOTABLE_ROWS, Result, Signal, Verdict, worst
from tenure.schema import Schema
from tenure.stats.estimates import chance_beyond, share

LEAST_ROWS = 30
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


class Withheld(Check):
    key: ClassVar[str] = "withheld"
    title: ClassVar[str] = "Withheld cases"
    purpose: ClassVar[str] = "How many cases the guard withholds, why, and whether any subgroup loses more of them."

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
    false_alarm_rate: float = Field(
        default=0.001,
        gt=0,
        le=0.2,
        title="False-alarm rate",
        description="How often unchanged cases may give an alarm by chance, over all subgroups together.",
    )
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
        before = reference.learn(("withholding", guard), lambda: Withholding.of(reference.table, guard))
        now = Withholding.of(window.table, guard, in_force.suspensions)
        groups, ordinary = list(now.groups()), Ordinary.of(reference, window)
        at = Inspection(reference, window, ordinary, self.false_alarm_rate / (len(groups) + 1), self.smallest_share)

        signals = list(self._judged(at, guard, now, before, None))
        standing_out = STANDS_OUT * _counted(now.marks(None)).value if signals else 0
        for group in groups:
            if _counted(now.marks(group)).value > standing_out:
                signals += self._judged(at, guard, now, before, group)
        signals, total = gravest_first(signals), now.share()
        verdict: Verdict = worst(signal.verdict for signal in signals)
        summary = headline(signals) if signals else _steady(now, before)
        if not signals and total.rows < LEAST_ROWS:
            verdict, summary = "insufficient", f"A share needs {LEAST_ROWS} rows, and there are {total.rows}."
        shown = [cause for cause in CAUSES if cause != "suspended" or now.share(cause=cause).count]
        notes = [in_force.citation, ordinary.note]
        if not reference.schema.having("group"):
            notes.append("No column is marked as a group, so there are no subgroups.")
        return Result(
            verdict=verdict,
            summary=summary,
            advice=ADVICE if signals else "",
            rows_used=total.rows,
            signals=signals,
            metrics={
                "withheld_share": share_metric("Share withheld", total).against(
                    {"Reference": before.share().value, "Agreed limit": self.most_share}
                ),
                **{f"withheld_{each}": share_metric(CAUSE_LABELS[each], now.share(cause=each)) for each in CAUSES},
            },
            tables=[
                each for each in (reasons_table(now, before), subgroups_table(now, before, groups, shown)) if each.rows
            ],
            charts=bar_charts(now, before, groups, shown),
            notes=notes,
        )

    def _judged(
        self, at: Inspection, guard: Guard, now: Withholding, before: Withholding, group: Group | None
    ) -> Iterator[Signal]:
        marks = now.marks(group)
        # A subgroup that the reference hardly has is compared with all of its cases.
        usual_group = group if _counted(before.marks(group)).rows >= QUOTABLE_ROWS else None
        found, usual = _counted(marks), _counted(before.marks(usual_group))
        if (estimate := share(found.count, found.rows)) is None:
            return
        verdicts, against = list[Verdict](), f"the reference has {share_or_none(usual.value)}"
        key = ("withheld", guard, usual_group)
        if found.value > usual.value and at.departure(key, found, usual, lambda: before.marks(usual_group)).unusual:
            verdicts.append("fail" if found.value - usual.value > self.most_rise else "warn")
        if self.most_share and found.value > self.most_share:
            confirmed = chance_beyond(estimate, self.most_share, above=True) < at.alpha
            if confirmed or group is None:
                verdicts.append("fail" if confirmed else "warn")
                against += f", and the agreed limit is {format_share(self.most_share)}"
        if verdicts:
            reason, count = Counter(now.reasons[marks == 1]).most_common(1)[0]
            lead = f"where {group}, the guard" if group else "the guard"
            message = sentence(f"{lead} withholds {format_share(found.value)} of cases; {against}")
            message += f" The commonest reason, for {counted(count, 'case')}, is “{reason}”."
            yield Signal(
                check=self.key, verdict=worst(verdicts), columns=[group.column] if group else [], message=message
            )


def _default(reference: Reference) -> InForce:
    from tenure.guard.fitting import fit_spec

    guard = Guard(fit_spec(reference.table, seed=reference.seed))
    return InForce(guard, "The guard was fitted to the reference for this check, and has its default limits.")


def _steady(now: Withholding, before: Withholding) -> str:
    total, suspended = now.share(), now.share(cause="suspended").count
    text = f"The guard withholds {share_or_none(total.value)} of {counted(total.rows, 'case')}"
    text += f", {suspended:,} of them while the model was suspended" if suspended else ""
    return f"{text}; the reference has {share_or_none(before.share().value)}."
