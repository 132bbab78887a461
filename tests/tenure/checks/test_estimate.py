import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from tenure import Baseline
from tenure.checks.estimate import EstimatedPerformance
from tenure.checks.performance import Performance
from tests.tenure.checks.simulated_models import MODELS, judge, reference_of, simulate
from tests.tenure.diagnostics.scored_cases import scored


def estimate(model, **change):
    batch = simulate(model, 3000, 1, **change).drop(columns="y")
    return judge(EstimatedPerformance(), reference_of(simulate(model, 20_000, 0)), batch)


@pytest.mark.parametrize("model", MODELS)
def test_unchanged_predictions_pass_as_an_estimate_that_states_its_blind_spot(model):
    result = estimate(model)
    assert result.verdict == "pass"
    assert "cannot see a changed relation between inputs and outcome" in result.summary
    assert next(iter(result.metrics.values())).label.startswith("Estimated")


@pytest.mark.parametrize(
    ("model", "change", "key", "within"),
    [
        ("binary", {"spread": 0.5}, "auc", 0.02),
        ("scores", {"spread": 0.5}, "auc", 0.02),
        ("multiclass", {"mix": 1}, "accuracy", 0.02),
        ("skewed", {"mix": 0.6}, "mae", 0.05),
    ],
)
def test_a_move_to_harder_cases_warns_and_the_outcomes_bear_it_out(model, change, key, within):
    reference, batch = reference_of(simulate(model, 50_000, 0)), simulate(model, 50_000, 1, **change)
    result = judge(EstimatedPerformance(), reference, batch.drop(columns="y"))
    truth = judge(Performance(), reference, batch[["p", "y"]]).metrics[key].value
    assert result.verdict == "warn"
    assert result.metrics[f"estimated_{key}"].value == pytest.approx(truth, rel=within)


def test_the_reference_need_not_be_calibrated():
    old, new = (
        simulate("binary", 50_000, seed, mix=mix).assign(p=lambda rows: expit(2.5 * logit(rows.p) + 3))
        for seed, mix in [(0, 0), (1, 0.7)]
    )
    found = judge(EstimatedPerformance(), reference_of(old), new).metrics
    events = new.y == "yes"
    assert found["estimated_outcome_rate"].value == pytest.approx(events.mean(), abs=0.01)
    assert found["estimated_brier"].value == pytest.approx(np.mean((events - new.p) ** 2), abs=0.01)


def test_outcomes_never_enter_the_estimate_and_a_loss_that_it_missed_is_named():
    reference, batch = reference_of(simulate("binary", 2000, 0)), simulate("binary", 500, 1, slope=-1)
    seeing, blind = (judge(EstimatedPerformance(), reference, rows) for rows in (batch, batch.drop(columns="y")))
    assert seeing.metrics == blind.metrics
    assert "they show a loss that the estimate missed" in seeing.summary and seeing.verdict == "inconclusive"


def test_outcomes_that_are_in_settle_the_alarm_and_are_not_asked_for():
    reference, harder = reference_of(simulate("binary", 20_000, 0)), simulate("binary", 3000, 1, spread=0.5)
    batches = (harder.assign(y=None), harder, simulate("binary", 3000, 1, spread=0.5, slope=2.5))
    waiting, borne_out, refuted = (judge(EstimatedPerformance(), reference, rows) for rows in batches)
    assert [result.verdict for result in (waiting, borne_out, refuted)] == ["warn", "warn", "pass"]
    assert ["Get outcomes" in result.advice for result in (waiting, borne_out, refuted)] == [True, False, False]


def test_predictions_beyond_the_reference_are_not_vouched_for():
    result = estimate("regression", mix=4)
    assert result.verdict == "warn"
    assert "lie beyond any in the reference" in result.summary


def test_a_class_that_the_reference_never_predicted_is_unfamiliar():
    batch = simulate("multiclass", 500, 1).astype(str)
    batch.loc[:149, "p"] = "new"
    result = judge(EstimatedPerformance(), reference_of(simulate("multiclass", 2000, 0)), batch)
    assert (result.verdict, result.rows_used, result.metrics["unfamiliar_predictions"].value) == ("warn", 350, 0.3)


def test_having_nothing_to_estimate_from_is_inconclusive():
    batch = simulate("binary", 100, 1)
    assert judge(EstimatedPerformance(), reference_of(simulate("binary", 20, 0)), batch).verdict == "inconclusive"
    result = judge(EstimatedPerformance(), reference_of(batch), batch.drop(columns="p"))
    assert (result.verdict, result.notes) == ("inconclusive", ["These rows have no p column."])


def estimated(old, new, period=None, **roles):
    baseline = Baseline.fit(old, target="y", prediction="p", **roles)
    return baseline.check(new.drop(columns="y"), period, [EstimatedPerformance()]).results


@pytest.mark.parametrize(
    ("written", "roles"),
    [(lambda p: 100 * p, {}), (lambda p: 1 - p, {"higher_is_safer": True}), (lambda p: 600 - 40 * logit(p), {})],
)
def test_the_estimate_is_the_same_however_the_risk_is_written(written, roles):
    old, new = scored(rows=20_000), scored(rows=5000, seed=1, spread=0.5)
    (plain,) = estimated(old, new)
    (other,) = estimated(*(rows.assign(p=written(rows.p)) for rows in (old, new)), **roles)
    assert other.verdict == plain.verdict == "warn"
    assert other.metrics["estimated_auc"].value == pytest.approx(plain.metrics["estimated_auc"].value)
    (signal, *_) = other.signals
    assert signal.key == "estimated_auc" and signal.high < signal.limit < signal.reference


def test_decisions_have_an_estimated_outcome_rate_and_no_brier_score():
    old, new = (scored(rows=20_000, seed=seed).assign(p=lambda rows: (rows.p > 0.5).astype(int)) for seed in (0, 1))
    found = estimated(old, new)[0].metrics
    assert "estimated_brier" not in found
    assert found["estimated_outcome_rate"].value == pytest.approx(new.y.mean(), abs=0.015)


def test_a_reference_that_was_sampled_by_outcome_is_weighted_back():
    old, new = scored(rows=40_000), scored(rows=20_000, seed=1).assign(w=1.0)
    sample = old[(old.y == 1) | (old.index % 4 == 0)].assign(w=lambda rows: 4.0 - 3 * rows.y)
    (result,) = estimated(sample, new, weight="w")
    assert result.verdict == "pass"
    assert result.metrics["estimated_outcome_rate"].value == pytest.approx(new.y.mean(), abs=0.015)


def test_a_survival_models_risk_by_the_horizon_is_estimated_despite_censoring():
    new = scored("survival", 20_000, 1, spread=0.4)
    (result,) = estimated(scored("survival", 20_000), new, duration="years", horizon=1)
    assert result.verdict == "warn" and "AUC at the horizon" in result.summary
    assert result.metrics["estimated_outcome_rate"].value == pytest.approx(new.p.mean(), abs=0.015)


@pytest.mark.parametrize(("spread", "verdict"), [(1, "pass"), (0.5, "warn")])
def test_days_of_a_few_rows_add_up(spread, verdict):
    old = scored(rows=5000).assign(day=pd.Timestamp("2024-01-01"))
    new = scored(rows=120, seed=1, spread=spread).assign(day=pd.date_range("2025-01-01", periods=30).repeat(4))
    results = estimated(old, new, "day", time="day")
    assert (results[0].verdict, results[-1].verdict) == ("inconclusive", verdict) and results[-1].pooled
    assert results[-1].summary.endswith("would have shown.") == (verdict == "pass")
