"""A Model around an estimator that lives in this process."""

import copy
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd

from tenure.errors import Refused
from tenure.formats import one_line
from tenure.models.anatomy import dropped_by, parameters_of, spellings_in
from tenure.models.base import Declined, Model
from tenure.models.boosters import as_estimator, feature_names_of
from tenure.models.classes import arranged, checked, no_predictions, outcomes_named, positive_among
from tenure.models.frames import columns_in_order, columns_named, only, order_assumed
from tenure.models.spellings import Spelling, as_read_by_pandas
from tenure.schema import Schema

LONGEST_MESSAGE = 300


class Estimator(Model):
    """Anything fitted that has `predict`, `predict_proba` or `decision_function`. A misfit with the schema is Refused.

    `example` is the DataFrame that the data came from, if there was one. It shows the type of each category that the
    estimator itself does not reveal.
    """

    def __init__(self, estimator: Any, schema: Schema, example: pd.DataFrame | None = None) -> None:
        if not any(hasattr(estimator, method) for method in ("predict", "predict_proba", "decision_function")):
            raise Refused(f"A {type(estimator).__name__} is not a model: it has no predict method.")
        estimator = as_estimator(estimator, schema)
        self.estimator, self.schema = estimator, schema
        count = getattr(estimator, "n_features_in_", None)
        features = feature_names_of(estimator)
        self._takes_array = not features and count is not None
        if features:
            dropped = dropped_by(estimator)
            self._features = [feature for feature in features if feature not in dropped]
            self.inputs = columns_named(self._features, schema)
        else:
            self.inputs = self._features = columns_in_order(count, schema)
            self.assumptions = [order_assumed(self.inputs)]
        self._spellings = self._shown_by(example) | spellings_in(estimator, features or self._features)
        self._classes = list(getattr(estimator, "classes_", ())) if schema.task != "regression" else []
        self._named = outcomes_named(self._classes, schema) if self._classes else []
        self._positive = positive_among(self._named, schema) if self._named and schema.task != "multiclass" else None
        self.not_refittable = self._why_not_refittable()

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        if not len(rows):
            return no_predictions(self.schema)
        given = self._as_fitted(rows)
        with _refusing("score the rows", rows), warnings.catch_warnings():
            # Such as one for each unknown level, which stress tests bring about on purpose.
            warnings.simplefilter("ignore")
            return checked(self._predictions(given), len(rows), self.schema)

    def refit(self, rows: pd.DataFrame, outcomes: np.ndarray, seed: int) -> "Estimator":
        from sklearn.base import clone

        if self.not_refittable:
            raise Refused(self.not_refittable)
        given, spelled = self._as_fitted(rows), self._spelled(np.asarray(outcomes))
        refitted = copy.copy(self)
        with _refusing("be fitted again", rows), warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            fresh = clone(self.estimator)
            seeds = [name for name in fresh.get_params() if name.rpartition("__")[2] == "random_state"]
            fresh.set_params(**dict.fromkeys(seeds, int(seed) % 2**32)).fit(given, spelled)
        refitted.estimator = fresh
        refitted.warnings = sorted({_without_cells(each.category, str(each.message), rows) for each in raised})
        return refitted

    def parameters(self) -> Mapping[str, float]:
        return parameters_of(self.estimator, self._features)

    def _shown_by(self, example: pd.DataFrame | None) -> dict[str, Spelling]:
        shown = {}
        for name, feature in zip(self.inputs, self._features, strict=True):
            if example is None or name not in example or self.schema.column(name).kind != "category":
                continue
            if isinstance(example[name].dtype, pd.CategoricalDtype):
                shown[feature] = Spelling(list(example[name].cat.categories), "category")
            else:
                shown[feature] = Spelling(list(example[name].unique()))
        return shown

    def _as_fitted(self, rows: pd.DataFrame) -> pd.DataFrame | np.ndarray:
        rows, columns = only(rows, self.inputs), {}
        for name, feature in zip(self.inputs, self._features, strict=True):
            column, kind = rows[name], self.schema.column(name).kind
            if feature in self._spellings:
                column = self._spellings[feature].applied(column)
            elif kind == "category":
                column = as_read_by_pandas(column)
            elif kind == "text":
                # A table cannot tell empty text from none, and a vectoriser takes only the first.
                column = column.fillna("")
            columns[feature] = column
        frame = pd.DataFrame(columns)
        if not self._takes_array:
            return frame
        return frame.to_numpy(float if all(dtype.kind in "biuf" for dtype in frame.dtypes) else object)

    def _predictions(self, given: pd.DataFrame | np.ndarray) -> Any:
        model, is_multiclass = self.estimator, self.schema.task == "multiclass"
        if not self._classes:
            if hasattr(model, "predict_proba") and self.schema.task != "regression":
                raise Refused("The model does not say which class each probability is for. Is it fitted?")
            return model.predict(given)
        # A refitted copy may have seen only some of the classes.
        named = [self._named[self._classes.index(value)] for value in model.classes_]
        wanted = self.schema.classes if is_multiclass else [str(self._positive)]
        if hasattr(model, "predict_proba"):
            return arranged(np.asarray(model.predict_proba(given), float), named, wanted)
        if hasattr(model, "decision_function") and len(named) == 2 and not is_multiclass:
            return model.decision_function(given) * (1 if named[1] == self._positive else -1)
        return arranged(np.asarray(model.predict(given))[:, None] == np.asarray(model.classes_), named, wanted)

    def _spelled(self, outcomes: np.ndarray) -> np.ndarray:
        """As the estimator first had them, since class weights and scorers name the classes."""
        if not self._classes:
            return outcomes
        if self.schema.task == "multiclass":
            order = [self._named.index(name) for name in self.schema.classes]
        else:
            positive = self._named.index(str(self._positive))
            order = [1 - positive, positive]
        return np.array(self._classes)[order][outcomes.astype(int)]

    def _why_not_refittable(self) -> str | None:
        if not hasattr(self.estimator, "fit") or not hasattr(self.estimator, "get_params"):
            return Model.not_refittable
        if self.schema.task not in ("binary", "multiclass", "regression"):
            return "Only a model of a class or a value can be fitted again."
        parts = [self.estimator, *self.estimator.get_params().values()]
        if any(type(part).__name__ == "FrozenEstimator" for part in parts):
            return "Part of the model is frozen, so it cannot be fitted again as a whole."
        if self._classes and self.schema.task == "binary" and len(self._classes) != 2:
            return "The model does not have two classes, so it cannot be fitted again on a yes-or-no outcome."
        if self.schema.task == "multiclass" and set(self._named) != set(self.schema.classes):
            return "The data has a class that the model does not know, so it cannot be fitted again as it was."
        return None


@contextmanager
def _refusing(action: str, rows: pd.DataFrame) -> Iterator[None]:
    try:
        yield
    except (Refused, MemoryError):
        raise
    except Exception as error:
        raise Declined(f"The model could not {action}. {_without_cells(type(error), str(error), rows)}") from None


def _without_cells(kind: type, message: str, rows: pd.DataFrame) -> str:
    """The opening of a library's message, less any list of values and anything quoted from the rows."""
    cells = {cell for name in rows if rows[name].dtype.kind == "O" for cell in rows[name].unique()}
    opening = re.sub(r"\[.*(\]|$)", "[…]", message.strip().partition("\n")[0])
    opening = re.sub(r"""(['"])(.*?)\1""", lambda quote: "…" if quote[2] in cells else quote[0], opening)
    return f"{kind.__name__}: {one_line(opening)[:LONGEST_MESSAGE]}"
