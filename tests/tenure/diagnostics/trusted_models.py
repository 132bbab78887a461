"""Models with a known truth, for the tests and benchmark of the diagnostics of trust and of faults in the data."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tenure.diagnostics.data_faults.dependence import Dependence
from tenure.diagnostics.data_faults.leakage import Leakage
from tenure.diagnostics.data_faults.reuse import Reuse
from tenure.diagnostics.data_faults.shared_rows import SharedRows
from tenure.diagnostics.data_faults.shortcuts import Shortcuts
from tenure.diagnostics.fairness.subgroups import Subgroups
from tenure.diagnostics.reliability.calibration import Calibration
from tenure.diagnostics.reliability.recalibration import Recalibration
from tenure.diagnostics.reliability.regions import Regions
from tenure.diagnostics.reliability.uncertainty import Uncertainty
from tenure.evaluation.study import Study
from tenure.schema import Column, Schema
from tenure.tables import read_table

KINDS = (Calibration, Recalibration, Regions, Uncertainty, Subgroups, SharedRows, Leakage, Shortcuts, Dependence, Reuse)
MODELS = ("binary", "rare", "scores", "multiclass", "labels", "regression", "skewed", "survival")
CLASSES = ("a", "b", "c")
SITES = ["north", "south", "east", "west"]
HORIZON = 5.0
ROLES = {"y": "target", "p": "prediction", "site": "group", "followed": "duration", "person": "subject", "at": "time"}
ROLES |= {"id": "id"} | {f"p_{name}": "class_probability" for name in CLASSES}


def simulate(model, rows, seed, truth=None, repeats=1):
    """A sound model, unless `truth(frame, signal)` bends the real signal away from the predicted one.

    With `repeats`, each person has that many identical rows, which is as dependent as rows can be.
    """
    random = np.random.default_rng(seed)
    count = rows // repeats
    frame = pd.DataFrame(random.normal(size=(count, 5)), columns=["x1", "x2", "x3", "x4", "x5"])
    frame["site"] = pd.Categorical.from_codes(random.choice(4, count, p=[0.4, 0.3, 0.2, 0.1]), SITES)
    signal = (0.9 * frame.x1 + 0.7 * frame.x2 - 0.5 * frame.x3 + 0.3 * frame.x4).to_numpy()
    real = signal if truth is None else np.asarray(truth(frame, signal))
    frame = frame.assign(**predicted_and_observed(model, signal, real, random))
    if repeats > 1:
        frame = frame.assign(person=[f"{seed}-{n}" for n in range(count)]).loc[frame.index.repeat(repeats)]
    return frame.reset_index(drop=True)


def predicted_and_observed(model, signal, real, random):
    count = len(signal)
    if model in ("multiclass", "labels"):
        said, true = (softmax(np.column_stack([part, 0 * part + 0.3, -part]), axis=1) for part in (signal, real))
        y = pd.Categorical.from_codes((random.random((count, 1)) > true.cumsum(axis=1)[:, :2]).sum(axis=1), CLASSES)
        if model == "labels":
            return {"y": y, "p": pd.Categorical.from_codes(said.argmax(axis=1), CLASSES)}
        return {"y": y} | {f"p_{name}": column for name, column in zip(CLASSES, said.T, strict=True)}
    if model == "regression":
        return {"p": 10 * signal, "y": 10 * real + 8 * random.normal(size=count)}
    if model == "skewed":
        return {"p": 100 * np.exp(signal / 2), "y": 100 * np.exp(real / 2 + 0.8 * random.normal(size=count) - 0.32)}
    if model == "survival":
        times, ends = random.exponential(12 / np.exp(0.7 * real)), random.uniform(0, 14, count)
        risks = -np.expm1(-HORIZON * np.exp(0.7 * signal) / 12)
        return {"p": risks, "y": yes_or_no(times <= ends), "followed": np.minimum(times, ends)}
    base = -4 if model == "rare" else -1.2
    p = np.round(600 + 40 * signal) if model == "scores" else expit(base + signal)
    return {"p": p, "y": yes_or_no(random.random(count) < expit(base + real))}


def yes_or_no(events):
    return pd.Categorical.from_codes(np.asarray(events).astype(int), ["no", "yes"])


def schema_of(frame, **roles):
    def column(name):
        role = (ROLES | roles).get(name, "aside" if name.startswith("member") else "input")
        kind = "number" if pd.api.types.is_float_dtype(frame[name]) else "category"
        return Column(name=name, kind={"time": "time", "id": "text", "subject": "text"}.get(role, kind), role=role)

    classes = () if frame.y.dtype.kind == "f" else tuple(frame.y.astype("category").cat.categories)
    return Schema(
        columns=tuple(map(column, frame)),
        positive="yes" if len(classes) == 2 else None,
        classes=classes,
        horizon=HORIZON if "followed" in frame else None,
    )


def study_of(frame, roles=None, training=None, validation=None, **known):
    schema = schema_of(frame, **(roles or {}))
    others = {"training": training, "validation": validation}
    tables = {name: read_table(other, schema) for name, other in others.items() if other is not None}
    return Study(read_table(frame, schema), **tables, **known)


def judge(diagnostic, frame, **known):
    study = study_of(frame, **known)
    assert diagnostic.not_run_because(study) is None
    result = diagnostic.evaluate(study)
    assert result.verdict != "error", result.summary
    assert not result.warnings
    return result
