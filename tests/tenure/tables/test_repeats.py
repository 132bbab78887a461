import numpy as np
import pytest

from tenure.tables.repeats import count_distinct, paired, share_any


@pytest.mark.parametrize("sizes", [(0, 0), (0, 5), (5, 0), (3, 2), (200, 50), (50, 200)])
@pytest.mark.parametrize("kinds", [1, 4, 60, 10**6])
def test_hashes_are_matched_as_a_dictionary_would(sizes, kinds):
    rng = np.random.default_rng([*sizes, kinds])
    old, new = (rng.integers(0, kinds, size).astype(np.uint64) * np.uint64(2**63 + 9) for size in sizes)
    last = {each: row for row, each in enumerate(new.tolist()) if each}
    expected = [(row, last[each]) for row, each in enumerate(old.tolist()) if each in last]
    assert list(zip(*paired(old, new), strict=True)) == expected
    assert share_any(old, new) == bool(expected)
    assert count_distinct(old) == len(set(old.tolist()))
