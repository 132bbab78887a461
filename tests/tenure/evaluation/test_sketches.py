"""Cases that are restored from sums give the figures of the rows themselves."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest

from tenure import Baseline
from tenure.evaluation.calibration import Gauge
from tenure.evaluation.calibration_limits import CalibrationLimits
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.pooling import Pool, Step, added
from tenure.evaluation.sketches import Grid, subject_effect, subject_sums
from tenure.results import Result
from tests.tenure.diagnostics.scored_cases import ROLES, scored

# Each metric, and the cut that it needs.
POOLED = {
    "binary": {"auc": None, "brier": None, "sensitivity": 0.3, "ppv": 0.3},
    "survival": {"concordance": None, "brier": None, "sensitivity": 0.3},
    "regression": {"rmse": None, "mae": None, "large_errors": 2.0, "correlation": None},
    "multiclass": {"accuracy": None, "balanced_accuracy": None},
}


def real_and_restored(task, weighted):
    rows = scored(task, 3000, 1, strength=0.7)
    roles = ROLES[task] | ({"weight": "w"} if weighted else {})
    if weighted:
        rows["w"] = np.where(rows.z > 0, 1.0, 4.0)
    reference = Baseline.fit(rows, target="y", **roles).reference
    cases = reference.cases
    grid = Grid.of(cases, 24, max(filter(None, POOLED[task].values()), default=None))
    days = (grid.sums(cases.take(part), "") for part in np.array_split(np.arange(len(cases)), 500))
    return reference.schema, cases, grid.restored(reduce(added, days), "")


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("task", POOLED)
def test_five_hundred_periods_of_six_cases_pool_to_the_figures_of_all(task, weighted):
    schema, cases, restored = real_and_restored(task, weighted)
    assert restored.count == len(cases)
    for key, cut in POOLED[task].items():
        real, pooled = (METRICS[key].measure(each, cut) for each in (cases, restored))
        assert pooled.value == pytest.approx(real.value, abs=0.012), key
        assert 0.9 < (pooled.high - pooled.low) / (real.high - real.low) < 1.35, key
    if task != "multiclass":
        real, pooled = (Gauge(CalibrationLimits(), schema).read(each).comparisons for each in (cases, restored))
        for one, other in zip(real[:2], pooled[:2], strict=True):
            assert other.estimate.value == pytest.approx(one.estimate.value, abs=0.6 * one.error + 0.01), one.key
            assert 0.85 < other.error / one.error < 1.5, one.key


def test_a_subject_counts_once_however_many_periods_it_spans():
    rows = scored("binary", 2000).assign(who=lambda rows: [f"person {number}" for number in rows.index])
    reference = Baseline.fit(rows, target="y", prediction="p", subject="who").reference
    once = subject_sums(reference.table, reference.cases)
    assert subject_effect(once) < 1.6
    assert subject_effect(reduce(added, [once] * 10)) > 7
    random = np.random.default_rng(0)
    fresh = (replace(reference.cases, outcomes=random.binomial(1, rows.p)) for _ in range(10))
    assert subject_effect(reduce(added, (subject_sums(reference.table, each) for each in fresh))) < 1.6


def test_two_years_of_days_take_few_blocks_and_lose_nothing():
    earlier, step = [], Step(None, 1)
    for day in range(1, 1000):
        pool = Pool.of({"n": np.array([1])}, step, earlier, 730)
        earlier = [Result(verdict="pass", summary="", blocks=list(pool.blocks))]
        stretches = list(pool.stretches())
        assert all(each.sums["n"] == each.periods for each in stretches)
        assert min(day, 365) <= stretches[-1].periods <= 730
        assert len(stretches) <= 20
