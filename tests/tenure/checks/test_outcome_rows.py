"""What the calibration, performance and estimate checks do alike with awkward rows."""

import numpy as np
import pandas as pd
import pytest

from tenure.checks.base import Window
from tenure.checks.calibration import Calibration
from tenure.checks.estimate import EstimatedPerformance
from tenure.checks.harm import harm
from tenure.checks.performance import Performance
from tests.tenure.checks.simulated_models import MODELS, judge, reference_of, simulate, window_of

MEASURED = (Calibration(), Performance())
ALL = (*MEASURED, EstimatedPerformance())


@pytest.fixture(scope="module")
def reference():
    return reference_of(simulate("binary", 2000, 0))


@pytest.mark.parametrize("check", MEASURED)
def test_outcomes_true_empty_false_score_two_rows(check):
    rows = pd.DataFrame({"p": [0.9, 0.5, 0.2], "y": [True, None, False]})
    result = judge(check, reference_of(rows, "true"), rows)
    assert (result.verdict, result.rows_used) == ("insufficient", 2)
    assert result.metrics["label_coverage"].value == pytest.approx(2 / 3)
    assert result.metrics["brier"].value == pytest.approx(0.025)


@pytest.mark.parametrize("kind", [Calibration, Performance])
def test_the_least_coverage_and_rows_are_parameters(reference, kind):
    rows = simulate("binary", 4000, 1)
    rows.loc[:1999, "y"] = None
    assert judge(kind(), reference, rows).verdict == "insufficient"
    assert judge(kind(least_coverage=0.5), reference, rows).verdict == "pass"
    assert judge(kind(least_coverage=0.5, least_rows=2001), reference, rows).verdict == "insufficient"


@pytest.mark.parametrize("check", MEASURED)
def test_rows_without_the_outcome_column_are_insufficient(reference, check):
    result = judge(check, reference, simulate("binary", 200, 1).drop(columns="y"))
    assert (result.verdict, result.metrics["label_coverage"].value) == ("insufficient", 0)


@pytest.mark.parametrize("check", ALL)
def test_unusable_predictions_are_counted_and_explained(reference, check):
    rows = simulate("binary", 300, 1)
    rows.loc[:5, "p"] = [np.nan, np.inf, -np.inf, 1.5, -0.1, 37]
    result = judge(check, reference, rows)
    assert result.rows_used == 294
    assert result.notes[:3] == [
        "Left out: 1 row with no prediction (p).",
        "Left out: 2 rows with an unusable prediction (p).",
        "Left out: 3 rows with a prediction outside 0 to 1, which cannot be a probability (p). "
        "The first is row 4 of these.",
    ]


@pytest.mark.parametrize("check", ALL)
def test_a_period_without_rows_does_not_pass(reference, check):
    result = check.evaluate(reference, Window(reference.table.take([])))
    assert result.verdict == ("insufficient" if check.needs_outcomes else "inconclusive")


@pytest.mark.parametrize("check", ALL)
def test_the_same_input_gives_the_same_result(check):
    first, second = (
        judge(check, reference_of(simulate("binary", 1000, 0)), simulate("binary", 500, 1, level=1)) for _ in range(2)
    )
    assert first == second


@pytest.mark.parametrize("model", ["binary", "scores", "multiclass", "skewed"])
def test_degenerate_rows_never_crash_a_check_or_raise_a_warning(model):
    rows = simulate(model, 120, 1)[["p", "y"]]
    shapes = [rows, rows[:1], rows[:2], rows.assign(p=rows.p[0]), rows.assign(y=rows.y[0]), rows.iloc[[0] * 60]]
    if model != "multiclass":
        shapes += [rows.assign(p=0.0), rows.assign(p=1.0), rows.assign(p=rows.p * 1e-300), rows.assign(p=rows.p * 1e50)]
    if model == "skewed":
        shapes += [rows.assign(y=0.0), rows.assign(y=rows.p), rows.assign(y=-rows.y)]
    if model == "binary":
        shapes += [rows.assign(p=(rows.y == side).astype(float)) for side in ("yes", "no")]
    for old, new in [pair for shape in shapes for pair in [(rows, shape), (shape, rows), (shape, shape)]]:
        reference = reference_of(old)
        for check in ALL:
            assert check.unsuited(reference.schema) or judge(check, reference, new).verdict != "error"
        assert (harm(reference, window_of(reference, new)) is None) == (
            judge(Performance(), reference, new).rows_used == 0
        )


def test_healthy_batches_hardly_ever_alarm():
    alarms = 0
    for model in MODELS:
        reference = reference_of(simulate(model, 5000, 0).drop(columns="band"))
        checks = [check for check in ALL if not check.unsuited(reference.schema)]
        for repeat in range(25):
            window = window_of(reference, simulate(model, 300, [1, repeat]))
            alarms += any(check.evaluate(reference, window).verdict in ("warn", "fail") for check in checks)
    # At 0.5%, more than 3 of 150 has a chance under 1%.
    assert alarms <= 3
