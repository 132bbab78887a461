"""Reads a period's cases, overall and by subgroup, alone and pooled with the periods before."""

from abc import abstractmethod
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.checks.base import Check, Reference, Window
from tenure.evaluation.cases import LEAST_SUBJECTS, Cases
from tenure.evaluation.evidence import Reading
from tenure.evaluation.pooling import MONTH_DAYS, Pool, Stretch, Sums, bridged_blocks
from tenure.evaluation.sketches import Grid, subject_effect, subject_sums
from tenure.evaluation.subgroups import Group, groups_of
from tenure.evaluation.weighing import Look
from tenure.formats import counted, format_share
from tenure.results import QUOTABLE_ROWS, Block
from tenure.schema import SUBGROUP_ROLES
from tenure.stats.design import effective_counts

# By the class that each is about. None stands for the model as a whole.
Views = dict[str | None, Cases]
MOST_GROUPS_POOLED = 20
# For all cases and for a subgroup: the bands that are stored, and how much a stretch must add to be read.
_BANDS = {True: 24, False: 12}
_GROWTH = {True: 1.25, False: 2}


def reference_within(reference: Reference, group: Group | None) -> Cases:
    if group is None:
        return reference.cases
    groups = reference.learn(
        ("groups", group.column), lambda: groups_of(reference.table, reference.cases.rows, group.column)
    )
    return reference.learn(("cases", group), lambda: reference.cases.take(groups.get(group, np.empty(0, int))))


def _prefixes(reference: Reference) -> dict[Group | None, str]:
    """Under which each is stored. Subgroups go by their place in the reference, so that no name is."""
    prefixes: dict[Group | None, str] = {None: "all/"}
    for number, column in enumerate(reference.schema.having(*SUBGROUP_ROLES)):
        largest = list(groups_of(reference.table, np.arange(reference.table.rows), column.name).items())
        for place, (group, rows) in enumerate(largest[:MOST_GROUPS_POOLED]):
            if len(rows) >= QUOTABLE_ROWS:
                prefixes[group] = f"{number}.{place}/"
    return prefixes


def is_lopsided(cases: Cases) -> bool:
    """Whether a few cases hold nearly all the weight, so that no interval can be believed."""
    return cases.weights is not None and effective_counts(cases.weights).sum() < LEAST_SUBJECTS


@dataclass
class OwnPeriod:
    """All that the period's own rows say."""

    cases: Cases
    # The rows, those with an outcome, and those that can be scored.
    coverage: tuple[int, int, int]
    reading: Reading = field(default_factory=Reading)
    sizes: dict[Group, int] = field(default_factory=dict)
    # Of those that have enough cases to be judged alone.
    looks: dict[Group | None, Look] = field(default_factory=dict)
    sums: dict[str, np.ndarray] = field(default_factory=dict)
    # Why it cannot be judged at all, even with earlier periods.
    refusal: str = ""


def _coverage(window: Window, cases: Cases) -> tuple[int, int, int]:
    """A sample holds more than its share of the known outcomes, so each row counts for those that it stands for."""
    if window.sample is None or not len(cases):
        return window.rows, cases.labelled, len(cases)
    weights = window.sample.weights
    scored = round(window.rows * weights[cases.rows].sum() / weights.sum())
    return window.rows, min(round(scored * cases.labelled / len(cases)), window.rows), scored


class Looking(Check):
    takes_weights: ClassVar[bool] = True
    # Whether it judges how large errors are, and not which way they lean.
    judges_sizes: ClassVar[bool] = False

    least_rows: int = Field(
        default=50,
        ge=QUOTABLE_ROWS,
        title="Least cases",
        description="Fewer cases with a prediction and an outcome are judged only together with earlier periods.",
    )
    least_coverage: float = Field(
        default=0.8,
        ge=0,
        le=1,
        title="Least share with an outcome",
        description="The share of rows that must have an outcome and a prediction. Those that lack one may differ.",
    )
    most_pooled_months: int = Field(
        default=24,
        ge=0,
        le=120,
        title="Most months pooled",
        description="How far back thin periods may be pooled. 0 judges each period alone.",
    )

    def views(self, reference: Reference, cases: Cases, group: Group | None) -> Views:
        """The cases as they are measured and pooled. Empty where they cannot be."""
        return {None: cases}

    def cut(self, reference: Reference, group: Group | None) -> float | None:
        """See `Grid.of`."""
        return None

    @abstractmethod
    def measure(self, reference: Reference, views: Views, group: Group | None) -> Reading:
        """Given at least one case."""

    def measure_in(
        self, reference: Reference, window: Window, views: Views, group: Group | None, periods: int
    ) -> Reading:
        """As `measure`, for a check that also allows for when the cases happened."""
        return self.measure(reference, views, group)

    def grids(self, reference: Reference, group: Group | None) -> dict[str | None, Grid]:
        def learn() -> dict[str | None, Grid]:
            views = self.views(reference, reference_within(reference, group), group)
            return {name: Grid.of(view, _BANDS[not group], self.cut(reference, group)) for name, view in views.items()}

        return reference.learn((self, "grids", group), learn)

    def own_period(self, reference: Reference, window: Window) -> OwnPeriod:
        return window.learn((self, reference), lambda: self._own_period(reference, window))

    def _own_period(self, reference: Reference, window: Window) -> OwnPeriod:
        table = window.table
        cases = window.learn(("cases", reference), lambda: reference.cases_in(table))
        own = OwnPeriod(cases, _coverage(window, cases))
        if not cases.labelled:
            own.refusal = "No row has a usable outcome." if table.rows else "There are no rows."
        elif table.rows >= self.least_rows or not len(cases):
            own.refusal = self.uncovered(*own.coverage)
        parts: dict[Group | None, Cases] = {None: cases} if len(cases) else {}
        for column in [] if own.refusal else reference.schema.having(*SUBGROUP_ROLES):
            levels = window.learn(
                ("groups", column.name, reference), partial(groups_of, table, cases.rows, column.name)
            )
            for level, places in levels.items():
                own.sizes[level] = len(places)
                if len(places) >= self.least_rows or level in self._pooled_groups(reference):
                    parts[level] = cases.take(places)
        for group, part in parts.items():
            views = self.views(reference, part, group)
            is_enough = len(part) >= self.least_rows and part.units >= LEAST_SUBJECTS and not is_lopsided(part)
            if group is None or is_enough:
                reading = self.measure_in(reference, window, views, group, 1)
                own.reading = own.reading if group else reading
                if is_enough and reading.comparisons:
                    own.looks[group] = Look(Stretch(1, None, {}), group, len(part), reading)
            if views and not own.refusal and (prefix := self._pooled_groups(reference).get(group)):
                for number, (name, grid) in enumerate(self.grids(reference, group).items()):
                    own.sums |= grid.sums(views[name], f"{prefix}{number}/") if name in views else {}
        if not own.refusal:
            own.sums["rows"] = np.array(own.coverage)
            by_size = self.judges_sizes and cases.task == "regression"
            own.sums |= subject_sums(table, cases, np.abs(cases.outcomes - cases.predictions) if by_size else None)
        return own

    def uncovered(self, rows: int, labelled: int, cases: int) -> str:
        if cases and cases / rows >= self.least_coverage:
            return ""
        having = "an outcome" if cases == labelled else "both an outcome and a usable prediction"
        return (
            f"Only {format_share(cases / rows)} of {counted(rows, 'row')} have {having}; "
            f"at least {format_share(self.least_coverage)} must."
        )

    def _pooled_groups(self, reference: Reference) -> dict[Group | None, str]:
        return reference.learn("pooled groups", lambda: _prefixes(reference))

    def looks(self, reference: Reference, window: Window) -> tuple[dict[Group | None, list[Look]], list[Block], Sums]:
        """Each group's looks, shortest first; the blocks for the next period; and sums that say what is lacking."""
        own = self.own_period(reference, window)
        most_days = self.most_pooled_months * MONTH_DAYS + 2
        pool = Pool.after(own.sums, window.step, bridged_blocks(window.earlier, window.step, most_days), most_days)
        stretches = list(pool.stretches())
        looks: dict[Group | None, list[Look]] = {None: []}
        needed = {}
        # Older rows must not make up for recent ones that cannot be scored.
        recent = next((each.sums for each in stretches if each.sums.get("rows", [0])[0] >= self.least_rows), None)
        if not own.refusal and recent and self.uncovered(*map(int, recent["rows"])):
            return looks, list(pool.blocks), recent
        if not own.refusal:
            looks |= {group: [look] for group, look in own.looks.items()}
            for group, prefix in self._pooled_groups(reference).items():
                found = looks.setdefault(group, [])
                for stretch in stretches[1:]:
                    if found and found[-1].reading.is_ample:
                        break
                    if look := self._pooled_look(reference, window, stretch, group, found[-1].cases if found else 0):
                        found.append(look)
                is_ample = found and found[-1].reading.is_ample
                needed[prefix] = (found[-1].stretch if is_ample else stretches[-1]).periods
        return looks, pool.carried(needed, max(needed.values(), default=stretches[-1].periods)), stretches[-1].sums

    def _pooled_look(
        self, reference: Reference, window: Window, stretch: Stretch, group: Group | None, fewer: int
    ) -> Look | None:
        prefix, grids, sums = self._pooled_groups(reference)[group], self.grids(reference, group), stretch.sums
        count = grids[None].count(sums, f"{prefix}0/") if grids else 0
        if count < max(self.least_rows, fewer * _GROWTH[not group]) or self.uncovered(*map(int, sums["rows"])):
            return None
        effect = subject_effect(sums)
        views = {name: grid.restored(sums, f"{prefix}{at}/", effect) for at, (name, grid) in enumerate(grids.items())}
        views = {name: view for name, view in views.items() if len(view)}
        if is_lopsided(views[None]):
            return None
        reading = self.measure_in(reference, window, views, group, stretch.periods)
        return Look(stretch, group, count, reading) if reading.comparisons else None
