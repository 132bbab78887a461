"""The Pareto chart and the risk matrix, before and after the actions."""

from collections import defaultdict
from dataclasses import dataclass

from tenure.results import Chart, Series

from . import rating
from .records import RowStanding, WorksheetStanding

MOST_BARS = 15


@dataclass(frozen=True)
class Pareto:
    rows: list[RowStanding]
    chart: Chart
    totals: tuple[int, int]

    @property
    def uri(self) -> str:
        from tenure.charts import pareto_uri

        return pareto_uri(self.chart, self.totals)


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


def pareto(sheet: WorksheetStanding) -> Pareto | None:
    rated = [(row, row.risk.score, (row.new_risk or row.risk).score) for row in sheet.rows if row.risk]
    if not rated:
        return None
    shown = sorted(rated, key=lambda each: -each[1])[:MOST_BARS]
    numbers, label = [str(row.number) for row, *_ in shown], sheet.rated_by.score_label
    series = [
        Series(name="Before", style="bars", x=numbers, y=[before for _, before, _ in shown]),
        Series(name="After", style="bars", x=numbers, y=[after for *_, after in shown]),
    ]
    which = "Row" if len(shown) == len(rated) else f"Row (the highest {len(shown)} of {len(rated):,})"
    chart = Chart(title=f"{label} before and after", x_label=which, y_label=label, x_kind="category", series=series)
    totals = sum(before for _, before, _ in rated), sum(after for *_, after in rated)
    return Pareto([row for row, *_ in shown], chart, totals)


def matrices(sheet: WorksheetStanding) -> list[Matrix]:
    rated = [row for row in sheet.rows if row.risk]
    return [
        _matrix(sheet, "Before the actions", [row.ratings for row in rated]),
        _matrix(sheet, "After the actions", [row.new_ratings for row in rated]),
    ] * bool(rated)


def _matrix(sheet: WorksheetStanding, title: str, all_ratings: list[list[int | None]]) -> Matrix:
    method, steps = sheet.rated_by, range(1, sheet.rated_by.steps + 1)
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
