"""How often the diagnostics that refit alarm on sound models, how often they expose optimism, and what they cost.

Usage: python -m benchmarks.refit alarms [REPEATS] [SCENARIO]...
       python -m benchmarks.refit optimism [REPEATS]
       python -m benchmarks.refit cost
"""

import sys
import time
from collections import Counter

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from tenure.diagnostics.refit import REFIT_DIAGNOSTICS, Reshuffling
from tests.tenure.diagnostics.refit.pipelines import fitted, held_out, scored, simulate, study_of

WEIGHTS = (1, -0.8, 0.6, 0.4, 0.2, 0)


def with_gaps(frame, seed):
    return frame.assign(x0=frame["x0"].mask(np.random.default_rng([seed, 1]).random(len(frame)) < 0.15))


def skewed(seed):
    frame = simulate(2000, seed, "regression", WEIGHTS)
    return frame.assign(y=np.exp(frame["y"] / 40))


def forest():
    return RandomForestClassifier(20, min_samples_leaf=10)


# Half of each scenario's rows train the model, and the rest are the study's cases.
SCENARIOS = {
    "binary": lambda seed: (simulate(2000, seed, weights=WEIGHTS), None),
    "small": lambda seed: (simulate(400, seed, weights=WEIGHTS), None),
    "rare": lambda seed: (simulate(3000, seed, weights=WEIGHTS, base=-4), None),
    "correlated": lambda seed: (simulate(2000, seed, weights=WEIGHTS, correlation=0.5), None),
    "multiclass": lambda seed: (simulate(2000, seed, "multiclass", WEIGHTS), None),
    "gaps": lambda seed: (
        with_gaps(simulate(1000, seed, "regression", WEIGHTS), seed),
        make_pipeline(SimpleImputer(), Ridge()),
    ),
    "skewed": lambda seed: (skewed(seed), None),
    "forest": lambda seed: (simulate(2000, seed, weights=WEIGHTS), forest()),
}


def results_of(study):
    diagnostics = [kind() for kind in REFIT_DIAGNOSTICS]
    return (diagnostic.evaluate(study) for diagnostic in diagnostics if not diagnostic.not_run_because(study))


def alarms(repeats=25, *names):
    for name in names or SCENARIOS:
        counts = Counter()
        for seed in range(int(repeats)):
            study = held_out(*SCENARIOS[name](seed), give_training=seed % 2 == 0, seed=seed)
            counts.update(f"{result.check} {result.verdict}" for result in results_of(study) if result.signals)
        print(f"{name}, {repeats} models: {dict(counts) or 'all pass'}", flush=True)


def optimistic_studies(seed):
    noise = simulate(100, seed, weights=[0] * 300)
    whole = fitted(make_pipeline(SelectKBest(k=10), LogisticRegression()), noise)
    best = list(whole[0].get_feature_names_out())
    claimed = cross_val_predict(LogisticRegression(), noise[best], noise["y"], method="predict_proba")[:, 1]
    yield "selection before cross-validation, pipeline includes it", study_of(noise.assign(p=claimed), whole)
    yield "selection before cross-validation, pipeline lacks it", study_of(noise, fitted(None, noise, best))
    frame = simulate(500, seed, weights=WEIGHTS)
    model = fitted(forest(), frame)
    yield "predictions in sample", study_of(scored(model, frame), model)
    yield "rows copied before the split", held_out(frame.sample(1000, replace=True, random_state=seed), forest())


def optimism(repeats=20):
    counts = Counter()
    for seed in range(int(repeats)):
        counts.update((name, Reshuffling().evaluate(study).verdict) for name, study in optimistic_studies(seed))
    for (name, verdict), count in sorted(counts.items()):
        print(f"{name}: {verdict} in {count} of {repeats}")


def cost():
    numbers = [f"x{index}" for index in range(9)]
    for name, rows, last in [
        ("logistic", 1000, LogisticRegression()),
        ("boosted trees", 50_000, HistGradientBoostingClassifier()),
    ]:
        frame = with_gaps(simulate(2 * rows, weights=(*WEIGHTS, 0, 0, 0)), 0)
        frame["site"] = np.random.default_rng(1).choice(list("nsew"), len(frame))
        filled = make_pipeline(SimpleImputer(), StandardScaler())
        pipeline = make_pipeline(make_column_transformer((filled, numbers), (OneHotEncoder(), ["site"])), last)
        study, start = held_out(frame, pipeline), time.process_time()
        pipeline.fit(frame[:rows][[*numbers, "site"]], frame["y"][:rows])
        one_fit, start = time.process_time() - start, time.process_time()
        verdicts = Counter(result.verdict for result in results_of(study))
        spent = time.process_time() - start
        print(f"{name}, {rows:,} rows: {spent:.1f} CPU seconds, {spent / one_fit:.0f} times one fit, {dict(verdicts)}")


if __name__ == "__main__":
    {"alarms": alarms, "optimism": optimism, "cost": cost}[sys.argv[1]](*sys.argv[2:])
