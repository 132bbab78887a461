"""Populations with a known law, and sound models of them, for the benchmarks of the diagnostics."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

TASKS = ("binary", "multiclass", "regression", "survival")
CLASSES = np.array(["a", "b", "c"])


class World:
    """Skewed and related inputs, one of no use, and sometimes gaps or several rows a subject."""

    def __init__(self, task: str, seed: int, numbers: int | None = None, visits: int | None = None) -> None:
        self.task, self.random, self.drawn = task, np.random.default_rng([TASKS.index(task), seed]), 0
        self.numbers = [f"x{place}" for place in range(numbers or self.random.integers(4, 9))]
        self.feature_names_in_ = [*self.numbers, "channel", "sex"]
        effects = self.random.uniform(0.5, 1, len(self.numbers)) * self.random.choice([-1, 1], len(self.numbers))
        effects[-1] = 0
        self.effects = effects / np.linalg.norm(effects) * self.random.uniform(0.9, 1.8)
        self.base = self.random.uniform(-3, 0)
        self.visits = visits or self.random.choice([1, 1, 1, 3])
        self.gaps = self.random.choice([0, 0, 0.1])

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
        frame["x2"] = frame.x2.mask(random.random(rows) < self.gaps)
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

    def stressed(self, frame: pd.DataFrame, model: Any) -> pd.DataFrame:
        """With the predictions for inputs that are a little noisy."""
        noisy = frame.assign(**{name: frame[name] + self.random.normal(0, 0.1, len(frame)) for name in self.numbers})
        return frame.assign(stressed=self.scored(noisy, model).p)

    def options(self) -> dict[str, Any]:
        options: dict[str, Any] = {"target": "y", "id": "case", "time": "day", "group": ["sex"]}
        options |= {"subject": "who"} if self.visits > 1 else {"ignore": ["who"]}
        if self.task == "multiclass":
            return options | {"class_probability": [f"p_{name}" for name in CLASSES]}
        if self.task == "survival":
            options |= {"duration": "years", "horizon": 1}
        cuts = np.quantile(self.predict(self.sample(2_000)), [0.5, 0.8, 0.95]).round(3).tolist()
        return options | {"prediction": "p", "threshold": cuts[1], "bands": [] if self.task == "regression" else cuts}


def fitted(world: World, training: pd.DataFrame, boosted: bool = False) -> Any:
    """A linear model, which has the true form, or shallow boosted trees. A survival model is the law itself."""
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression, Ridge
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    if world.task == "survival":
        return world
    columns = make_column_transformer(
        (SimpleImputer(), world.numbers), (OneHotEncoder(handle_unknown="ignore"), ["channel", "sex"])
    )
    is_amount = world.task == "regression"
    last = Ridge() if is_amount else LogisticRegression()
    if boosted:
        trees = HistGradientBoostingRegressor if is_amount else HistGradientBoostingClassifier
        last = trees(max_depth=2, max_iter=60, learning_rate=0.2, min_samples_leaf=50)
    return make_pipeline(columns, last).fit(training[world.feature_names_in_], training.y)
