"""Sampling weights, honoured by drawing each row as often as its weight asks."""

from dataclasses import replace

import numpy as np

from tenure.checks.base import Reference, Window
from tenure.schema import Column
from tenure.tables import Levels, Table


def weighted(reference: Reference, window: Window) -> tuple[Reference, Window]:
    """Both as samples of their populations. One that has no usable weights stays as it is."""
    if not (name := reference.schema.named("weight")):
        return reference, window
    known = reference.redrawn("weighted", lambda: _redrawn(reference.table, name))
    return known, replace(window, table=_redrawn(window.table, name))


def usable_weights(table: Table, name: str) -> np.ndarray | None:
    """A row whose weight is missing or negative counts as a typical one."""
    weights = table.numbers(name) if table.has(name) else np.empty(0)
    usable = np.isfinite(weights) & (weights >= 0)
    if not weights[usable].any():
        return None
    return np.where(usable, weights, np.median(weights[usable]))


def _redrawn(table: Table, name: str) -> Table:
    """Systematic resampling. The copies of a row are one subject, so that tests of chance count them as one."""
    if (weights := usable_weights(table, name)) is None:
        return table
    ends = np.cumsum(weights / weights.max())
    rows = np.searchsorted(ends, (np.arange(table.rows) + 0.5) * ends[-1] / table.rows)
    drawn, schema = table.take(rows), table.schema
    subject = schema.named("subject")
    if subject and table.has(subject):
        return drawn
    if subject is None:
        subject = max((column.name for column in schema.columns), key=len) + " row"
        columns = (*schema.columns, Column(name=subject, kind="text", role="subject"))
        schema = schema.model_copy(update={"columns": columns})
    return drawn.with_columns({subject: Levels(rows.astype(np.int32), [])}, schema)
