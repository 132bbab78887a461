"""Which rows of one table are also in another: by id, by subject, or by their values."""

from dataclasses import replace

import numpy as np

from tenure.evaluation.sample import Sample, as_sample
from tenure.evaluation.study import Study, cases_of
from tenure.formats import counted
from tenure.schema import Column, Role
from tenure.tables import Table
from tenure.tables.fingerprints import fingerprints


def common_columns(first: Table, second: Table, *roles: Role) -> list[Column]:
    return [column for column in first.schema.having(*roles) if first.has(column.name) and second.has(column.name)]


def named_in(table: Table, other: Table, role: Role) -> np.ndarray | None:
    """Whether each row's id, or subject, is also in the other table. None without that column."""
    for column in common_columns(table, other, role):
        return table.levels(column.name).positions_in(other.levels(column.name)) >= 0
    return None


def have_twins(prints: np.ndarray) -> np.ndarray:
    _, places, counts = np.unique(prints, return_inverse=True, return_counts=True)
    return counts[places] > 1


def unshared_validation(study: Study) -> Sample:
    """The validation cases to fit on, without any that are also among the study's own."""

    def find() -> Sample:
        own, validation = study.table, study.validation
        assert validation is not None
        columns = common_columns(validation, own, "id", "input", "group", "time", "target", "prediction")
        prints = fingerprints(validation, columns)
        shared = np.isin(prints, fingerprints(own, columns))
        # Where few values are possible, rows are alike by coincidence, as much within a table as between two.
        if (
            shared.any()
            and not common_columns(validation, own, "id")
            and shared.mean() <= 2 * have_twins(prints).mean() + 0.05
        ):
            shared[:] = False
        if (subjects := named_in(validation, own, "subject")) is not None:
            shared |= subjects
        cases = cases_of(study, validation)
        kept = cases.take(~shared[cases.rows])
        notes = []
        if unusable := validation.rows - len(cases):
            notes.append(f"Left out: {counted(unusable, 'validation row')} without a usable prediction or outcome.")
        if dropped := len(cases) - len(kept):
            notes.append(f"Left out: {counted(dropped, 'validation case')} also in the {study.split} data.")
        return as_sample(replace(kept, notes=notes))

    return study.learn("unshared validation", find)
