"""How often the calibration, performance and estimate checks alarm, and how often their intervals cover the truth.

Usage: python -m benchmarks.outcome_alarms [REPEATS] [healthy|faults|coverage|million|swings]...

Each repeat draws a new 10,000-row reference. Every batch has two subgroup columns, of four and eight levels.
"""

import sys
import time
from collections import Counter, defaultdict

import numpy as np
import pandas as pd

from tenure.checks.base import Reference
from tenure.checks.calibration import Calibration
from tenure.checks.estimate import EstimatedPerformance
from tenure.checks.performance import Performance
from tenure.results import Metric, Result
from tests.tenure.checks.simulated_models import MODELS, fitted, judge, reference_of, simulate, weeks, window_of

CHECKS = (Calibration(), Performance(), EstimatedPerformance())
REFERENCE_ROWS = 10_000
# Each size runs once in so many repeats, since large batches are slow and their verdicts hardly vary.
SIZES = {100: 1, 500: 1, 5_000: 2, 50_000: 10}
NEGLIGIBLE = {"level": 0.03, "slope": 0.98, "noise": 0.005}
FAULTS = {
    "level up": {"level": 0.7},
    "slope halved": {"slope": 0.5},
    "40% mismatched": {"noise": 0.4},
    "one site up": {"level": 1.0, "site": "east"},
}


def results(reference: Reference, batch: pd.DataFrame) -> list[Result]:
    window = window_of(reference, batch)
    found = [check.evaluate(reference, window) for check in CHECKS if not check.unsuited(reference.schema)]
    assert not any(result.verdict == "error" or result.warnings for result in found)
    return found


def grid(title: str, repeats: int, sizes: dict[int, int], fault: dict, alarms: tuple[str, ...]) -> None:
    print(f"\n{title}\n{'':12}", *(f"{size:>16,}" for size in sizes))
    for number, model in enumerate(MODELS):
        alarmed: dict[int, list[bool]] = defaultdict(list)
        others: Counter[tuple[int, str]] = Counter()
        for repeat in range(repeats):
            reference = reference_of(simulate(model, REFERENCE_ROWS, [1, number, repeat]))
            for size in (size for size, every in sizes.items() if repeat % every == 0):
                found = results(reference, simulate(model, size, [2, number, repeat, size], **fault))
                alarmed[size].append(any(result.verdict in alarms for result in found))
                others.update({(size, "insufficient") for result in found if result.verdict == "insufficient"})
        cells = (f"{np.mean(seen):.1%} of {len(seen):,}" for seen in alarmed.values())
        print(f"{model:12}", *(f"{cell:>16}" for cell in cells), dict(others) or "", flush=True)


def healthy(repeats: int) -> None:
    grid("Healthy batches that warn or fail", repeats, SIZES, {}, ("warn", "fail"))


def faults(repeats: int) -> None:
    for name, fault in FAULTS.items():
        grid(f"Batches that fail: {name}", max(repeats // 10, 1), {100: 1, 500: 1, 5_000: 2}, fault, ("fail",))


def metrics(reference: Reference, batch: pd.DataFrame) -> dict[str, Metric]:
    return {key: metric for result in results(reference, batch) for key, metric in result.metrics.items()}


def coverage(repeats: int) -> None:
    """A measure's truth is its value on two million rows. An estimate's truth is what its batch's outcomes show."""
    print("\nIntervals that cover the truth, at 100, 500 and 5,000 rows")
    for model, fault in [*((model, {}) for model in MODELS), ("binary", {"level": 0.4, "slope": 0.7})]:
        population = simulate(model, 2_000_000, 3, **fault)[["p", "y"]]
        truth = metrics(reference_of(population), population)
        covered: dict[str, dict[int, list[bool]]] = defaultdict(lambda: defaultdict(list))
        for repeat in range(max(repeats // 2, 1)):
            reference = reference_of(simulate(model, REFERENCE_ROWS, [4, repeat], **fault)[["p", "y"]])
            for size in (100, 500, 5_000):
                found = metrics(reference, simulate(model, size, [5, repeat, size], **fault)[["p", "y"]])
                for key, metric in found.items():
                    true = found.get(key.removeprefix("estimated_")) if "estimated" in key else truth[key]
                    if true and None not in (true.value, metric.low) and key != "unfamiliar_predictions":
                        # A sound model's ECE is 0, which even two million rows overstate.
                        value = 0 if key == "ece" and not fault else true.value
                        covered[key][size].append(metric.low <= value <= metric.high)
        print(model, fault or "")
        for key, by_size in covered.items():
            print(f"  {key:24}", *(f"{np.mean(by_size[size]):7.1%}" for size in sorted(by_size)), flush=True)


def million(_: int) -> None:
    print("\nA negligible departure, with a million rows in both reference and batch: verdict and CPU seconds")
    for model in MODELS:
        reference, batch = reference_of(simulate(model, 10**6, 6)), simulate(model, 10**6, 7, **NEGLIGIBLE)
        cells = []
        for check in (check for check in CHECKS if not check.unsuited(reference.schema)):
            start = time.process_time()
            cells.append(f"{check.key} {judge(check, reference, batch).verdict} {time.process_time() - start:.1f}")
        print(f"{model:12}", *cells, sep="   ", flush=True)


def swings(repeats: int) -> None:
    """A week's share of mismatched outcomes is 25% ± 15 points. After twelve such weeks come three of 80%."""
    print("\nWeeks that fail performance: ordinary, the same with most_swing = 1, the first bad one, any of the three")
    for number, model in enumerate(("binary", "multiclass", "regression")):
        for known in (9, 26):
            allowed, unallowed = [], []
            for repeat in range(max(repeats // 10, 1)):
                noises = np.random.default_rng([8, number, known, repeat]).normal(0.25, 0.15, known + 12).clip(0, 1)
                baseline = fitted(model, noises[:known], repeat)
                rows = weeks(model, [*noises[known:], 0.8, 0.8, 0.8], known, seed=repeat)
                for failed, check in ((allowed, Performance()), (unallowed, Performance(most_swing=1))):
                    failed.append([each.verdict == "fail" for each in baseline.check(rows, "week", [check]).results])
            fails = np.array(allowed)
            shares = (fails[:, :12], np.array(unallowed)[:, :12], fails[:, 12], fails[:, 12:].any(axis=1))
            print(f"{model:12}{known:3} weeks", *(f"{share.mean():8.1%}" for share in shares), flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (healthy, faults, coverage, million, swings)}
    for name in sys.argv[2:] or parts:
        parts[name](int(sys.argv[1]) if len(sys.argv) > 1 else 1_000)
