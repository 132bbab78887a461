"""The cells, series and charts in which diagnostics show a figure with its interval."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tenure.evaluation.wording import metric
from tenure.formats import format_interval, format_value
from tenure.results import Chart, Listing, Metric, Series
from tenure.stats.estimates import Estimate
from tenure.stats.mappings import Steps

MOST_CHARTED = 20
Row = list[str | int | float | None]
Figure = Metric | Estimate | None


@dataclass
class Figures:
    metrics: dict[str, Metric] = field(default_factory=dict)
    charts: list[Chart] = field(default_factory=list)
    tables: list[Listing] = field(default_factory=list)


def in_lower_case(label: str) -> str:
    """For the middle of a sentence."""
    return label[0].lower() + label[1:]


def cells(figure: Figure) -> Row:
    """Its value and its interval."""
    return [format_value(_as_metric(figure)), format_interval(_as_metric(figure))]


def step_rows(steps: Steps) -> list[Row]:
    """Each bin's lower end, upper end and value."""
    ends = [None, *steps.cuts.tolist(), None]
    return [list(row) for row in zip(ends, ends[1:], steps.values.tolist(), strict=False)]


def interval_series(
    name: str,
    x: list[float] | list[str],
    figures: Sequence[Figure],
    style: Literal["points", "line", "bars"] = "points",
) -> Series:
    y, low, high = ([getattr(_as_metric(figure), part) for figure in figures] for part in ("value", "low", "high"))
    return Series(name=name, style=style, x=x, y=y, low=low, high=high)


def guide(name: str, labels: Sequence[str], level: float) -> Series:
    return Series(name=name, style="guide", x=list(labels), y=[level] * len(labels))


def bar_chart(title: str, label: str, names: list[str], figures: Sequence[Figure], *, key: str = "") -> Chart:
    series = interval_series(label, names, figures, "bars")
    return Chart(key=key, title=title, x_label="", y_label=label, x_kind="category", series=[series])


def comparison_chart(
    title: str,
    x_label: str,
    y_label: str,
    figures: Mapping[str, Figure],
    mark: tuple[str, float] | None = None,
    *,
    key: str = "",
) -> Chart:
    """Points with their intervals, beside a named level to read them against."""
    names = list(figures)[:MOST_CHARTED]
    series = [interval_series("With 95% interval", names, [figures[name] for name in names])]
    if mark:
        series.append(guide(mark[0], names, mark[1]))
    return Chart(key=key, title=title, x_label=x_label, y_label=y_label, x_kind="category", series=series)


def _as_metric(figure: Figure) -> Metric:
    return figure if isinstance(figure, Metric) else metric("", figure)
