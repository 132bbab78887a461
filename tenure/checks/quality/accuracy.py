"""Values against a sample that someone has verified."""

from collections.abc import Sequence

import numpy as np

from tenure.checks.base import Window
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.references import Share
from tenure.checks.quality.inspection import share_signal
from tenure.formats import counted, format_share
from tenure.results import Metric
from tenure.tables import Table


def compare_with_trusted(
    window: Window, columns: Sequence[str], tolerance: float, limit: float, found: Findings
) -> None:
    shares = _disagreements(window.table, window.trusted, tolerance) if window.trusted else {}
    shares = {name: share for name, share in shares.items() if not columns or name in columns}
    if not shares:
        reason = "No trusted case is among these rows." if window.trusted else "Accuracy needs a trusted sample."
        found.leave_out("accuracy", reason)
        return
    wrong = sum(share.count for share in shares.values()) / sum(share.rows for share in shares.values())
    found.metrics["wrong_share"] = Metric(label="Share unlike the trusted sample", value=wrong, style="share")
    for name, share in shares.items():
        if share.value > limit:
            message = (
                f"{name} differs from the trusted sample in {share.count:,} of {counted(share.rows, 'case')} "
                f"({format_share(share.value)}); the limit is {format_share(limit)}."
            )
            # One slip in a small sample does not show that the whole column is over the limit.
            proven = share.count > 1 or not limit
            found.signals.append(
                share_signal("accuracy", "fail" if proven else "warn", [name], message, share, limit=limit)
            )


def _disagreements(table: Table, trusted: Table, tolerance: float) -> dict[str, Share]:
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
