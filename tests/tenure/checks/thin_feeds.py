"""A year of 330 cases a month from each kind of model, sound or broken in known months."""

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from tenure import Baseline
from tenure.checks.calibration import Calibration
from tenure.checks.performance import Performance

ROWS, REFERENCE_ROWS = 330, 3_000
MONTHS = pd.date_range("2025-01-01", periods=12, freq="MS")
ROLES = {
    "probabilities": {"prediction": "p"},
    "points": {"prediction": "p"},
    "amounts": {"prediction": "p"},
    "classes": {"class_probability": ["p_a", "p_b", "p_c"]},
    "survival": {"prediction": "p", "duration": "years", "horizon": 1},
}


def cases(kind, random, rows, fault="sound"):
    """A `random` model's predictions belong to other cases. An `understated` one's outcome is 1.6 times as likely."""
    x = random.standard_normal(rows)
    true_x = random.permutation(x) if fault == "random" else x
    factor = 1.6 if fault == "understated" else 1
    if kind == "amounts":
        noise = random.gamma(0.25, 4, rows)
        return pd.DataFrame({"p": 100 * np.exp(0.5 * x), "y": factor * 100 * np.exp(0.5 * true_x) * noise})
    if kind == "classes":
        given, truth = (
            softmax(np.outer(each, [0, 0.8, -0.8]) - np.array([0, 1.5, 2.5]), axis=1) for each in (x, true_x)
        )
        truth[:, 1:] *= factor
        truth[:, 0] = np.maximum(1 - truth[:, 1:].sum(axis=1), 0)
        drawn = (random.random((rows, 1)) * truth.sum(axis=1, keepdims=True) > truth.cumsum(axis=1)).sum(axis=1)
        return pd.DataFrame(given, columns=ROLES[kind]["class_probability"]).assign(y=np.array(list("abc"))[drawn])
    if kind == "survival":
        event, lost = random.exponential(np.exp(3.1 - 0.8 * true_x) / factor), random.exponential(3, rows)
        years = np.minimum(event, lost).clip(max=2)
        return pd.DataFrame({"p": -np.expm1(-np.exp(0.8 * x - 3.1)), "years": years, "y": (event == years).astype(int)})
    happened = random.random(rows) < factor * expit(0.8 * true_x - 3.25)
    p = np.round(600 - 50 * x) if kind == "points" else expit(0.8 * x - 3.25)
    return pd.DataFrame({"p": p, "y": happened.astype(int)})


def dated(rows, random, start, days):
    return rows.assign(when=start + pd.to_timedelta(random.integers(0, days, len(rows)), unit="D"))


def baseline_and_feed(kind, faults, seed):
    """`faults` names the state of each month."""
    random = np.random.default_rng([23, list(ROLES).index(kind), seed])
    reference = dated(cases(kind, random, REFERENCE_ROWS), random, pd.Timestamp("2024-01-01"), 366)
    months = [
        dated(cases(kind, random, ROWS, fault), random, start, start.days_in_month)
        for start, fault in zip(MONTHS, faults, strict=False)
    ]
    return Baseline.fit(reference, target="y", time="when", **ROLES[kind]), pd.concat(months)


def verdicts(kind, faults, seed, unit="month"):
    """For each period: the month in which it ends, and whether either check fails and whether both pass."""
    baseline, feed = baseline_and_feed(kind, faults, seed)
    results = baseline.check(feed, unit, [Calibration(), Performance()]).results
    assert not any(each.verdict == "error" or each.warnings for each in results)
    table = pd.DataFrame([(each.period, each.verdict) for each in results], columns=["period", "verdict"])
    table = table.assign(fails=table.verdict == "fail", passes=table.verdict == "pass")
    table = table.groupby("period").agg({"fails": "any", "passes": "all"})
    ends = pd.DatetimeIndex(table.index) + pd.Timedelta(days=6 if unit == "week" else 0)
    return table.assign(month=12 * (ends.year - 2025) + ends.month)
