"""A small table of loans, and a pipeline to fit on it."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder


def loans(levels=("a", "b", "c"), classes=(0, 1)):
    random = np.random.default_rng(0)
    grade, size = random.integers(3, size=150), random.normal(size=150)
    bad = (size + 2 * (grade == 1) + random.normal(size=150) > 0.7).astype(int)
    return pd.DataFrame({"size": size, "grade": [levels[i] for i in grade], "y": [classes[i] for i in bad]})


def encoding(columns=("grade",), last=None):
    columns = columns if callable(columns) else list(columns)
    first = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), columns), remainder="passthrough")
    return make_pipeline(first, LogisticRegression() if last is None else last)
