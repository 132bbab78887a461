"""Eight bytes for each row, by which it is known again. Stored ones must go on matching, so none of this may change."""

import base64
import hashlib
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from tenure.errors import Refused
from tenure.schema import Column, Schema
from tenure.tables.levels import Levels, read_levels
from tenure.tables.raw import Raw
from tenure.tables.reading import Reader
from tenure.tables.stores import Values

STORED = np.dtype("<u8")
MIXER = np.uint64(0x9E3779B97F4A7C15)
OUTCOME_ROLES = ("target", "duration")


class Digests:
    """Of typed cells, so that a file's format and its order of columns do not matter. An absent cell adds nothing."""

    def __init__(self, raw: Raw, schema: Schema) -> None:
        self._raw = raw
        # Why the rows cannot be stored under these columns, if they cannot.
        self.refusal: Refused | None = None
        others = np.zeros(raw.rows, np.uint64)
        outcome = np.zeros(raw.rows, np.uint64)
        identity = np.zeros(raw.rows, np.uint64)
        reader = Reader(raw, schema)
        for column in (each for each in reader.columns if each.role != "ignore"):
            cells = _hashed(column.name, self._values(reader, column))
            if column.role in OUTCOME_ROLES:
                outcome += cells
            else:
                others += cells
            if column.role in ("id", "time"):
                identity += cells
        # Mixed again, or a sum over rows would stay the same when two of them swapped a cell.
        self.rows = _mixed(others + outcome)
        self.without_outcome = _mixed(others)
        self.has_ids = schema.named("id") in reader.headers
        # What stays the same when a case is corrected, as far as anything does.
        self.cases = _mixed(identity) if self.has_ids else self.without_outcome

    @cached_property
    def running_sum(self) -> np.ndarray:
        """Of the first row, the first two, and so on. Signed, as the database is."""
        return np.cumsum(self.rows, dtype=np.uint64).view(np.int64)

    def has_rows(self, earlier: np.ndarray) -> np.ndarray:
        """Which of them it holds, if only with an outcome that they still lacked."""
        return _found_in(self._sorted_rows, earlier)

    def has_cases(self, earlier: np.ndarray) -> np.ndarray:
        return _found_in(self._sorted_cases, earlier)

    @cached_property
    def _sorted_rows(self) -> np.ndarray:
        return np.sort(np.concatenate([self.rows, self.without_outcome]))

    @cached_property
    def _sorted_cases(self) -> np.ndarray:
        return np.sort(self.cases)

    def marks(self, names: Iterable[str]) -> np.ndarray:
        """Of a query's watermark and key."""
        marks = np.zeros(self._raw.rows, np.uint64)
        for name, header in self._raw.matching(names).items():
            marks += _hashed(name, read_levels(self._raw.cells(header)))
        return marks

    def _values(self, reader: Reader, column: Column) -> Values:
        try:
            return reader.decode(column)
        except Refused as refusal:
            self.refusal = self.refusal or refusal
            return read_levels(reader.cells(column))


def digest_of_name(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()


def packed(digests: np.ndarray) -> str:
    return base64.b64encode(digests.astype(STORED).tobytes()).decode()


def unpacked(text: str) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text), STORED)


def numbered(digests: np.ndarray) -> np.ndarray:
    """Makes equal rows differ by how many came before, so that a second copy matches only a second copy."""
    order = np.argsort(digests, kind="stable")
    ordered = digests[order]
    copies = np.empty(len(digests), np.uint64)
    copies[order] = np.arange(len(digests)) - ordered.searchsorted(ordered)
    return digests + copies * MIXER


def _found_in(ordered: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    return ordered[np.minimum(ordered.searchsorted(wanted), len(ordered) - 1)] == wanted


def _hashed(name: str, values: Values) -> np.ndarray:
    from pandas.util import hash_array

    salt = np.uint64(int(digest_of_name(name)[:16], 16))
    if isinstance(values, Levels):
        return values.spread(_mixed(hash_array(np.array(values.labels, object), categorize=False) + salt), 0)
    if values.dtype.kind == "M":
        return np.where(np.isnat(values), np.uint64(0), _mixed(values.view(np.uint64) + salt))
    # Single precision, since a program that rewrites a file may change the last digit. Adding 0 makes −0 into 0.
    bits = (np.clip(values, -3e38, 3e38).astype(np.float32) + np.float32(0)).view(np.uint32).astype(np.uint64)
    return np.where(np.isnan(values), np.uint64(0), _mixed(bits + salt))


def _mixed(bits: np.ndarray) -> np.ndarray:
    """The last step of SplitMix64."""
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))
