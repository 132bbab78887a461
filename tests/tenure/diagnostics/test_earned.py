"""A diagnostic passes only on evidence, and reads directions, scales and weights as they are."""

import numpy as np
import pandas as pd
import pytest

from tenure import diagnose
from tenure.diagnostics.baselines import Baselines
from tenure.diagnostics.data_faults.leakage import Leakage
from tenure.diagnostics.population import Population
from tenure.diagnostics.reliability.recalibration import Recalibration
from tenure.diagnostics.robustness.mix import MixShift
from tests.tenure.diagnostics.scored_cases import ROLES, TASKS, judged, scored

PLAIN = {"target": "y", "prediction": "p"}


def loans(shared, name):
    return pd.read_csv(shared / f"data/credit/loans_{name}.csv")[["default", "points", "pd", "int_rate"]]


def alarms(report):
    return [signal.message for signal in report.signals if signal.verdict in ("warn", "fail", "error")]


@pytest.mark.parametrize(("name", "gini"), [("reference", 0.416), ("current", 0.490)])
def test_a_scorecard_where_higher_is_safer_has_its_gini(shared, name, gini):
    report = diagnose(loans(shared, name).drop(columns="pd"), target="default", prediction="points")
    assert round(report.metrics["gini"].value, 3) == gini
    assert report.verdict != "fail"
    assert any("makes the outcome less likely" in note for note in report.results[0].notes)


@pytest.mark.parametrize("with_reference", [False, True])
def test_shuffled_points_fail(shared, with_reference):
    rows = loans(shared, "current").drop(columns="pd")
    rows["points"] = np.random.default_rng(0).permutation(rows.points)
    known = {"validation": loans(shared, "reference"), "split": "production"} if with_reference else {}
    assert diagnose(rows, target="default", prediction="points", **known).verdict == "fail"


def test_a_default_probability_that_runs_backwards_fails(shared):
    rows = loans(shared, "current").assign(pd=lambda rows: 1 - rows.pd)
    assert diagnose(rows, target="default", prediction="pd", diagnostics=[Baselines()]).verdict == "fail"


@pytest.mark.parametrize("name", ["half_one_sentinel", "half_percent"])
def test_a_stray_cell_or_percentages_switch_no_diagnostic_off(shared, name):
    plain, report = (diagnose(shared / f"data/awkward/{each}.csv", **PLAIN) for each in ("half", name))
    assert (plain.verdict, report.verdict, report.not_run) == ("fail", "fail", plain.not_run)
    assert report.metrics["observed_expected"].value == pytest.approx(
        plain.metrics["observed_expected"].value, abs=0.02
    )
    said = "It is row" if "sentinel" in name else "read as percentages"
    assert any(said in note for note in report.results[0].notes)


def test_a_sample_of_non_events_is_sound_with_its_weights(shared):
    report = diagnose(shared / "data/awkward/weighted.csv", weight="sample_weight", **PLAIN)
    assert report.metrics["observed_expected"].value == pytest.approx(1, abs=0.01)
    assert alarms(report) == []
    assert "sample_weight" not in next(each for each in report.results if each.check == "leakage").summary


def test_a_protected_column_is_no_input_but_its_mix_is_shifted():
    rows = scored(rows=2000).assign(race=lambda rows: np.where(rows.y == 1, "a", "b"))
    assert judged(Leakage(), rows, protected=["race"]).verdict == "pass"
    assert "race = " in judged(MixShift(), rows, protected=["race"]).summary


def test_shifts_of_the_outcome_alone_are_shown_and_do_not_pass():
    result = judged(MixShift(), scored())
    assert (result.verdict, result.signals[0].key) == ("inconclusive", "no_limit")


@pytest.mark.parametrize("task", ["binary", "multiclass", "survival"])
def test_a_few_cases_from_a_new_population_settle_nothing(task):
    def judge(rows):
        return judged(Population(), scored(task, rows, 1), task, validation=scored(task, 5000), split="external")

    few, many = judge(30), judge(5000)
    assert (few.verdict, many.verdict) == ("inconclusive", "pass")
    assert "is not ruled out" in few.summary and "would have shown" in many.summary


def test_the_loss_that_would_have_shown_shows_about_four_times_in_five():
    def judge(seed, strength):
        validation = scored(rows=1500, seed=1000 + seed)
        rows = scored(rows=1500, seed=seed, strength=strength)[["p", "y"]]
        return judged(Population(), rows, validation=validation, split="external")

    promised = judge(0, 1).detectable["population_loss"]
    results = [judge(seed, 0.7) for seed in range(60)]
    assert np.mean([each.metrics["population_loss"].value for each in results]) == pytest.approx(promised, abs=0.008)
    assert 0.6 < np.mean([each.verdict == "fail" for each in results]) < 0.95


def test_so_does_a_gain_whose_error_grows_with_it():
    def judge(seed, bias):
        rows = scored("regression", 1000, seed)
        return judged(Recalibration(), rows.assign(y=rows.y + bias), "regression")

    promised = judge(0, 0).detectable["recalibration_gain"]
    bias = np.sqrt(promised / (1 - promised))
    assert 0.65 < np.mean([judge(seed, bias).verdict == "warn" for seed in range(60)]) < 0.95


@pytest.mark.parametrize("task", TASKS)
def test_shuffled_predictions_never_pass_the_suite(task):
    rows = scored(task, 2000)
    columns = ROLES[task].get("class_probability", ["p"])
    rows[columns] = rows[columns].sample(frac=1, random_state=0).to_numpy()
    assert diagnose(rows, target="y", **ROLES[task]).verdict == "fail"
