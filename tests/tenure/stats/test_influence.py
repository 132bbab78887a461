import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from tenure.stats import influence
from tenure.stats.concordance import concordance
from tenure.stats.estimates import share
from tenure.stats.likeness import overlap_weights, residual_pattern


@pytest.fixture
def sample():
    """Tied scores, and five alike rows for each subject."""
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(150), 5)
    events = (rng.random(150) < 0.3)[subjects]
    return events, (events + rng.normal(size=150)[subjects] + rng.normal(0, 0.5, 750)).round(1), subjects


def test_measures_of_ranking_agree_with_scikit_learn_and_scipy(sample):
    events, scores, _ = sample
    weights = np.random.default_rng(1).random(len(events))
    weighted = metrics.roc_auc_score(events, scores, sample_weight=weights)
    assert influence.auc_score(events, scores, weights).value == pytest.approx(weighted)
    assert influence.average_precision(events, scores).value == pytest.approx(
        metrics.average_precision_score(events, scores)
    )
    for side in (scores, -scores):
        assert influence.separation(events, side).value == pytest.approx(stats.ks_2samp(side[events], side[~events])[0])


@pytest.mark.parametrize("measure", [influence.auc_score, influence.average_precision])
def test_the_error_by_subject_is_that_of_resampling_subjects(sample, measure):
    events, scores, subjects = sample
    draws = np.random.default_rng(2).integers(150, size=(600, 150))
    resamples = (5 * draws[:, :, None] + np.arange(5)).reshape(600, -1)
    resampled = np.std([measure(events[rows], scores[rows]).value for rows in resamples])
    assert influence.symmetric(measure(events, scores), subjects).error == pytest.approx(resampled, rel=0.1)
    assert influence.symmetric(measure(events, scores), None).error < 0.6 * resampled


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_a_share_of_independent_rows_has_wilsons_interval(hits):
    found = influence.proportion(influence.mean_score(np.arange(40) < hits), None, np.ones(40, bool))
    assert (found.low, found.high) == pytest.approx((share(hits, 40).low, share(hits, 40).high))


@pytest.mark.parametrize("seed", range(5))
def test_concordance_agrees_with_counting_every_pair_despite_ties(seed):
    rng = np.random.default_rng(seed)
    times, risks, events, weights = (
        rng.integers(0, 9, 60),
        rng.integers(0, 11, 60),
        rng.random(60) < 0.6,
        rng.random(60),
    )
    struck, cut = events & (times <= 6), np.minimum(times, 6)
    first = struck[:, None] & ((cut[:, None] < cut) | ((cut[:, None] == cut) & ~struck))
    pairs, won = first * np.outer(weights, weights), (np.sign(risks[:, None] - risks) + 1) / 2
    value = (pairs * won).sum() / pairs.sum()
    surplus = pairs * (won - value) / pairs.sum()
    found = concordance(6, times.astype(float), events, risks, weights)
    assert found.value == pytest.approx(value)
    assert found.influences == pytest.approx(surplus.sum(axis=0) + surplus.sum(axis=1))


def test_overlap_weights_give_two_samples_the_same_mix():
    rng = np.random.default_rng(0)
    is_new = np.arange(3000) < 500
    columns = [rng.binomial(3, 0.3 + 0.3 * is_new), rng.binomial(1, 0.2 + 0.4 * is_new)]
    weights = overlap_weights(columns, is_new)
    for bins in columns:
        old, new = (np.bincount(bins, weights * side) / weights[side].sum() for side in (~is_new, is_new))
        assert old == pytest.approx(new, abs=0.001)


def test_uneven_noise_shared_within_subjects_is_not_a_pattern():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(200), 3)
    bins = subjects % 5
    chances = [residual_pattern(rng.normal(size=200)[subjects] * (1 + bins), bins, subjects)[1] for _ in range(300)]
    assert np.mean(np.array(chances) < 0.05) < 0.07
