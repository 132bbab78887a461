"""Values against a sample that someone has verified."""

import numpy as np

from tenure.checks.columns.references import Share
from tenure.tables import Table


def disagreements(table: Table, trusted: Table, tolerance: float) -> dict[str, Share]:
    """For each column of both, how many rows differ from the verified value, among those that have one."""
    name = table.schema.named("id")
    if name is None or not table.has(name) or not trusted.has(name):
        return {}
    verified_ids = trusted.levels(name)
    row_of = np.full(verified_ids.distinct + 1, -1)
    identified = np.flatnonzero(verified_ids.codes >= 0)
    np.maximum.at(row_of, verified_ids.codes[identified], identified)
    matches = row_of[table.levels(name).positions_in(verified_ids)]
    ours, theirs = table.take(matches >= 0), trusted.take(matches[matches >= 0])

    shares = {}
    for column in table.schema.columns:
        if column.role in ("id", "ignore") or not (ours.has(column.name) and theirs.has(column.name)):
            continue
        if column.kind == "number":
            given, right = ours.numbers(column.name), theirs.numbers(column.name)
            blank, verified, agree = np.isnan(given), np.isfinite(right), np.isclose(given, right, tolerance, 0)
        elif column.kind == "time":
            given, right = ours.times(column.name), theirs.times(column.name)
            blank, verified, agree = np.isnat(given), ~np.isnat(right), given == right
        else:
            labels, truths = ours.levels(column.name), theirs.levels(column.name)
            blank, verified, agree = labels.codes < 0, truths.codes >= 0, labels.positions_in(truths) == truths.codes
        # A blank is incomplete, not inaccurate.
        compared = verified & ~blank
        if compared.any():
            shares[column.name] = Share(int((compared & ~agree).sum()), int(compared.sum()))
    return shares
