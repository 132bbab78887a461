"""Rules across columns, and columns that are stuck."""

from collections.abc import Iterator, Sequence

from tenure.checks.base import Window
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.references import ODD_CELLS, Share
from tenure.checks.columns.stalls import stuck_value
from tenure.checks.columns.wording import rows_and_share
from tenure.checks.quality.inspection import Inspection, share_signal
from tenure.checks.quality.rules import parse_rule
from tenure.formats import listed
from tenure.results import Signal
from tenure.schema import Column


def apply_rules(window: Window, rules: Sequence[str], limit: float, found: Findings) -> None:
    for text in filter(str.strip, rules):
        rule = parse_rule(text, window.table.schema)
        if lacking := [name for name in rule.columns if not window.table.has(name)]:
            found.leave_out(
                "rule", f"The rule “{rule.text}” was not applied, as these rows lack {listed(lacking)}.", rule.columns
            )
            continue
        broken = Share(*rule.outcomes(window.table))
        if not broken.rows:
            found.leave_out(
                "rule", f"The rule “{rule.text}” was not applied, as no row has all its values.", rule.columns
            )
        elif broken.value > limit:
            message = f"The rule “{rule.text}” is broken in {rows_and_share(broken)}."
            found.signals.append(share_signal("rule", "fail", rule.columns, message, broken, limit=limit))


def stuck(at: Inspection, column: Column, commonest_rows: int, valid: int) -> Iterator[Signal]:
    """`commonest_rows` of the column's `valid` values are the same. A few odd cells do not hide that."""
    odd = valid - commonest_rows
    if odd > max(1, ODD_CELLS * valid) or not (stall := stuck_value(at.reference, at.window, column, at.alpha)):
        return
    rows = f"{stall.rows:,} of {valid:,} rows" if odd else f"all {stall.rows:,} rows"
    message = f"{column.name} is stuck at {stall.value} in {rows}; in the reference it varies."
    yield share_signal("stuck", stall.verdict, [column.name], message, Share(stall.rows, valid), stall.usual_share)
