import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import jensenshannon

from tenure.stats.distances import jensen_shannon, kolmogorov_smirnov, mix_distance, psi, wasserstein

DRAWS = {
    "normal": lambda rng, size: rng.normal(rng.normal(0, 0.1), 1, size),
    "heavy": lambda rng, size: rng.pareto(1.2, size),
    "tied": lambda rng, size: rng.poisson(rng.uniform(1, 3), size).astype(float),
    "mostly zero": lambda rng, size: rng.exponential(size=size) * (rng.random(size) < 0.1),
    "large and close": lambda rng, size: 1.7e15 + rng.integers(0, 1000, size),
}


@pytest.mark.parametrize(
    "sizes", [(1, 1), (1, 7), (50, 50), (997, 100), (9_000, 70_001), (20_000, 20_000), (110_000, 120_001)]
)
@pytest.mark.parametrize("shape", DRAWS)
def test_ks_and_wasserstein_agree_with_scipy(shape, sizes):
    rng = np.random.default_rng(sizes)
    first, second = (np.sort(DRAWS[shape](rng, size)) for size in sizes)
    grid = np.concatenate([first, second])
    gap = np.abs(stats.ecdf(first).cdf.evaluate(grid) - stats.ecdf(second).cdf.evaluate(grid)).max()
    assert kolmogorov_smirnov(first, second) == pytest.approx(gap, abs=1e-12)
    assert wasserstein(first, second) == pytest.approx(stats.wasserstein_distance(first, second), rel=1e-9)


def test_psi_is_the_symmetric_kullback_leibler_divergence():
    before, after = np.array([30, 50, 20]), np.array([200, 100, 100])
    assert psi(before, after) == pytest.approx(stats.entropy(before, after) + stats.entropy(after, before))


def test_jensen_shannon_agrees_with_scipy_where_bins_are_empty():
    before, after = np.array([30, 0, 20, 0]), np.array([200, 100, 0, 0])
    assert jensen_shannon(before, after) == pytest.approx(jensenshannon(before, after, base=2))


def test_one_row_in_a_hundred_thousand_gives_a_psi_near_zero():
    assert 0 <= psi(np.array([99_999, 1]), np.array([100_000, 0])) < 1e-4


def test_an_empty_bin_counts_for_more_as_the_sample_grows():
    before = np.array([900, 100])
    assert psi(before, np.array([10, 0])) < psi(before, np.array([10_000, 0])) / 10


def test_the_mix_distance_does_not_grow_with_sampling_noise():
    rng = np.random.default_rng(0)
    shares = np.full(50, 0.02)
    moved = shares * np.tile([1.3, 0.7], 25)
    distances = mix_distance(rng.multinomial(10_000, shares, 200), rng.multinomial(500, moved, 200))
    assert np.mean(distances**2) == pytest.approx(0.3**2, rel=0.1)
