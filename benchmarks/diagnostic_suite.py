"""How often the diagnostic suite alarms on sound models, and how it scales.

Usage: python benchmarks/diagnostic_suite.py alarms [REPEATS]      from predictions alone
       python benchmarks/diagnostic_suite.py callable [REPEATS]    with the model, refittable except for survival
       python benchmarks/diagnostic_suite.py scale [TASK]...       100,000 rows against 1,000,000
"""

import json
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from tenure.diagnostics.suite import diagnose

TASKS = ("binary", "multiclass", "regression", "survival")
CLASSES = np.array(["a", "b", "c"])
SIZES = (300, 1_000, 3_000, 10_000)
TRAINING_ROWS = 4_000
SCALES = (100_000, 1_000_000)


class World:
    """A population with a known law: skewed and related inputs, some of no use, and sometimes repeated subjects."""

    def __init__(self, task: str, seed: int, numbers: int | None = None, visits: int | None = None) -> None:
        self.task, self.random, self.drawn = task, np.random.default_rng([TASKS.index(task), seed]), 0
        self.numbers = [f"x{place}" for place in range(numbers or self.random.integers(4, 9))]
        self.feature_names_in_ = [*self.numbers, "channel", "sex"]
        effects = self.random.uniform(0.5, 1, len(self.numbers)) * self.random.choice([-1, 1], len(self.numbers))
        effects[-1] = 0
        self.effects = effects / np.linalg.norm(effects) * self.random.uniform(0.9, 1.8)
        self.base = self.random.uniform(-2.2, 0)
        self.visits = visits or self.random.choice([1, 1, 1, 3])

    def predict(self, rows: pd.DataFrame) -> np.ndarray:
        signal = rows[self.numbers].fillna(0).to_numpy() @ self.effects + 0.4 * (rows.channel == "web").to_numpy()
        if self.task == "multiclass":
            return special.softmax(np.outer(signal, [-1, 0, 1]) + np.array([0, 0.3, self.base / 2]), axis=1)
        if self.task == "survival":
            return -np.expm1(-np.exp(np.minimum(0.7 * signal + self.base / 2 - 0.5, 3)))
        return special.expit(signal + self.base) if self.task == "binary" else 10 + signal

    def sample(self, rows: int) -> pd.DataFrame:
        random, who = self.random, np.arange(rows) // self.visits

        def alike_within_subjects() -> np.ndarray:
            return (random.normal(size=rows)[who] + random.normal(size=rows)) / np.sqrt(2)

        frame = pd.DataFrame({name: alike_within_subjects() for name in self.numbers})
        frame["x0"], frame["x1"] = np.expm1(frame.x0 / 2) * 1.7, 0.8 * frame.x1 + 0.4 * frame.x2
        frame["channel"] = random.choice(["web", "branch", "phone"], rows, p=[0.5, 0.35, 0.15])
        frame["sex"] = random.choice(["F", "M"], rows)[who]
        frame["case"], frame["who"] = self.drawn + np.arange(rows), self.drawn + who
        frame["day"] = np.datetime64("2025-01-01") + random.integers(0, 365, rows).astype("timedelta64[D]")
        self.drawn += rows
        truth, noise = self.predict(frame), alike_within_subjects()
        luck = special.ndtr(noise)
        if self.task == "multiclass":
            return frame.assign(y=CLASSES[(luck[:, None] > truth.cumsum(axis=1)[:, :2]).sum(axis=1)])
        if self.task == "survival":
            event, loss = np.log1p(-luck) / np.log1p(-truth), random.exponential(3, rows)
            return frame.assign(y=(event <= loss).astype(int), years=np.minimum(event, loss))
        return frame.assign(y=(luck < truth).astype(int) if self.task == "binary" else truth + noise)

    def scored(self, frame: pd.DataFrame, model: Any) -> pd.DataFrame:
        given = getattr(model, "predict_proba", model.predict)(frame[self.feature_names_in_])
        if self.task == "multiclass":
            return frame.assign(**{f"p_{name}": given[:, place] for place, name in enumerate(CLASSES)})
        return frame.assign(p=given[:, 1] if given.ndim == 2 else given)

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"target": "y", "id": "case", "time": "day", "group": ["sex"]}
        options |= {"subject": "who"} if self.visits > 1 else {"ignore": ["who"]}
        if self.task == "multiclass":
            return options | {"class_probability": [f"p_{name}" for name in CLASSES]}
        if self.task == "survival":
            options |= {"duration": "years", "horizon": 1}
        cuts = {"threshold": 11} if self.task == "regression" else {"threshold": 0.3, "bands": [0.15, 0.3, 0.5]}
        return options | cuts | {"prediction": "p"}


def fitted(world: World, training: pd.DataFrame) -> Any:
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    if world.task == "survival":
        return world
    columns = make_column_transformer(
        (SimpleImputer(), world.numbers), (OneHotEncoder(handle_unknown="ignore"), ["channel", "sex"])
    )
    last = Ridge() if world.task == "regression" else LogisticRegression()
    return make_pipeline(columns, last).fit(training[world.feature_names_in_], training.y)


def alarms(repeats: int, with_model: bool) -> None:
    everything: Counter[str] = Counter()
    for task in TASKS:
        verdicts, blamed = Counter(), Counter()
        for seed in range(repeats):
            world, rows = World(task, seed), SIZES[seed % len(SIZES)]
            training = world.sample(TRAINING_ROWS)
            model = fitted(world, training)
            others = {"training": world.scored(training, model)}
            if is_external := seed % 3 == 0:
                others["validation"] = world.scored(world.sample(rows), model)
            report = diagnose(
                world.scored(world.sample(rows), model),
                model=model if with_model else None,
                split="external" if is_external else "validation",
                seed=seed,
                **others,
                **world.options(),
            )
            verdicts[report.verdict] += 1
            for result in report.results:
                if result.verdict != "pass":
                    blamed[f"{result.check} {result.verdict}"] += 1
                    print(f"{task}, seed {seed}, {rows} rows, {result.check}: {result.summary}", file=sys.stderr)
        everything += verdicts
        print(f"{task:11} {shares(verdicts)}; {', '.join(f'{name} {count}' for name, count in blamed.most_common())}")
    print(f"{'all':11} {shares(everything)}")


def shares(verdicts: Counter[str]) -> str:
    kinds = ("fail", "warn", "insufficient", "error")
    return f"{verdicts.total()} models: " + ", ".join(
        f"{kind} {verdicts[kind] / verdicts.total():.1%}" for kind in kinds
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
                subprocess.run([sys.executable, __file__, "write", task, str(rows), folder], check=True)
                output = subprocess.check_output([sys.executable, __file__, "run", task, folder])
            seconds, peak, count, verdict = json.loads(output)
            times.append(seconds)
            print(f"{task:11} {rows:>9,} rows {seconds:6.1f} CPU s {peak:5,.0f} MB, {count} diagnostics, {verdict}")
        print(f"{task:11} ratio {times[1] / times[0]:.1f}")


if __name__ == "__main__":
    match sys.argv[1:]:
        case [("alarms" | "callable") as mode, *repeats]:
            alarms(int(repeats[0]) if repeats else 100, with_model=mode == "callable")
        case ["scale", *tasks]:
            scale(tasks or list(TASKS))
        case ["write", task, rows, folder]:
            write(task, int(rows), Path(folder))
        case ["run", task, folder]:
            run(task, Path(folder))
        case _:
            sys.exit(__doc__)
