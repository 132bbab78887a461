"""Lost columns and missing values."""

from bisect import bisect_left
from collections.abc import Iterator

from scipy.special import betaincinv

from tenure.checks.columns.profiles import profile
from tenure.checks.columns.references import Share, absent
from tenure.checks.columns.wording import share_or_none, with_precedents
from tenure.checks.quality.inspection import Inspection, share_signal
from tenure.formats import format_share, listed
from tenure.results import Signal, Verdict
from tenure.schema import Column
from tenure.stats.variation import POWER


def missing_shares(at: Inspection, column: Column) -> tuple[Share, Share]:
    """Now and in the reference."""
    now, before = _in_table(at, column)
    if counts := at.counts(column):
        now = Share(sum(day.missing for day in counts), at.window.rows)
    return now, before


def _in_table(at: Inspection, column: Column) -> tuple[Share, Share]:
    known, table = at.reference.table, at.window.table
    if column.kind in ("number", "category") and column.role not in ("id", "subject"):
        now = profile(at.reference, at.window, column)
        return Share(now.missing, table.rows), Share(now.known.missing, known.rows)
    before = at.reference.learn(
        ("missing", column.name), lambda: int(absent(known, column).sum()) if known.has(column.name) else known.rows
    )
    return Share(int(absent(table, column).sum()), table.rows), Share(before, known.rows)


def lost_columns(at: Inspection, lost: list[str]) -> Iterator[Signal]:
    if lost:
        message = f"{listed(lost, 10)} {'is' if len(lost) == 1 else 'are'} absent from these rows."
        if extra := at.window.table.extra:
            message += f" They bring {listed(extra)} instead, so a column may have been renamed."
        yield Signal(check="lost_column", key="lost_column", verdict="fail", columns=lost, message=message)


def missing_values(at: Inspection, column: Column, now: Share, before: Share, limit: float) -> Iterator[Signal]:
    if before.count == before.rows:
        return
    departure = at.departure((column.name, "missing"), now, before, lambda: absent(at.reference.table, column))
    if not departure.unusual:
        return
    rise = now.value - before.value
    amount = f"{format_share(now.value)} of rows" if now.count else "no rows"
    message = f"{column.name} is missing in {amount}; the reference has {share_or_none(before.value)}."
    if rise < 0:
        message += " Blanks may now be filled in upstream."
    verdict: Verdict = "fail" if rise >= limit or now.count == now.rows else "warn"
    message = with_precedents(message, departure.precedents)
    yield share_signal("missing", verdict, [column.name], message, now, before.value, min(1, before.value + limit))


def detectable(at: Inspection) -> dict[str, float]:
    """The share of blanks that would probably have shown in a column that the reference has whole."""
    sample = at.window.sample
    rows = sample.rows if sample and sample.is_counted else at.window.table.rows
    whole = Share(0, at.reference.table.rows)
    count = bisect_left(range(rows + 1), True, key=lambda count: at.differs(Share(count, rows), whole))
    return {"missing_share": float(betaincinv(count, rows - count + 1, POWER))} if count <= rows else {}
