"""Two small models on data that comes with scikit-learn. Each gives its held-out cases, scored, in two halves."""

import pandas as pd
from sklearn.datasets import load_breast_cancer, load_diabetes
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

Halves = tuple[pd.DataFrame, pd.DataFrame]


def biopsy_cases() -> Halves:
    """Wisconsin diagnostic breast cancer data (Wolberg, Street and Mangasarian, 1995)."""
    data = load_breast_cancer(as_frame=True)
    inputs = [f"mean {name}" for name in ("radius", "texture", "smoothness", "concavity", "symmetry")]
    cases = data.data[inputs].assign(diagnosis=data.target_names[data.target])
    training, held_out = train_test_split(cases, train_size=0.35, random_state=0)
    model = make_pipeline(StandardScaler(), LogisticRegression())
    model.fit(training[inputs], training["diagnosis"] == "malignant")
    return _halves(held_out.assign(risk=model.predict_proba(held_out[inputs])[:, 1].round(5)))


def diabetes_cases() -> Halves:
    """Diabetes progression data (Efron, Hastie, Johnstone and Tibshirani, 2004)."""
    data = load_diabetes(as_frame=True, scaled=False)
    inputs = ["age", "bmi", "bp", "s3", "s5"]
    cases = data.data[inputs].assign(progression=data.target)
    training, held_out = train_test_split(cases, train_size=0.4, random_state=0)
    model = LinearRegression().fit(training[inputs], training["progression"])
    return _halves(held_out.assign(predicted=model.predict(held_out[inputs]).round(1)))


def _halves(cases: pd.DataFrame) -> Halves:
    first, second = train_test_split(cases.rename_axis("patient").reset_index(), train_size=0.5, random_state=0)
    return first, second
