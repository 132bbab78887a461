"""The quality check's table and chart."""

from collections.abc import Sequence

from tenure.checks.columns.references import Share
from tenure.formats import STATUS_LABELS, listed
from tenure.results import Chart, Listing, Series, Signal, Unchecked, worst
from tenure.schema import Column

# Each dimension's signals, and what it looks for.
DIMENSIONS = {
    "Completeness": (("lost_column", "missing"), "Lost columns and missing values"),
    "Uniqueness": (("duplicate_id", "duplicate_rows"), "Repeated ids and rows"),
    "Timeliness": (("late", "future"), "How old the newest row was on arrival"),
    "Validity": (
        ("invalid", "type", "unit", "absurd", "default_value", "range", "new_level"),
        "Types, units, ranges and levels",
    ),
    "Consistency": (("rule", "stuck"), "Rules across columns, and stuck values"),
    "Accuracy": (("accuracy",), "Agreement with a trusted sample"),
}
_MOST_SHOWN = 15


def dimensions_table(signals: Sequence[Signal], unchecked: Sequence[Unchecked]) -> Listing:
    unjudged = {each.key: each.reason for each in unchecked}
    rows: list[list[str | int | float | None]] = []
    for dimension, (keys, subject) in DIMENSIONS.items():
        own = [signal for signal in signals if signal.key in keys]
        names = list(dict.fromkeys(name for signal in own for name in signal.columns))
        reason = unjudged.get(dimension.lower())
        verdict = "Not judged" if reason else STATUS_LABELS[worst(signal.verdict for signal in own)]
        rows.append([dimension, subject, verdict, reason or listed(names) or None])
    return Listing(
        key="dimensions",
        title="Six dimensions of quality",
        headers=["Dimension", "Looks for", "Result", "Detail"],
        rows=rows,
    )


def missing_chart(missing: dict[Column, tuple[Share, Share]]) -> list[Chart]:
    gappy = [column for column, (now, before) in missing.items() if now.count or before.count]
    shown = sorted(gappy, key=lambda column: -abs(missing[column][0].value - missing[column][1].value))[:_MOST_SHOWN]
    series = [
        Series(name=name, style="bars", x=[c.name for c in shown], y=[100 * missing[c][place].value for c in shown])
        for name, place in (("Reference", 1), ("Now", 0))
    ]
    chart = Chart(
        key="missing", title="Missing values", x_label="", y_label="Share of rows (%)", x_kind="category", series=series
    )
    return [chart] if shown else []
