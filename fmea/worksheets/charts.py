"""The Pareto chart and the risk matrix, before and after the actions."""

from collections import Counter, defaultdict
from dataclasses import dataclass

from fmea import rating
from fmea.status.records import RowStatus, WorksheetStatus
from tenure.results import Chart, Series

MOST_BARS = 15


@dataclass(frozen=True)
class Pareto:
    rows: list[RowStatus]
    chart: Chart
    # Of each series, for its running share. A hazard's risk and an overall priority are only ranks, and have none.
    totals: list[int]
    # How many rows have each priority.
    tally: str

    @property
    def uri(self) -> str:
        from tenure.charts import chart_uri, pareto_uri

        return pareto_uri(self.chart, self.totals) if self.totals else chart_uri(self.chart)


@dataclass(frozen=True)
class Cell:
    count: int
    # The worst of its rows, or in a hazard matrix its own.
    priority: str
    # A hazard matrix shows the risk of every cell.
    risk: int | None = None


@dataclass(frozen=True)
class Matrix:
    title: str
    across: str
    down: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]


def pareto(sheet: WorksheetStatus) -> Pareto | None:
    rated = sorted(((row, row.risk) for row in sheet.rows if row.risk), key=lambda each: -each[1].score)
    if not rated:
        return None
    stages = {"Before": [risk for _, risk in rated]}
    if any(row.new_risk for row, _ in rated):
        stages["After"] = [row.new_risk or risk for row, risk in rated]
    shown = [row for row, _ in rated[:MOST_BARS]]
    label = sheet.rated_by.score_label
    series = [
        Series(
            name=name, style="bars", x=[str(row.number) for row in shown], y=[each.score for each in risks[:MOST_BARS]]
        )
        for name, risks in stages.items()
    ]
    which = "Row" if len(shown) == len(rated) else f"Row (the highest {len(shown)} of {len(rated):,})"
    title = f"{label} before and after" if "After" in stages else f"{label}, highest first"
    chart = Chart(title=title, x_label=which, y_label=label, x_kind="category", series=series)
    totals = [sum(each.score for each in risks) for risks in stages.values()] if sheet.method == rating.SOD else []
    counts = [Counter[str](each.priority for each in risks) for risks in stages.values()]
    names = sheet.rated_by.priority_names
    tally = (f"{name}: {' → '.join(str(each[key]) for each in counts)}" for key, name in names.items())
    return Pareto(shown, chart, totals, " · ".join(tally))


def matrices(sheet: WorksheetStatus) -> list[Matrix]:
    rated = [row for row in sheet.rows if row.risk]
    if not any(row.new_risk for row in rated):
        return [_matrix(sheet, "Risk matrix", [row.ratings for row in rated])] if rated else []
    return [
        _matrix(sheet, "Before the actions", [row.ratings for row in rated]),
        _matrix(sheet, "After the actions", [row.new_ratings for row in rated]),
    ]


def _matrix(sheet: WorksheetStatus, title: str, all_ratings: list[list[int | None]]) -> Matrix:
    method = sheet.rated_by
    steps = range(1, sheet.rated_by.steps + 1)
    held = defaultdict(list)
    for ratings in all_ratings:
        held[(*ratings, None)[:2]].append(method.judge(*ratings).priority)

    def cell(across: int, down: int | None) -> Cell:
        priorities = held[across, down]
        if sheet.method == rating.HAZARD:
            risk = method.judge(across, down)
            return Cell(len(priorities), risk.priority, risk.score)
        return Cell(len(priorities), max(priorities, key="LMH".index, default=""))

    columns, *labels = (list(rating.HAZARD_NAMES.get(name) or map(str, steps)) for name in method.fields[:2])
    if not labels:
        return Matrix(title, sheet.scales[0].title, "", columns, [("", [cell(step, None) for step in steps])])
    rows = [(labels[0][down - 1], [cell(across, down) for across in steps]) for down in reversed(steps)]
    return Matrix(title, sheet.scales[0].title, sheet.scales[1].title, columns, rows)
