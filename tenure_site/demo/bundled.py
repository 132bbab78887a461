"""Two small models on data that comes with scikit-learn."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .trained import Trained


def biopsy_triage() -> Trained:
    """Wisconsin diagnostic breast cancer data (Wolberg, Street and Mangasarian, 1995)."""
    data = load_breast_cancer(as_frame=True)
    inputs = [f"mean {name}" for name in ("radius", "texture", "smoothness", "concavity", "symmetry")]
    cases = data.data[inputs].assign(diagnosis=data.target_names[data.target])
    training, held_out = train_test_split(cases, train_size=0.35, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(training[inputs], training["diagnosis"])
    return _trained(model, training, held_out, risk=lambda rows: model.predict_proba(rows[inputs])[:, 1])


def diabetes_progression() -> Trained:
    """Diabetes progression data (Efron, Hastie, Johnstone and Tibshirani, 2004)."""
    data = load_diabetes(as_frame=True, scaled=False)
    inputs = ["age", "bmi", "bp", "s3", "s5"]
    cases = data.data[inputs].assign(progression=data.target)
    training, held_out = train_test_split(cases, train_size=0.4, random_state=0)
    model = LinearRegression().fit(training[inputs], training["progression"])
    return _trained(model, training, held_out, predicted=lambda rows: model.predict(rows[inputs]))


def _trained(
    model: Any, training: pd.DataFrame, held_out: pd.DataFrame, **prediction: Callable[[pd.DataFrame], np.ndarray]
) -> Trained:
    parts = (training, *train_test_split(held_out, train_size=0.5, random_state=0))
    return Trained(model, *(part.assign(**prediction).round(5).rename_axis("patient").reset_index() for part in parts))
