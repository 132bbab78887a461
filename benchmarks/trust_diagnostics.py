"""False alarms, power, coverage and cost of the diagnostics of trust and of faults in the data.

Usage: python -m benchmarks.trust_diagnostics [REPEATS] [sound|faults|coverage|million]...
"""

import resource
import sys
import time
from collections import Counter, defaultdict

import numpy as np

from tenure.diagnostics.base import Study
from tenure.diagnostics.data_faults.dependence import Dependence
from tenure.diagnostics.trust.calibration import Calibration
from tenure.diagnostics.trust.recalibration import Recalibration
from tenure.diagnostics.trust.regions import Regions
from tenure.diagnostics.trust.subgroups import Subgroups
from tenure.diagnostics.trust.uncertainty import Uncertainty
from tests.tenure.diagnostics.trusted_models import KINDS, MODELS, simulate, study_of

THRESHOLDS = {"binary": 0.3, "scores": 620.0, "survival": 0.4}
# Cases, and the rows that each subject has.
SHAPES = ((200, 1), (1_000, 1), (5_000, 1), (1_000, 5))
SHOCKS = np.random.default_rng(0).normal(size=300)
FAULTS = {
    "slope halved": (Calibration, lambda frame, signal: signal / 2),
    "level up by 0.7": (Recalibration, lambda frame, signal: signal + 0.7),
    "reversed where x5 > 1": (Regions, lambda frame, signal: np.where(frame.x5 > 1, -signal, signal)),
    "no skill at the smallest site": (Subgroups, lambda frame, signal: np.where(frame.site == "west", 0, signal)),
    "a shock shared by each 10 rows": (Dependence, lambda frame, signal: signal + SHOCKS[frame.index // 10]),
}


def study(model: str, rows: int, seed: int, repeats: int = 1) -> Study:
    """Odd seeds are test sets, with their validation data."""
    known = {"split": "test", "validation": simulate(model, rows, seed + 10**7, repeats=repeats)} if seed % 2 else {}
    return study_of(simulate(model, rows, seed, repeats=repeats), threshold=THRESHOLDS.get(model), seed=seed, **known)


def sound(repeats: int) -> None:
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    seed = 0
    for model in MODELS:
        for rows, each in SHAPES:
            for _ in range(repeats):
                case = study(model, rows, seed := seed + 1, each)
                for kind in KINDS:
                    if not kind().not_run_because(case):
                        result = kind().evaluate(case)
                        verdicts[kind.key]["error" if result.warnings else result.verdict] += 1
                        if result.verdict in ("warn", "fail", "error") or result.warnings:
                            print(f"  {model}, {rows:,} x {each}, seed {seed}: {result.summary}", *result.warnings)
    for key, counts in verdicts.items():
        print(f"{key:14} {counts.total():,} runs:", ", ".join(f"{count:,} {name}" for name, count in counts.items()))


def faults(repeats: int) -> None:
    for name, (kind, truth) in FAULTS.items():
        for model in ("binary", "multiclass", "regression", "survival"):
            studies = (study_of(simulate(model, 3_000, seed, truth), seed=seed) for seed in range(repeats))
            found = sum(kind().evaluate(each).verdict in ("warn", "fail") for each in studies)
            print(f"{kind.key}, {name}, {model}: found in {found} of {repeats} samples of 3,000")


def coverage(repeats: int) -> None:
    for model in MODELS:
        cells = []
        for rows, each in SHAPES:
            results = [Uncertainty().evaluate(study(model, rows, seed, each)) for seed in range(repeats)]
            cells.append(
                f"{np.mean([r.metrics['coverage'].value for r in results if r.metrics]):.1%} at {rows:,} x {each}"
            )
        print(f"{model:11}", ", ".join(cells))


def million(_: int) -> None:
    for model in ("binary", "multiclass", "regression", "survival"):
        seconds: dict[str, list[float]] = defaultdict(list)
        for rows in (10_000, 100_000, 1_000_000):
            case = study(model, rows, 1)
            for kind in KINDS:
                started = time.process_time()
                verdict = kind().evaluate(case).verdict
                seconds[kind.key].append(time.process_time() - started)
                if verdict != "pass":
                    print(f"  {kind.key} at {rows:,}: {verdict}")
            del case
        _, small, large = np.sum(list(seconds.values()), axis=0)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{model}: 1M rows take {large / small:.1f} times as long as 100,000; peak so far {peak:.0f} MB")
        print("  CPU seconds at 1M:", ", ".join(f"{key} {spent[-1]:.1f}" for key, spent in seconds.items()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (sound, faults, coverage, million)}
    count = next((int(word) for word in sys.argv[1:] if word.isdigit()), 200)
    for chosen in [word for word in sys.argv[1:] if word in parts] or parts:
        parts[chosen](count)
