import numpy as np
import pytest

from tenure.stats.variation import learn_variation

WEEKS = np.arange(104) * 7.0


def test_the_period_effect_is_told_from_the_noise_of_small_periods():
    rng = np.random.default_rng(0)
    variances = np.tile([1 / 2, 1 / 1_000], 200)
    values = rng.normal(0, np.sqrt(0.1**2 + variances))
    learned = learn_variation(values, variances, np.arange(400.0) * 7, daily=False)
    assert np.sqrt(learned.between) == pytest.approx(0.1, rel=0.15)


def test_broken_periods_do_not_widen_what_is_ordinary():
    values = np.random.default_rng(1).normal(0, 0.1, 104)
    values[::13] += 4
    learned = learn_variation(values, np.full(104, 1e-4), WEEKS, daily=False)
    assert len(learned.incidents) == 8
    assert np.sqrt(learned.between) == pytest.approx(0.1, rel=0.25)


def test_a_summer_level_is_ordinary_in_summer_only():
    values = np.sin(2 * np.pi * WEEKS / 365.25) + np.random.default_rng(2).normal(0, 0.1, 104)
    learned = learn_variation(values, np.full(104, 1e-4), WEEKS, daily=False)
    summer, winter = np.array([730 + 91.0]), np.array([730 + 274.0])
    assert learned.p_value(1, 1e-4, summer) > 0.1
    assert learned.p_value(1, 1e-4, winter) < 1e-9


def test_weekends_have_a_level_of_their_own():
    days = np.arange(70.0)
    values = (days % 7 >= 5) + np.random.default_rng(3).normal(0, 0.05, 70)
    learned = learn_variation(values, np.full(70, 1e-4), days, daily=True)
    assert learned.expected(np.array([75.0])) == pytest.approx(1, abs=0.05)
    assert learned.expected(np.array([72.0])) == pytest.approx(0, abs=0.05)


def test_a_new_period_is_unusual_about_as_often_as_promised():
    rng = np.random.default_rng(4)
    learned = [learn_variation(rng.normal(0, 1, 20), np.full(20, 0.01), WEEKS[:20], daily=False) for _ in range(100)]
    rate = np.mean(
        [each.p_value(value, 0.01, WEEKS[20:21]) < 0.02 for each in learned for value in rng.normal(0, 1, 30)]
    )
    assert 0.005 < rate < 0.035


def test_two_periods_teach_nothing():
    assert learn_variation(np.array([0.0, 1]), np.ones(2), WEEKS[:2], daily=False) is None
