"""Quality, feed and drift over whole years: false alarms by day, week and month, and thin periods that are pooled.

Usage: python -m benchmarks.column_years healthy|thin YEARS
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

from benchmarks.periods import START, feed
from tenure import Baseline
from tenure.checks.drift import Drift
from tenure.checks.feed import Feed
from tenure.checks.quality import Quality
from tenure.periods import Unit

UNITS: tuple[Unit, ...] = ("day", "week", "month")
# The weeks of reference, the rows in a week, and the standard deviation of a week's own level.
SETTINGS = [(52, 1_000, 0.0), (52, 40, 0.0), (52, 1_000, 0.2), (13, 1_000, 0.2)]
# The rows in a day, and the shift.
THIN = [(5, 0.7), (5, 1.5), (25, 0.7)]
HEALTHY_DAYS, MOVED_DAYS, FOLLOWED_DAYS = 60, 30, 30


def healthy(years: int) -> None:
    print("Years with a fail, and spells of alarm a year for each check.")
    names = ("weeks", "rows", "sway", "unit", "fail", "quality", "feed", "drift", "undecided")
    print(*(f"{name:>9}" for name in names))
    for number, (weeks, rows, sway) in enumerate(SETTINGS):
        counts: Counter[tuple[Unit, str]] = Counter()
        for year in range(years):
            data = feed(np.random.default_rng([number, year]), weeks + 52, rows, sway, seasons=False)
            data = data.drop(columns=["risk", "event"])
            is_later = data["at"] >= START + pd.Timedelta(weeks=weeks)
            baseline = Baseline.fit(data[~is_later], time="at", group=["site"])
            for unit in UNITS:
                results = baseline.check(data[is_later], unit, [Quality(), Feed(), Drift()]).results
                counts[unit, "fail"] += any(each.verdict in ("fail", "error") for each in results)
                for check in names[5:8]:
                    alarmed = [each.verdict in ("warn", "fail") for each in results if each.check == check]
                    counts[unit, check] += np.count_nonzero(np.diff(alarmed, prepend=0) == 1)
                undecided = [each.verdict == "inconclusive" for each in results if each.check == "drift"]
                counts[unit, "undecided"] += np.mean(undecided)
        for unit in UNITS:
            fail, *spells, share = (counts[unit, name] / years for name in names[4:])
            cells = [weeks, rows, sway, unit, f"{fail:.0%}", *(f"{each:.2f}" for each in spells), f"{share:.1%}"]
            print(*(f"{cell:>9}" for cell in cells), flush=True)


def _days(rng: np.random.Generator, first: int, days: int, rows: int) -> pd.DataFrame:
    day = np.repeat(np.arange(first, first + days), rows)
    numbers = {f"x{number}": rng.standard_normal(len(day)) for number in range(5)}
    return pd.DataFrame(numbers | {"at": START + pd.to_timedelta(day, unit="D")})


def thin(repeats: int) -> None:
    print(f"A shift that lasts {MOVED_DAYS} days, after {HEALTHY_DAYS} healthy ones. Days are medians.")
    print(*(f"{name:>9}" for name in ("rows", "shift", "found", "after", "ends in", "at most")))
    for number, (rows, shift) in enumerate(THIN):
        delays, recoveries = [], []
        for repeat in range(repeats):
            rng = np.random.default_rng([number, repeat])
            baseline = Baseline.fit(_days(rng, 0, 365, rows), time="at")
            later = _days(rng, 365, HEALTHY_DAYS + MOVED_DAYS + FOLLOWED_DAYS, rows)
            later.loc[HEALTHY_DAYS * rows : (HEALTHY_DAYS + MOVED_DAYS) * rows - 1, "x0"] += shift
            results = baseline.check(later, "day", [Drift()]).results[HEALTHY_DAYS:]
            days = np.flatnonzero([any("x0" in signal.columns for signal in each.signals) for each in results]) + 1
            if len(days) and days[0] <= MOVED_DAYS:
                delays.append(days[0])
                recoveries.append(max(0, days[-1] - MOVED_DAYS) + 1)
        cells = [rows, shift, f"{len(delays) / repeats:.0%}", np.median(delays), np.median(recoveries), max(recoveries)]
        print(*(f"{cell:>9}" for cell in cells))


if __name__ == "__main__":
    {"healthy": healthy, "thin": thin}[sys.argv[1]](int(sys.argv[2]))
