import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.stats import norm
from sklearn.metrics import roc_auc_score

from tenure.diagnostics.predictions import with_predictions
from tenure.diagnostics.robustness.mix import MixShift
from tenure.diagnostics.robustness.paired import PairedStress
from tenure.diagnostics.robustness.perturbations import Perturber
from tenure.diagnostics.robustness.scenarios import Scenario
from tenure.diagnostics.robustness.stress import Stress
from tenure.errors import Refused
from tenure.evaluation.study import Challenger
from tenure.models.base import Declined
from tenure.models.frames import inputs_of
from tests.support.called import TASKS, Formula, cases, rows_of, study_of, truth


def with_twin(data):
    return data.assign(twin=data.a)


def on_a_knife_edge(task="binary"):
    """The same predictions as the truth, by way of two huge terms that cancel."""
    return Formula(lambda rows: truth(rows) + 60 * (rows.a - rows.twin).fillna(0), task, ["a", "b", "region", "twin"])


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_withstands_stress_and_a_fragile_one_does_not(task):
    data = with_twin(cases(task))
    sound, fragile = (
        Stress().run(study_of(data, m, threshold=0.5)) for m in (Formula(truth, task), on_a_knife_edge(task))
    )
    assert (sound.verdict, fragile.verdict) == ("pass", "warn")
    assert {"a", "twin"} & {column for signal in fragile.signals for column in signal.columns}
    assert len(sound.tables[0].rows) == 9
    assert float(rows_of(sound.tables[0])["Worst-case small changes"]["Worse by"]) > sound.metrics["drop"].value
    assert sound.attachments[0].about_cases and sound.attachments[0].rows


def test_resilience_is_what_theory_gives_for_one_normal_input():
    study = study_of(cases(rows=8000), Formula(lambda rows: rows.a.fillna(0), inputs=["a"]), threshold=0.5)
    found = Stress(most_rows=4000, scenarios=["Boom: a +1"]).run(study)
    assert found.metrics["saved_resilience"].value == pytest.approx(1 - (norm.cdf(1) - 0.5), abs=0.02)
    assert found.rows_used == pytest.approx(4000, abs=50)


def test_the_worst_case_of_a_linear_model_is_its_best_corner():
    data = cases("regression")
    found = Stress().run(study_of(data, Formula(truth, "regression")))
    expected = np.sqrt(np.mean(np.square((data.y - truth(data)).abs() + 0.1 * (1.5 + 1))))
    worst = rows_of(found.tables[0])["Worst-case small changes"]["Root mean squared error"]
    assert float(worst) == pytest.approx(expected, abs=0.03)


def test_a_pass_says_how_much_of_the_lead_is_lost():
    data = cases().assign(p=lambda data: Formula(truth).predict(data))
    data["stress_fog"] = np.where(data.idle > 1, 0.5, data.p)
    before, after = (roc_auc_score(data.y, data[name]) - 0.5 for name in ("p", "stress_fog"))
    found = PairedStress().run(study_of(data, roles={"aside": ["stress_fog"]}))
    assert found.verdict == "pass" and f"the worst costs {1 - after / before:.0%}:" in found.summary


def test_no_threshold_is_assumed_and_the_seed_settles_the_result():
    study = study_of(cases(), Formula(truth))
    assert Stress().run(study).metrics["resilience"].value is None
    assert Stress().run(study) == Stress().run(study)


def test_an_agreed_limit_judges_a_saved_scenario():
    stress = Stress(scenarios=["Crash: a -2; region = south"], least_saved_resilience=0.9)
    assert stress.run(study_of(cases(), Formula(truth), threshold=0.5)).verdict == "fail"


def test_a_scenario_moves_several_columns_together():
    study = study_of(cases().rename(columns={"b": "debt-to-income"}))
    rows = inputs_of(study.table, ["a", "debt-to-income", "idle", "region"])
    moved = Scenario.parse("Crash: A -20%; a * 2; debt-to-income +1 sd; idle = missing; region = west").applied(
        study, rows
    )
    assert moved.a.to_numpy() == pytest.approx(1.6 * rows.a)
    assert (moved["debt-to-income"] - rows["debt-to-income"]).mean() == pytest.approx(1, abs=0.1)
    assert moved.idle.isna().all() and set(moved.region) == {"west"}
    for line in ("X: aa +1", "X: region +1", "X: region = wets", "X: a = __import__"):
        with pytest.raises(Refused):
            Scenario.parse(line).applied(study, rows)


@pytest.mark.parametrize("line", ["a +1", "Crash:", "Crash: a", "Crash: a + b", "Crash: a * 2%"])
def test_a_scenario_that_cannot_be_read_is_refused_when_it_is_saved(line):
    with pytest.raises(ValidationError, match="Write it as"):
        Stress(scenarios=[line])


def test_whole_numbers_stay_whole_and_text_gets_typos():
    data = cases().assign(count=np.arange(600) % 7, note=[f"the patient was seen on ward {n}" for n in range(600)])
    study = study_of(data)
    rows = inputs_of(study.table, ["count", "note"])
    by = Perturber.of(study, rows)
    moved = by.shifted({"count": 0.1})["count"]
    assert set(moved) == set(range(7)) and (moved - rows["count"]).mean() == pytest.approx(0.2 * 6 / 7, abs=0.05)
    assert 0.3 < (by.mistyped(0.1).note != rows.note).mean() < 0.6
    assert by.swapped(0.5) is None


@pytest.mark.parametrize(("fault", "verdict"), [(Declined, "pass"), (Refused, "error")])
def test_declining_missing_values_is_noted_but_a_crash_is_an_error(fault, verdict):
    def strict(rows):
        if rows.a.isna().any():
            raise fault("No gaps, please.")
        return truth(rows)

    found = Stress().evaluate(study_of(cases(), Formula(strict)))
    assert found.verdict == verdict
    assert "No gaps" in " ".join([found.summary, *(each.reason for each in found.unchecked)])


def test_equally_accurate_versions_are_set_side_by_side():
    challengers = {
        "Edgy": Challenger(model=on_a_knife_edge()),
        "Weak": Challenger(model=Formula(lambda rows: -rows.b.fillna(0))),
    }
    found = Stress().run(study_of(with_twin(cases()), Formula(truth), challengers=challengers))
    versions = rows_of(found.tables[1])
    assert (versions["Edgy"]["Accuracy"], versions["Weak"]["Accuracy"]) == ("Equal", "Lower")
    ours, theirs = found.charts[-1].series[0].y
    assert ours < 0.05 < 0.15 < theirs


def test_paired_predictions_need_no_model():
    data = cases().assign(p=lambda data: Formula(truth).predict(data))
    data = data.assign(stress_blur=0.98 * data.p, stress_fog=np.where(data.idle > -0.5, 0.5, data.p))
    study = study_of(data, roles={"aside": ["stress_blur", "stress_fog"]}, threshold=0.3)
    assert PairedStress(columns=["stress_blur"]).run(study).verdict == "pass"
    found = PairedStress().run(study)
    assert found.verdict == "warn" and found.signals[0].columns == ["stress_fog"]
    drop = roc_auc_score(data.y, data.p) - roc_auc_score(data.y, data.stress_fog)
    assert found.metrics["drop"].value == pytest.approx(drop)
    assert found.metrics["resilience"].value == pytest.approx(((data.p >= 0.3) == (data.stress_fog >= 0.3)).mean())
    assert PairedStress().not_run_because(study_of(data))


def test_paired_classes_are_compared_as_classes():
    data = cases("multiclass").assign(p=lambda data: data.y)
    data["stressed"] = data.p.where(data.idle > 0, "low").where(data.index > 9)
    found = PairedStress().run(study_of(data, roles={"aside": ["stressed"]}))
    assert (found.verdict, found.rows_used) == ("warn", 590)
    assert found.metrics["resilience"].value == pytest.approx((data.p == data.stressed)[10:].mean())


@pytest.mark.parametrize("task", TASKS)
def test_a_shift_towards_a_badly_served_group_is_found(task):
    data, roles = cases(task, 2000), {"group": ["region"]}
    backwards = Formula(lambda rows: truth(rows) * np.where(rows.region == "west", -0.5, 1), task)
    sound, faulty = (
        MixShift().run(with_predictions(study_of(data, m, roles))) for m in (Formula(truth, task), backwards)
    )
    assert (sound.verdict, faulty.verdict) == ("pass", "warn")
    assert "region = west" in faulty.summary


def test_reweighting_agrees_with_repeating_the_rows():
    data = cases().assign(p=lambda data: Formula(truth).predict(data))
    found = rows_of(MixShift().run(study_of(data, threshold=0.5)).tables[0])
    commoner = pd.concat([data, data[data.y == 1], data[data.y == 1]])
    row = next(row for name, row in found.items() if name.endswith(f"{commoner.y.mean():.1%}"))
    assert row["Positive predictive value"] == f"{commoner.y[commoner.p >= 0.5].mean():.1%}"
    assert row["Worse by"] == "0"
