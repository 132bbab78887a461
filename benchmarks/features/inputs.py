"""The files that the features are given. No other benchmark or test uses them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

ROLES = {"id": "claim", "time": "reported", "prediction": "score", "target": "fraud", "group": "line"}
LINES = ["motor", "home", "travel", "pet", "marine"]


class Scale(NamedTuple):
    rows: int
    columns: int
    models: int
    failure_modes: int


SCALES = {"small": Scale(1_000, 20, 10, 10), "large": Scale(50_000, 1_000, 300, 200)}


def claims(rows: int, month: str, columns: int = 20) -> pd.DataFrame:
    """A month of insurance claims. `score` is the true probability of fraud."""
    start = pd.Timestamp(month)
    rng = np.random.default_rng([rows, start.toordinal()])
    doubt = rng.normal(size=rows)
    score = 1 / (1 + np.exp(2 - doubt))
    seconds = np.sort(rng.integers(0, start.days_in_month * 86_400, rows))
    named = {
        "claim": [f"C{start:%y%m}-{number}" for number in range(rows)],
        "reported": start + pd.to_timedelta(seconds, unit="s"),
        "line": rng.choice(LINES, rows, p=[0.4, 0.3, 0.15, 0.1, 0.05]),
        "handler": rng.choice([f"Desk {number}" for number in range(60)], rows),
        "amount": np.exp(7 + 0.4 * doubt + rng.normal(size=rows)).round(2),
        "days_to_report": np.where(rng.random(rows) < 0.08, np.nan, rng.poisson(np.exp(1 + 0.3 * doubt))),
        "score": score.round(5),
        "fraud": (rng.random(rows) < score).astype(int),
    }
    kinds = (
        lambda: rng.gamma(2, 50, rows).round(2),
        lambda: rng.poisson(3, rows),
        lambda: (0.2 * doubt + rng.normal(size=rows)).round(4),
        lambda: rng.choice(["yes", "no", ""], rows),
    )
    others = {f"signal_{number}": kinds[number % len(kinds)]() for number in range(columns - len(named))}
    return pd.DataFrame(named | others)


def inventory(count: int, family: str) -> pd.DataFrame:
    """Live models, each of which depends on an earlier one."""
    return pd.DataFrame(
        {
            "name": f"{family} {number}",
            "purpose": f"Ranks {LINES[number % 5]} claims of region {number} for a second look by the fraud desk.",
            "owner": "owner",
            "team": "Modelling",
            "stage": "live",
            "tier": ["high", "medium", "low"][number % 3],
            "last review": f"2025-{1 + number % 12:02}-15",
            "depends on": f"{family} {number // 2}" if number else "",
            "data sources": f"Claims feed {number % 20}",
        }
        for number in range(count)
    )


def failure_modes(count: int) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "failure_mode": f"Field {number} of the claim arrives late or not at all",
            "effect": "A doubtful claim is paid without a second look.",
            "cause": f"The {LINES[number % 5]} system changes its export.",
            "severity": 1 + number % 10,
            "occurrence": 1 + number % 7,
            "detection": 1 + number % 9,
        }
        for number in range(count)
    )


def saved(rows: pd.DataFrame, path: Path) -> Path:
    rows.to_csv(path, index=False)
    return path
