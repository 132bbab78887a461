import numpy as np

from tenure.stats.trend import fit_trend

MONTHS = np.arange(12.0)


def trends(slope, repeats=400):
    rng = np.random.default_rng(0)
    return [fit_trend(MONTHS, 0.8 + slope * MONTHS + rng.normal(0, 0.01, 12)) for _ in range(repeats)]


def test_a_steady_measure_seldom_shows_a_trend():
    assert np.mean([trend.is_shown for trend in trends(0)]) < 0.07


def test_the_range_holds_the_true_crossing():
    crossings = np.array([trend.crossing(0.65) for trend in trends(-0.005) if trend.is_shown])
    assert len(crossings) > 380 and abs(np.median(crossings[:, 0]) - 30) < 1
    assert np.mean((crossings[:, 1] <= 30) & (crossings[:, 2] >= 30)) > 0.92


def test_one_wild_period_does_not_move_it_and_too_few_or_constant_ones_show_nothing():
    values = 0.8 - 0.005 * MONTHS
    values[-1] = 0.1
    assert abs(fit_trend(MONTHS, values).crossing(0.65)[0] - 30) < 0.01
    assert fit_trend(MONTHS[:5], values[:5]) is None
    assert not fit_trend(MONTHS, np.full(12, 0.8)).is_shown
