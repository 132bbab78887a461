"""A Model behind a scoring endpoint: rows to MLflow's `dataframe_split`, and its `predictions` to numbers."""

from typing import Any

import numpy as np
import pandas as pd

from tenure.models.base import Model
from tenure.models.classes import arranged, checked, no_predictions, outcomes_named, positive_among
from tenure.models.endpoint import Endpoint
from tenure.models.frames import columns_in_order, columns_named, only
from tenure.models.spellings import as_read_by_pandas
from tenure.schema import Schema
from tenure.tables.levels import plain_label
from tenure.tables.outcomes import evident_positive, same_class


class Served(Model):
    """Nothing is sent until it is first used."""

    def __init__(self, endpoint: Endpoint, schema: Schema) -> None:
        self.endpoint, self.schema = endpoint, schema
        self._features = endpoint.inputs or columns_in_order(None, schema)

    @property
    def inputs(self) -> list[str]:  # type: ignore[override]
        return columns_named(self._features, self.schema)

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        columns = [self._cells(column) for _, column in only(rows, self.inputs).items()]
        batches, size = [no_predictions(self.schema)], self.endpoint.batch_rows
        for first in range(0, len(rows), size):
            data = list(zip(*(column[first : first + size] for column in columns), strict=True))
            request: dict[str, Any] = {"dataframe_split": {"columns": self._features, "data": data}}
            answer = self.endpoint.post(request | ({"params": self.endpoint.params} if self.endpoint.params else {}))
            predictions = answer.get("predictions") if isinstance(answer, dict) else answer
            if not isinstance(predictions, list) or len(predictions) != len(data):
                raise self.endpoint.refusal("did not answer with a list of predictions, one for each row.")
            try:
                numbers = self._numbers(predictions)
            except (TypeError, KeyError, OverflowError):
                raise self.endpoint.refusal("gave predictions that are not all of one form.") from None
            batches.append(checked(numbers, len(data), self.schema))
        return np.concatenate(batches)

    def _cells(self, column: pd.Series) -> list[Any]:
        name = str(column.name)
        kind, as_text = self.schema.column(name).kind, name in self.endpoint.text
        if kind == "category" and not as_text:
            column = self._typed(name, column)
        cells = [None if pd.isna(cell) else cell.isoformat() if kind == "time" else cell for cell in column.tolist()]
        # Written as 3.0, a whole number may be refused where the model's signature says long.
        cells = [
            int(cell) if type(cell) is float and cell.is_integer() and abs(cell) < 2**53 else cell for cell in cells
        ]
        return [None if cell is None else str(cell) for cell in cells] if as_text else cells

    def _typed(self, name: str, levels: pd.Series) -> pd.Series:
        """An encoder that is sent "1" for 1 may ignore it without a sign, so the choice is never guessed."""
        read = as_read_by_pandas(levels)
        if read.dtype.kind not in "iuf" or name in self.endpoint.numbers:
            return read
        if read.isna().all():
            return levels
        raise self.endpoint.refusal(
            f"may take the levels of {name} as numbers or as text. An administrator must list it under one of those."
        )

    def _numbers(self, predictions: list[Any]) -> Any:
        first, classes = predictions[0], self.endpoint.classes
        if isinstance(first, dict):
            if self.endpoint.output or len(first) == 1:
                field = self.endpoint.output or next(iter(first))
                predictions = [record[field] for record in predictions]
            elif all(same_class(plain_label(key), self.schema.classes) for key in first):
                predictions, classes = [[record[key] for key in first] for record in predictions], list(first)
            else:
                raise self.endpoint.refusal("gives several fields. An administrator must name one as its output.")
        if isinstance(predictions[0], list) and all(len(row) == 1 for row in predictions):
            predictions = [value for (value,) in predictions]
        if self.schema.task == "regression":
            return predictions
        if isinstance(predictions[0], list):
            return self._from_probabilities(predictions, classes)
        if self.schema.task == "multiclass" or all(type(value) is not float for value in predictions):
            return self._from_labels(predictions)
        return predictions

    def _from_probabilities(self, rows: list[list[Any]], classes: list[Any]) -> np.ndarray:
        if not classes and len(rows[0]) == 2 and evident_positive(self.schema.classes or ["0", "1"]):
            classes = [0, 1]
        if not classes:
            raise self.endpoint.refusal("gives a list for each row. An administrator must list its classes in order.")
        if any(len(row) != len(classes) or not all(type(cell) in (int, float) for cell in row) for row in rows):
            raise self.endpoint.refusal(f"did not give a probability for each of its {len(classes)} classes.")
        named = outcomes_named(classes, self.schema)
        wanted = self.schema.classes if self.schema.task == "multiclass" else [positive_among(named, self.schema)]
        return arranged(np.array(rows, float), named, wanted)

    def _from_labels(self, labels: list[Any]) -> Any:
        """MLflow serves `predict` unless it is told otherwise, so the answer is often a class."""
        named = {label: same_class(plain_label(label), self.schema.classes) for label in set(labels)}
        is_multiclass = self.schema.task == "multiclass"
        if None in named.values():
            if not is_multiclass and all(type(label) is int for label in named):
                return labels
            raise self.endpoint.refusal("gave a prediction that is neither a number nor one of the data's outcomes.")
        wanted = self.schema.classes if is_multiclass else [self.schema.positive]
        return [[named[label] == name for name in wanted] for label in labels]
