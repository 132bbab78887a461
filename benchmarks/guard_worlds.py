"""Simulated validation data with a known truth, for the guard's benchmarks."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.special import expit

World = Callable[[np.random.Generator, int], pd.DataFrame]


def named(values: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(values).add_prefix("x")


def amounts(noise: str) -> World:
    def draw(random: np.random.Generator, rows: int) -> pd.DataFrame:
        cases = named(random.normal(size=(rows, 4)))
        mean = 2 * cases.x0 - cases.x1
        errors = random.standard_t(2, rows) if noise == "heavy" else random.normal(size=rows)
        spread = 0.5 + cases.x2.abs() if noise == "uneven" else 1
        return cases.assign(p=0.7 * mean + 1 if noise == "biased" else mean, y=mean + spread * errors)

    return draw


def events(fault: str) -> World:
    """`truth` is the event's real probability, and is no input."""

    def draw(random: np.random.Generator, rows: int) -> pd.DataFrame:
        cases = named(random.normal(size=(rows, 4)))
        log_odds = cases.x0 - 0.7 * cases.x1 - (3 if fault == "rare" else 0.5)
        claimed = {"overconfident": 2 * log_odds + 1, "bent": log_odds + 0.8 * log_odds.abs()}.get(fault, log_odds)
        truth = expit(log_odds)
        return cases.assign(p=expit(claimed), truth=truth, y=(random.random(rows) < truth).astype(int))

    return draw


def inputs(family: str) -> World:
    def draw(random: np.random.Generator, rows: int) -> pd.DataFrame:
        normal = random.normal(size=(rows, {"wide": 200, "one column": 1}.get(family, 8)))
        if family in ("correlated", "skewed", "awkward"):
            normal = 0.6 * normal + 0.8 * random.normal(size=(rows, 1))
        values = {"skewed": np.exp(normal), "heavy": random.standard_t(2, normal.shape)}.get(family, normal)
        cases = named(values)
        if family == "awkward":
            cases = cases.assign(
                x1=np.where(normal[:, 1] < 1, 0, np.exp(normal[:, 1])),
                x2=random.poisson(np.exp(normal[:, 2] / 2)),
                x3=(normal[:, 3] > 2).astype(int),
                x4=cases.x4.mask(random.random(rows) < 0.2),
                x5=[f"c{code}" for code in np.minimum(random.zipf(1.7, rows), 500)],
                x6=random.uniform(18, 90, rows).round(),
                x7=normal[:, 0] ** 2 + 0.1 * normal[:, 7],
            )
        return cases.assign(p=normal[:, 0], y=normal[:, 0] + random.normal(size=rows))

    return draw
