"""A plain stand-in model that shows what columns can tell of an outcome: a sum of one effect for each column's bin.

Columns are as in `tenure.stats.partitions`. Targets have one column for an amount or an event, and one for each class.
"""

from collections.abc import Collection, Sequence

import numpy as np

from tenure.stats.mappings import LEAST_ROWS_A_STEP, even_cuts

# Each effect is pulled towards 0 as if by this many more rows, so that a thin bin adds little noise.
SHRINKAGE = 10.0


def in_bins(values: np.ndarray, count: int) -> np.ndarray:
    """Up to about `count` bins from 0. Missing values have one to themselves, and so do rare levels together."""
    if values.dtype.kind == "f":
        missing = np.isnan(values)
        return np.where(missing, 0, np.searchsorted(even_cuts(values[~missing], count), values) + 1).astype(np.int16)
    sizes = np.bincount(values + 1)
    common = np.argsort(-sizes, kind="stable")[:count]
    bins = np.zeros(len(sizes), np.int16)
    bins[common] = np.where(sizes[common] >= LEAST_ROWS_A_STEP, np.arange(1, len(common) + 1), 0)
    return bins[values + 1]


def bin_means_elsewhere(bins: np.ndarray, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each row, the mean of the targets in its bin over the other folds, with one row of the overall mean added."""
    count, span = int(bins.max()) + 1, int(folds.max()) + 1
    cells = folds * count + bins

    def elsewhere(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(cells, values, span * count).reshape(span, count)
        return sums.sum(axis=0) - sums

    sizes, means = elsewhere(weights), []
    for target in targets.T:
        sums = elsewhere(weights * target)
        overall = sums.sum(axis=1, keepdims=True) / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-12)
        means.append(((sums + overall) / (sizes + 1))[folds, bins])
    return np.column_stack(means)


class Additive:
    """Ridge regression on the bins, where each fold's rows are predicted from the other folds."""

    def __init__(self, bins: Sequence[np.ndarray], targets: np.ndarray, weights: np.ndarray, folds: np.ndarray) -> None:
        from scipy import sparse

        widths = [1, *(int(column.max()) + 1 for column in bins)]
        self._owners = np.repeat(np.arange(-1, len(bins)), widths)
        places = np.column_stack([np.zeros(len(targets), np.int32), *bins]) + np.cumsum([0, *widths[:-1]])
        starts = np.arange(0, places.size + 1, len(widths))
        terms = sparse.csr_array((np.ones(places.size), places.ravel(), starts), (len(targets), sum(widths)))
        self._targets = targets
        self._rows = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        self._terms = [terms[rows] for rows in self._rows]
        weighted = [part.T * weights[rows] for part, rows in zip(self._terms, self._rows, strict=True)]
        self._squares = [(left @ part).toarray() for left, part in zip(weighted, self._terms, strict=True)]
        self._products = [left @ targets[rows] for left, rows in zip(weighted, self._rows, strict=True)]

    def losses(self, without: Collection[int] = ()) -> np.ndarray:
        """Each row's squared error out of sample, with the columns at these places left out."""
        kept = ~np.isin(self._owners, list(without))
        penalty = np.diag(np.where(self._owners[kept] < 0, 1e-9, SHRINKAGE))
        squares, products = sum(self._squares), sum(self._products)
        losses = np.empty(len(self._targets))
        for rows, terms, own, own_products in zip(self._rows, self._terms, self._squares, self._products, strict=True):
            effects = np.zeros(own_products.shape)
            effects[kept] = np.linalg.solve(
                (squares - own)[np.ix_(kept, kept)] + penalty, (products - own_products)[kept]
            )
            losses[rows] = np.square(self._targets[rows] - terms @ effects).sum(axis=1)
        return losses
