import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tenure.stats.joint import Discriminant, Envelope, correlation_change_p, correlations
from tenure.stats.p_values import dependence_p, fisher_p, mean_change_p, mix_change_p, share_rise_p
from tenure.stats.scale import Scale


@pytest.mark.parametrize("counts", [(3, 100, 0, 10_000), (31, 100, 2_000, 10_000), (26_000, 50_000, 5_000, 10_000)])
def test_a_rise_in_a_share_agrees_with_fishers_exact_test(counts):
    k, n, j, m = counts
    expected = stats.fisher_exact([[k, n - k], [j, m - j]], alternative="greater").pvalue
    assert share_rise_p(*counts) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("sizes", [(1, 1), (7, 3), (300, 18_000), (40_000, 900)])
def test_fishers_test_is_exact_on_both_sides_of_the_reference(sizes):
    n, m = sizes
    for share, reference_share in itertools.product([0, 0.02, 0.3, 0.31, 1], repeat=2):
        k, j = round(share * n), round(reference_share * m)
        assert fisher_p(k, n, j, m) == pytest.approx(stats.hypergeom.sf(k - 1, n + m, k + j, n), rel=1e-6, abs=1e-300)


def test_the_mean_test_is_the_g_test_for_two_values():
    before, after = np.array([9_990, 10]), np.array([97, 3])
    expected = stats.chi2_contingency([before, after], correction=False, lambda_="log-likelihood").pvalue
    assert mean_change_p(np.array([0.0, 1.0]), before, after) == pytest.approx(expected, rel=0.02)


def test_the_tests_keep_their_level_on_skewed_counts():
    rng = np.random.default_rng(1)
    shares, scores = np.array([0.9, 0.06, 0.025, 0.01, 0.005]), np.array([0.0, 1, 3, 8, 20])
    pairs = list(zip(rng.multinomial(5_000, shares, 1_500), rng.multinomial(200, shares, 1_500), strict=True))
    assert 0.003 < np.mean([mean_change_p(scores, *pair) < 0.01 for pair in pairs]) < 0.02
    assert 0.003 < np.mean([mix_change_p(*pair) < 0.01 for pair in pairs]) < 0.02


def test_dependence_agrees_with_scipy():
    table = np.array([[30, 50, 20], [45, 40, 15], [20, 60, 25]])
    assert dependence_p(table) == pytest.approx(stats.chi2_contingency(table).pvalue)


@pytest.mark.parametrize("shape", [lambda z: z, np.exp, lambda z: z**3])
def test_a_shift_reads_in_standard_deviations_whatever_the_shape(shape):
    rng = np.random.default_rng(2)
    scale = Scale.of(np.sort(shape(rng.standard_normal(50_000))))
    assert scale.score(shape(rng.normal(0.5, 1, 50_000))).mean() == pytest.approx(0.5, abs=0.02)


def test_correlations_skip_missing_values_pair_by_pair():
    rng = np.random.default_rng(3)
    values = rng.standard_normal((300, 4)) @ rng.standard_normal((4, 4))
    values[rng.random(values.shape) < 0.2] = np.nan
    assert correlations(values)[0] == pytest.approx(pd.DataFrame(values).corr().to_numpy())


def test_sparse_columns_do_not_fool_the_correlation_test():
    rng = np.random.default_rng(4)

    def pair(rows):
        values = rng.exponential(size=(rows, 2)) * (rng.random((rows, 2)) < 0.05)
        values[:2] = np.eye(2)
        return values

    assert np.mean([correlation_change_p(pair(2_000), pair(100)) < 0.005 for _ in range(200)]) <= 0.01


def test_the_classifier_test_keeps_its_level_and_sees_many_small_shifts():
    rng = np.random.default_rng(5)
    used = np.ones(30, bool)

    def separate(shift):
        return Discriminant.of(rng.standard_normal((600, 30))).separate(rng.normal(shift, 1, (400, 30)), used)

    assert np.mean([separate(0).p_value < 0.05 for _ in range(100)]) <= 0.1
    best_possible = stats.norm.cdf(0.2 * np.sqrt(30 / 2))
    assert separate(0.2).auc == pytest.approx(best_possible, abs=0.07)


def test_one_new_row_in_a_hundred_is_an_outlier_even_with_many_columns():
    rng = np.random.default_rng(6)
    envelope = Envelope.of(rng.standard_normal((4_000, 100)))
    assert envelope.outside(rng.standard_normal((10_000, 100))).mean() == pytest.approx(0.01, abs=0.006)
