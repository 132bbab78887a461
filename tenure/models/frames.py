"""Rows as every Model takes them."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from tenure.errors import Refused
from tenure.formats import quoted_list
from tenure.schema import Schema
from tenure.tables import Table

if TYPE_CHECKING:
    import pandas as pd


def inputs_of(table: Table, names: Iterable[str]) -> "pd.DataFrame":
    """These columns in this order, with rows numbered from 0. Take the rows that you need from the table first.

    Numbers are float64, with NaN for a missing or invalid cell. Categories and text are `object` columns of str, with
    None for a missing cell. Times are datetime64 as the clock read in the schema's zone.
    """
    import pandas as pd

    names = list(names)
    _refuse_absent([name for name in names if not table.has(name)])
    columns = {}
    for name in names:
        kind = table.schema.column(name).kind
        if kind == "number":
            values = table.numbers(name)
            columns[name] = pd.Series(np.where(np.isinf(values), np.nan, values))
        elif kind == "time":
            moments = pd.Series(table.times(name)).dt.tz_localize("UTC")
            columns[name] = moments.dt.tz_convert(table.schema.zone).dt.tz_localize(None)
        else:
            levels = table.levels(name)
            columns[name] = pd.Series(levels.spread(np.array(levels.labels, object), None), dtype=object)
    return pd.DataFrame(columns, index=pd.RangeIndex(table.rows))


def only(rows: "pd.DataFrame", names: Sequence[str]) -> "pd.DataFrame":
    _refuse_absent([name for name in names if name not in rows])
    return rows[list(names)].reset_index(drop=True)


def columns_named(features: Sequence[str], schema: Schema) -> list[str]:
    """The schema's column for each of a model's features. Converters respell names, as loan_size for Loan size."""
    names = [column.name for column in schema.columns]
    found, absent = [], []
    for feature in features:
        alike = [feature] if feature in names else [name for name in names if _bare(name) == _bare(feature)]
        found += alike
        if len(alike) != 1:
            absent.append(feature)
    if absent:
        raise Refused(f"The model takes {quoted_list(absent)}, but the data has no one column of that name.")
    if (target := schema.named("target")) in found:
        raise Refused(f"The model takes {target} as an input, but that is the outcome it is meant to predict.")
    for column in schema.having("protected", "weight"):
        if column.name in found:
            fix = "Mark it as a group" if column.role == "protected" else "Give the weights a column of their own"
            raise Refused(f"The model takes {column.name} as an input, which a {column.role} column is not. {fix}.")
    return found


def columns_in_order(count: int | None, schema: Schema) -> list[str]:
    """For a model that does not name its features: the inputs, with the group columns if it takes that many."""
    inputs = [column.name for column in schema.having("input")]
    with_groups = [column.name for column in schema.having("input", "group")]
    for names in (with_groups, inputs):
        if count in (None, len(names)):
            return names
    raise Refused(
        f"The model takes {count} unnamed columns, but the data has {len(inputs)} inputs ({quoted_list(inputs)}). "
        "Ignore the columns that it does not take, or fit it on a DataFrame so that it knows their names."
    )


def order_assumed(names: Sequence[str]) -> str:
    return f"The model does not name its inputs, so it was given them in the data's order: {quoted_list(names, 30)}."


def _refuse_absent(absent: list[str]) -> None:
    if absent:
        raise Refused(f"The model takes {quoted_list(absent)}, which the data lacks.")


def _bare(name: str) -> str:
    return re.sub(r"\W", "_", name.strip()).strip("_").casefold()
