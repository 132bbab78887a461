import json

import numpy as np
import pandas as pd
import pytest

from tenure.diagnostics.performance import Performance
from tenure.diagnostics.threshold import Threshold
from tests.tenure.diagnostics.scored_cases import judged, report_of, scored, width


def vendor(rates, names):
    bands = np.repeat(np.arange(len(names)), 400)
    outcomes = np.random.default_rng(0).binomial(1, np.array(rates)[bands])
    return pd.DataFrame({"p": np.array(names)[bands], "y": outcomes})


@pytest.mark.parametrize("task", ["binary", "regression", "survival"])
def test_a_sound_threshold_and_bands_pass(task):
    result = judged(Threshold(least_sensitivity=0.5), scored(task), task, threshold=0.4, bands=[0.2, 0.6])
    assert result.verdict == "pass"
    assert list(result.metrics)[:5] == ["sensitivity", "specificity", "ppv", "npv", "alerts_per_100"]
    assert len(result.charts) == 2


def test_no_threshold_is_ever_assumed():
    report = report_of(Threshold(), scored())
    assert not report.results
    assert "does not assume" in report.not_run[Threshold.title]


@pytest.mark.parametrize(("prediction", "threshold"), [("decile_score", 5), ("score_text", 2)])
def test_compas_agrees_with_the_published_counts(shared, prediction, threshold):
    known = json.loads((shared / "data/fairness/expected.json").read_text())["computed"]["value"]["All"]
    path, roles = shared / "data/fairness/compas_two_year.csv", {"target": "two_year_recid"}
    result = judged(Threshold(), path, prediction=prediction, threshold=threshold, **roles)
    assert [row[1:] for row in result.tables[0].rows] == [[known["tp"], known["fn"]], [known["fp"], known["tn"]]]
    assert round(100 - 100 * result.metrics["specificity"].value, 2) == known["fpr_pct"]
    assert round(100 - 100 * result.metrics["sensitivity"].value, 2) == known["fnr_pct"]
    assert round(result.metrics["ppv"].value, 4) == known["ppv"]
    auc = judged(Performance(), path, prediction="decile_score", **roles).metrics["auc"]
    assert round(auc.value, 4) == known["auc"]


def test_the_sentence_counts_the_missed_and_says_when_no_limit_judged_them():
    rows = scored()
    free, limited = (judged(each, rows, threshold=0.6).summary for each in (Threshold(), Threshold(least_ppv=0.1)))
    assert f"miss {((rows.p < 0.6) & (rows.y == 1)).sum()} of {rows.y.sum()}" in free
    assert "no limit is agreed" in free and "no limit" not in limited


def test_a_threshold_that_misses_most_events_does_not_pass_for_want_of_a_limit():
    rows = pd.DataFrame({"y": np.repeat([1, 1, 0, 0], [123, 787, 60, 4000])})
    rows["p"] = np.repeat([0.6, 0.1, 0.6, 0.1], [123, 787, 60, 4000])
    free = judged(Threshold(), rows, threshold=0.5)
    assert (free.verdict, free.signals[0].key, free.unchecked[0].key) == ("inconclusive", "no_limit", "sensitivity")
    assert "miss 787 of 910" in free.summary
    (signal,) = judged(Threshold(least_sensitivity=0.7), rows, threshold=0.5).signals
    assert (signal.verdict, signal.key, signal.limit) == ("fail", "sensitivity", 0.7)
    assert signal.low < signal.value == pytest.approx(123 / 910)


@pytest.mark.parametrize(
    ("events", "caught", "verdict"),
    [(20, 17, "inconclusive"), (400, 340, "pass"), (400, 312, "warn"), (400, 280, "fail")],
)
def test_an_agreed_limit_passes_only_once_a_serious_shortfall_is_ruled_out(events, caught, verdict):
    sizes = [caught, events - caught, 50, 500]
    rows = pd.DataFrame({"y": np.repeat([1, 1, 0, 0], sizes), "p": np.repeat([0.6, 0.1, 0.6, 0.1], sizes)})
    assert judged(Threshold(least_sensitivity=0.8), rows, threshold=0.5).verdict == verdict


def test_bands_that_do_not_differ_do_not_pass():
    result = judged(Threshold(), vendor([0.3, 0.3, 0.3], ["Low", "Medium", "High"]))
    assert (result.verdict, result.signals[0].key) == ("inconclusive", "bands_alike")


def test_a_threshold_that_no_prediction_reaches_fails():
    result = judged(Threshold(), scored(), threshold=1)
    assert (result.verdict, result.metrics["ppv"].value) == ("fail", None)


def test_alerts_that_are_as_good_as_random_warn():
    assert judged(Threshold(), scored(strength=0, rows=8000), threshold=0.4).verdict == "warn"


def test_an_agreed_limit_on_alerts_is_held_to():
    assert judged(Threshold(most_alerts_per_100=10), scored(), threshold=0.4).verdict == "fail"


@pytest.mark.parametrize("names", [["Low", "Medium", "High"], ["A", "B", "C"], [0, 3, 7]])
def test_a_vendors_bands_or_points_need_no_inputs_and_no_threshold(names):
    result = judged(Threshold(), vendor([0.1, 0.3, 0.6], names))
    assert result.verdict == "pass"
    assert [row[:2] for row in result.tables[0].rows] == [[str(name), 400] for name in names]


def test_bands_out_of_order_are_named():
    result = judged(Threshold(), vendor([0.1, 0.5, 0.3], ["Low", "Medium", "High"]))
    assert result.verdict == "warn"
    assert "in “High” but" in result.summary


def test_a_point_that_few_cases_have_is_not_quoted():
    rows = vendor([0.1, 0.3, 0.6], [0, 3, 7])
    rows.loc[0, "p"] = 98765
    assert "98765" not in judged(Threshold(), rows).model_dump_json()


def test_censoring_does_not_bias_the_rates():
    rows = scored("survival", rows=20_000)
    alerts = rows.p >= 0.5
    found = judged(Threshold(), rows, "survival", threshold=0.5).metrics
    assert found["ppv"].value == pytest.approx(rows.p[alerts].mean(), abs=0.015)
    assert found["npv"].value == pytest.approx(1 - rows.p[~alerts].mean(), abs=0.015)


def test_intervals_go_by_subject():
    rows = scored()
    repeated = pd.concat([rows.assign(who=rows.index)] * 4)
    once, by_subject = (
        judged(Threshold(), rows, threshold=0.4),
        judged(Threshold(), repeated, threshold=0.4, subject="who"),
    )
    for key, figure in once.metrics.items():
        assert width(by_subject.metrics[key]) == pytest.approx(width(figure), rel=0.02)
