"""The fairness check's tables and charts, over the periods that its verdict rests on."""

from tenure.checks.fairness import shifts
from tenure.checks.fairness.groups import Groups
from tenure.checks.pooled import Evidence
from tenure.evaluation.fairness import IMPACT, GroupComparison
from tenure.evaluation.subgroups import Group
from tenure.evaluation.wording import metric
from tenure.formats import format_interval, format_number, format_share
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Series
from tenure.stats.estimates import Estimate

Row = list[str | int | float | None]


def exhibits(groups: Groups, found: Evidence) -> tuple[list[Listing], list[Chart]]:
    compared = [each for each in found.reading.comparisons if isinstance(each, GroupComparison)]
    compared.sort(key=lambda each: abs(each.estimate.value))
    ratios, moves = ({each.group: each for each in compared if each.key == key} for key in (IMPACT.key, shifts.KEY))
    tables, charts = [], []
    for column in groups.by_column:
        now = groups.now(groups.counted_by, column, found.stretch.sums)
        shown = [group for group in now if now[group].rows >= QUOTABLE_ROWS]
        cells: dict[str, Row] = {
            column: [_name(group) for group in shown],
            "Cases": [round(now[group].rows) for group in shown],
        }
        if any(group in ratios for group in shown):
            before = groups.before(groups.favour.note, column)
            own = [ratios[group].estimate if group in ratios else None for group in shown]
            cells |= {
                "Favourable": [format_share(now[group].rate.value) for group in shown],
                "In the reference": [
                    format_share(before[group].rate.value) if group in before else None for group in shown
                ],
                "Ratio": [format_number(each.value) if each else None for each in own],
                "95% interval": [format_interval(metric("", each)) for each in own],
            }
            limit = 100 * max(ratios[group].limits[0] * ratios[group].standard for group in shown if group in ratios)
            rates = {group: now[group].rate for group in shown}
            charts.append(_chart("favourable", column, "Favourable decisions", "%", rates, 100, [limit]))
        if own_moves := {group: moves[group] for group in shown if group in moves}:
            cells["Shift"] = [f"{moves[group].estimate.value:+.2f}" if group in moves else None for group in shown]
            limit = min(each.limits[1] for each in own_moves.values())
            figures = {group: each.estimate for group, each in own_moves.items()}
            title = "Shift of predictions"
            charts.append(_chart("shift", column, title, "Standard deviations", figures, 1, [-limit, limit]))
        if shown:
            rows = [list(row) for row in zip(*cells.values(), strict=True)]
            tables.append(Listing(key=f"groups:{column}", title=f"By {column}", headers=list(cells), rows=rows))
    return tables, charts


def _name(group: Group) -> str:
    return "(missing)" if group.label is None else group.label


def _chart(
    key: str, column: str, title: str, unit: str, figures: dict[Group, Estimate], factor: float, limits: list[float]
) -> Chart:
    names = [_name(group) for group in figures]
    y, low, high = ([factor * getattr(each, end) for each in figures.values()] for end in ("value", "low", "high"))
    series = [Series(name="With 95% interval", style="points", x=names, y=y, low=low, high=high)]
    series += [Series(name="Limit", style="guide", x=names, y=[limit] * len(names)) for limit in limits]
    title = f"{title} by {column}"
    return Chart(key=f"{key}:{column}", title=title, x_label=column, y_label=unit, x_kind="category", series=series)
