import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tenure import Baseline
from tenure.checks.calibration import Calibration
from tests.tenure.checks.simulated_models import judge, reference_of, simulate


def calibration(model, rows, check=None, **fault):
    return judge(check or Calibration(), reference_of(simulate(model, 5000, 0)), simulate(model, rows, 1, **fault))


@pytest.mark.parametrize(
    ("binning", "ece"), [("equal width", "ece_10_equal_width"), ("equal count", "ece_10_quantile")]
)
def test_pima_matches_r(shared, binning, ece):
    path = shared / "data/calibration/pima_test_predictions.csv"
    expected = json.loads(path.with_name("expected.json").read_text())["pima"]
    report = Baseline.fit(path, target="y", prediction="p").check(path, checks=[Calibration(binning=binning)])
    values = [metric.value for metric in report.metrics.values()]
    names = ["oe", "citl_intercept", "slope", ece, "brier"]
    assert list(report.metrics)[:5] == [
        "observed_expected",
        "calibration_intercept",
        "calibration_slope",
        "ece",
        "brier",
    ]
    assert values[:5] == pytest.approx([expected[name]["value"] for name in names])
    assert report.verdict == "pass"


def test_a_model_of_2008_fails_on_the_bank_in_march_2009(shared):
    data = pd.read_csv(shared / "data/drift/bank_additional_full.csv")
    inputs, past = pd.get_dummies(data.loc[:, "age":"poutcome"].drop(columns="duration")), data.period < "2009"
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(inputs[past], data.y[past])
    data["p"] = model.predict_proba(inputs)[:, 1]
    reference = reference_of(data.loc[past, ["p", "y"]])
    assert judge(Calibration(), reference, data[data.period == "2008-11"]).verdict == "pass"
    march = judge(Calibration(), reference, data[data.period == "2009-03"])
    assert [signal.verdict for signal in march.signals] == ["fail"]
    assert "44.7% of 282 cases" in march.summary
    assert "understates" in march.summary


def test_a_regression_of_2011_predicts_too_few_bicycles_in_2012(shared):
    data = pd.read_csv(shared / "data/drift/bike_hour.csv")
    inputs, past = data[["season", "hr", "workingday", "temp", "hum"]], data.yr == 0
    model = HistGradientBoostingRegressor(max_iter=40).fit(inputs[past], data.cnt[past])
    rows = pd.DataFrame({"p": model.predict(inputs), "y": data.cnt.astype(float)})
    result = judge(Calibration(), reference_of(rows[past]), rows[~past])
    assert result.verdict == "fail"
    assert "predicts too low" in result.summary
    assert result.metrics["observed_expected"].value == pytest.approx(rows.y[~past].sum() / rows.p[~past].sum())


@pytest.mark.parametrize("model", ["binary", "rare", "scores", "regression", "skewed"])
def test_a_sound_model_passes_even_when_its_cases_change(model):
    assert calibration(model, 3000, mix=0.5).verdict == "pass"


@pytest.mark.parametrize(
    ("model", "fault", "words"),
    [
        ("binary", {"level": 0.5}, "understates"),
        ("binary", {"level": -0.5}, "overstates"),
        ("binary", {"slope": 0.5, "level": 0.2}, "too extreme"),
        ("scores", {"level": 0.6}, "like scores in the reference"),
        ("regression", {"level": -0.4}, "too high"),
        ("regression", {"slope": 1.6}, "too cautious"),
        ("regression", {"slope": -1}, "wrong way round"),
        ("skewed", {"level": -0.7}, "too high"),
    ],
)
def test_a_planted_fault_is_found_and_named(model, fault, words):
    result = calibration(model, 3000, **fault)
    assert result.verdict == "fail"
    assert words in result.summary


def test_a_bent_curve_fails_although_level_and_slope_are_right():
    random = np.random.default_rng(2)
    p = random.uniform(0.2, 0.8, 5000)
    truth = p + 0.15 * np.cos(2 * np.pi * (p - 0.5) / 0.3)
    rows = pd.DataFrame({"p": p, "y": np.where(random.random(5000) < truth, "yes", "no")})
    result = judge(Calibration(), reference_of(rows), rows)
    assert result.verdict == "fail"
    assert "percentage points" in result.summary


def test_a_near_certain_outcome_is_judged_by_its_absence():
    rows = pd.DataFrame({"p": 0.98, "y": ["yes"] * 1900 + ["no"] * 100})
    assert "without it, observed / expected is 2.50" in judge(Calibration(), reference_of(rows), rows).summary


def test_a_departure_must_be_both_beyond_chance_and_beyond_the_limit():
    certain_but_small = calibration("binary", 100_000, level=0.1)
    assert certain_but_small.metrics["observed_expected"].low > 1
    assert certain_but_small.verdict == "pass"
    assert calibration("binary", 100_000, Calibration(ratio_limit=1.03), level=0.1).verdict == "fail"
    rows = pd.DataFrame({"p": 0.1, "y": ["yes"] * 9 + ["no"] * 51})
    large_but_uncertain = judge(Calibration(), reference_of(rows), rows)
    assert large_but_uncertain.verdict == "inconclusive"
    assert "cannot rule out serious miscalibration" in large_but_uncertain.summary


def test_a_miscalibrated_reference_widens_no_limit():
    reference = reference_of(simulate("binary", 5000, 0, level=0.5))
    result = judge(Calibration(), reference, simulate("binary", 3000, 1, level=0.5))
    assert result.verdict == "fail"
    assert "reference was already beyond" in result.summary


def test_a_fault_at_one_site_is_found_there_alone():
    result = calibration("binary", 5000, level=0.8, site="west")
    assert [signal.columns for signal in result.signals] == [["site"]]
    assert result.summary.startswith("Where site is “west”")


def test_small_groups_are_not_judged_and_rare_ones_not_named():
    rows = simulate("binary", 500, 1).assign(site=["big"] * 470 + ["small"] * 27 + ["secret"] * 3)
    result = judge(Calibration(), reference_of(rows), rows)
    table = next(table for table in result.tables if table.title == "By site")
    assert [(row[0], row[1], row[-1]) for row in table.rows] == [
        ("big", 470, "Pass"),
        ("small", 27, "Too small to judge"),
        ("(1 smaller group)", 3, "Too small to judge"),
    ]
    assert "secret" not in result.model_dump_json()


def test_a_group_beyond_the_limit_but_within_chance_is_inconclusive():
    rows = pd.DataFrame({"p": 0.1, "y": ["yes"] * 9 + ["no"] * 51, "site": "north"})
    assert judge(Calibration(), reference_of(rows), rows).tables[-1].rows[0][-1] == "Inconclusive"


def test_every_bin_is_returned_with_its_count():
    rows = pd.DataFrame({"p": [0.1, 0.9], "y": ["no", "yes"]})
    assert [row[1] for row in judge(Calibration(bins=3), reference_of(rows), rows).tables[0].rows] == [1, 0, 1]


def test_scores_get_a_reason_in_place_of_what_needs_probabilities():
    result = calibration("scores", 1000)
    assert result.metrics["ece"].value is None
    assert "not probabilities" in result.metrics["ece"].reason


def test_scores_between_0_and_1_can_be_declared():
    reference, batch = (simulate("binary", 4000, seed).assign(p=lambda d: expit(logit(d.p) + 2)) for seed in (0, 1))
    assert judge(Calibration(), reference_of(reference), batch).verdict == "fail"
    assert judge(Calibration(scores=True), reference_of(reference), batch).verdict == "pass"


def test_a_forests_exact_zeros_and_ones_do_not_fail_a_sound_model():
    rows = simulate("rare", 20_000, 1).assign(p=lambda d: d.p.round(2))
    assert (rows.y[rows.p == 0] == "yes").any()
    assert judge(Calibration(), reference_of(rows), rows).verdict == "pass"


def test_it_is_not_proposed_for_predicted_classes():
    assert Calibration.proposed(reference_of(simulate("multiclass", 100, 0)).schema) == []


def test_outcomes_that_have_all_doubled_are_one_fault_and_not_also_a_wrong_slope():
    reference, batch = reference_of(simulate("skewed", 5000, 0)), simulate("skewed", 5000, 1)
    result = judge(Calibration(), reference, batch.assign(y=2 * batch.y))
    assert result.metrics["calibration_slope"].low > 1.4
    assert ["predicts too low" in signal.message for signal in result.signals] == [True]
    assert result.metrics["observed_expected"].guides == {"Lower limit": 0.8, "Perfect": 1, "Upper limit": 1.25}


def test_a_scores_ratio_is_drawn_against_its_limits():
    guides = calibration("scores", 2000).metrics["observed_expected"].guides
    assert guides == pytest.approx({"Lower limit": 0.8, "Perfect": 1, "Upper limit": 1.25})
