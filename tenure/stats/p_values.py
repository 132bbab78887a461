"""Two-sample p-values that stay right far into the tail, where a check of many columns needs them.

All assume independent rows. `tenure.stats.variation` allows for rows that are not.
"""

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr, xlogy

_TILTS = np.geomspace(1e-3, 30, 160)


def share_rise_p(count: int, rows: int, reference_count: int, reference_rows: int) -> float:
    """Fisher's exact one-sided test that count / rows exceeds the reference's share. 1 if it is no higher."""
    if count * reference_rows <= reference_count * rows:
        return 1.0
    return _upper_tail(count, rows, reference_count, reference_rows)


def fisher_p(count: int, rows: int, reference_count: int, reference_rows: int) -> float:
    """The same test, also where the share is no higher. SciPy's is slower, and takes half a second to import."""
    if count * reference_rows > reference_count * rows:
        return _upper_tail(count, rows, reference_count, reference_rows)
    return 1 - _upper_tail(reference_count + 1, reference_rows, count - 1, rows)


def _upper_tail(count: int, rows: int, reference_count: int, reference_rows: int) -> float:
    """The count must be above its expectation."""
    marked, total = count + reference_count, rows + reference_rows
    # Terms past ten standard deviations add nothing.
    drawn = np.arange(count, min(rows, marked, count + 50 + int(10 * marked**0.5)) + 1)
    terms = _log_choose(marked, drawn) + _log_choose(total - marked, rows - drawn) - _log_choose(total, rows)
    return min(1.0, float(np.exp(terms).sum()))


def share_change_p(count: int, rows: int, reference_count: int, reference_rows: int) -> float:
    """The two-sided version: twice the smaller tail."""
    rise = share_rise_p(count, rows, reference_count, reference_rows)
    return min(1.0, 2 * min(rise, share_rise_p(reference_count, reference_rows, count, rows)))


def mean_change_p(scores: np.ndarray, reference: np.ndarray, current: np.ndarray) -> float:
    """Two-sided test that two samples, given as counts of each score, have the same mean score.

    The statistic is 2 (m I(reference mean) + n I(current mean)), where I(x) = max over t of t x - ln E exp(t score) in
    the pooled sample. It is chi-squared on one degree of freedom: z squared for normal scores and the G statistic for
    two values, so skewed scores do not fool it. I is maximised on a grid, which can only raise the p-value.
    """
    used = reference + current > 0
    scores, reference, current = scores[used], reference[used], current[used]
    pooled = (reference + current) / (reference.sum() + current.sum())
    centred = scores - pooled @ scores
    spread = np.sqrt(pooled @ centred**2)
    if spread < 1e-12:
        return 1.0
    statistic = 0.0
    for counts in (reference, current):
        mean = counts @ centred / counts.sum() / spread
        towards = np.sign(mean) * centred / spread
        top = towards.max()
        cumulant = _TILTS * top + np.log(np.exp(np.outer(_TILTS, towards - top)) @ pooled)
        statistic += 2 * counts.sum() * max(0.0, (_TILTS * abs(mean) - cumulant).max())
    return float(2 * ndtr(-np.sqrt(statistic)))


def mix_change_p(reference: np.ndarray, current: np.ndarray) -> float:
    """The G test that two rows of counts share one distribution, with Williams's correction.

    Bins that expect fewer than five rows in the smaller sample are pooled first.
    """
    table = np.stack([reference, current]).astype(float)
    sizes, total = table.sum(axis=1), table.sum()
    thin = table.sum(axis=0) / total * sizes.min() < 5
    table = np.column_stack([table[:, ~thin], table[:, thin].sum(axis=1)])
    table = table[:, table.sum(axis=0) > 0]
    freedom = table.shape[1] - 1
    if freedom < 1:
        return 1.0
    bins = table.sum(axis=0)
    statistic = 2 * xlogy(table, table * total / np.outer(sizes, bins)).sum()
    williams = 1 + ((total / sizes).sum() - 1) * ((total / bins).sum() - 1) / (6 * total * freedom)
    return float(chdtrc(freedom, max(0.0, statistic) / williams))


def dependence_p(table: np.ndarray) -> float:
    """Pearson's test that the rows of a table of counts share one distribution, leaving out its rarest columns."""
    table = table[:, table.sum(axis=0) >= max(1, 0.02 * table.sum())]
    table = table[table.any(axis=1)]
    if min(table.shape) < 2:
        return 1.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    return float(chdtrc((len(table) - 1) * (table.shape[1] - 1), ((table - expected) ** 2 / expected).sum()))


def _log_choose(n: int, k: np.ndarray | int) -> np.ndarray:
    return gammaln(n + 1) - gammaln(k + 1) - gammaln(n - k + 1)
