import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from tenure.diagnostics.reliability.recalibration import Recalibration
from tests.tenure.diagnostics.trusted_models import judge, simulate, study_of

MODELS = ("binary", "multiclass", "regression", "survival")


def bent(frame, signal):
    return 0.5 + signal / 2


@pytest.mark.parametrize("model", MODELS)
def test_a_sound_model_needs_no_map_and_a_bent_one_does(model):
    assert judge(Recalibration(), simulate(model, 3_000, 1)).verdict == "pass"
    result = judge(Recalibration(), simulate(model, 3_000, 1, bent))
    assert result.verdict == "warn"
    assert len(result.attachments) == 3
    assert not any(attachment.about_cases for attachment in result.attachments)


def test_the_downloaded_formula_gives_the_true_probabilities():
    _, intercept, slope, _ = judge(Recalibration(), simulate("binary", 20_000, 1, bent)).attachments[0].rows[0]
    signal = np.linspace(-2, 2, 9)
    said, true = expit(signal - 1.2), expit(bent(None, signal) - 1.2)
    assert expit(intercept + slope * logit(said)) == pytest.approx(true, abs=0.02)


def test_scores_become_probabilities_by_the_method_asked_for():
    result = judge(Recalibration(method="isotonic"), simulate("scores", 20_000, 1))
    scores, rates = np.array(result.attachments[0].rows).T
    assert result.verdict == "pass"
    assert np.interp([560, 600, 640], scores, rates) == pytest.approx(expit(np.array([-1, 0, 1]) - 1.2), abs=0.04)


def test_a_step_that_no_sigmoid_fits_gets_another_map():
    frame = simulate("binary", 5_000, 1, lambda frame, signal: np.where(signal > 0.5, 2, -1))
    assert judge(Recalibration(), frame).attachments[0].name == "isotonic-map"


@pytest.mark.parametrize("split", ["test", "training", "external", "production"])
def test_it_is_refused_on_any_data_but_validation(split):
    assert f"refused on {split} data" in Recalibration().not_run_because(
        study_of(simulate("binary", 200, 1), split=split)
    )


def test_test_cases_judge_the_map_and_never_shape_it():
    validation = simulate("binary", 3_000, 1, bent)
    like, unlike = (
        judge(Recalibration(), simulate("binary", 3_000, 2, truth), split="test", validation=validation)
        for truth in (bent, None)
    )
    assert like.attachments == unlike.attachments
    assert (like.verdict, unlike.verdict) == ("warn", "pass")
    assert unlike.metrics["recalibration_gain"].high < 0


def test_test_cases_passed_off_as_validation_data_are_not_fitted_on():
    test, other = simulate("binary", 500, 1), simulate("binary", 400, 2)
    assert judge(Recalibration(), test, split="test", validation=test).verdict == "insufficient"
    result = judge(Recalibration(), test, split="test", validation=pd.concat([other, test[:200]]))
    assert "fitted on 400 validation cases" in result.notes[-1]
