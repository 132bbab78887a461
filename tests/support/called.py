"""Studies of models that are plain functions, so that what they should do under any change is known."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tenure.evaluation.study import Study
from tenure.models.base import Model
from tenure.tables import propose_schema, read_table

TASKS = ["binary", "multiclass", "regression", "survival"]


class Formula(Model):
    """`signal` gives a number for each row, and the task says what prediction that becomes."""

    def __init__(self, signal, task="binary", inputs=("a", "b", "idle", "region")):
        self.signal, self.task, self.inputs, self.calls = signal, task, inputs, 0

    def predict(self, rows):
        self.calls += 1
        signal = np.asarray(self.signal(rows), float)
        if self.task == "multiclass":
            return softmax(np.outer(signal, [-1, 0, 1]), axis=1)
        return signal if self.task == "regression" else expit(signal)


def truth(rows):
    return 1.5 * rows.a.fillna(0) - rows.b.fillna(0) + (rows.region == "north")


def cases(task="binary", rows=600, seed=0, signal=truth):
    random = np.random.default_rng(seed)
    data = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "idle"])
    data["region"] = random.choice(["north", "south", "west"], rows)
    expected, luck = Formula(signal, task).predict(data), random.random(rows)
    if task == "multiclass":
        return data.assign(y=np.array(["high", "low", "mid"])[(luck[:, None] > expected.cumsum(axis=1)).sum(axis=1)])
    if task == "survival":
        due, lost = np.log(luck) / np.log1p(-expected), random.exponential(4, rows)
        return data.assign(y=(due <= lost).astype(int), followed=np.minimum(due, lost))
    return data.assign(y=expected + random.normal(size=rows) if task == "regression" else (luck < expected).astype(int))


def study_of(data, model=None, roles=None, **known):
    follow_up = {"duration": "followed", "horizon": 1} if "followed" in data else {}
    schema = propose_schema(data, target="y", prediction="p" if "p" in data else None, **follow_up, **(roles or {}))
    return Study(read_table(data, schema), model=model, **known)


def rows_of(listing):
    """A table's rows by their first cell, each as a dict by header."""
    return {row[0]: dict(zip(listing.headers, row, strict=True)) for row in listing.rows}
