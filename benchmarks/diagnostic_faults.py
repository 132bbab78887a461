"""How often diagnostics find what was planted. The tests plant each fault once, and this repeats it.

Usage: python -m benchmarks.diagnostic_faults [REPEATS]
"""

import sys
from collections import Counter
from collections.abc import Iterator

import numpy as np
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from tenure.diagnostics.data_faults.dependence import Dependence
from tenure.diagnostics.explanation.importance import Importance
from tenure.diagnostics.fairness.subgroups import Subgroups
from tenure.diagnostics.refit import Reshuffling
from tenure.diagnostics.reliability.calibration import Calibration
from tenure.diagnostics.reliability.recalibration import Recalibration
from tenure.diagnostics.reliability.regions import Regions
from tenure.evaluation.study import Study
from tests.support import called
from tests.tenure.diagnostics import trusted_models
from tests.tenure.diagnostics.refit.pipelines import fitted, held_out, scored, simulate, study_of

SHOCKS = np.random.default_rng(0).normal(size=300)
FAULTS = {
    "slope halved": (Calibration, lambda frame, signal: signal / 2),
    "level up by 0.7": (Recalibration, lambda frame, signal: signal + 0.7),
    "reversed where x5 > 1": (Regions, lambda frame, signal: np.where(frame.x5 > 1, -signal, signal)),
    "no skill at the smallest site": (Subgroups, lambda frame, signal: np.where(frame.site == "west", 0, signal)),
    "a shock shared by each 10 rows": (Dependence, lambda frame, signal: signal + SHOCKS[frame.index // 10]),
}
WEIGHTS = (1, -0.8, 0.6, 0.4, 0.2, 0)


def predictions(repeats: int) -> None:
    for name, (kind, truth) in FAULTS.items():
        for model in ("binary", "multiclass", "regression", "survival"):
            studies = (
                trusted_models.study_of(trusted_models.simulate(model, 3_000, seed, truth), seed=seed)
                for seed in range(repeats)
            )
            found = sum(kind().evaluate(each).verdict in ("warn", "fail") for each in studies)
            print(f"{kind.key}, {name}, {model}: found in {found} of {repeats} samples of 3,000")


def optimistic_studies(seed: int) -> Iterator[tuple[str, Study]]:
    noise = simulate(100, seed, weights=[0] * 300)
    whole = fitted(make_pipeline(SelectKBest(k=10), LogisticRegression()), noise)
    best = list(whole[0].get_feature_names_out())
    claimed = cross_val_predict(LogisticRegression(), noise[best], noise["y"], method="predict_proba")[:, 1]
    yield "selection before cross-validation, pipeline includes it", study_of(noise.assign(p=claimed), whole)
    yield "selection before cross-validation, pipeline lacks it", study_of(noise, fitted(None, noise, best))
    frame = simulate(500, seed, weights=WEIGHTS)
    forest = RandomForestClassifier(20, min_samples_leaf=10)
    model = fitted(clone(forest), frame)
    yield "predictions in sample", study_of(scored(model, frame), model)
    yield "rows copied before the split", held_out(frame.sample(1000, replace=True, random_state=seed), forest)


def optimism(repeats: int) -> None:
    counts = Counter[tuple[str, str]]()
    for seed in range(repeats):
        counts.update((name, Reshuffling().evaluate(study).verdict) for name, study in optimistic_studies(seed))
    for (name, verdict), count in sorted(counts.items()):
        print(f"{name}: {verdict} in {count} of {repeats}")


def importance(repeats: int) -> None:
    """Shuffling a adds 2 × 1.5² to a mean squared error of 1."""
    covered = 0
    for seed in range(repeats):
        study = called.study_of(
            called.cases("regression", 300, seed), called.Formula(called.truth, "regression"), seed=seed
        )
        bars = Importance(curves=1).run(study).charts[0].series[0]
        place = bars.x.index("a")
        covered += bars.low[place] <= np.sqrt(1 + 2 * 1.5**2) - 1 <= bars.high[place]
    print(f"95% intervals of importance hold the truth in {covered} of {repeats} samples of 300")


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else 100
    predictions(count)
    importance(2 * count)
    optimism(max(count // 5, 1))
