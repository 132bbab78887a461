"""How often the default checks alarm on healthy batches, name a faulty column, and name an untouched one.

Usage: python -m benchmarks.alarms FAMILY REPEATS. `grid` has the tables and seeds of ../shared/tools/alarm_grid.py.
"""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial

import pandas as pd

from benchmarks import families
from benchmarks.shared import shared_tool
from tenure import Baseline

synthetic = shared_tool("synthetic")
SIZES = (100, 500, 5_000, 50_000)
SCENARIOS = (*synthetic.HEALTHY, *synthetic.FAULTS)
Maker = Callable[[int, list[int], str, int], pd.DataFrame]
FAMILIES: dict[str, tuple[Maker, dict[str, set[str]]]] = {
    "grid": (lambda rows, seed, scenario, _: synthetic.mixed_table(rows, seed, scenario), synthetic.FAULTS),
    "awkward": (partial(families.table, 20, True), families.FAULTS),
    "narrow": (partial(families.table, 5, False), families.FAULTS),
    "wide": (partial(families.table, 200, False), families.FAULTS),
}


def main(family: str, repeats: int) -> None:
    make, faults = FAMILIES[family]
    hits: Counter[tuple[int, str]] = Counter()
    false_alarms: Counter[str] = Counter()
    for repeat in range(repeats):
        baseline = Baseline.fit(make(10_000, [1, repeat], "healthy", repeat))
        for size in SIZES:
            for number, scenario in enumerate(SCENARIOS):
                report = baseline.check(make(size, [2, repeat, size, number], scenario, repeat))
                alarms = [signal for signal in report.signals if signal.verdict in ("warn", "fail")]
                named, touched = {name for alarm in alarms for name in alarm.columns}, faults.get(scenario, set())
                hits[size, scenario] += (
                    bool(named & touched) if touched else report.verdict not in ("pass", "inconclusive")
                )
                hits[size, "untouched"] += bool(touched and named - touched)
                false_alarms.update(
                    f"{signal.check} {'+'.join(signal.columns)}"
                    for signal in alarms
                    if set(signal.columns) - touched or not touched
                )
    print(f"{family}, {repeats:,} repeats")
    print(f"{'rows':>6}", *(f"{name:>12}" for name in (*SCENARIOS, "untouched")))
    for size in SIZES:
        shares = [hits[size, name] / repeats for name in SCENARIOS] + [hits[size, "untouched"] / repeats / len(faults)]
        print(f"{size:>6}", *(f"{share:>12.1%}" for share in shares))
    print("Commonest false alarms:", ", ".join(f"{name} ({count})" for name, count in false_alarms.most_common(10)))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
