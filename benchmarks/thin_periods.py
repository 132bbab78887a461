"""False alarms, misses and recovery of the outcome checks on thin periods, for each kind of model.

Usage: python -m benchmarks.thin_periods [REPEATS] [month|week|day]... [KIND]...

A broken feed is sound for six months and then broken for six. A mended one is understated, and then sound.
"""

import sys

import numpy as np

from tests.tenure.checks.thin_feeds import ROLES, verdicts

# Each unit runs once in so many repeats, since a year of days is slow.
UNITS = {"month": 1, "week": 2, "day": 10}
COLUMNS = ("sound: years that fail", "periods that pass", "random: by month 3", "pass", "understated: by 6", "pass")


def line(kind: str, unit: str, repeats: int) -> list[float]:
    sound = [verdicts(kind, ["sound"] * 12, seed, unit) for seed in range(repeats)]
    shares = [
        np.mean([each.fails.any() for each in sound]),
        np.mean([each.passes[each.month > 3].mean() for each in sound]),
    ]
    for fault, by_month in (("random", 9), ("understated", 12)):
        feeds = [verdicts(kind, ["sound"] * 6 + [fault] * 6, seed, unit) for seed in range(repeats)]
        shares.append(np.mean([each.fails[each.month.between(7, by_month)].any() for each in feeds]))
        shares.append(np.mean([each.passes[each.month > 7].mean() for each in feeds]))
    mended = [verdicts(kind, ["understated"] * 6 + ["sound"] * 6, seed, unit) for seed in range(repeats)]
    return [*shares, np.mean([each.fails[each.month == 10].mean() for each in mended])]


if __name__ == "__main__":
    repeats, named = int(sys.argv[1]) if len(sys.argv) > 1 else 200, sys.argv[2:]
    print(f"{'':26}", *COLUMNS, "mended: fails in month 4", sep="   ")
    for unit in [each for each in UNITS if each in named] or UNITS:
        for kind in [each for each in ROLES if each in named] or ROLES:
            count = max(repeats // UNITS[unit], 1)
            print(f"{kind:14}{unit:6}{count:4}", *(f"{share:16.1%}" for share in line(kind, unit, count)), flush=True)
