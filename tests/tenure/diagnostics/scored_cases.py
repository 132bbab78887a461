"""Cases scored by the true model, for each task."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tenure.diagnostics.suite import diagnose

ROLES = {
    "binary": {"prediction": "p"},
    "regression": {"prediction": "p"},
    "multiclass": {"class_probability": ["p_a", "p_b", "p_c"]},
    "survival": {"prediction": "p", "duration": "years", "horizon": 1},
}
TASKS = list(ROLES)


def scored(task="binary", rows=600, seed=0, strength=1.0, spread=1.0):
    """With a strength below 1, the outcome follows the inputs less than the model believes."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(0, spread, rows), rng.normal(size=rows)
    frame, believed = pd.DataFrame({"x": x, "z": z}), 1.5 * x
    true = strength * believed
    if task == "binary":
        return frame.assign(p=expit(believed - 0.5), y=rng.binomial(1, expit(true - 0.5)))
    if task == "regression":
        return frame.assign(p=believed, y=true + rng.normal(size=rows))
    if task == "survival":
        event, loss = rng.exponential(np.exp(-true)), rng.exponential(2, rows)
        risk = -np.expm1(-np.exp(believed))
        return frame.assign(p=risk, years=np.minimum(event, loss), y=(event <= loss).astype(int))
    given = softmax(np.outer(believed, [-1, 0, 1]), axis=1)
    drawn = (np.outer(true, [-1, 0, 1]) + rng.gumbel(size=(rows, 3))).argmax(axis=1)
    return frame.assign(p_a=given[:, 0], p_b=given[:, 1], p_c=given[:, 2], y=np.array(list("abc"))[drawn])


def report_of(diagnostic, rows, task="binary", **options):
    return diagnose(rows, diagnostics=[diagnostic], **{"target": "y", **ROLES[task], **options})


def judged(diagnostic, rows, task="binary", **options):
    (result,) = report_of(diagnostic, rows, task, **options).results
    return result


def width(metric):
    return metric.high - metric.low
