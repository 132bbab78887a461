import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.calibration import _sigmoid_calibration
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import Ridge
from statsmodels.duration.hazard_regression import PHReg
from statsmodels.duration.survfunc import SurvfuncRight
from statsmodels.regression.linear_model import OLS

from tenure.stats import additive, censoring, conformal, design, mappings
from tenure.stats.estimates import share
from tenure.stats.partitions import Rule, fit_partition


@pytest.fixture
def random():
    return np.random.default_rng(4)


@pytest.fixture
def followed(random):
    x = random.normal(size=400)
    times, ends = np.ceil(random.exponential(8 / np.exp(0.6 * x))), np.ceil(random.uniform(0, 12, 400))
    return np.minimum(times, ends), times <= ends, x


def test_the_risk_by_a_horizon_is_kaplan_meiers_with_greenwoods_error(followed):
    durations, events, _ = followed
    curve = SurvfuncRight(durations, events)
    at = np.searchsorted(curve.surv_times, 5)
    risk = censoring.risk_by(5, durations, events)
    assert (risk.value, risk.error) == pytest.approx((1 - curve.surv_prob[at], curve.surv_prob_se[at]))
    weights = censoring.censoring_weights(5, durations, events)
    assert np.average(events & (durations <= 5), weights=weights) == pytest.approx(risk.value)


def test_no_risk_is_given_beyond_the_longest_follow_up():
    assert censoring.risk_by(5, np.array([1.0, 2.0]), np.array([True, False])) is None


def test_the_hazard_slope_is_coxs_with_efrons_ties(followed):
    durations, events, x = followed
    fit = PHReg(np.minimum(durations, 5), x, events & (durations <= 5), ties="efron").fit()
    slope = censoring.hazard_line(5, durations, events, x).slope
    assert (slope.value, slope.error) == pytest.approx((fit.params[0], fit.bse[0]), rel=1e-5)


def test_an_average_by_cluster_has_the_sandwich_error(random):
    clusters = random.integers(0, 40, 600)
    values = random.normal(size=40)[clusters] + random.normal(size=600)
    fit = OLS(values, np.ones(600)).fit(cov_type="cluster", cov_kwds={"groups": clusters})
    assert design.average(values, None, clusters).error == pytest.approx(fit.bse[0], rel=0.002)


def test_a_plain_share_is_wilsons():
    ours, plain = design.average(np.arange(80) < 9), share(9, 80)
    assert (ours.low, ours.high, ours.hits) == pytest.approx((plain.low, plain.high, 9))


def test_the_hidden_design_effect_is_the_known_one_and_leaves_out_declared_clusters(random):
    clusters = np.arange(40_000) // 5
    residuals = random.normal(size=8_000)[clusters] + random.normal(size=40_000)
    assert design.hidden_effect(residuals, clusters).value == pytest.approx(1 + 4 * 0.5, abs=0.1)
    assert design.hidden_effect(residuals, clusters // 4, known=clusters).value == pytest.approx(1, abs=0.1)


def test_the_expected_best_of_ten_is_as_simulated(random):
    assert design.expected_best(10) == pytest.approx(random.normal(size=(20_000, 10)).max(axis=1).mean(), abs=0.03)
    assert design.expected_best(1) == 0


def test_the_sigmoid_is_platts(random):
    scores = random.normal(600, 40, 500)
    events = random.random(500) < expit((scores - 620) / 30)
    a, b = _sigmoid_calibration(scores, events.astype(int))
    assert mappings.fit_sigmoid(events, scores, False).apply(scores) == pytest.approx(expit(-a * scores - b), abs=1e-4)


def test_scores_that_separate_the_outcomes_still_get_a_map_short_of_certainty():
    scores = np.arange(100.0)
    for fitted in (mappings.fit_sigmoid(scores > 49, scores, False), mappings.fit_isotonic(scores > 49, scores)):
        assert 0 < fitted.apply(scores).min() < 0.05 < 0.95 < fitted.apply(scores).max() < 1


@pytest.mark.parametrize("sign", [1, -1])
def test_the_isotonic_map_has_the_levels_of_scikit_learns_whichever_way_the_score_runs(random, sign):
    scores = random.integers(0, 20, 1_000).astype(float)
    amounts = sign * scores + 15 * random.normal(size=1_000)
    levels = IsotonicRegression(increasing=sign > 0).fit_transform(scores, amounts)
    assert np.sort(mappings.fit_isotonic(amounts, scores).y) == pytest.approx(np.unique(levels.round(9)))


def test_cuts_quote_no_value_and_leave_no_thin_bin(random):
    values = np.concatenate([np.zeros(700), random.lognormal(size=300)])
    cuts = mappings.even_cuts(values, 20)
    sizes = np.bincount(np.searchsorted(cuts, values))
    assert not np.isin(cuts, values).any()
    assert sizes[0] == 700
    assert sizes.min() >= 10


def test_the_conformal_limit_is_the_right_order_statistic_or_infinite():
    assert conformal.conformal_limit(np.arange(1.0, 100), 0.9) == 90
    assert conformal.conformal_limit(np.arange(1.0, 100), 0.9, np.full(99, 3.0)) == 90
    assert conformal.conformal_limit(np.arange(8.0), 0.9) == np.inf


def test_sets_for_each_class_cover_the_rare_class_too(random):
    risks = expit(random.normal(-3.5, 1.2, 40_000))
    outcomes, given = (random.random(40_000) < risks).astype(int), np.column_stack([1 - risks, risks])
    plain, each = (
        conformal.ClassSets.fit(outcomes[:20_000], given[:20_000], 0.9, each_class=flag).apply(given[20_000:])
        for flag in (False, True)
    )
    assert plain[outcomes[20_000:] == 1, 1].mean() < 0.2
    assert each[outcomes[20_000:] == 1, 1].mean() == pytest.approx(0.9, abs=0.03)


def test_a_credible_interval_for_a_share_is_jeffreyss():
    assert conformal.credible_interval(share(7, 50)) == pytest.approx(stats.beta(7.5, 43.5).interval(0.95))


def test_disagreement_is_the_share_of_variation_that_lies_within_cases(random):
    within, total = conformal.disagreement(2 * random.normal(size=(20_000, 1)) + random.normal(size=(20_000, 4)))
    assert within.mean() / total.mean() == pytest.approx(1 / 5, abs=0.01)
    within, total = conformal.disagreement(random.integers(0, 3, (20_000, 4)))
    assert within.mean() / total.mean() == pytest.approx(1, abs=0.01)


def test_a_partition_finds_a_level_a_cut_and_a_gap_and_places_new_rows(random):
    x, level = random.integers(0, 10, 4_000).astype(float), random.integers(0, 3, 4_000)
    gappy = np.where(random.random(4_000) < 0.3, np.nan, 1.0)
    columns, worst = {"x": x, "level": level, "gappy": gappy}, (x > 4) & (level == 2) & np.isnan(gappy)
    partition = fit_partition(columns, worst.astype(float), depth=3, least_rows=30)
    assert set(partition.regions[-1]) == {Rule("x", "above", 4.5), Rule("level", "level", 2), Rule("gappy", "missing")}
    assert ((partition.apply(columns, 4_000) == len(partition.regions) - 1) == worst).all()


def test_the_additive_stand_in_is_ridge_regression_out_of_sample(random):
    bins, folds = list(random.integers(0, 4, (2, 300))), np.arange(300) % 2
    targets = (bins[0] ** 2 + random.normal(size=300))[:, None]
    terms = np.hstack([np.eye(4)[column] for column in bins])
    guesses = Ridge(additive.SHRINKAGE).fit(terms[folds == 1], targets[folds == 1, 0]).predict(terms[folds == 0])
    losses = additive.Additive(bins, targets, np.ones(300), folds).losses()
    assert losses[folds == 0] == pytest.approx((targets[folds == 0, 0] - guesses) ** 2, abs=1e-6)
