import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from tenure import Baseline
from tests.tenure.diagnostics.scored_cases import ROLES, scored

PATIENTS = {"target": "y", "prediction": "p", "subject": "patient"}


def visits(patients, seed, shift=0.0, level=0.0):
    """Twenty rows of each patient, which differ only by a little noise."""
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, patients))
    once = pd.DataFrame(
        {
            "patient": [f"{seed}-{number}" for number in range(patients)],
            "x": x,
            "z": z + shift,
            "gappy": np.where(rng.random(patients) < 0.2, np.nan, rng.random(patients)),
            "ward": rng.choice(list("abcd"), patients),
            "p": expit(x - 1),
            "y": rng.binomial(1, expit(x - 1 + level)),
        }
    )
    rows = once.loc[once.index.repeat(20)]
    return rows.assign(x=rows.x + rng.normal(0, 0.05, len(rows)))


def by_check(report):
    return {result.check: result for result in report.results}


def fitted(task):
    return Baseline.fit(scored(task, 3_000), target="y", **ROLES[task])


def test_new_patients_pass_once_their_rows_are_known_to_be_alike():
    reference = visits(600, 0)
    known, unknown = Baseline.fit(reference, **PATIENTS), Baseline.fit(reference, target="y", prediction="p")
    batches = [visits(60, seed) for seed in range(1, 11)]
    assert {known.check(batch).verdict for batch in batches} <= {"pass", "inconclusive"}
    assert sum(unknown.check(batch).verdict in ("warn", "fail") for batch in batches) >= 8


def test_faults_among_patients_are_still_found_and_the_rows_accounted_for():
    results = by_check(Baseline.fit(visits(600, 0), **PATIENTS).check(visits(200, 1, shift=0.8, level=1.2)))
    assert {name for signal in results["drift"].signals for name in signal.columns} == {"z", "y"}
    calibration = results["calibration"]
    assert (calibration.verdict, calibration.rows_used, calibration.metrics["label_coverage"].value) == (
        "fail",
        4000,
        1,
    )
    assert "whole subjects, of whom there are 200" in calibration.notes[0]


def test_a_survival_model_is_judged_by_its_outcomes():
    baseline = fitted("survival")
    sound, weak = (by_check(baseline.check(scored("survival", 3000, 1, strength))) for strength in (1, 0.3))
    assert [sound[key].verdict for key in ("calibration", "performance")] == ["pass", "pass"]
    assert [weak[key].verdict for key in ("calibration", "performance")] == ["fail", "fail"]
    assert weak["performance"].signals[0].key == "concordance"


def test_short_follow_up_is_no_drift_of_the_outcome():
    rows = scored("survival", seed=1)
    recent = rows.assign(y=rows.y * (rows.years < 0.1), years=rows.years.clip(upper=0.1))
    results = by_check(fitted("survival").check(recent))
    assert (results["drift"].verdict, results["calibration"].verdict) == ("pass", "insufficient")


def test_class_probabilities_are_judged_by_the_likeliest_class():
    rows = scored("multiclass", 1_000, seed=1, strength=0.2)
    report = fitted("multiclass").check(rows)
    likeliest = rows[["p_a", "p_b", "p_c"]].idxmax(axis=1).str[-1]
    assert report.metrics["accuracy"].value == pytest.approx((likeliest == rows.y).mean())
    assert by_check(report)["performance"].signals[0].columns == ["p_a", "p_b", "p_c", "y"]
    assert by_check(report)["calibration"].verdict == "fail"
    assert "estimated_accuracy" in fitted("multiclass").check(rows.drop(columns="y")).metrics


def test_class_probabilities_are_watched_as_predictions():
    baseline, rows = fitted("multiclass"), scored("multiclass", seed=1, spread=0.3).drop(columns="y")
    found = {(signal.check, *signal.columns) for signal in baseline.check(rows.assign(p_a=np.nan)).signals}
    assert {("missing", "p_a"), ("prediction_drift", "p_b")} <= found


def test_a_column_set_aside_may_change_or_be_absent():
    baseline, rows = Baseline.fit(scored(), target="y", prediction="p", aside=["z"]), scored(seed=1)
    reports = [baseline.check(current) for current in (rows.assign(z=rows.z + 5), rows.drop(columns="z"))]
    assert [report.verdict for report in reports] == ["pass", "pass"]
    assert "Columns set aside are left out of drift: z." in [
        each.reason for each in by_check(reports[0])["drift"].unchecked
    ]
