"""Cases with a known truth."""

import numpy as np
import pandas as pd
from scipy.special import expit

from tenure import Guard


def inputs(rows, seed):
    random = np.random.default_rng([seed, rows])
    return random, pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "c"])


def amounts(rows=2000, seed=0):
    random, cases = inputs(rows, seed)
    return cases.assign(p=2 * cases.a - cases.b, y=2 * cases.a - cases.b + random.normal(size=rows))


def events(rows=4000, seed=0, level=-0.5):
    """`p` is the true probability."""
    random, cases = inputs(rows, seed)
    risk = expit(2 * cases.a - cases.b + level)
    return cases.assign(p=risk, y=(random.random(rows) < risk).astype(int))


def patients(rows=2000, seed=0):
    """Weight follows height, lactate is always measured, and the pulse often is not."""
    random = np.random.default_rng(seed)
    height, lactate = random.normal(170, 10, rows), random.lognormal(0, 0.7, rows)
    risk = expit(np.log(lactate) - 1)
    return pd.DataFrame(
        {
            "height": height,
            "weight": height - 100 + random.normal(0, 4, rows),
            "lactate": lactate,
            "pulse": np.where(random.random(rows) < 0.2, np.nan, random.normal(80, 12, rows)),
            "ward": random.choice(["north", "south", "NA"], rows),
            "smoker": random.integers(2, size=rows),
            "p": risk,
            "y": (random.random(rows) < risk).astype(int),
        }
    )


ORDINARY = {"height": 172, "weight": 71.0, "lactate": 1.1, "pulse": 80, "ward": "north", "smoker": 0, "p": 0.3}


def fit(cases, **options):
    return Guard.fit(cases, **{"target": "y", "prediction": "p"} | options)
