import json

import numpy as np
import pytest

from tenure.diagnostics.reliability.calibration import Calibration
from tenure.evaluation.study import Study
from tenure.stats.estimates import Z95
from tenure.tables import propose_schema, read_table
from tests.tenure.diagnostics.trusted_models import judge, simulate, study_of

PROMISING = ("binary", "multiclass", "regression", "survival")


def published(shared, name, **roles):
    expected = json.loads((shared / "data/calibration/expected.json").read_text())[name]
    path = shared / "data/calibration" / expected["file"]
    return expected, Calibration().evaluate(Study(read_table(path, propose_schema(path, **roles)))).metrics


def standard_error(figure):
    return (figure.high - figure.low) / (2 * Z95)


def test_pima_matches_r(shared):
    expected, metrics = published(shared, "pima", target="y", prediction="p")
    names = {"oe": "observed_expected", "citl_intercept": "calibration_intercept", "slope": "calibration_slope"}
    names |= {"ece_10_equal_width": "ece", "ece_10_quantile": "ece_equal_count"}
    names |= {name: name for name in ("joint_intercept", "spiegelhalter_z", "spiegelhalter_p")}
    for theirs, ours in names.items():
        assert metrics[ours].value == pytest.approx(expected[theirs]["value"], abs=1e-7)
    for theirs in ("citl_intercept", "slope"):
        assert standard_error(metrics[names[theirs]]) == pytest.approx(expected[theirs]["se"], rel=1e-4)


def test_gbsg_matches_r(shared):
    roles = {"target": "event_5y", "prediction": "risk_5y", "duration": "time_5y", "horizon": 5}
    expected, metrics = published(shared, "gbsg", **roles)
    names = {"km_risk_5y": "observed_risk", "mean_predicted": "mean_predicted_risk"}
    for theirs, ours in (names | {"oe": "observed_expected", "slope": "calibration_slope"}).items():
        assert metrics[ours].value == pytest.approx(expected[theirs]["value"], abs=1e-6)
    ratio = metrics["observed_expected"]
    assert [ratio.low, ratio.high] == pytest.approx(expected["oe"]["ci95"], abs=1e-5)
    assert standard_error(metrics["calibration_slope"]) == pytest.approx(expected["slope"]["se"], rel=1e-5)


@pytest.mark.parametrize("model", PROMISING)
def test_a_sound_model_passes_with_a_diagram_and_its_figures(model):
    result = judge(Calibration(), simulate(model, 3_000, 1))
    assert result.verdict == "pass"
    assert result.charts[0].title.startswith("Reliability diagram")
    assert result.metrics["calibration_slope"].value == pytest.approx(1, abs=0.2)
    assert all(result.metrics[key].low is not None for key in ("ece", "calibration_intercept"))


@pytest.mark.parametrize("model", PROMISING)
def test_predictions_that_are_too_extreme_fail(model):
    result = judge(Calibration(), simulate(model, 3_000, 1, lambda frame, signal: signal / 2))
    assert result.verdict == "fail"
    assert "too extreme" in result.summary


def test_a_survival_model_that_understates_the_risk_fails():
    result = judge(Calibration(), simulate("survival", 3_000, 1, lambda frame, signal: signal + 0.8))
    assert "understates" in result.summary
    assert result.metrics["calibration_intercept"].value == pytest.approx(0.7 * 0.8, abs=0.1)


def test_a_bend_with_the_right_level_and_slope_fails():
    frame = simulate("regression", 3_000, 1, lambda frame, signal: signal + 0.3 * (signal**2 - np.mean(signal**2)))
    assert "across the range of predictions" in judge(Calibration(), frame).summary


def test_copies_of_a_subjects_rows_do_not_narrow_the_intervals():
    frame = simulate("binary", 5_000, 1, lambda frame, signal: signal + 1, repeats=10)
    once, often = (judge(Calibration(), rows) for rows in (frame.drop(columns="person")[::10], frame))
    widths = [standard_error(result.metrics["observed_expected"]) for result in (once, often)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)
    assert f"to {often.metrics['observed_expected'].high:.2f})" in often.summary


@pytest.mark.parametrize("model", ["scores", "labels"])
def test_it_says_why_it_cannot_judge_what_is_no_probability(model):
    assert "probabilit" in Calibration().not_run_because(study_of(simulate(model, 100, 1)))
