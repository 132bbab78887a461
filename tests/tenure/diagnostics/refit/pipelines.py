"""Data with a known truth, and pipelines fitted to it, for the tests and benchmarks of the diagnostics that refit."""

import warnings

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, Ridge

from tenure.evaluation.study import Study
from tenure.models.estimator import Estimator
from tenure.tables import read_table
from tests.tenure.diagnostics.trusted_models import CLASSES, ROLES, schema_of


def simulate(rows, seed=0, task="binary", weights=(1.2, -0.9, 0.6, 0), correlation=0.0, base=-0.5):
    """Features x0, x1 and so on, one for each weight, and the outcome y."""
    random = np.random.default_rng(seed)
    common = np.sqrt(correlation) * random.normal(size=(rows, 1))
    x = common + np.sqrt(1 - correlation) * random.normal(size=(rows, len(weights)))
    signal = x @ np.array(weights, float)
    if task == "regression":
        y = 50 + 10 * (signal + 1.2 * random.normal(size=rows))
    elif task == "multiclass":
        y = np.array(CLASSES)[(np.outer(signal, [-1, 0, 1]) + random.gumbel(size=(rows, 3))).argmax(axis=1)]
    else:
        y = np.where(random.random(rows) < expit(base + signal), "yes", "no")
    return pd.DataFrame(x, columns=[f"x{index}" for index in range(len(weights))]).assign(y=y)


def fitted(estimator, frame, inputs=None):
    known = frame[frame["y"].notna()]
    if estimator is None:
        estimator = Ridge() if frame["y"].dtype.kind == "f" else LogisticRegression(solver="newton-cholesky")
    with warnings.catch_warnings(action="ignore"):
        return estimator.fit(known[inputs or [name for name in frame if name not in ROLES]], known["y"])


def scored(model, frame):
    inputs = frame[model.feature_names_in_]
    if not hasattr(model, "classes_"):
        return frame.assign(p=model.predict(inputs))
    probabilities = model.predict_proba(inputs)
    if len(model.classes_) == 2:
        return frame.assign(p=probabilities[:, 1])
    return frame.assign(**{f"p_{label}": probabilities[:, index] for index, label in enumerate(model.classes_)})


def study_of(cases, model, training=None, **known):
    schema = schema_of(cases)
    if training is not None:
        known["training"] = read_table(scored(model, training), schema)
    return Study(read_table(cases, schema), model=Estimator(model, schema), **known)


def trained_on(frame, estimator=None, **known):
    """A study of the training data itself, with no predictions."""
    return study_of(frame, fitted(estimator, frame), split="training", **known)


def held_out(frame, estimator=None, give_training=True, **known):
    """A study of the second half of the rows, scored by a fit to the first."""
    training, cases = frame.iloc[: len(frame) // 2], frame.iloc[len(frame) // 2 :]
    model = fitted(estimator, training)
    return study_of(scored(model, cases), model, training if give_training else None, **known)
