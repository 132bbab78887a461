"""How often the diagnostic suite alarms on sound models, whether its intervals cover, and how it scales.

Usage: python -m benchmarks.diagnostic_suite alarms [MODELS]      of each task, from predictions alone
       python -m benchmarks.diagnostic_suite callable [MODELS]    with the model, refittable except for survival
       python -m benchmarks.diagnostic_suite coverage [MODELS]    of conformal intervals and class sets
       python -m benchmarks.diagnostic_suite scale [TASK]...      100,000 rows against 1,000,000
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks.diagnostic_worlds import TASKS, World, fitted
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.fairness.subgroups import Subgroups
from tenure.diagnostics.reliability.calibration import Calibration
from tenure.diagnostics.reliability.uncertainty import Uncertainty
from tenure.diagnostics.suite import SuiteReport, diagnose
from tenure.diagnostics.threshold import Threshold

SIZES = (300, 1_000, 3_000, 10_000)
SPLITS = ("external", "validation", "test")
# A fifth of the cases are alerted. Without any agreed limit, a threshold cannot pass.
AGREED = {"most_alerts_per_100": 35}
TRAINING_ROWS = 4_000
CONFIRMING_ROWS = 200_000
SCALES = (100_000, 1_000_000)
PROGRAM = (sys.executable, "-m", "benchmarks.diagnostic_suite")


def judged(task: str, seed: int, with_model: bool) -> tuple[str, SuiteReport, bool]:
    """Sizes, splits and kinds of model come round in cycles that share no factor.

    A fitted model need not be sound. The last item says that it failed, and is miscalibrated on many fresh cases too.
    """
    world, rows, split = World(task, seed), SIZES[seed % len(SIZES)], SPLITS[seed % len(SPLITS)]
    kind = "the true law" if task == "survival" else "boosted trees" if seed % 5 == 4 else "linear"
    training = world.sample(TRAINING_ROWS)
    model = fitted(world, training, kind == "boosted trees")
    cases, others = world.scored(world.sample(rows), model), {"training": world.scored(training, model)}
    if split != "validation":
        others["validation"] = world.scored(world.sample(rows), model)
    options = world.options() | {"model": model if with_model else None, "split": split, "seed": seed}
    if task != "multiclass":
        cases, options["aside"] = world.stressed(cases, model), ["stressed"]
    chosen = [Threshold(**AGREED) if each is Threshold else each() for each in DIAGNOSTICS.values()]
    report = diagnose(cases, diagnostics=chosen, answers={"plausible:effects": "yes"}, **others, **options)
    if report.verdict != "fail":
        return kind, report, False
    fresh = world.scored(world.sample(CONFIRMING_ROWS), model)
    again = diagnose(fresh, diagnostics=[Calibration(), Subgroups()], **world.options())
    return kind, report, again.verdict == "fail"


def alarms(models: int, with_model: bool) -> None:
    verdicts: dict[str, Counter[str]] = defaultdict(Counter)
    blamed, ran, confirmed = Counter[str](), set[str](), 0
    for task, seed in product(TASKS, range(models)):
        kind, report, is_faulty = judged(task, seed, with_model)
        confirmed += is_faulty
        for name in ("all", task, kind, f"{report.rows:,} rows"):
            verdicts[name][report.verdict] += 1
        for result in report.results:
            ran.add(result.check)
            if result.verdict != "pass":
                blamed[f"{result.check} {result.verdict}"] += 1
            if result.verdict not in ("pass", "inconclusive") or result.warnings:
                print(task, seed, kind, report.rows, result.check, result.summary, *result.warnings, file=sys.stderr)
    for name, counts in verdicts.items():
        print(f"{name:14} {shares(counts)}")
    print(f"{confirmed} of those that failed are miscalibrated on {CONFIRMING_ROWS:,} fresh cases too")
    print(f"{len(ran)} diagnostics ran. Not passed: {', '.join(f'{name} {n}' for name, n in blamed.most_common())}")


def coverage(models: int) -> None:
    for task in TASKS:
        found = []
        for rows in SIZES[:3]:
            held = []
            for seed in range(models):
                world = World(task, seed)
                cases = world.scored(world.sample(rows), world)
                report = diagnose(cases, diagnostics=[Uncertainty()], seed=seed, **world.options())
                held += [figure.value for key, figure in report.metrics.items() if key == "coverage"]
            found.append(f"{np.mean(held):.1%} at {rows:,} rows ({len(held)} models)")
        print(f"{task:11} {', '.join(found)}")


def shares(verdicts: Counter[str]) -> str:
    kinds = ("fail", "warn", "insufficient", "error", "inconclusive", "pass")
    return f"{verdicts.total()} models: " + ", ".join(
        f"{kind} {verdicts[kind]} ({verdicts[kind] / verdicts.total():.1%})" for kind in kinds
    )


def large_world(task: str) -> World:
    return World(task, 0, numbers=18, visits=3)


def write(task: str, rows: int, folder: Path) -> None:
    world = large_world(task)
    for name, count in (("data", rows), ("training", rows // 4), ("validation", rows // 4)):
        world.scored(world.sample(count), world).to_parquet(folder / f"{name}.parquet")


def run(task: str, folder: Path) -> None:
    """Libraries are loaded by a small run first, since their fixed cost would flatter the ratio."""
    world = large_world(task)
    diagnose(world.scored(world.sample(600), world), **world.options())
    others = {name: folder / f"{name}.parquet" for name in ("training", "validation")}
    start = time.process_time()
    report = diagnose(folder / "data.parquet", split="external", **others, **world.options())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    print(json.dumps([time.process_time() - start, peak, len(report.results), report.verdict]))


def scale(tasks: list[str]) -> None:
    """Each step has a process of its own, so that the peak is that run's."""
    for task in tasks:
        times = []
        for rows in SCALES:
            with tempfile.TemporaryDirectory() as folder:
                subprocess.run([*PROGRAM, "write", task, str(rows), folder], check=True)
                output = subprocess.check_output([*PROGRAM, "run", task, folder])
            seconds, peak, count, verdict = json.loads(output)
            times.append(seconds)
            print(f"{task:11} {rows:>9,} rows {seconds:6.1f} CPU s {peak:5,.0f} MB, {count} diagnostics, {verdict}")
        print(f"{task:11} ratio {times[1] / times[0]:.1f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [("alarms" | "callable") as mode, *models]:
            alarms(int(models[0]) if models else 100, with_model=mode == "callable")
        case ["coverage", *models]:
            coverage(int(models[0]) if models else 200)
        case ["scale", *tasks]:
            scale(tasks or list(TASKS))
        case ["write", task, rows, folder]:
            write(task, int(rows), Path(folder))
        case ["run", task, folder]:
            run(task, Path(folder))
        case _:
            sys.exit(__doc__)
