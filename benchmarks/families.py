"""Seeded tables of other shapes and widths, with the faults of the shared grid."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import ndtr

# The columns that an alarm must name, per fault.
FAULTS = {
    "shift": {"shifted"},
    "unit": {"scaled"},
    "missing": {"shifted"},
    "new_level": {"category"},
    "correlation": {"first", "second"},
}
Draw = Callable[[np.random.Generator, int], np.ndarray]


def levels(count: int, power: float) -> Draw:
    names = np.array([f"level_{number}" for number in range(count)], dtype=object)
    weights = np.arange(1, count + 1) ** -power
    return lambda rng, rows: names[rng.choice(count, rows, p=weights / weights.sum())]


def gappy(rng: np.random.Generator, rows: int) -> np.ndarray:
    return np.where(rng.random(rows) < 0.2, np.nan, rng.gamma(2, size=rows))


# Each draw, and the standard deviation that sizes a shift in it. Cauchy has none, and takes its scale.
USUAL: list[tuple[Draw, float]] = [
    (lambda rng, rows: rng.standard_normal(rows), 1),
    (lambda rng, rows: rng.lognormal(0, 1, rows), 2.16),
    (lambda rng, rows: rng.exponential(size=rows), 1),
    (lambda rng, rows: rng.poisson(3, rows), 0),
    (levels(12, 1.5), 0),
]
AWKWARD: list[tuple[Draw, float]] = [
    (lambda rng, rows: rng.standard_t(3, rows), 1.73),
    (lambda rng, rows: rng.random(rows), 0.289),
    (lambda rng, rows: rng.standard_normal(rows) + 6 * (rng.random(rows) < 0.3), 2.93),
    (lambda rng, rows: rng.laplace(size=rows), 1.41),
    (lambda rng, rows: rng.logistic(size=rows), 1.81),
    (lambda rng, rows: rng.standard_cauchy(rows), 1),
    (lambda rng, rows: rng.pareto(1.5, rows), 0),
    (lambda rng, rows: rng.beta(0.5, 0.5, rows), 0),
    (lambda rng, rows: rng.normal(50, 12, rows).round(), 0),
    (lambda rng, rows: (rng.random(rows) < 0.01) * rng.lognormal(3, 2, rows), 0),
    (lambda rng, rows: rng.negative_binomial(1, 0.05, rows), 0),
    (lambda rng, rows: rng.random(rows) < 0.02, 0),
    (gappy, 1.41),
    (levels(200, 0), 0),
    (levels(1000, 1.3), 0),
]


def table(width: int, awkward: bool, rows: int, seed: list[int], scenario: str, repeat: int) -> pd.DataFrame:
    """`negligible` moves the continuous columns with a finite variance by 0.02 SD, and `shift` one by 0.5 SD."""
    rng = np.random.default_rng(seed)
    draws = AWKWARD if awkward else USUAL
    nudge = 0.02 if scenario == "negligible" else 0
    first, noise = rng.standard_normal((2, rows))
    second = (-0.8 if scenario == "correlation" else 0.8) * first + 0.6 * noise
    shifted, spread = draws[repeat % 5 if awkward else 0]
    columns = {
        "first": np.exp(first + nudge) if awkward else first + nudge,
        "second": np.round(5 * ndtr(second + nudge)) if awkward else second + nudge,
        "shifted": shifted(rng, rows) + spread * (0.5 if scenario == "shift" else 0),
        "scaled": rng.weibull(0.7 if awkward else 2, rows) * (1000 if scenario == "unit" else 1 + nudge / 2),
        "category": levels(8, 2.0)(rng, rows),
    }
    for number in range(width - len(columns)):
        draw, spread = draws[number % len(draws)]
        values = draw(rng, rows)
        if nudge and spread:
            # A column with a floor is scaled, since adding to it would empty its lowest values.
            values = (
                values + nudge * spread if np.nanmin(values) < 0 else values * (1 + nudge * spread / np.nanmean(values))
            )
        columns[f"other{number}"] = values
    if scenario == "missing":
        columns["shifted"][rng.random(rows) < 0.3] = np.nan
    elif scenario == "new_level":
        columns["category"][rng.random(rows) < 0.1] = "unseen"
    return pd.DataFrame(columns)
