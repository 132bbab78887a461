"""How often the diagnostics that call a model alarm on sound ones, and how often importance intervals cover the truth.

Run from the project's root: python -m benchmarks.called_models [REPEATS]
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tenure.diagnostics.base import Study
from tenure.diagnostics.calling.counterfactuals import Counterfactuals
from tenure.diagnostics.calling.implementation import Implementation
from tenure.diagnostics.calling.importance import Importance
from tenure.diagnostics.calling.mix import MixShift
from tenure.diagnostics.calling.paired import PairedStress
from tenure.diagnostics.calling.stress import Stress
from tenure.diagnostics.predictions import with_predictions
from tenure.models.estimator import Estimator
from tests.support.called import TASKS, Formula, cases, study_of, truth

INPUTS = ["a", "b", "idle", "region"]
DIAGNOSTICS = [Stress(), PairedStress(), MixShift(), Importance(), Implementation(), Counterfactuals(cases=10)]


def sound_study(seed: int) -> Study:
    """A model of the right form, or boosted trees, fitted on 1,000 other rows. A survival model is the truth."""
    random, task = np.random.default_rng(seed), TASKS[seed % len(TASKS)]
    rows, strength = random.choice([150, 500, 2000]), random.choice([0.3, 0.6, 1, 2])

    def signal(rows):
        return strength * truth(rows)

    data, training = cases(task, rows, 2 * seed, signal), cases(task, 1000, 2 * seed + 1, signal)
    roles, model = {"group": ["region"]}, Formula(signal, task)
    if task != "survival":
        linear, boosted = LogisticRegression(), HistGradientBoostingClassifier(max_iter=30, max_depth=3)
        if task == "regression":
            linear, boosted = LinearRegression(), HistGradientBoostingRegressor(max_iter=30, max_depth=3)
        encoder = make_column_transformer(
            (OneHotEncoder(handle_unknown="ignore"), ["region"]), remainder=SimpleImputer()
        )
        fitted = make_pipeline(encoder, boosted if random.random() < 0.3 else linear).fit(training[INPUTS], training.y)
        model = Estimator(fitted, study_of(data, roles=roles).schema)
    threshold = None
    if task != "multiclass":
        jittered = data.assign(a=data.a + random.normal(0, 0.1, rows))
        data = data.assign(p=model.predict(data).round(4), stressed=model.predict(jittered))
        roles, threshold = roles | {"aside": ["stressed"]}, float(data.p.quantile(0.8))
    return with_predictions(replace(study_of(data, model, roles), threshold=threshold, seed=seed))


def coverage(repeats: int) -> float:
    """Shuffling a adds 2 × 1.5² to a mean squared error of 1."""
    covered = 0
    for seed in range(repeats):
        study = study_of(cases("regression", 300, seed), Formula(truth, "regression"), seed=seed)
        bars = Importance(curves=1).run(study).charts[0].series[0]
        place = bars.x.index("a")
        covered += bars.low[place] <= np.sqrt(1 + 2 * 1.5**2) - 1 <= bars.high[place]
    return covered / repeats


if __name__ == "__main__":
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 400
    verdicts = {diagnostic.key: Counter() for diagnostic in DIAGNOSTICS}
    for seed in range(repeats):
        study = sound_study(seed)
        for diagnostic in (each for each in DIAGNOSTICS if not each.not_run_because(study)):
            found = diagnostic.evaluate(study)
            verdicts[diagnostic.key][found.verdict] += 1
            if found.verdict != "pass" or found.warnings:
                print(seed, diagnostic.key, found.summary, *found.warnings, flush=True)
    for key, counts in verdicts.items():
        print(key, dict(counts))
    print(f"95% intervals of importance cover the truth in {coverage(repeats):.1%} of {repeats} samples")
