"""Tables hold levels as text. A model must get them back as it was fitted on them: 1, True, " a" or a category."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from tenure.errors import Refused
from tenure.tables.levels import DATABASE_NULLS, plain_labels

# Tenure keeps these as levels, where pandas reads them as missing.
READ_AS_MISSING = frozenset({"NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "null", "None"})
TRUTHS = {"true": True, "false": False}


@dataclass(frozen=True)
class Spelling:
    """The values that a model knows for one column."""

    known: Sequence[Any]
    # "category" or "object", where the model picks columns by their type.
    dtype: str | None = None
    # For a model that takes text but may not list it.
    as_text: bool = False

    def applied(self, column: pd.Series) -> pd.Series:
        codes, found = pd.factorize(column)
        labels = _labels(found)
        if column.dtype.kind == "M" and self._is_text:
            labels = [self._by_time.get(moment, label) for moment, label in zip(found, labels, strict=True)]
        if any(len(self._by_label.get(label, ())) > 1 for label in labels if label):
            raise Refused(
                f"The model tells apart levels of {column.name} that differ only in padding or type, "
                "which Tenure reads as one. Tidy the levels and fit it again."
            )
        values = [self._value(label, given) for label, given in zip(labels, found, strict=True)]
        present = [value for value in values if not pd.isna(value)]
        if len(present) > 1 and self._present and not set(present) & set(self._present):
            raise Refused(
                f"The model knows none of the levels that the data has in {column.name}. "
                "Write them as they were written when it was fitted, and have the column read as a category."
            )
        spelled = pd.Series(np.array([*values, self._missing], object)[codes], column.index, object)
        if self.dtype == "category":
            return spelled.astype(pd.CategoricalDtype(list(dict.fromkeys([*self._present, *present]))))
        return spelled if self.dtype == "object" or self._is_text else _narrowed(spelled)

    def _value(self, label: str, given: Any) -> Any:
        if label in self._by_label:
            return self._by_label[label][0]
        if label in READ_AS_MISSING:
            return self._missing
        return label if self._is_text else _plain_value(given)

    @cached_property
    def _present(self) -> list[Any]:
        return [value for value in self.known if not pd.isna(value)]

    @cached_property
    def _is_text(self) -> bool:
        return self.as_text or any(isinstance(value, str) for value in self._present)

    @cached_property
    def _by_label(self) -> dict[str, list[Any]]:
        by_label: dict[str, list[Any]] = {}
        for label, value in zip(_labels(self._present), self._present, strict=True):
            by_label.setdefault(label, []).append(value)
        return by_label

    @cached_property
    def _by_time(self) -> dict[pd.Timestamp, str]:
        """Months such as 2008-06 are read as times, though the model may know them as levels."""
        moments = pd.to_datetime(list(self._by_label), format="ISO8601", errors="coerce", utc=True).tz_localize(None)
        return dict(zip(moments, self._by_label, strict=True))

    @cached_property
    def _missing(self) -> Any:
        words = (self._by_label[word][0] for word in ("", *DATABASE_NULLS) if word in self._by_label)
        return next((value for value in self.known if pd.isna(value)), next(words, np.nan))


def as_read_by_pandas(column: pd.Series) -> pd.Series:
    """For levels that a model does not list: numbers or booleans if all of them are, and otherwise text."""
    codes, found = pd.factorize(column)
    values = [np.nan if label in READ_AS_MISSING else _plain_value(label) for label in found]
    if any(isinstance(value, str) for value in values):
        return column.astype(object).where(column.notna(), np.nan)
    return _narrowed(pd.Series(np.array([*values, np.nan], object)[codes], column.index, object))


def _narrowed(column: pd.Series) -> pd.Series:
    narrowed = column.infer_objects()
    return narrowed if narrowed.dtype.kind in "biufM" else column


def _plain_value(label: Any) -> Any:
    if not isinstance(label, str):
        return label
    if label in TRUTHS:
        return TRUTHS[label]
    for kind in (int, float):
        try:
            return kind(label)
        except ValueError:
            continue
    return label


def _labels(values: Any) -> list[str]:
    text = pa.array([str(value).removesuffix(" 00:00:00") for value in values], pa.string())
    return [label or "" for label in plain_labels(text).to_pylist()]
