"""Groups side by side: the worst of them, and their tables and charts."""

from collections.abc import Iterator

from tenure.diagnostics.base import Attachment
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.diagnostics.fairness import profiles
from tenure.diagnostics.fairness.profiles import Profile, Profiler
from tenure.evaluation.subgroups import MOST_GROUPS_LISTED
from tenure.evaluation.wording import metric
from tenure.formats import STATUS_LABELS, counted, format_value
from tenure.results import Chart, Listing, Metric, worst

TOO_SMALL = "Too small to judge"
RATIO = "Adverse impact ratio"
TITLES = {"errors": "Errors", "calibration": "Calibration", "selection": "Outcomes and selection"}


def worst_group(profiler: Profiler, by_column: dict[str, list[Profile]]) -> tuple[dict[str, Metric], str]:
    metric_kind = profiler.metric_kind
    label, metrics, clause = metric_kind.label, {}, ""
    judged = [[each for each in found if each.judged] for found in by_column.values()]
    if scored := [each for found in judged for each in found if each.comparable(label, label)]:
        last = (max if metric_kind.is_error else min)(scored, key=lambda each: each.errors[label].value)
        metrics["worst_group"] = metric_kind.metric(last.errors[label], f"{{}} in the worst group, where {last.group}")
        clause = f": at worst, where {last.group}, {metric_kind.name} is {metric_kind.told(last.errors[label])}"
    return metrics, clause


def _figures(profiler: Profiler, each: Profile) -> dict[str, dict[str, Metric]]:
    """By the table that they go in."""
    selection = {label: profiler.metric(label, rate) for label, rate in (each.outcomes | each.selection).items()}
    if not profiler.favour.lack:
        selection[RATIO] = metric(RATIO, each.impact.estimate if each.impact else None, "None applies.")
    # Either gives the level, and a table with both is too wide for a page.
    is_amount = profiler.study.schema.task == "regression"
    wanted = ("calibration_intercept" if is_amount else "observed_expected", "calibration_slope", "ece")
    return {
        "errors": {label: profiler.metric(label, found) for label, found in each.errors.items()},
        "calibration": {figure.label: figure for key in wanted if (figure := each.calibration.metrics.get(key))},
        "selection": selection,
    }


def group_tables(
    column: str, profiler: Profiler, whole: Profile, found: list[Profile], rest: list[int]
) -> Iterator[Listing]:
    """The summary comes first. `rest` holds the sizes of the groups that have no profile."""
    shown = [each for at, each in enumerate(found) if at < MOST_GROUPS_LISTED or each.faults]
    rest = rest + [each.size for each in found if not any(each is other for other in shown)]
    yield _summary(column, profiler, [whole, *shown], rest)
    figures = [(each, _figures(profiler, each)) for each in (whole, *shown)]
    for key, labels in figures[0][1].items():
        # Intervals would make a table of many classes too wide to read. The attachment has them all.
        width = 2 if len(labels) <= 4 else 1
        headers = [column, "Cases", *(header for label in labels for header in (label, "95% interval")[:width])]
        rows: list[Row] = []
        for each, own in figures:
            values = (cells(own[key].get(label, Metric(label="", value=None)))[:width] for label in labels)
            rows.append([each.name, each.size, *(cell for pair in values for cell in pair)])
        if labels:
            yield Listing(key=f"{key}:{column}", title=f"{TITLES[key]} by {column}", headers=headers, rows=rows)
    if whole.counts:
        rows = [[each.name, *each.counts.values()] for each in (whole, *shown)]
        yield Listing(
            key=f"decisions:{column}", title=f"Decisions by {column}", headers=[column, *whole.counts], rows=rows
        )


def _summary(column: str, profiler: Profiler, shown: list[Profile], rest: list[int]) -> Listing:
    def figure(each: Profile, label: str) -> str:
        return format_value(profiler.metric(label, each.errors.get(label)))

    main = profiler.metric_kind.label
    columns: dict[str, Row] = {
        "Cases": [each.size for each in shown],
        "Verdict": [_verdict(each) if each.group else None for each in shown],
        "Why": ["; ".join(dict.fromkeys(fault.gist for fault in each.faults)) or None for each in shown],
        "Missed, of those with the outcome": [
            each.missed and f"{each.missed} ({figure(each, profiles.FALSE_NEGATIVES)})" for each in shown
        ],
        main: [figure(each, main) for each in shown],
        "Inputs recorded differently": ["; ".join(each.odd_inputs) or None for each in shown],
    }
    columns = {header: own for header, own in columns.items() if header == "Verdict" or any(own)}
    rows: list[Row] = [list(row) for row in zip([each.name for each in shown], *columns.values(), strict=True)]
    if rest:
        status = TOO_SMALL if max(rest) < profiler.least_rows else None
        rows.append([f"({counted(len(rest), 'smaller group')})", sum(rest), status, *[None] * (len(columns) - 2)])
    return Listing(key=f"subgroups:{column}", title=f"Summary by {column}", headers=[column, *columns], rows=rows)


def _verdict(group: Profile) -> str:
    return STATUS_LABELS[worst(["pass", *(fault.verdict for fault in group.faults)])] if group.judged else TOO_SMALL


def group_charts(column: str, profiler: Profiler, whole: Profile, found: list[Profile]) -> Iterator[Chart]:
    shown = [each for each in found if each.judged]
    for label, key in {profiler.metric_kind.label: profiler.metric_kind.key, **profiles.ERROR_KEYS}.items():
        if shown and label in whole.errors:
            figures = {each.name: each.errors.get(label) for each in shown}
            overall = ("All cases", whole.errors[label].value)
            yield comparison_chart(f"{label} by {column}", column, label, figures, overall, key=f"{key}:{column}")


def group_attachment(profiler: Profiler, found: list[Profile]) -> Attachment:
    rows: list[Row] = [
        [each.group.column if each.group else None, each.name, each.size, label, figure.value, figure.low, figure.high]
        for each in found
        for figures in _figures(profiler, each).values()
        for label, figure in figures.items()
    ]
    headers = ["column", "group", "cases", "measure", "value", "low", "high"]
    return Attachment(name="subgroups", title="Every group's figures", headers=headers, rows=rows)
