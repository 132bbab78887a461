import numpy as np
import pytest

from tenure.diagnostics.predictions import with_predictions
from tenure.diagnostics.robustness.implementation import Implementation
from tests.support.called import TASKS, Formula, cases, study_of, truth

DATA = cases()
RISKS = Formula(truth).predict(DATA)


def judged(logged, **known):
    return Implementation().run(study_of(DATA.assign(p=logged), Formula(truth), **known))


@pytest.mark.parametrize("task", TASKS)
def test_predictions_that_tenure_made_itself_are_not_taken_for_a_log(task):
    found = Implementation().run(with_predictions(study_of(cases(task), Formula(truth, task))))
    assert (found.verdict, found.metrics["mismatched"].value, found.metrics["unrepeatable"].value) == ("pass", None, 0)


@pytest.mark.parametrize(
    "signal",
    [lambda rows: rows.a + np.random.default_rng().normal(0, 0.01, len(rows)), lambda rows: rows.a - rows.a.mean()],
)
def test_randomness_and_dependence_on_the_batch_are_found(signal):
    found = Implementation().run(study_of(DATA, Formula(signal)))
    assert found.verdict == "fail" and "same input does not give" in found.summary


@pytest.mark.parametrize(
    "written",
    [
        lambda risks: risks,
        lambda risks: risks.round(2),
        lambda risks: risks.astype("float32"),
        lambda risks: risks.round(3).astype("float32"),
        lambda risks: [float(f"{risk:.2g}") for risk in risks],
    ],
)
def test_rounding_is_allowed_for_and_no_more(written):
    assert judged(written(RISKS)).verdict == "pass"
    assert judged(written(RISKS + 0.004)).verdict == "fail"


def test_a_few_mismatches_warn_and_are_listed_only_in_the_attachment():
    found = judged(np.where(np.arange(600) == 7, 0.123456, RISKS))
    assert found.verdict == "warn" and "0.123456" not in found.model_dump_json()
    assert found.attachments[0].about_cases
    assert found.attachments[0].rows == [["row 8", 0.123456, pytest.approx(RISKS[7])]]


def test_the_pattern_of_a_mismatch_points_to_its_cause():
    assert "other outcome" in judged(1 - RISKS).summary
    assert "recalibration" in judged(RISKS**2).summary


def test_logged_alerts_are_compared_at_the_versions_threshold():
    alerts = (RISKS >= 0.3).astype(int)
    assert [judged(alerts, threshold=cut).verdict for cut in (0.3, 0.5)] == ["pass", "fail"]
    assert judged(alerts).metrics["mismatched"].value is None


def test_logged_bands_are_compared_at_the_versions_cut_points():
    bands = np.array(["low", "medium", "high"])[np.digitize(RISKS, [0.2, 0.7])]
    assert [judged(bands, bands=cuts).verdict for cuts in ((0.2, 0.7), (0.2, 0.5))] == ["pass", "fail"]


def test_logged_classes_and_their_probabilities_are_compared():
    data, model = cases("multiclass"), Formula(truth, "multiclass")
    given, names = model.predict(data), ["p_high", "p_low", "p_mid"]
    for logged, verdict in ((given, "pass"), (given[:, ::-1], "fail")):
        as_classes = study_of(data.assign(p=np.array(["high", "low", "mid"])[logged.argmax(axis=1)]), model)
        columns = dict(zip(names, logged.round(3).T, strict=True))
        as_numbers = study_of(data.assign(**columns), model, {"class_probability": names})
        assert [Implementation().run(study).verdict for study in (as_classes, as_numbers)] == [verdict] * 2
