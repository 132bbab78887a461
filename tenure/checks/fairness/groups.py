"""The groups that the fairness check follows, and what it reads from their sums."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.checks.columns.ordinary import Ordinary
from tenure.checks.fairness.shifts import Gauge, Sway, gauges, sway
from tenure.checks.fairness.tallies import Places, Tally, summed, tallies
from tenure.checks.pooled import CASES
from tenure.evaluation.cases import Cases, cases_with_predictions
from tenure.evaluation.fairness import SIZEABLE, Favour
from tenure.evaluation.pooling import Sums
from tenure.evaluation.sketches import subject_effect, subject_sums
from tenure.evaluation.subgroups import Group, groups_of
from tenure.formats import counted, format_share
from tenure.results import QUOTABLE_ROWS, Unchecked
from tenure.schema import SUBGROUP_ROLES
from tenure.stats.estimates import Estimate, share
from tenure.tables import Table

MOST_GROUPS = 20


@dataclass(frozen=True, eq=False)
class Grouped:
    """A table's predictions, and the places of each group among them, largest first."""

    table: Table
    cases: Cases
    by_column: dict[str, Places]

    @classmethod
    def of(cls, table: Table, reference: Reference, classes: Sequence[str] = ()) -> Self:
        cases = cases_with_predictions(table, reference.scale, classes)
        names = [column.name for column in reference.schema.having(*SUBGROUP_ROLES)]
        return cls(table, cases, {name: groups_of(table, cases.rows, name) for name in names})

    def nameable(self, column: str) -> list[Group]:
        return [group for group, at in self.by_column[column].items() if len(at) >= QUOTABLE_ROWS][:MOST_GROUPS]

    def sums(self, groups: Sequence[Group], scales: Sequence[Gauge], favour: Favour) -> Sums:
        cases = self.cases
        places = {group: at for group in groups if (at := self.by_column[group.column].get(group)) is not None}
        values = {gauge.name: gauge.of(cases) for gauge in scales}
        if not favour.lack:
            values[favour.note] = favour.marks(cases).astype(float)
        sums = {CASES: np.array([len(cases), cases.mass.sum()])}
        for name, each in values.items():
            sums |= summed(name, each, cases, places)
        return sums | dict(subject_sums(self.table, cases, next(iter(values.values()))) if values else {})


@dataclass(frozen=True, eq=False)
class Groups:
    """A window's groups beside the reference's."""

    reference: Reference
    window: Window
    favour: Favour

    @staticmethod
    def known_to(reference: Reference) -> Grouped:
        return reference.learn("grouped", lambda: Grouped.of(reference.table, reference))

    @property
    def known(self) -> Grouped:
        return self.known_to(self.reference)

    @cached_property
    def current(self) -> Grouped:
        return Grouped.of(self.window.table, self.reference, self.known.cases.classes)

    @cached_property
    def gauges(self) -> list[Gauge]:
        return self.reference.learn("gauges", lambda: gauges(self.known.cases))

    @cached_property
    def by_column(self) -> dict[str, list[Group]]:
        """Those that the reference or the window has enough rows of to name."""
        sides = (self.known, self.current)
        return {
            column: list(dict.fromkeys(group for side in sides for group in side.nameable(column)))
            for column in self.known.by_column
        }

    @property
    def unfollowed(self) -> list[Unchecked]:
        found = []
        for column, places in self.current.by_column.items():
            if rest := places.keys() - set(self.by_column[column]):
                rows = counted(sum(len(places[group]) for group in rest), "case")
                reason = f"Too rare to follow: {counted(len(rest), 'group')} of {column}, with {rows}."
                found.append(Unchecked(key="rare_subgroup", columns=[column], reason=reason))
        return found

    def unplaced(self, column: str, sums: Sums) -> str:
        """A sentence, if clearly more cases than in the reference are in no group that can be judged."""

        def rest(found: dict[Group, Tally], cases: int) -> Estimate | None:
            return share(cases - sum(int(found[group].rows) for group in found if group.label is not None), cases)

        now = rest(self.now(self.counted_by, column, sums), int(sums.get(CASES, [0])[0]))
        before = rest(self.before(self.counted_by, column), len(self.known.cases))
        if not now or not before or now.low <= before.high + SIZEABLE:
            return ""
        return (
            f"In {format_share(now.value)} of cases, {column} is missing or too rare to follow, "
            f"against {format_share(before.value)} in the reference."
        )

    @property
    def counted_by(self) -> str:
        """The name of sums that give each group's cases, and its favourable rate where that is known."""
        return self.gauges[0].name if self.favour.lack and self.gauges else self.favour.note

    @cached_property
    def own_sums(self) -> Sums:
        return self.current.sums([group for own in self.by_column.values() for group in own], self.gauges, self.favour)

    def now(self, name: str, column: str, sums: Sums) -> dict[Group, Tally]:
        return tallies(name, sums, self.by_column[column], subject_effect(sums))

    def before(self, name: str, column: str) -> dict[Group, Tally]:
        def learn() -> dict[Group, Tally]:
            groups = self.known.nameable(column)
            sums = self.known.sums(groups, self.gauges, self.favour)
            return tallies(name, sums, groups, subject_effect(sums))

        return self.reference.learn(("group tallies", self.favour, name, column), learn)

    @cached_property
    def ordinary(self) -> Ordinary:
        return Ordinary.of(self.reference, self.window)

    def sway(self, gauge: Gauge, group: Group) -> Sway:
        if (split := self.ordinary.split) is None:
            return Sway()

        def learn() -> Sway:
            cases = self.known.cases
            inside = np.zeros(len(cases), bool)
            inside[self.known.by_column[group.column][group]] = True
            return sway(gauge.of(cases), inside, split.index[cases.rows])

        return self.reference.learn(("group sway", split.unit, gauge.name, group), learn)
