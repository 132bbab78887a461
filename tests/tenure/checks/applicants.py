"""Predictions for groups of people with a known truth, for the tests and the benchmark of the fairness check."""

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

GROUPS = {"a": 0.6, "b": 0.25, "c": 0.15}
SPREAD = 1.3
# Seven in ten are approved, below the threshold.
APPROVED = 0.7
THRESHOLD = float(expit(SPREAD * ndtri(APPROVED) - 1.5))
ROLES = {"prediction": "p", "protected": ["origin"], "favourable": "below", "threshold": THRESHOLD}


def applicants(rows, seed, ratio=1.0, shift=0.0, groups=GROUPS):
    """`ratio` is the true adverse impact ratio of group c, and `shift` moves everyone, in standard deviations."""
    random = np.random.default_rng(seed)
    origin = random.choice(list(groups), rows, p=list(groups.values()))
    gap = ndtri(APPROVED) - ndtri(APPROVED * ratio)
    risk = random.normal(size=rows) + shift + gap * (origin == "c")
    return pd.DataFrame({"origin": origin, "p": expit(SPREAD * risk - 1.5)})


def feed(ratios, rows, seed, days=None, start="2025-01-01", **options):
    """A month for each ratio, or else a period of so many days."""
    firsts = pd.date_range(start, periods=len(ratios), freq=f"{days}D" if days else "MS")
    parts = zip(firsts, ratios, strict=True)
    return pd.concat(
        applicants(rows, [seed, day.toordinal()], ratio, **options).assign(day=day) for day, ratio in parts
    )
