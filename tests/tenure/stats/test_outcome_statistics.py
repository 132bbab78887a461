import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from scipy.special import expit
from sklearn import metrics
from statsmodels.stats.proportion import proportion_confint

from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.scale import Scale
from tenure.stats import accuracy, calibration, estimates, reweighting


@pytest.fixture
def expected(shared):
    return json.loads((shared / "data/calibration/expected.json").read_text())


def measure(key, events, risks):
    return METRICS[key].measure(Cases(np.arange(len(events)), events, risks, scale=Scale("probability")))


def sample(rows, seed, level=0.0, slope=1.0):
    random = np.random.default_rng(seed)
    logits = random.normal(-1, 1.3, rows)
    return random.random(rows) < expit(level + slope * logits), logits


@pytest.mark.parametrize("score", ["s100b", "wfns"])
def test_auc_and_delongs_interval_match_proc_on_tied_scores(shared, expected, score):
    data = pd.read_csv(shared / "data/calibration/asah.csv")
    auc = measure("auc", data.y.to_numpy() == 1, data[score].to_numpy())
    assert auc.value == pytest.approx(expected["asah"][f"{score}_auc"]["value"])
    assert [auc.low, auc.high] == pytest.approx(expected["asah"][f"{score}_delong_95"]["value"])


def test_the_calibration_line_and_its_errors_match_r(shared, expected):
    data, pima = pd.read_csv(shared / "data/calibration/pima_test_predictions.csv"), expected["pima"]
    events, logits = data.y.to_numpy() == 1, calibration.log_odds(data.p.to_numpy())
    line = calibration.logistic_line(events, logits)
    assert line.intercept == pytest.approx(pima["joint_intercept"]["value"])
    assert line.slope.error == pytest.approx(pima["slope"]["se"], rel=1e-4)
    assert calibration.intercept(events, logits).error == pytest.approx(pima["citl_intercept"]["se"], rel=1e-4)


@pytest.mark.parametrize(("level", "slope"), [(0, 1), (4, 0.1), (-3, 3), (0, -1)])
def test_the_slope_and_its_test_match_statsmodels_however_wrong_the_model(level, slope):
    events, logits = sample(600, 1, level, slope)
    free = sm.GLM(events, sm.add_constant(logits), sm.families.Binomial()).fit()
    fixed = sm.GLM(events, np.ones(600), sm.families.Binomial(), offset=logits).fit()
    line = calibration.logistic_line(events, logits)
    assert [line.intercept, line.slope.value] == pytest.approx(free.params, abs=1e-5)
    assert line.p_value == pytest.approx(stats.chi2.sf(2 * (free.llf - fixed.llf), 1), rel=1e-3)


def test_separated_classes_have_no_slope():
    assert calibration.logistic_line(np.array([False, False, True, True]), np.arange(4.0)) is None


@pytest.mark.parametrize("total", [0, 1, 9, 14])
def test_the_chance_of_a_total_is_near_the_exact_poisson_binomial_tail(total):
    logits = np.random.default_rng(2).normal(-3.8, 1.3, 100)
    exact = stats.poisson_binom(expit(logits))
    chances = exact.pmf(np.arange(101))
    tail = min(chances[: total + 1].sum(), chances[total:].sum())
    assert calibration.p_value_of_total(total, logits) == pytest.approx(2 * tail, rel=0.1)


def test_the_straight_line_matches_statsmodels_with_robust_errors():
    random = np.random.default_rng(3)
    predicted = random.lognormal(size=200)
    observed = predicted * random.lognormal(size=200)
    fit = sm.OLS(observed, sm.add_constant(predicted)).fit(cov_type="HC3")
    line = calibration.straight_line(observed, predicted)
    assert [line.intercept, line.slope.value, line.slope.error] == pytest.approx([*fit.params, fit.bse[1]])


def test_shares_match_wilsons_interval_and_the_exact_tests():
    low, high = estimates.share(3, 40), estimates.share(30, 100)
    assert (low.low, low.high) == pytest.approx(proportion_confint(3, 40, method="wilson"))
    fisher = stats.fisher_exact([[30, 70], [3, 37]], alternative="greater")
    assert estimates.p_value_above(high, low) == pytest.approx(fisher.pvalue)
    for above, side in [(True, "greater"), (False, "less")]:
        exact = stats.binomtest(30, 100, 0.25, alternative=side)
        assert estimates.p_value_beyond(high, 0.25, above=above) == pytest.approx(exact.pvalue)


def test_the_roc_curve_encloses_the_auc():
    events, logits = sample(5000, 4)
    false, true = accuracy.roc_curve(events, logits)
    assert np.trapezoid(true, false) == pytest.approx(metrics.roc_auc_score(events, logits), abs=0.002)


def test_intervals_cover_a_miscalibrated_models_true_values_about_95_times_in_100():
    def measured(events, logits):
        risks = expit(logits)
        bins = calibration.binned(events, risks, calibration.equal_width_edges(10))
        return [
            calibration.intercept(events, logits),
            calibration.logistic_line(events, logits).slope,
            calibration.calibration_error(bins),
            measure("brier", events, risks),
            measure("auc", events, risks),
        ]

    truths = [estimate.value for estimate in measured(*sample(500_000, 5, 0.3, 0.7))]
    samples = (measured(*sample(500, [6, repeat], 0.3, 0.7)) for repeat in range(400))
    covered = np.mean([[e.low <= t <= e.high for e, t in zip(found, truths, strict=True)] for found in samples], axis=0)
    assert covered == pytest.approx(0.95, abs=0.035)


def test_the_test_of_bins_keeps_its_false_alarm_rate():
    samples = (sample(500, [7, repeat]) for repeat in range(1000))
    edges = calibration.equal_width_edges(10)
    chances = [calibration.p_value_of_bins(calibration.binned(y, expit(x), edges)) for y, x in samples]
    assert 0.02 < np.mean(np.array(chances) < 0.05) < 0.07


def test_a_projected_auc_is_that_of_the_outcomes_expected_in_each_band():
    bands = reweighting.summarise(np.repeat([0, 1, 2], 4), np.array([0, 0, 0, 1, 0, 0, 1, 1, 1, 1, 1, 0], bool))
    outcomes, scores = [0, 0, 0, 1] * 2 + [0, 0, 1, 1] + [1, 1, 1, 0] * 3, [0] * 8 + [1] * 4 + [2] * 12
    projection = reweighting.project_auc(bands, np.array([8, 4, 12]))
    assert projection.expected.value == pytest.approx(metrics.roc_auc_score(outcomes, scores))
