"""Cases in one shape for every task, the parts that they are split into, and their inputs as plain arrays."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from tenure.diagnostics.accuracy import reaches_horizon, states
from tenure.diagnostics.base import Study
from tenure.diagnostics.cases import LARGEST, Cases, cases_of
from tenure.formats import counted
from tenure.schema import Column, Task
from tenure.stats.design import average
from tenure.stats.estimates import Estimate
from tenure.stats.splitting import dealt
from tenure.tables import Table

TRAINED_ON = "The model was trained on these cases, so the figures flatter it."
NOT_FOLLOWED = "No case was followed as far as the horizon."


@dataclass(frozen=True, eq=False)
class Sample(Cases):
    """Two-way outcomes are booleans. A survival model's is the event by the horizon, weighted for censoring."""

    task: Task = "binary"
    weights: np.ndarray | None = None

    def take(self, places: np.ndarray) -> "Sample":
        return cast(Sample, super().take(places))

    def average(self, values: np.ndarray) -> Estimate:
        return average(values, self.weights, self.subjects)

    def average_within(self, values: np.ndarray, inside: np.ndarray) -> Estimate | None:
        chosen = values[inside]
        weights, subjects = (None if part is None else part[inside] for part in (self.weights, self.subjects))
        return average(chosen, weights, subjects) if len(chosen) else None

    def shuffled(self, seed: int) -> np.ndarray:
        """A random place in [0, 1) for each case, which a subject's cases share."""
        units = np.arange(len(self)) if self.subjects is None else self.subjects
        return dealt(units, np.zeros(len(self), int), np.random.default_rng([seed, len(self)]))

    def folds(self, count: int, seed: int) -> np.ndarray:
        return (self.shuffled(seed) * count).astype(int)

    def halves(self, seed: int) -> tuple["Sample", "Sample"]:
        first = self.shuffled(seed) < 0.5
        return self.take(first), self.take(~first)

    def at_most(self, rows: int, seed: int) -> "Sample":
        if len(self) <= rows:
            return self
        # A few large subjects are thinned, and many small ones are taken whole.
        few = self.subjects is not None and np.count_nonzero(np.bincount(self.subjects)) < rows // 10
        part = self.take((replace(self, subjects=None) if few else self).shuffled(seed + 1) < rows / len(self))
        return replace(part, notes=[*self.notes, f"A random {len(part):,} of the {len(self):,} cases were used."])

    @property
    def units(self) -> int:
        """The number of subjects, or else of cases."""
        return len(self) if self.subjects is None else int(np.count_nonzero(np.bincount(self.subjects)))

    @property
    def targets(self) -> np.ndarray:
        """The outcome as columns of numbers: one, or one for each of the commonest classes."""
        if self.task != "multiclass":
            return self.outcomes[:, None].astype(float)
        return (self.outcomes[:, None] == self.common_classes).astype(float)

    @property
    def common_classes(self) -> np.ndarray:
        sizes = np.bincount(self.outcomes)
        return np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), 20)]


def sample_of(study: Study, table: Table | None = None) -> Sample:
    return as_sample(study, cases_of(study, table))


def labelled_sample(study: Study) -> Sample:
    """Every row that has an outcome, for judging the data alone. Its predictions are all 0."""
    table, schema = study.table, study.schema
    every = np.arange(table.rows)
    outcomes = values_of(table, schema.having("target")[0], every)
    usable = ~np.isnan(outcomes) if schema.task == "regression" else outcomes >= 0
    if schema.task in ("binary", "survival"):
        levels = table.levels(schema.having("target")[0].name)
        outcomes = levels.spread(np.array([label == schema.positive for label in levels.labels], int), 0)
    durations = subjects = None
    for column in schema.having("duration"):
        durations = values_of(table, column, every) if table.has(column.name) else np.full(table.rows, np.nan)
        usable &= durations >= 0
    if table.has(name := schema.named("subject") or ""):
        subjects = own_units(table.levels(name).codes)
    unusable = int((~usable).sum())
    notes = [f"Left out: {counted(unusable, 'row')} with no usable outcome."] * bool(unusable)
    cases = Cases(every, outcomes, np.zeros(table.rows), durations=durations, subjects=subjects, notes=notes)
    return as_sample(study, cases.take(usable))


def own_units(codes: np.ndarray) -> np.ndarray:
    """Level codes, with a new one for each row that has none."""
    return np.where(codes < 0, codes.max(initial=0) + np.cumsum(codes < 0), codes)


def as_sample(study: Study, cases: Cases) -> Sample:
    task, horizon = study.schema.task or "binary", study.schema.horizon
    sample = Sample(**vars(cases), task=task)
    if task in ("multiclass", "regression"):
        return sample
    if not len(cases) or not reaches_horizon(cases, study.schema):
        notes = cases.notes + [NOT_FOLLOWED] * bool(len(cases))
        return replace(sample, outcomes=cases.outcomes == 1, notes=notes).take(np.empty(0, int))
    struck, weights = states(cases, study.schema)
    if weights is None:
        return replace(sample, outcomes=struck)
    note = (
        f"The outcome is the event by {horizon:g}. Follow-up ended sooner for "
        f"{counted(int((weights == 0).sum()), 'case')}, and the rest are weighted to stand for them."
    )
    return replace(sample, outcomes=struck, weights=weights, notes=[*cases.notes, note]).take(weights > 0)


def input_columns(study: Study) -> list[Column]:
    """The numbers and categories that the model takes, as far as is known."""
    taken = set(study.model.inputs) if study.model else None
    return [
        column
        for column in study.schema.having("input", "group")
        if column.kind in ("number", "category")
        and study.table.has(column.name)
        and (taken is None or column.name in taken)
    ]


def values_of(table: Table, column: Column, rows: np.ndarray) -> np.ndarray:
    """Numbers with NaN for whatever is unusable, or level codes with −1 for missing."""
    if column.kind != "number":
        return table.levels(column.name).codes[rows]
    values = table.numbers(column.name)[rows]
    return np.where(np.abs(values) < LARGEST, values, np.nan)
