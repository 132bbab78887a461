"""Leaving features out, and reading any kind of column as numbers."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

import numpy as np

from tenure.stats.splitting import renumbered

if TYPE_CHECKING:
    import pandas as pd


def typical(column: "pd.Series") -> Any:
    """A value that does occur: the commonest level, or the middle number or time."""
    present = column.dropna()
    if present.empty:
        return column.iloc[0]
    return present.mode().iloc[0] if column.dtype == object else present.sort_values().iloc[len(present) // 2]


def neutralised(inputs: "pd.DataFrame", names: Collection[str], values: dict[str, Any]) -> "pd.DataFrame":
    """Pipelines name their columns, so a feature cannot be dropped. Held at one value, it says nothing."""
    import pandas as pd

    columns = {
        name: pd.Series(values[name], inputs.index, inputs[name].dtype) if name in names else inputs[name]
        for name in inputs.columns
    }
    return pd.DataFrame(columns)


def with_known_levels(column: "pd.Series", fitted_on: "pd.Series") -> "pd.Series":
    """A split can leave a rare level out of the fit, which an encoder may refuse. It becomes the commonest."""
    known = column.isin(fitted_on.unique())
    return column if known.all() else column.where(known, typical(fitted_on))


def as_numbers(inputs: "pd.DataFrame") -> np.ndarray:
    """Numbers and times as they are, and levels as 1 for the commonest and 0 for the rest. Blanks are typical."""
    import pandas as pd

    columns = []
    for _, column in inputs.items():
        if column.dtype == object:
            columns.append((column.isna() | (column == typical(column))).to_numpy(float))
        else:
            filled = column.fillna(typical(column)) if column.hasnans else column
            columns.append(np.nan_to_num(pd.to_numeric(filled).to_numpy(float)))
    return np.column_stack(columns)


def standardised(values: np.ndarray) -> np.ndarray:
    centred = values - values.mean(axis=0)
    return centred / np.where(np.ptp(values, axis=0) > 0, centred.std(axis=0), np.inf)


def standard_ranks(inputs: "pd.DataFrame") -> np.ndarray:
    """The mean product of two of these columns is their rank correlation."""
    import pandas as pd

    return standardised(pd.DataFrame(as_numbers(inputs)).rank().to_numpy())


def association(standard: np.ndarray, outcomes: np.ndarray, is_regression: bool) -> np.ndarray:
    """Each standardised column's squared correlation with the outcome, or with the class that it follows best."""
    codes = renumbered(outcomes)
    targets = outcomes[:, None] if is_regression else (codes[:, None] == np.arange(codes.max() + 1)).astype(float)
    return np.square(standard.T @ standardised(targets) / len(outcomes)).max(axis=1)
