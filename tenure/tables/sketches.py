"""A few hundred characters by which two tables show whether they hold mostly the same cases.

One-permutation MinHash that keeps four bits of each minimum, so that no id or row can be read back from it.
"""

from collections.abc import Sequence

import numpy as np

from tenure.tables import Table
from tenure.tables.fingerprints import fingerprints

BINS = 256
# A bin holds one of this many letters, or is empty.
LETTERS = 16
EMPTY = ord(".")
BLANK = chr(EMPTY) * BINS
# What a correction most often changes.
RESULTS = ("prediction", "class_probability", "target", "duration")


def sketches_of(table: Table) -> dict[str, str]:
    """Of its "ids", if it has any, and of its "rows" without their predictions and outcomes."""
    present = sorted((each for each in table.schema.columns if table.has(each.name)), key=lambda each: each.name)
    described_by = {
        "ids": [each for each in present if each.role == "id"],
        "rows": [each for each in present if each.role not in (*RESULTS, "id")] or present,
    }
    return {name: _sketch(fingerprints(table, columns)) for name, columns in described_by.items() if columns}


def _sketch(prints: np.ndarray) -> str:
    most = np.iinfo(np.uint64).max
    least = np.full(BINS, most, np.uint64)
    np.minimum.at(least, (prints % np.uint64(BINS)).astype(np.intp), prints)
    letters = (least // np.uint64(BINS) % np.uint64(LETTERS)).astype(np.uint8) + ord("a")
    return np.where(least == most, EMPTY, letters).astype(np.uint8).tobytes().decode()


class Sketches:
    """Many, to compare at once. None stands for a table that has none."""

    def __init__(self, sketches: Sequence[str | None]) -> None:
        text = "".join(each or BLANK for each in sketches)
        self._letters = np.frombuffer(text.encode(), np.uint8).reshape(-1, BINS)
        self._is_filled = self._letters != EMPTY

    def likeness_to(self, position: int) -> np.ndarray:
        """For each, the share that both have of the cases that either has (Jaccard's index), to about 0.03."""
        both = self._is_filled & self._is_filled[position]
        equal = np.count_nonzero(both & (self._letters == self._letters[position]), axis=1)
        by_chance = (np.count_nonzero(both, axis=1) - equal) / (LETTERS - 1)
        either = np.count_nonzero(self._is_filled | self._is_filled[position], axis=1)
        return (equal - by_chance) / np.maximum(either, 1)
