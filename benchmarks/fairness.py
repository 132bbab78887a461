"""False alarms and detection of the fairness check at its defaults, on simulated feeds.

    python -m benchmarks.fairness [FEEDS]

Each feed has a reference of its own, of 5,000 rows, and three groups of 60%, 25% and 15%. A sound year comes first.
Then the smallest group's true adverse impact ratio falls, for half a year.
"""

import sys

import numpy as np
import pandas as pd

from tenure import Baseline
from tenure.checks.fairness import Fairness
from tenure.periods import Unit
from tests.tenure.checks.applicants import ROLES, feed

# The unit, its days, the periods in a year, rows a period, the ratio while sound, and the ratio of the fault.
FEEDS: list[tuple[Unit, int | None, int, int, float, float]] = [
    ("month", None, 12, 100, 1, 0.6),
    ("month", None, 12, 500, 1, 0.7),
    ("month", None, 12, 500, 0.9, 0.7),
    ("month", None, 12, 5000, 1, 0.75),
    ("week", 7, 52, 100, 1, 0.7),
    ("day", 1, 365, 20, 1, 0.7),
]


def measure(unit: Unit, days: int | None, periods: int, rows: int, sound: float, faulty: float, feeds: int) -> str:
    verdicts = []
    for seed in range(feeds):
        baseline = Baseline.fit(feed([sound], 5000, seed, start="2024-01-01"), time="day", **ROLES)
        current = feed([sound] * periods + [faulty] * (periods // 2), rows, seed, days, "2025-01-06")
        verdicts.append([each.verdict for each in baseline.check(current, unit, [Fairness()]).results])
    assert not any("error" in each for each in verdicts)
    year, after = np.split(np.array(verdicts), [periods], axis=1)
    found = pd.DataFrame(after == "warn").cummax(axis=1).mean()
    shares = [
        (year == "warn").any(axis=1).mean(),
        (year == "pass").mean(),
        *(found[months * periods // 12 - 1] for months in (1, 3, 6)),
        (after == "pass").mean(),
    ]
    return f"| {rows:,} a {unit} | {sound:g} to {faulty:g} | {feeds} | {' | '.join(f'{each:.1%}' for each in shares)} |"


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 200
    print("| Rows | Ratio | Feeds | Sound years that alarm | Sound passes | Found by month 1 | 3 | 6 | Faulty passes |")
    for scenario in FEEDS:
        # Shorter periods take longer, and so get fewer feeds.
        print(measure(*scenario, feeds=max(round(count * (12 / scenario[2]) ** 0.6), 1)), flush=True)
