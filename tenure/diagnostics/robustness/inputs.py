"""What is usual for each of a model's inputs, so that changes to it can be sized and kept plausible."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.study import Study, model_of
from tenure.formats import quoted, quoted_list
from tenure.models.base import Declined, Model
from tenure.models.frames import inputs_of
from tenure.results import QUOTABLE_ROWS
from tenure.stats.rounding import decimal_step
from tenure.tables.levels import plain_label

if TYPE_CHECKING:
    import pandas as pd

IQR_OF_NORMAL = 1.349


@dataclass(frozen=True, eq=False)
class Amount:
    """An input with three or more numeric values."""

    # Sorted.
    values: np.ndarray
    # The standard deviation, or what the quartiles imply if that is less, as it is under a long tail.
    spread: float
    whole: bool
    # The round amount in which to suggest values.
    step: float

    def rounded(self, values: np.ndarray) -> np.ndarray:
        return np.round(values, -round(math.log10(self.step))) + 0.0


@dataclass(frozen=True, eq=False)
class Choice:
    """A category, or a number with two values. The commonest levels come first."""

    levels: np.ndarray
    counts: np.ndarray

    @property
    def quotable(self) -> np.ndarray:
        return self.levels[self.counts >= QUOTABLE_ROWS]


def profiles_of(study: Study, rows: "pd.DataFrame") -> dict[str, Amount | Choice]:
    """Text, times and columns that never vary have none."""
    profiles: dict[str, Amount | Choice] = {}
    for name in rows.columns:
        kind, counts = study.schema.column(name).kind, rows[name].value_counts()
        if kind == "number" and len(counts) > 2:
            values = np.sort(rows[name].dropna().to_numpy())
            quartiles = float(np.ptp(np.quantile(values, [0.25, 0.75]))) / IQR_OF_NORMAL
            spread = min(float(values.std()), quartiles or math.inf)
            step = max(decimal_step(values), 10.0 ** math.floor(math.log10(spread / 20)))
            profiles[name] = Amount(values, spread, bool((values % 1 == 0).all()), step)
        elif kind in ("number", "category") and len(counts) > 1:
            profiles[name] = Choice(counts.index.to_numpy(), counts.to_numpy())
    return profiles


def some_of(count: int, most: int, seed: int) -> np.ndarray:
    """Positions of a simple random sample, in order."""
    return np.sort(np.random.default_rng(seed).choice(count, min(most, count), replace=False))


def scorable(model: Model, rows: "pd.DataFrame") -> tuple[np.ndarray, np.ndarray, list[str]]:
    """A mask of the rows that the model takes, its outputs for them, and notes on that."""
    try:
        return np.ones(len(rows), bool), model.predict(rows), list(model.assumptions)
    except Declined:
        complete = rows[list(model.inputs)].notna().all(axis=1).to_numpy()
        if complete.all() or not complete.any():
            raise
    note = f"Left out: {(~complete).sum():,} of {len(rows):,} rows with a missing input, which the model cannot score."
    return complete, model.predict(rows[complete]), [*model.assumptions, note]


def rows_at(study: Study, positions: np.ndarray, names: Sequence[str] | None = None) -> "pd.DataFrame":
    return inputs_of(study.table.take(positions), model_of(study).inputs if names is None else names)


def replaced(rows: "pd.DataFrame", columns: dict[str, np.ndarray]) -> "pd.DataFrame":
    """A copy with these values, each column keeping its type."""
    import pandas as pd

    changed = rows.copy(deep=False)
    for name, values in columns.items():
        changed[name] = pd.Series(values, rows.index, rows[name].dtype)
    return changed


def predict_each(model: Model, frames: Sequence["pd.DataFrame"]) -> list[np.ndarray]:
    """In one call, since a call may cost more than its rows do."""
    import pandas as pd

    outputs = model.predict(pd.concat(frames, ignore_index=True))
    return np.split(outputs, np.cumsum([len(frame) for frame in frames])[:-1])


def input_named(text: str, names: Sequence[str]) -> str:
    """The input that a parameter names."""
    alike = [name for name in names if name == text] or [name for name in names if name.casefold() == text.casefold()]
    if len(alike) != 1:
        raise Refused(f"{text} is not among the columns that can be named here: {quoted_list(names, 30)}.")
    return alike[0]


def value_of(study: Study, name: str, typed: str | float | None) -> Any:
    """What a person typed for an input, as `inputs_of` would give it. A mistyped level must not pass for a new one."""
    import pandas as pd

    kind, text = study.schema.column(name).kind, "" if pd.isna(typed) else plain_label(typed)
    if kind == "number":
        with suppress(ValueError):
            if not text or math.isfinite(float(text)):
                return float(text or "nan")
        raise Refused(f"{name} must be a number, such as 1234.5, and {quoted(text)} is not.")
    if kind == "time":
        try:
            moment = datetime.fromisoformat(text) if text else None
        except ValueError:
            raise Refused(f"{name} must be a time, such as 2026-03-02 or 2026-03-02 14:30.") from None
        if moment and moment.tzinfo:
            moment = moment.astimezone(ZoneInfo(study.schema.zone)).replace(tzinfo=None)
        return np.datetime64(moment, "us")
    tables = [table for table in (study.table, study.training, study.validation) if table and table.has(name)]
    if kind == "category" and text and not any(text in table.levels(name).labels for table in tables):
        raise Refused(f"{quoted(text)} is not a level that {name} has in the data.")
    return text or None
