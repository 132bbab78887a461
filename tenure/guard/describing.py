"""A guard as people read it: facts, tables and charts, the same on a page and in a PDF."""

from typing import Any

from tenure.formats import DASH, counted, format_interval, format_number, format_share, format_value
from tenure.guard.choices import Limits, Wording
from tenure.guard.judging import is_reliable, preference
from tenure.guard.screening import is_needed
from tenure.guard.spec import LevelInput, NumberInput, Record, Spec
from tenure.guard.trade import Trade, Trades
from tenure.results import Chart, Listing, Series
from tenure.stats.outlier_bounds import DEVIATIONS

Row = list[str | int | float | None]
MOST_LEVELS_SHOWN = 6


def written_error(spec: Spec, error: float | None) -> str:
    if error is None:
        return DASH
    return format_share(error) if spec.error_style == "share" else format_number(error)


def written_share(trade: Trade) -> str:
    return DASH if trade.answered is None else format_share(trade.answered)


def written_choice(value: Any) -> str:
    """One of a guard's limits or words, with every digit that was typed."""
    match value:
        case dict():
            return "; ".join(f"{name}: {written_choice(each)}" for name, each in value.items()) or "None"
        case list():
            return ", ".join(value) or "None"
        case (least, most):
            return " to ".join("as learned" if end is None else written_choice(end) for end in (least, most))
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def error_phrase(spec: Spec) -> str:
    is_brier = spec.task == "binary" and spec.threshold is None
    return spec.error_name if is_brier else spec.error_name.lower()


def trade_sentence(spec: Spec, trades: Trades | None) -> str:
    if trades is None:
        return "The share that it answers is not known: no cases were at hand to run its ranges and required inputs on."
    now, loose = trades.at_limits, trades.loosest
    if now.error is None:
        return "At these limits it answers no validation case."
    text = f"It answers {written_share(now)} of validation cases, and their {error_phrase(spec)} is "
    shown, otherwise = written_error(spec, now.error), written_error(spec, loose.error)
    return f"{text}{shown}." if shown == otherwise else f"{text}{shown}, against {otherwise} at the loosest limits."


def facts(spec: Spec) -> list[tuple[str, str]]:
    limits, coverage = spec.limits, format_share(spec.coverage)
    interval = {
        "regression": f"{coverage}, for the outcome",
        "binary": f"{coverage}, for the rate of the outcome among cases with that prediction",
        "multiclass": f"{coverage}, for the chance that the class is right; and a {coverage} set of classes",
    }[spec.task]
    said = [
        ("Chooses among" if len(spec.predictors) > 1 else "Guards", ", ".join(each.name for each in spec.predictors)),
        ("Fitted on", counted(spec.cases, "case")),
        ("Intervals", interval),
    ]
    if spec.threshold is not None:
        side = ", with the risky cases below it" if spec.predictors[0].higher_is_safer else ""
        said.append(("Decision threshold", f"{spec.threshold:g}, on the model’s own prediction{side}"))
    written = {name: written_choice(value) for name, value in limits}
    written["outlier"] += " standard deviations"
    if limits.most_error is not None and spec.error_style == "share":
        written["most_error"] = f"{100 * limits.most_error:.10g}%"
    return said + [(field.title or name, written[name]) for name, field in Limits.model_fields.items()]


def learned_range(column: NumberInput, outlier: float) -> tuple[float | None, float | None]:
    stretch = outlier / DEVIATIONS
    lows = [column.least, column.below and column.centre - stretch * column.below]
    highs = [column.most, column.above and column.centre + stretch * column.above]
    return max((x for x in lows if x is not None), default=None), min((x for x in highs if x is not None), default=None)


def written_range(low: str | None, high: str | None) -> str:
    if low is None:
        return "Any number" if high is None else f"Up to {high}"
    return f"From {low}" if high is None else f"{low} to {high}"


def accepted(column: NumberInput | LevelInput, limits: Limits) -> str:
    if isinstance(column, NumberInput):
        stated = limits.ranges.get(column.name, (None, None))
        learned = [None if end is None else format_number(end) for end in learned_range(column, limits.outlier)]
        ends = [end if own is None else written_choice(own) for own, end in zip(stated, learned, strict=True)]
        return written_range(*ends) + (" (stated)" if stated != (None, None) else ", whole" * column.whole)
    if column.rare is None:
        return "Any value"
    shown = column.levels[:MOST_LEVELS_SHOWN]
    more = len(column.levels) - len(shown) + len(column.rare)
    return ", ".join([*shown, *[f"{more:,} more" if shown else counted(more, "rare value")] * bool(more)]) or "None"


def inputs_table(spec: Spec) -> Listing:
    related = {each.input for each in spec.relations.residuals} if spec.relations else set()
    rows: list[Row] = [
        [
            each.name,
            accepted(each, spec.limits),
            "Withheld" if is_needed(each, spec.limits) else "Answered",
            "Yes" if place in related else "No",
            each.missing,
        ]
        for place, each in enumerate(spec.inputs)
    ]
    headers = ["Input", "Accepted", "If missing", "Also judged by the others", "Missing in validation"]
    return Listing(key="inputs", title="Inputs", headers=headers, rows=rows)


def regions_table(spec: Spec) -> Listing:
    """Those with the most error first. Among several models, a row is of the best one there."""
    several, decides, rows = len(spec.predictors) > 1, spec.threshold is not None, list[tuple[float, Row]]()
    for region in spec.regions:
        errors = [(each.error.value or 0) if each else float("inf") for each in region.records]
        order = list(zip(preference(region, spec.limits), errors, strict=True))
        best = order.index(min(order))
        record, name = region.records[best], f"Where {region.name}" if region.rules else "Everywhere"
        figures: Row = [format_value(record.error), format_interval(record.error)] if record else [None, None]
        if decides:
            rates = (record.false_negative_rate, record.false_positive_rate) if record else (None, None)
            figures += [None if rate is None else format_share(rate) for rate in rates]
        model = [spec.predictors[best].name] * several
        rows.append((errors[best], [name, format_share(region.share), *model, *figures, _status(record, spec.limits)]))
    rates_named = ["False negatives", "False positives"] * decides
    headers = [
        "Region",
        "Share of cases",
        *["Model"] * several,
        spec.error_name,
        "95% interval",
        *rates_named,
        "Cases are",
    ]
    return Listing(
        key="regions", title="Regions", headers=headers, rows=[row for _, row in sorted(rows, key=lambda row: -row[0])]
    )


def _status(record: Record | None, limits: Limits) -> str:
    if record is None:
        return "Withheld: too few were validated"
    if record.excess and record.excess > limits.error_ratio:
        return f"Withheld: {record.excess:.1f} times the error expected"
    return "Answered" if is_reliable(record, limits) else "Withheld: over the greatest error"


def wording_table(spec: Spec) -> Listing:
    fields = {name: field.title for name, field in Wording.model_fields.items() if name != "names"}
    rows: list[Row] = [[title, getattr(spec.wording, name)] for name, title in fields.items()]
    rows += [[f"The input {column}", name] for column, name in spec.wording.names.items()]
    return Listing(key="reasons", title="Reasons", headers=["For", "It says"], rows=rows)


def trade_chart(spec: Spec, trades: Trades) -> Chart:
    scale, unit = (100, ", %") if spec.error_style == "share" else (1, "")

    def series(name: str, some: list[Trade], style: str) -> Series:
        points = sorted(
            {(100 * each.answered, scale * each.error) for each in some if each.answered and each.error is not None}
        )
        return Series.model_validate(
            {"name": name, "style": style, "x": [x for x, _ in points], "y": [y for _, y in points]}
        )

    curves = [
        series("By greatest error", trades.by_most_error, "line"),
        series("By limit on outliers", trades.by_outlier, "line"),
    ]
    return Chart(
        key="trade",
        title="Cases answered and errors made",
        x_label="Validation cases answered, %",
        y_label=f"Their {error_phrase(spec)}{unit}",
        series=[
            *(each for each in curves if len(each.x) > 1),
            series("These limits", [trades.at_limits], "points"),
        ],
    )


def trade_tables(spec: Spec, trades: Trades) -> list[Listing]:
    """What each value of one limit would do, with the others as they are."""

    def table(name: str, some: list[Trade]) -> Listing:
        title = Limits.model_fields[name].title or name
        rows: list[Row] = [[f"{each.limit:g}", written_share(each), written_error(spec, each.error)] for each in some]
        return Listing(
            key=name, title=f"By the {title.lower()}", headers=["Limit", "Answered", spec.error_name], rows=rows
        )

    return [table("most_error", trades.by_most_error), table("outlier", trades.by_outlier)]
