import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from tenure.diagnostics.performance import Performance
from tests.tenure.diagnostics.scored_cases import TASKS, judged, scored, width


@pytest.fixture
def expected(shared):
    return json.loads((shared / "data/calibration/expected.json").read_text())


@pytest.mark.parametrize("task", TASKS)
def test_a_sound_model_passes_with_intervals_and_a_chart(task):
    result = judged(Performance(), scored(task), task, training=scored(task, seed=1))
    first, gap = next(iter(result.metrics.values())), result.metrics["training_gap"]
    assert result.verdict == "pass"
    assert first.low < first.value < first.high
    assert gap.low < gap.value < gap.high
    assert result.charts


@pytest.mark.parametrize("task", TASKS)
def test_a_model_that_does_far_better_on_its_training_data_warns(task):
    result = judged(Performance(), scored(task, strength=0.45), task, training=scored(task, seed=1, rows=2000))
    assert result.verdict == "warn"
    assert any("on the training data" in signal.message for signal in result.signals)


def test_figures_from_the_training_data_alone_warn():
    assert "flatter" in judged(Performance(), scored(), split="training").summary


def test_a_model_with_no_signal_does_not_pass():
    assert "no better than guessing" in judged(Performance(), scored(strength=0, rows=5000)).summary


def test_an_auc_whose_interval_holds_a_half_does_not_pass():
    result = judged(Performance(), pd.DataFrame({"p": np.arange(40) / 40, "y": [0] * 4 + [1, 0] * 17 + [1, 1]}))
    assert result.metrics["auc"].low < 0.5 < 0.55 < result.metrics["auc"].value
    assert result.verdict == "warn" and "not clearly better than guessing" in result.summary


def test_a_small_but_certain_gain_is_not_called_unclear():
    gain = judged(Performance(), scored()).metrics["auc"].value - 0.5
    result = judged(Performance(least_gain=gain + 0.001), scored())
    assert result.verdict == "warn" and "not clearly" not in result.summary


def test_pima_agrees_with_r(shared, expected):
    rows, known = pd.read_csv(shared / "data/calibration/pima_test_predictions.csv"), expected["pima"]
    found = judged(Performance(), rows).metrics
    auc = found["auc"]
    assert [auc.value, auc.low, auc.high] == pytest.approx([known["auc"]["value"], *known["auc_delong_95"]["value"]])
    assert found["brier"].value == pytest.approx(known["brier"]["value"])
    assert found["gini"].value == pytest.approx(2 * known["auc"]["value"] - 1)


@pytest.mark.parametrize("score", ["s100b", "wfns"])
def test_tied_scores_agree_with_r_and_have_no_brier_score(shared, expected, score):
    found = judged(Performance(), shared / "data/calibration/asah.csv", prediction=score).metrics
    known = [expected["asah"][f"{score}_auc"]["value"], *expected["asah"][f"{score}_delong_95"]["value"]]
    assert [found["auc"].value, found["auc"].low, found["auc"].high] == pytest.approx(known)
    assert found["brier"].value is None


@pytest.mark.parametrize(("duration", "event"), [("time_5y", "event_5y"), ("time_years", "event")])
def test_concordance_agrees_with_r_whether_or_not_follow_up_was_cut_at_the_horizon(shared, expected, duration, event):
    path, known = shared / "data/calibration/gbsg_survival_predictions.csv", expected["gbsg"]
    found = judged(Performance(), path, target=event, duration=duration, horizon=5, prediction="risk_5y").metrics
    assert found["concordance"].value == pytest.approx(known["harrell_c"]["value"])
    assert width(found["concordance"]) / 2 / 1.959964 == pytest.approx(known["harrell_c"]["se"])
    assert found["uno_concordance"].value == pytest.approx(known["uno_c"]["value"])
    assert found["events"].value == known["events_5y"]
    assert round(found["auc"].value, 2) == known["published"]["value"]["uno_auc_4.99y"][0]
    assert round(found["brier"].value, 2) == known["published"]["value"]["brier_4.99y"][0]


def test_multiclass_figures_agree_with_scikit_learn_whatever_the_order_of_columns():
    rows = scored("multiclass")
    given = rows[["p_a", "p_b", "p_c"]].to_numpy()
    predicted = np.array(list("abc"))[given.argmax(axis=1)]
    found = judged(Performance(), rows[["p_c", "p_a", "p_b", "y"]], "multiclass").metrics
    assert found["accuracy"].value == pytest.approx(metrics.accuracy_score(rows.y, predicted))
    assert found["balanced_accuracy"].value == pytest.approx(metrics.balanced_accuracy_score(rows.y, predicted))
    assert found["auc"].value == pytest.approx(metrics.roc_auc_score(rows.y, given, multi_class="ovr"))
    assert found["brier"].value == pytest.approx(metrics.brier_score_loss(rows.y, given))


def test_regression_figures_agree_with_scikit_learn():
    rows = scored("regression")
    found = judged(Performance(), rows, "regression").metrics
    assert found["rmse"].value == pytest.approx(metrics.root_mean_squared_error(rows.y, rows.p))
    assert found["mae"].value == pytest.approx(metrics.mean_absolute_error(rows.y, rows.p))
    assert found["r2"].value == pytest.approx(metrics.r2_score(rows.y, rows.p))


def test_a_curve_that_a_regression_misses_is_traced_to_its_column():
    rows = scored("regression")
    result = judged(Performance(), rows.assign(y=rows.y + rows.z**2 - 1), "regression")
    assert (result.verdict, result.signals[0].columns) == ("warn", ["z"])


def test_errors_that_grow_with_the_prediction_are_noted_and_pass():
    rows = scored("regression")
    result = judged(Performance(), rows.assign(y=rows.p + (rows.y - rows.p) * np.exp(rows.x / 2)), "regression")
    assert result.verdict == "pass"
    assert any("uneven" in note for note in result.notes)


@pytest.mark.parametrize("task", TASKS)
def test_repeating_each_subjects_row_does_not_narrow_the_intervals(task):
    rows = scored(task, rows=300)
    repeated = pd.concat([rows.assign(who=rows.index)] * 4)
    once, by_subject = judged(Performance(), rows, task), judged(Performance(), repeated, task, subject="who")
    for key, figure in once.metrics.items():
        if figure.low is not None:
            assert width(by_subject.metrics[key]) == pytest.approx(width(figure), rel=0.1), key


def test_rows_read_used_and_dropped_are_accounted_for():
    rows = scored()
    rows.loc[:149, "p"], rows.loc[100:199, "y"] = np.nan, np.nan
    result = judged(Performance(), rows)
    assert (result.verdict, result.rows_read, result.rows_used) == ("warn", 600, 400)
    assert result.tables[0].rows[0][1:4] == [600, 400, 200]
    assert result.notes[:2] == ["Left out: 100 rows with no outcome (y).", "Left out: 100 rows with no prediction (p)."]


def test_one_class_gives_no_auc_but_a_brier_score():
    result = judged(Performance(), pd.DataFrame({"y": [1, 1], "p": [1.0, 1.0]}))
    assert (result.verdict, result.metrics["auc"].value, result.metrics["brier"].value) == ("insufficient", None, 0)


def test_an_agreed_limit_fails_only_beyond_chance():
    auc = judged(Performance(), scored()).metrics["auc"]
    limits = (auc.low, auc.value + 0.001, auc.high + 0.001)
    assert [judged(Performance(least_auc=limit), scored()).verdict for limit in limits] == ["pass", "warn", "fail"]
    assert judged(Performance(most_rmse=1), scored()).verdict == "insufficient"


def test_precision_is_drawn_where_the_first_case_is_too_small_a_share_to_show():
    result = judged(Performance(), scored(rows=60_000))
    curve = next(chart for chart in result.charts if chart.key == "precision_recall").series[0]
    assert result.verdict == "pass" and curve.x[0] > 0 and curve.x[-1] == 1
