"""Quality where the rows stayed in a warehouse: what the counts give, and what only the sample can."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tenure.checks.columns.findings import Findings
from tenure.checks.columns.profiles import LevelProfile, NumberProfile, profile
from tenure.checks.quality.inspection import Inspection
from tenure.checks.quality.validity import counts_by_range
from tenure.formats import counted, format_share
from tenure.schema import Column
from tenure.tables import Levels


def level_profile(at: Inspection, column: Column, in_table: LevelProfile) -> LevelProfile:
    """Of all the rows, if they were counted."""
    rows: Counter[str] = Counter()
    for day in at.counts(column):
        rows.update(day.levels)
    if not rows:
        return in_table
    labels = sorted(rows)
    levels = Levels(np.arange(len(labels), dtype=np.int32), labels)
    return LevelProfile(levels, in_table.known, np.empty(0, int), np.array([rows[label] for label in labels]))


def doubt_about_rules(at: Inspection, rules: Sequence[str], limit: float) -> str:
    """With no breach among n rows, up to 3 in n of all may still be breaches (the rule of three)."""
    drawn = at.window.table.rows
    if at.window.rows == drawn or not any(map(str.strip, rules)) or limit >= 3 / drawn:
        return ""
    return f"The sample cannot show that the rules hold, unless their limit is at least {format_share(3 / drawn)}."


def leave_out(at: Inspection, columns: Sequence[Column], rules: Sequence[str], found: Findings) -> None:
    sample = at.window.sample
    if sample is None or sample.rows == at.window.table.rows:
        return
    found.leave_out("copied_rows", "Rows that are copies under another id seldom show in a sample.")
    drawn = at.window.table
    if any(map(str.strip, rules)):
        reason = f"Rules were applied to {counted(drawn.rows, 'row')} only, among which a rare breach seldom is."
        found.leave_out("undrawn_rules", reason)
    if (trusted := at.window.trusted) and (compared := trusted.sharing_ids(drawn).rows) < trusted.rows:
        reason = f"Only {compared:,} of {counted(trusted.rows, 'trusted case')} could be compared, as the rest were "
        found.leave_out("undrawn_trusted", f"{reason}not drawn from these rows.")
    if not sample.is_counted:
        found.leave_out("uncounted", "Some days came as files, so the sample alone judges, and may miss a rare value.")
        return
    uncounted = [column.name for column in columns if not at.counts(column)]
    cause = "Judged by the sample alone, as the engine holds them as text or they have too many levels"
    found.leave_out_columns("uncounted", cause, uncounted)
    outdated = [column.name for column in columns if _was_counted_by_another_range(at, column)]
    cause = "Values out of range are judged by the sample, as they were counted against another reference"
    found.leave_out_columns("other_range", cause, outdated)


def _was_counted_by_another_range(at: Inspection, column: Column) -> bool:
    if column.kind != "number" or not at.counts(column):
        return False
    now = profile(at.reference, at.window, column)
    return isinstance(now, NumberProfile) and bool(now.known.valid) and not counts_by_range(at, column, now)
