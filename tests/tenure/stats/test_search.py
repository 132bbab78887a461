import numpy as np
import pytest

from tenure.stats.search import places_among


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("cuts", [0, 1, 40, 255, 256])
def test_places_agree_with_numpy_at_ties_infinities_and_blanks(cuts, side):
    rng = np.random.default_rng(cuts)
    edges = np.sort(rng.integers(-50, 50, cuts)).astype(float)
    values = np.append(rng.integers(-120, 120, 30_001) / 2, [np.nan, np.inf, -np.inf, -0.0])
    for some in (values, values[::3], values[:0]):
        assert np.array_equal(places_among(edges, some, side), np.searchsorted(edges, some, side))
