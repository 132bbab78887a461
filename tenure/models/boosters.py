"""The native boosters of XGBoost and LightGBM, which `train` returns, in the shape of a scikit-learn estimator."""

import re
from typing import Any

import numpy as np

from tenure.schema import Schema

# What LightGBM calls the columns of an array.
UNNAMED = re.compile(r"Column_\d+")


class NativeBooster:
    """It gives one number a row: the probability of the positive outcome, a value or a risk."""

    def __init__(self, booster: Any) -> None:
        self.booster, self.is_xgboost = booster, _library_of(booster) == "xgboost"
        self.n_features_in_ = booster.num_features() if self.is_xgboost else booster.num_feature()
        self.feature_names_in_ = (booster.feature_names if self.is_xgboost else booster.feature_name()) or []

    def predict(self, rows: Any) -> np.ndarray:
        return np.asarray(self.booster.inplace_predict(rows) if self.is_xgboost else self.booster.predict(rows))


class MulticlassBooster(NativeBooster):
    """Both libraries number the classes from 0."""

    def __init__(self, booster: Any, classes: int) -> None:
        super().__init__(booster)
        self.classes_ = list(range(classes))

    def predict_proba(self, rows: Any) -> np.ndarray:
        given = self.predict(rows)
        # The objective multi:softmax gives only the likeliest class.
        return np.eye(len(self.classes_))[given.astype(int)] if given.ndim == 1 else given


def as_estimator(model: Any, schema: Schema) -> Any:
    if type(model).__name__ != "Booster" or _library_of(model) not in ("xgboost", "lightgbm"):
        return model
    return MulticlassBooster(model, len(schema.classes)) if schema.task == "multiclass" else NativeBooster(model)


def feature_names_of(estimator: Any) -> list[str]:
    names = [str(name) for name in getattr(estimator, "feature_names_in_", ())]
    return [] if all(map(UNNAMED.fullmatch, names)) else names


def _library_of(model: Any) -> str:
    return type(model).__module__.partition(".")[0]
