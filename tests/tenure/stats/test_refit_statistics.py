from itertools import combinations

import numpy as np
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from tenure.stats import splitting
from tenure.stats.equivalent_sets import equivalent_sets
from tenure.stats.fold_scores import auc_within_folds, r_squared
from tenure.stats.influence import symmetric
from tenure.stats.refit_stability import luck_share, movement, over_fits, selection_stability


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_folds_keep_units_whole_and_share_out_a_rare_class(random):
    units = np.repeat(np.arange(300), 3)
    classes = (units < 12).astype(int)
    folds = (splitting.dealt(units, classes, random) * 3).astype(int)
    assert (np.ptp(folds.reshape(-1, 3), axis=1) == 0).all()
    assert np.bincount(folds, classes).tolist() == [12, 12, 12]


def test_a_bounded_sample_keeps_a_rare_class(random):
    classes = (np.arange(100_000) < 60).astype(int)
    kept = splitting.bounded(np.arange(100_000), classes, 2000, random)
    assert kept.sum() == pytest.approx(2000, rel=0.03)
    assert classes[kept].sum() == 60


def test_a_bounded_sample_thins_a_few_large_units(random):
    units = np.repeat(np.arange(25), 4000)
    kept = splitting.bounded(units, np.zeros(len(units), int), 2000, random)
    assert kept.sum() == pytest.approx(2000, rel=0.1)
    assert len(set(units[kept])) == 25


def test_reshuffling_moves_whole_units(random):
    units = random.permutation(np.repeat(np.arange(200), random.integers(1, 5, 200)))
    shuffled = splitting.reshuffled(units, units, random)
    assert len(set(zip(units, shuffled, strict=True))) == len(set(shuffled)) == 200
    assert (shuffled == units).mean() < 0.05


def test_units_join_through_either_grouping():
    assert splitting.joined(np.array([0, 0, 1, 2]), np.array([0, 1, 1, 2])).tolist() == [0, 0, 0, 1]


def test_rows_alike_by_coincidence_are_not_copies(random):
    patterns, outcomes = np.tile(np.arange(100), 2), random.integers(0, 2, 200)
    assert splitting.are_copies(patterns, outcomes[patterns], by_chance=0)
    assert not splitting.are_copies(patterns, outcomes, by_chance=0)
    assert not splitting.are_copies(patterns, outcomes[patterns], by_chance=90)


def test_fold_scores_match_scikit_learn(random):
    classes, folds, probabilities = random.integers(0, 3, 300), np.arange(300) % 2, random.dirichlet([1] * 3, 300)
    each = [roc_auc_score(classes[folds == f], probabilities[folds == f], multi_class="ovr") for f in (0, 1)]
    assert auc_within_folds(classes, probabilities, folds).value == pytest.approx(np.mean(each))
    assert r_squared(classes, probabilities[:, 0]).value == pytest.approx(r2_score(classes, probabilities[:, 0]))


def test_the_interval_of_an_auc_within_folds_covers_the_truth_whatever_each_folds_scale(random):
    folds, classes, covered = np.arange(300) % 3, np.arange(300) % 2, 0
    for _ in range(300):
        scores = random.normal(classes * np.sqrt(2)) + 5 * folds
        estimate = symmetric(auc_within_folds(classes, scores, folds), None)
        covered += estimate.low <= 0.8413 <= estimate.high
    assert 0.91 < covered / 300 < 0.99


def test_the_share_due_to_luck_is_that_of_the_noise(random):
    predictions = random.normal(0, np.sqrt(3), (1, 2000, 1)) + random.normal(size=(30, 2000, 1))
    predictions[random.random(predictions.shape) < 0.5] = np.nan
    estimate = over_fits(luck_share, predictions, 0, 1)
    assert estimate.value == pytest.approx(0.25, abs=0.02)
    assert 0 < estimate.high - estimate.low < 0.05


def test_selection_is_stable_at_one_and_random_at_nothing(random):
    assert selection_stability(np.tile([True, False, False], (20, 1))) == 1
    assert selection_stability(random.random((200, 50)) < 0.2) == pytest.approx(0, abs=0.02)


def test_movement_is_in_standard_deviations():
    assert movement(np.array([-2.0, 2.0]), np.array([-1.0, 3.0])) == 0.5


@pytest.mark.parametrize("seed", range(20))
def test_the_search_finds_the_same_minimal_sets_as_trying_every_set(seed):
    random = np.random.default_rng(seed)
    names = list("abcdefg")
    enough = [set(random.choice(names, random.integers(1, 4), replace=False).tolist()) for _ in range(4)]

    def adequate(features):
        return any(needed <= features for needed in enough)

    every = [frozenset(chosen) for size in range(1, 8) for chosen in combinations(names, size)]
    minimal = {each for each in every if adequate(each) and not any(adequate(each - {name}) for name in each)}
    found = list(equivalent_sets(names, adequate, lambda one, other: 0))
    assert set(found) == minimal
    assert len(found) == len(minimal)
