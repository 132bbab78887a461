"""Telling whether two rows hold the same values."""

from collections.abc import Sequence

import numpy as np

from tenure.schema import Column
from tenure.tables import Table

MIXER = np.uint64(0x9E3779B97F4A7C15)
ROWS_IN_CACHE = 2**15


def fingerprints(table: Table, columns: Sequence[Column], shuffler: np.random.Generator | None = None) -> np.ndarray:
    """A 64-bit hash of each row's values. With a shuffler, of rows made up by shuffling each column apart."""
    prints = np.zeros(table.rows, np.uint64)
    for column in columns:
        values = _comparable(table, column)
        values = shuffler.permutation(values) if shuffler else values
        for start in range(0, table.rows, ROWS_IN_CACHE):
            part = prints[start : start + ROWS_IN_CACHE]
            # Each step can be undone, so rows that differ in one column never match.
            part += _bits(values[start : start + ROWS_IN_CACHE])
            part *= MIXER
            part ^= part >> np.uint64(32)
    prints *= MIXER
    return prints ^ (prints >> np.uint64(32))


def _comparable(table: Table, column: Column) -> np.ndarray:
    from pandas.util import hash_array

    if column.kind == "number":
        return table.numbers(column.name)
    if column.kind == "time":
        return hash_array(table.times(column.name).view(np.int64))
    levels = table.levels(column.name)
    return levels.spread(hash_array(np.array(levels.labels, object), categorize=False), 0)


def _bits(values: np.ndarray) -> np.ndarray:
    if values.dtype.kind != "f":
        return values
    # Single precision, so that a row which was rounded on export still matches. Adding 0 makes −0 into 0.
    single = np.clip(values, -3e38, 3e38).astype(np.float32) + np.float32(0)
    # Every NaN becomes an infinity, which no clipped number is.
    return np.fmin(single, np.float32(np.inf)).view(np.uint32)
