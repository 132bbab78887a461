import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError
from scipy.stats import ks_2samp
from sklearn import metrics

from tenure.checks.harm import harm
from tenure.checks.performance import Performance
from tests.tenure.checks.simulated_models import MODELS, judge, reference_of, simulate, window_of


def performance(model, rows, check=None, **fault):
    return judge(check or Performance(), reference_of(simulate(model, 5000, 0)), simulate(model, rows, 1, **fault))


def harm_of(model, rows, **fault):
    reference = reference_of(simulate(model, 10_000, 0))
    return harm(reference, window_of(reference, simulate(model, rows, 1, **fault)))


def values(result):
    return {key: metric.value for key, metric in result.metrics.items()}


def test_binary_measures_match_scikit_learn():
    rows = simulate("binary", 800, 1)
    events, alerts = rows.y == "yes", rows.p >= 0.3
    result = performance("binary", 800, Performance(threshold=0.3))
    assert values(result) == pytest.approx(
        {
            "auc": metrics.roc_auc_score(events, rows.p),
            "brier": metrics.brier_score_loss(events, rows.p),
            "sensitivity": metrics.recall_score(events, alerts),
            "specificity": metrics.recall_score(~events, ~alerts),
            "ppv": metrics.precision_score(events, alerts),
            "npv": metrics.precision_score(~events, ~alerts),
            "gini": 2 * metrics.roc_auc_score(events, rows.p) - 1,
            "ks": ks_2samp(rows.p[events], rows.p[~events]).statistic,
            "label_coverage": 1,
        }
    )
    assert [row[1:] for row in result.tables[1].rows] == metrics.confusion_matrix(~events, ~alerts).tolist()


def test_multiclass_and_regression_measures_match_scikit_learn():
    rows, result = simulate("multiclass", 800, 1), performance("multiclass", 800)
    assert values(result)["accuracy"] == pytest.approx(metrics.accuracy_score(rows.y, rows.p))
    assert values(result)["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(rows.y, rows.p))
    assert [row[1:] for row in result.tables[1].rows] == metrics.confusion_matrix(rows.y, rows.p).tolist()
    rows, result = simulate("skewed", 800, 1), performance("skewed", 800)
    assert values(result)["rmse"] == pytest.approx(metrics.root_mean_squared_error(rows.y, rows.p))
    assert values(result)["mae"] == pytest.approx(metrics.mean_absolute_error(rows.y, rows.p))


def test_no_threshold_is_assumed():
    result = performance("binary", 500)
    assert "sensitivity" not in result.metrics
    assert "Confusion matrix" not in [table.title for table in result.tables]
    with pytest.raises(ValidationError, match="needs a decision threshold"):
        Performance(least_sensitivity=0.8)


def test_a_limit_for_another_kind_of_model_is_an_error_rather_than_ignored():
    result = performance("regression", 100, Performance(least_auc=0.7))
    assert (result.verdict, result.summary) == ("error", "“Least AUC” does not apply to a regression model.")


def test_one_class_gives_a_full_matrix_no_auc_and_a_brier_score():
    reference = reference_of(simulate("binary", 500, 0))
    result = judge(Performance(threshold=0.5), reference, pd.DataFrame({"p": [1.0, 1.0], "y": ["yes", "yes"]}))
    assert result.tables[1].rows == [["yes", 2, 0], ["Not yes", 0, 0]]
    assert (result.metrics["auc"].value, result.metrics["auc"].reason) == (None, "Every case had the same outcome.")
    assert result.metrics["brier"].value == 0


@pytest.mark.parametrize("model", ["binary", "scores", "multiclass", "regression", "skewed"])
def test_a_sound_model_passes_and_one_whose_outcomes_come_loose_fails(model):
    assert performance(model, 3000).verdict == "pass"
    assert performance(model, 3000, noise=0.7).verdict == "fail"


def test_a_better_model_passes():
    assert performance("binary", 3000, slope=2).verdict == "pass"


def test_a_sound_model_on_riskier_cases_passes_although_its_brier_score_rises():
    result = performance("binary", 5000, mix=1)
    assert result.metrics["brier"].low > 1.25 * performance("binary", 5000).metrics["brier"].value
    assert result.verdict == "pass"


def test_one_absurd_outcome_neither_fails_a_regression_nor_hides_its_decay():
    reference = reference_of(simulate("regression", 5000, 0))
    for noise, verdict in [(0, "inconclusive"), (0.4, "fail")]:
        rows = simulate("regression", 1000, 1, noise=noise)
        rows.loc[0, "y"] = 1e9
        assert judge(Performance(), reference, rows).verdict == verdict


def test_a_small_class_that_is_no_longer_found_fails_although_accuracy_holds():
    truth = np.array(["common"] * 1960 + ["scarce"] * 40)
    reference = reference_of(pd.DataFrame({"p": truth, "y": truth}))
    result = judge(Performance(), reference, pd.DataFrame({"p": "common", "y": truth}))
    assert [signal.verdict for signal in result.signals] == ["fail"]
    assert "“scarce”" in result.summary


def test_a_class_of_a_few_cases_is_counted_but_not_named():
    rows = simulate("multiclass", 300, 1).astype(str)
    rows.loc[:2, "y"] = "secret"
    result = judge(Performance(), reference_of(simulate("multiclass", 1000, 0)), rows)
    assert "secret" not in result.model_dump_json()
    assert sum(result.tables[1].rows[-1][1:]) == 3


def test_a_loss_at_one_site_is_found_there():
    result = performance("binary", 5000, noise=1, site="west")
    assert result.summary.startswith("Where site is “west”")


def test_an_agreed_limit_fails_when_clearly_crossed_and_warns_when_chance_could_explain_it():
    auc = performance("binary", 1000).metrics["auc"]
    limits = [auc.low - 0.01, auc.value + 0.005, auc.high + 0.005]
    verdicts = [performance("binary", 1000, Performance(least_auc=limit)).verdict for limit in limits]
    assert verdicts == ["pass", "warn", "fail"]
    assert performance("regression", 1000, Performance(most_mae=4)).verdict == "fail"


def test_a_reference_without_outcomes_leaves_only_agreed_limits():
    reference, rows = reference_of(simulate("regression", 500, 0).assign(y=np.nan)), simulate("regression", 500, 1)
    assert judge(Performance(), reference, rows).verdict == "insufficient"
    assert judge(Performance(most_rmse=10), reference, rows).verdict == "pass"


def test_harm_is_shown_by_calibration_alone_or_by_performance_alone():
    assert "understates" in harm_of("binary", 3000, level=0.4).sentence
    assert harm_of("binary", 3000, level=0.4).shown
    assert "AUC fell" in harm_of("binary", 3000, spread=0.5).sentence
    assert harm_of("multiclass", 1000, noise=0.4).shown


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("rows", [20, 49])
def test_a_small_sample_leaves_harm_unknown(model, rows):
    found = harm_of(model, rows)
    assert not found.shown
    assert found.unknown


def test_a_large_sample_can_rule_harm_out():
    assert harm_of("binary", 20_000).sentence.startswith("No harm is shown")


def test_drift_is_not_blamed_for_a_fault_that_the_reference_had():
    reference = reference_of(simulate("binary", 10_000, 0, level=0.6)[["p", "y"]])
    same, worse = (window_of(reference, simulate("binary", 10_000, 1, level=level)) for level in (0.6, 1.5))
    assert not harm(reference, same).shown
    assert harm(reference, worse).shown


def test_without_outcomes_there_is_no_word_on_harm():
    reference = reference_of(simulate("binary", 500, 0))
    assert harm(reference, window_of(reference, simulate("binary", 500, 1).drop(columns="y"))) is None
