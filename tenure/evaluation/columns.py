"""The columns that diagnostics read beside the outcome and the prediction."""

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.study import Study
from tenure.schema import SUBGROUP_ROLES, Column
from tenure.stats.bounds import LARGEST
from tenure.tables import Table


def input_columns(study: Study) -> list[Column]:
    """The numbers and categories that the model takes, as far as is known."""
    taken = set(study.model.inputs) if study.model else None
    return [
        column
        for column in study.schema.having("input", "group")
        if column.kind in ("number", "category")
        and study.table.has(column.name)
        and (taken is None or column.name in taken)
    ]


def lacks_adjustable_inputs(study: Study) -> str | None:
    return None if input_columns(study) else "It needs an input that is a number or a category."


def values_of(table: Table, column: Column, rows: np.ndarray) -> np.ndarray:
    """Numbers with NaN for whatever is unusable, or level codes with −1 for missing."""
    if column.kind != "number":
        return table.levels(column.name).codes[rows]
    values = table.numbers(column.name)[rows]
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def group_columns(study: Study) -> list[str]:
    """Groups, protected columns, and categories set aside that are not predictions of the outcome's classes."""
    table, classes = study.table, set(study.schema.classes)
    return [
        column.name
        for column in study.schema.having(*SUBGROUP_ROLES, "aside")
        if column.kind == "category"
        and table.has(column.name)
        and (column.role != "aside" or not set(table.levels(column.name).labels) <= classes)
    ]


def require_category(study: Study, name: str) -> None:
    if not study.table.has(name) or study.schema.column(name).kind != "category":
        raise Refused(f"The data has no column of categories named {name}.")


def case_labels(study: Study, positions: np.ndarray) -> list[str]:
    """For an attachment about single cases: each one's id, or else its row."""
    labels = [f"row {position + 1}" for position in positions]
    if (name := study.schema.named("id")) and study.table.has(name):
        ids = study.table.take(positions).levels(name)
        return [label if code < 0 else ids.labels[code] for label, code in zip(labels, ids.codes, strict=True)]
    return labels
