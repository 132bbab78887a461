"""Predictions and outcomes with a known truth, for the tests and benchmarks of the outcome checks."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tenure import Baseline
from tenure.checks.base import Reference, Window
from tenure.schema import Column, Schema
from tenure.tables import read_table

SITES = ["north", "south", "east", "west"]
CLASSES = ["a", "b", "c", "d"]
MODELS = ("binary", "rare", "scores", "multiclass", "regression", "skewed")


def simulate(model, rows, seed, level=0.0, slope=1.0, noise=0.0, mix=0.0, spread=1.0, site=None):
    """A sound model, unless given a fault.

    `level` and `slope` bend the truth away from the prediction, `noise` is the share of outcomes that belong to some
    other case, and `site` confines these to one site. `mix` and `spread` move the cases and leave the model sound.
    """
    random = np.random.default_rng(seed)
    sites = random.choice(4, rows, p=[0.4, 0.3, 0.2, 0.1])
    struck = np.ones(rows, bool) if site is None else sites == SITES.index(site)
    x, other = mix + spread * random.normal(size=(2, rows))
    truth = np.where(struck, level + slope * np.where(random.random(rows) < noise, other, x), x)
    if model == "multiclass":
        guess = np.digitize(x, [-0.5, 0.5, 1.3])
        right = random.random(rows) < np.array([0.95, 0.85, 0.7, 0.5])[guess]
        actual = (np.digitize(truth, [-0.5, 0.5, 1.3]) + np.where(right, 0, random.integers(1, 4, rows))) % 4
        p, y = (pd.Categorical.from_codes(codes, CLASSES) for codes in (guess, actual))
    elif model == "regression":
        p, y = 10 * x, 10 * truth + 6 * random.normal(size=rows)
    elif model == "skewed":
        p, y = 100 * np.exp(0.7 * x), 100 * np.exp(0.7 * truth + 0.8 * random.normal(size=rows) - 0.32)
    else:
        base = -4.5 if model == "rare" else -1.7
        p = np.round(600 + 40 * x) if model == "scores" else expit(base + 1.3 * x)
        y = pd.Categorical.from_codes((random.random(rows) < expit(base + 1.3 * truth)).astype(int), ["no", "yes"])
    band = pd.Categorical.from_codes(random.integers(0, 8, rows), list("12345678"))
    return pd.DataFrame({"p": p, "y": y, "site": pd.Categorical.from_codes(sites, SITES), "band": band})


def reference_of(frame, positive="yes"):
    """Numbers are amounts, classes predicted by name are multiclass, and the rest is binary."""
    kinds = {name: "number" if pd.api.types.is_float_dtype(frame[name]) else "category" for name in frame}
    roles = {"p": "prediction", "y": "target"}
    columns = tuple(Column(name=name, kind=kind, role=roles.get(name, "group")) for name, kind in kinds.items())
    binary = (kinds["p"], kinds["y"]) == ("number", "category")
    return Reference(read_table(frame, Schema(columns=columns, positive=positive if binary else None)))


def window_of(reference, frame):
    return Window(read_table(frame, reference.schema))


def judge(check, reference, frame):
    result = check.evaluate(reference, window_of(reference, frame))
    assert not result.warnings
    return result


def weeks(model, noises, first=0, rows=2_000, seed=0, **fault):
    """Each week has its own share of outcomes that belong to some other case."""
    monday = pd.Timestamp("2024-01-01")
    return pd.concat(
        simulate(model, rows, [first, week, seed], noise=noise, **fault).assign(
            day=monday + pd.to_timedelta(7 * (first + week) + np.arange(rows) % 7, unit="D")
        )
        for week, noise in enumerate(noises)
    )


def fitted(model, noises, seed=0):
    return Baseline.fit(weeks(model, noises, seed=seed), target="y", prediction="p", time="day", group=["site"])
