"""What a guard does to a table's rows, as shares, tables and charts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np

from tenure.checks.columns.references import Share
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import metric
from tenure.formats import format_interval, format_share
from tenure.guard import Guard
from tenure.guard.choices import CAUSE_LABELS, Cause
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Series
from tenure.schema import SUBGROUP_ROLES
from tenure.stats.estimates import share
from tenure.tables import Table
from tenure.tables.table import numpy_time

MOST_GROUPS = 20
MOST_REASONS = 15


@dataclass(frozen=True)
class Withholding:
    """What a guard does to a table's rows. A cause is empty where the case is answered."""

    table: Table
    guard: Guard
    causes: np.ndarray
    reasons: np.ndarray

    @classmethod
    def of(cls, table: Table, guard: Guard, suspensions: Sequence[tuple[datetime, datetime | None]] = ()) -> Self:
        answers = guard.answers(table)
        if suspensions and (name := table.schema.named("time")) and table.has(name):
            times = table.times(name)
            for start, end in suspensions:
                during = (times >= numpy_time(start)) & (end is None or times < numpy_time(end))
                answers.withhold(during, "suspended", guard.wording.suspended)
        return cls(table, guard, answers.causes.copy(), answers.reasons.copy())

    def share(self, inside: np.ndarray | slice = slice(None), cause: Cause | None = None) -> Share:
        causes = self.causes[inside]
        return Share(int((causes == cause if cause else causes != "").sum()), len(causes))

    def marks(self, group: Group | None) -> np.ndarray:
        """1 if withheld and 0 if answered. A suspension was somebody's decision, so those cases are −1, left out."""
        marks = np.where(self.causes == "suspended", -1, self.causes != "")
        return marks if group is None else np.where(self.members(group), marks, -1)

    def members(self, group: Group) -> np.ndarray:
        if not self.table.has(group.column):
            return np.zeros(self.table.rows, bool)
        levels = self.table.levels(group.column)
        return levels.spread(np.array([label == group.label for label in levels.labels], bool), group.label is None)

    def groups(self) -> Iterator[Group]:
        """Those large enough to be named, largest first."""
        for column in self.table.schema.having(*SUBGROUP_ROLES):
            if self.table.has(column.name):
                levels = self.table.levels(column.name)
                counts = np.bincount(levels.codes + 1)
                for place in np.argsort(-counts, kind="stable")[:MOST_GROUPS]:
                    if counts[place] >= QUOTABLE_ROWS:
                        yield Group(column.name, levels.labels[place - 1] if place else None)


def share_metric(label: str, part: Share) -> Metric:
    return metric(label, share(part.count, part.rows), "There are no rows.", "share")


def reasons_table(now: Withholding, before: Withholding) -> Listing:
    """A reason names inputs and regions, but never a case's value."""
    found, usual = (Counter(each.reasons[each.causes != ""]) for each in (now, before))
    return Listing(
        key="reasons",
        title="Commonest reasons",
        headers=["Reason", "Cases", "Share", "Reference"],
        rows=[
            [reason, count, format_share(count / now.table.rows), format_share(usual[reason] / before.table.rows)]
            for reason, count in found.most_common(MOST_REASONS)
        ],
    )


def subgroups_table(now: Withholding, before: Withholding, groups: list[Group], causes: list[Cause]) -> Listing:
    rows: list[list[str | int | float | None]] = []
    for group in groups:
        inside, usual = now.members(group), before.share(before.members(group))
        total = now.share(inside)
        figures = [format_share(total.value), format_interval(share_metric("", total))]
        by_cause = [format_share(now.share(inside, cause).value) for cause in causes]
        rows.append([str(group), total.rows, *figures, format_share(usual.value) if usual.rows else None, *by_cause])
    headers = ["Subgroup", "Cases", "Withheld", "95% interval", "Reference", *(CAUSE_LABELS[each] for each in causes)]
    return Listing(key="subgroups", title="Withheld by subgroup and reason", headers=headers, rows=rows)


def bar_charts(now: Withholding, before: Withholding, groups: list[Group], causes: list[Cause]) -> list[Chart]:
    def chart(key: str, title: str, names: list[str], parts: Sequence[Sequence[Share]]) -> Chart:
        series = [
            Series(name=name, style="bars", x=names, y=[100 * each.value if each.rows else None for each in shares])
            for name, shares in zip(("Reference", "These cases"), parts, strict=True)
        ]
        return Chart(key=key, title=title, x_label="", y_label="Withheld, %", x_kind="category", series=series)

    sides, groups = (before, now), groups[:MOST_GROUPS]
    by_cause = [[side.share(cause=cause) for cause in causes] for side in sides]
    charts = [chart("causes", "Withheld by reason", [CAUSE_LABELS[cause] for cause in causes], by_cause)]
    if groups:
        by_group = [[side.share(side.members(group)) for group in groups] for side in sides]
        charts.append(chart("subgroups", "Withheld by subgroup", [str(group) for group in groups], by_group))
    return charts
