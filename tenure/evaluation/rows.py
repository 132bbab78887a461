"""Reads outcomes and predictions from a table, and accounts for each row that cannot be used."""

from collections.abc import Sequence

import numpy as np

from tenure.errors import Refused
from tenure.formats import counted
from tenure.schema import Schema
from tenure.stats.bounds import LARGEST
from tenure.tables import Table

# The first release stored lengths of time as seconds, whatever the horizon was in.
_FAR = 1000


def prediction_columns(schema: Schema) -> list[str]:
    return [name] if (name := schema.named("prediction")) else schema.class_columns


def has_predictions(table: Table) -> bool:
    columns = table.schema.class_columns
    return table.has(table.schema.named("prediction")) or (bool(columns) and all(map(table.has, columns)))


def unscorable(schema: Schema) -> str | None:
    """Why predictions and outcomes of this shape cannot be compared."""
    prediction, target = schema.named("prediction"), schema.named("target")
    if schema.class_columns:
        return None
    if not prediction or not target:
        return "This check needs a prediction column and an outcome column."
    kind = schema.column(prediction).kind
    if schema.task == "multiclass" and kind != "category":
        return f"{target} has several classes and none is marked positive, so {prediction} must hold a predicted class."
    if schema.task != "multiclass" and kind != "number":
        return f"{prediction} must hold numbers: a probability, a score or a predicted amount."
    return None


class RowReader:
    """Reads one column after another, and notes each dropped row under the first fault that it has."""

    def __init__(self, table: Table, classes: Sequence[str] = ()) -> None:
        self.table = table
        self.schema = table.schema
        self.usable = np.ones(table.rows, bool)
        self.notes: list[str] = []
        self.classes = {label: index for index, label in enumerate(classes or self.schema.classes)}

    def drop(self, faulty: np.ndarray, fault: str, column: str | None = None, *, point_out: bool = False) -> None:
        dropped = np.flatnonzero(faulty & self.usable)
        if not len(dropped):
            return
        note = f"Left out: {counted(len(dropped), 'row')} with {fault}{f' ({column})' if column else ''}."
        if column and not self.table.has(column):
            note = f"These rows have no {column} column."
        elif point_out:
            note += f" {'It' if len(dropped) == 1 else 'The first'} is row {dropped[0] + 1:,} of these."
        self.notes.append(note)
        self.usable[dropped] = False

    def numbers(self, name: str | None, noun: str) -> np.ndarray:
        is_number = name and self.table.has(name) and self.schema.column(name).kind == "number"
        values = self.table.numbers(name) if name and is_number else np.full(self.table.rows, np.nan)
        self.drop(np.isnan(values), f"no {noun}", name)
        self.drop(np.abs(values) >= LARGEST, f"an unusable {noun}", name)
        return values

    def class_indices(self, name: str | None, noun: str) -> np.ndarray:
        indices = np.full(self.table.rows, -1)
        if name and self.table.has(name):
            levels = self.table.levels(name)
            known = [self.classes.setdefault(label, len(self.classes)) for label in levels.labels]
            indices = levels.spread(np.array(known, int), -1)
        self.drop(indices < 0, f"no {noun}", name)
        return indices

    def outcomes(self) -> np.ndarray:
        target = self.schema.named("target")
        if self.schema.task == "regression":
            return self.numbers(target, "outcome")
        indices = self.class_indices(target, "outcome")
        if self.schema.task == "multiclass":
            return indices
        return (indices == self.classes.get(self.schema.positive or "", -2)).astype(int)

    def durations(self) -> np.ndarray | None:
        if self.schema.task != "survival":
            return None
        name = self.schema.named("duration")
        durations = self.numbers(name, "follow-up time")
        self.drop(durations < 0, "a negative follow-up time", name)
        times, horizon = durations[self.usable & (durations > 0)], self.schema.horizon or 0
        if not self.schema.duration_unit and len(times) and times.min() > horizon and np.median(times) > _FAR * horizon:
            raise Refused(
                f"The follow-up times in {name} are over {_FAR:,} times the horizon of {horizon:.10g}, so they seem to "
                "be in another unit, such as seconds. State the unit of the horizon, as under Change the columns."
            )
        return durations

    def weights(self) -> np.ndarray | None:
        if (name := self.schema.named("weight")) is None:
            return None
        if not self.table.has(name):
            self.notes.append(f"These rows have no {name} column, so each counts once.")
            return None
        weights = self.numbers(name, "weight")
        self.drop(weights <= 0, "a weight that is not above 0", name)
        return weights

    def class_scores(self) -> np.ndarray | None:
        """A column for each class, where the table has them all. Rows that are dropped hold 0."""
        columns = self.schema.class_columns
        if not columns or not all(map(self.table.has, columns)):
            return None
        if self.schema.class_question:
            raise Refused(self.schema.class_question)
        given = np.column_stack([self.numbers(column, "probability") for column in columns])
        given[~self.usable] = 0
        return given
