"""The rows that have a usable prediction and outcome, and an account of those that do not."""

from dataclasses import dataclass, field

import numpy as np

from tenure.checks.base import Reference
from tenure.checks.columns.subjects import one_row_each
from tenure.evaluation.subgroups import Group
from tenure.formats import counted
from tenure.schema import Schema
from tenure.stats.bounds import LARGEST
from tenure.tables import Table


@dataclass(frozen=True)
class Cases:
    """`observed` is boolean for a binary task. For a multiclass task both arrays index `classes`."""

    observed: np.ndarray
    predicted: np.ndarray
    classes: list[str] = field(default_factory=list)
    group: Group | None = None

    def __len__(self) -> int:
        return len(self.observed)

    def within(self, group: Group | None, places: np.ndarray | slice) -> "Cases":
        return Cases(self.observed[places], self.predicted[places], self.classes, group)


@dataclass(frozen=True)
class Scored:
    """A table's cases. `usable` marks the rows that they came from."""

    table: Table
    cases: Cases
    usable: np.ndarray
    labelled: int
    notes: list[str]
    # Rows that could be scored, but for another of the same subject.
    repeats: int = 0

    def groups(self, column: str) -> dict[Group, np.ndarray]:
        """Each subgroup's places among the cases, largest first."""
        if not self.table.has(column):
            return {}
        levels = self.table.levels(column)
        codes = levels.codes[self.usable] + 1
        counts = np.bincount(codes)
        places = np.split(np.argsort(codes, kind="stable").astype(np.int32), np.cumsum(counts)[:-1])
        labels = [None, *levels.labels]
        return {Group(column, labels[i]): places[i] for i in np.argsort(-counts, kind="stable") if counts[i]}


def columns_of(schema: Schema) -> tuple[str, str]:
    """The names of the prediction and the outcome. The first is empty where class probabilities stand in."""
    return schema.named("prediction") or "", schema.named("target") or ""


def prediction_columns(schema: Schema) -> list[str]:
    return [name] if (name := schema.named("prediction")) else schema.class_columns


def unscorable(schema: Schema) -> str | None:
    """Why predictions and outcomes of this shape cannot be compared."""
    prediction, target = columns_of(schema)
    if schema.task == "survival":
        return "A survival model's follow-up can end before its horizon, which only the diagnostics allow for."
    if schema.class_columns and not prediction:
        return None
    if not prediction or not target:
        return "This check needs a prediction column and an outcome column."
    kind = schema.column(prediction).kind
    if schema.task == "multiclass" and kind != "category":
        return f"{target} has several classes and none is marked positive, so {prediction} must hold a predicted class."
    if schema.task != "multiclass" and kind != "number":
        return f"{prediction} must hold numbers: a probability, a score or a predicted amount."
    return None


def are_probabilities(reference: Reference) -> bool:
    """Settled by the reference: a binary model whose predictions there ever leave 0 to 1 gives scores."""

    def settle() -> bool:
        values = _numbers(reference.table, columns_of(reference.schema)[0])
        return not (np.isfinite(values) & ((values < 0) | (values > 1))).any()

    return reference.schema.task == "binary" and reference.learn("are probabilities", settle)


def validated(reference: Reference) -> Scored:
    """The reference's own cases."""
    return reference.learn("scored", lambda: score(reference, reference.table))


def validated_places(reference: Reference, group: Group | None) -> np.ndarray | slice:
    if group is None:
        return slice(None)
    groups = reference.learn(("scored groups", group.column), lambda: validated(reference).groups(group.column))
    return groups.get(group, np.empty(0, int))


def validated_within(reference: Reference, group: Group | None) -> Cases:
    return validated(reference).cases.within(group, validated_places(reference, group))


def score(reference: Reference, table: Table) -> Scored:
    classes = known_classes(reference)
    observed, labelled, outcome_notes = _read_outcomes(reference, table, classes)
    predicted, valid, prediction_notes = read_predictions(reference, table, classes)
    usable, repeat_notes = without_repeats(reference, table, labelled & valid)
    if not usable.all():
        observed, predicted = observed[usable], predicted[usable]
    cases = Cases(observed, predicted, list(classes))
    notes = outcome_notes + prediction_notes + repeat_notes
    return Scored(table, cases, usable, int(labelled.sum()), notes, int((labelled & valid).sum()) - len(cases))


def without_repeats(reference: Reference, table: Table, usable: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """The usable rows with one kept for each subject, which makes them independent, and a note on the rest."""
    kept = one_row_each(table, usable, reference.seed)
    repeats = int(usable.sum() - kept.sum())
    note = f"One row of each subject is used, drawn with seed {reference.seed}. Left out: {counted(repeats, 'row')}."
    return kept, [note] if repeats else []


def known_classes(reference: Reference) -> dict[str, int]:
    """A number for each class that the reference has as an outcome or a prediction. Empty unless multiclass."""

    def collect() -> list[str]:
        table = reference.table
        names = [name for name in columns_of(reference.schema) if table.has(name)]
        foreseen = reference.schema.classes if reference.schema.class_columns else ()
        return sorted({*foreseen, *(label for name in names for label in table.levels(name).labels)})

    labels = reference.learn("classes", collect) if reference.schema.task == "multiclass" else []
    return {label: number for number, label in enumerate(labels)}


def read_predictions(
    reference: Reference, table: Table, classes: dict[str, int]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """The predictions, which of them are usable, and notes on the rest. New classes are added to `classes`."""
    name = columns_of(reference.schema)[0]
    if not name and reference.schema.class_columns:
        return _likeliest_classes(reference.schema, table, classes)
    if reference.schema.task == "multiclass":
        values = _class_numbers(table, name, classes)
        return values, values >= 0, _left_out(table, name, {"no prediction": values < 0})
    values = _numbers(table, name)
    missing, finite = np.isnan(values), np.abs(values) < LARGEST
    valid = (values >= 0) & (values <= 1) if are_probabilities(reference) else finite
    faults = {
        "no prediction": missing,
        "a prediction that is not a usable number": ~finite & ~missing,
        "a prediction outside 0 to 1, which cannot be a probability": finite & ~valid,
    }
    return values, valid, _left_out(table, name, faults)


def _likeliest_classes(
    schema: Schema, table: Table, classes: dict[str, int]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    likeliest, highest = np.zeros(table.rows, np.int32), np.full(table.rows, -np.inf)
    valid = np.ones(table.rows, bool)
    for label, name in zip(schema.classes, schema.class_columns, strict=False):
        given = _numbers(table, name)
        valid &= (given >= 0) & (given <= 1)
        likeliest[given > highest] = classes[label]
        highest = np.fmax(highest, given)
    lacking = int((~valid).sum())
    note = f"Left out: {counted(lacking, 'row')} without a probability from 0 to 1 for every class."
    return likeliest, valid, [note] if lacking else []


def _read_outcomes(
    reference: Reference, table: Table, classes: dict[str, int]
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    name = columns_of(reference.schema)[1]
    if reference.schema.task == "regression":
        values = _numbers(table, name)
        missing, valid = np.isnan(values), np.abs(values) < LARGEST
        faults = {"no outcome": missing, "an outcome that is not a usable number": ~valid & ~missing}
        return values, valid, _left_out(table, name, faults)
    binary = reference.schema.task == "binary"
    values = _class_numbers(table, name, {reference.schema.positive or "": 0} if binary else classes)
    return values == 0 if binary else values, values >= 0, _left_out(table, name, {"no outcome": values < 0})


def _numbers(table: Table, name: str) -> np.ndarray:
    return table.numbers(name) if table.has(name) else np.full(table.rows, np.nan)


def _class_numbers(table: Table, name: str, classes: dict[str, int]) -> np.ndarray:
    if not table.has(name):
        return np.full(table.rows, -1, np.int32)
    levels = table.levels(name)
    return levels.spread(np.array([classes.setdefault(label, len(classes)) for label in levels.labels], np.int32), -1)


def _left_out(table: Table, name: str, faults: dict[str, np.ndarray]) -> list[str]:
    if not table.has(name):
        return [f"These rows have no {name} column."]
    counts = {fault: int(rows.sum()) for fault, rows in faults.items()}
    return [f"Left out: {counted(count, 'row')} with {fault} ({name})." for fault, count in counts.items() if count]
