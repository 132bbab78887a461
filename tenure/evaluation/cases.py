"""The rows that have a usable outcome and prediction, as arrays, and an account of those that do not."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tenure.evaluation.rows import RowReader
from tenure.evaluation.scale import Scale
from tenure.formats import counted
from tenure.schema import Task
from tenure.stats.bounds import ROUNDING
from tenure.stats.censoring import censoring_weights
from tenure.stats.splitting import bounded, renumbered
from tenure.tables import Table

LEAST_CASES = 20
LEAST_OF_EACH = 5
LEAST_SUBJECTS = 10
NOT_FOLLOWED = "No case was followed as far as the horizon."


@dataclass(frozen=True, eq=False)
class Cases:
    # Positions in the table.
    rows: np.ndarray
    # 0 or 1 (for survival, whether follow-up ended in the event), an index into `classes`, or a value.
    outcomes: np.ndarray
    # As the model gives them, since thresholds and bands are in its own units: see `risks`.
    # For a multiclass model, an index into `classes`.
    predictions: np.ndarray
    task: Task = "binary"
    scale: Scale = field(default_factory=Scale)
    # Of a multiclass model that gives them: one column for each of `classes`.
    probabilities: np.ndarray | None = None
    # Whole follow-up times, not cut at the horizon.
    durations: np.ndarray | None = None
    horizon: float = 0
    # Whole numbers from 0. A row with no subject is one of its own.
    subjects: np.ndarray | None = None
    weights: np.ndarray | None = None
    # Of cases that were restored from sums: how many there were, and the factor that their subjects put on a variance.
    stands_for: int = 0
    design_effect: float = 1
    # Of a multiclass model: the schema's classes, then any others that these rows hold.
    classes: list[str] = field(default_factory=list)
    # How many of the table's rows have an outcome.
    labelled: int = 0
    notes: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def count(self) -> int:
        return self.stands_for or len(self)

    @property
    def is_probability(self) -> bool:
        return self.scale.is_probability

    @property
    def risks(self) -> np.ndarray:
        """The predictions, turned so that higher is likelier. They are probabilities where `is_probability`."""
        return self.predictions if self.probabilities is not None else self.scale.risks(self.predictions)

    def flagged(self, threshold: float) -> np.ndarray:
        return self.scale.flagged(self.predictions, threshold)

    @property
    def mass(self) -> np.ndarray:
        """The weights, which are 1 where there are none."""
        return np.ones(len(self)) if self.weights is None else self.weights

    @property
    def units(self) -> int:
        """The number of subjects, or else of cases."""
        return len(self) if self.subjects is None else int(np.count_nonzero(np.bincount(self.subjects)))

    @property
    def least_worth(self) -> float:
        """How many plain cases these are as good as, if a subject's rows all say the same (Kish 1965)."""
        totals = self.mass if self.subjects is None else np.bincount(self.subjects, self.mass)
        return float(totals.sum() ** 2 / (totals @ totals)) if len(self) else 0.0

    @property
    def balanced_units(self) -> float:
        """As many subjects as would tell as much, were the outcomes equally common."""
        if self.task == "regression":
            return self.units
        shares = np.bincount(self.outcomes if self.task == "multiclass" else self.events) / len(self)
        return max(self.units * min(2 * float(1 - shares @ shares), 1), 1)

    @property
    def subject_codes(self) -> np.ndarray:
        """Without subjects, each case is one."""
        return np.arange(len(self)) if self.subjects is None else self.subjects

    @property
    def events(self) -> np.ndarray:
        """Whether each case had the event, by the horizon if there is one."""
        events = self.outcomes == 1
        return events if self.durations is None else events & (self.durations <= self.horizon)

    @property
    def event_weights(self) -> np.ndarray | None:
        """The weights that go with `events`. They allow for censoring, and are 0 where follow-up ended too soon."""
        if self.durations is None:
            return self.weights
        return self.mass * censoring_weights(self.horizon, self.durations, self.outcomes == 1, self.weights)

    @property
    def reaches_horizon(self) -> bool:
        """False for survival data in which nobody was followed that long, so that no rate by then can be known."""
        return self.durations is None or bool((self.durations >= self.horizon).any())

    @property
    def shortfall(self) -> str | None:
        """What these cases lack for a judgement, as a clause."""
        if len(self) < LEAST_CASES:
            rows = counted(len(self), "row")
            return f"only {rows} with both a prediction and an outcome, of the {LEAST_CASES} needed"
        if self.subjects is not None and self.units < LEAST_SUBJECTS:
            return f"only {counted(self.units, 'subject')}, of the {LEAST_SUBJECTS} needed"
        if self.task == "regression":
            return None if np.ptp(self.outcomes) else "the same outcome in every case"
        if self.task == "survival":
            events = int(self.events.sum())
            few = f"only {counted(events, 'event')} by the horizon, of the {LEAST_OF_EACH} needed"
            return few if events < LEAST_OF_EACH else None
        second = int(np.sort(np.bincount(self.outcomes, minlength=2))[-2])
        few = f"only {counted(second, 'case')} of the second commonest outcome, of the {LEAST_OF_EACH} needed"
        return few if second < LEAST_OF_EACH else None

    @property
    def full_notes(self) -> list[str]:
        if self.subjects is None:
            return list(self.notes)
        return [*self.notes, f"Intervals are those of resampling whole subjects, of whom there are {self.units:,}."]

    def at_most(self, most: int, seed: int, classes: np.ndarray | None = None) -> Self:
        """A sample of whole subjects. Given classes, a rare one gets more than its share."""
        if len(self) <= most:
            return self
        strata = np.zeros(len(self), int) if classes is None else classes.astype(int)
        return self.take(bounded(self.subject_codes, strata, most, np.random.default_rng(seed)))

    def take(self, places: np.ndarray) -> Self:
        """The cases at these places, or those where a mask is true."""
        return replace(
            self, **{name: part[places] for name, part in vars(self).items() if isinstance(part, np.ndarray)}
        )


def read_cases(table: Table, scale: Scale, classes: Sequence[str] = ()) -> Cases:
    """`classes` are those of other cases, with whose numbering these are to agree."""
    reader = RowReader(table, classes)
    return _completed(reader, _with_predictions(reader, _with_outcomes(reader), scale))


def cases_with_outcomes(table: Table) -> Cases:
    """Every row that has an outcome, for judging the data alone or fitting to it. The predictions are all 0."""
    reader = RowReader(table)
    return _completed(reader, _with_outcomes(reader))


def cases_with_predictions(table: Table, scale: Scale, classes: Sequence[str] = ()) -> Cases:
    """Every row that has a usable prediction. The outcomes are all 0."""
    reader = RowReader(table, classes)
    return _completed(reader, _with_predictions(reader, _blank(table), scale))


def subjects_at(table: Table, rows: np.ndarray) -> np.ndarray | None:
    name = table.schema.named("subject")
    return own_units(table.levels(name).codes[rows]) if name and table.has(name) else None


def own_units(codes: np.ndarray) -> np.ndarray:
    """Level codes numbered afresh from 0, with a new one for each row that has none."""
    return renumbered(np.where(codes < 0, -1 - np.arange(len(codes)), codes))


def probability_column(label: str) -> str:
    """Where the suite puts a class's probability when it has the model score the rows."""
    return f"probability of {label}"


def _blank(table: Table) -> Cases:
    schema, rows = table.schema, table.rows
    names_classes = any(column.kind == "category" for column in schema.having("prediction"))
    task: Task = schema.task or ("multiclass" if names_classes else "binary")
    return Cases(np.arange(rows), np.zeros(rows, int), np.zeros(rows), task, horizon=schema.horizon or 0)


def _with_outcomes(reader: RowReader) -> Cases:
    cases = replace(_blank(reader.table), outcomes=reader.outcomes(), durations=reader.durations())
    return replace(cases, labelled=int(reader.usable.sum()))


def _with_predictions(reader: RowReader, cases: Cases, scale: Scale) -> Cases:
    cases = replace(cases, scale=scale)
    if cases.task == "multiclass":
        cases = _with_classes(reader, cases, scale)
    else:
        name = reader.schema.named("prediction")
        values = reader.numbers(name, "prediction")
        if scale.kind != "score":
            fault = f"a prediction outside 0 to {scale.top:g}, which cannot be a {scale.kind}"
            reader.drop((values < 0) | (values > scale.top), fault, name, point_out=True)
        cases = replace(cases, predictions=values)
    reader.notes += scale.notes
    return cases


def _with_classes(reader: RowReader, cases: Cases, scale: Scale) -> Cases:
    schema, name = reader.schema, reader.schema.named("prediction")
    if (given := reader.class_scores()) is None:
        return replace(cases, predictions=reader.class_indices(name, "prediction"), scale=Scale("decision"))
    if scale.is_probability:
        totals = given.sum(axis=1)
        reader.drop(given.min(axis=1) < 0, "a negative probability")
        reader.drop(
            np.abs(totals / scale.top - 1) > ROUNDING, f"class probabilities that do not add up to {scale.top:g}"
        )
        given[reader.usable] /= totals[reader.usable, None]
    pairs = list(zip(schema.class_columns, schema.classes, strict=True))
    if any(column != probability_column(label) for column, label in pairs):
        read = ", ".join(f"{column} for {label}" for column, label in pairs)
        reader.notes.append(f"The probabilities are read from {read}.")
    predicted = reader.class_indices(name, "prediction") if reader.table.has(name) else given.argmax(axis=1)
    if unforeseen := len(reader.classes) - len(pairs):
        given = np.pad(given, ((0, 0), (0, unforeseen)))
    return replace(cases, predictions=predicted, probabilities=given if scale.is_probability else None)


def _completed(reader: RowReader, cases: Cases) -> Cases:
    cases = replace(cases, weights=reader.weights())
    if cases.weights is not None:
        reader.notes.append(f"Cases are weighted by {reader.schema.named('weight')}.")
    if not reader.usable.all():
        cases = cases.take(reader.usable)
    classes = list(reader.classes) if cases.task == "multiclass" else []
    return replace(cases, subjects=subjects_at(reader.table, cases.rows), classes=classes, notes=reader.notes)
