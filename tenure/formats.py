"""How numbers, lists, verdicts and charts are put into words, the same on pages, in PDFs and in a terminal."""

import math
import re
import unicodedata
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

# Every command imports this file, and most need no pydantic.
if TYPE_CHECKING:
    from tenure.results import Chart, Listing, Metric, Pooled, Result, Series, Verdict

DASH = "–"
STATUS_LABELS = {
    "pass": "Pass",
    "inconclusive": "Inconclusive",
    "warn": "Warn",
    "fail": "Fail",
    "insufficient": "Insufficient data",
    "error": "Error",
    "stale": "Stale",
    "waiting": "Waiting",
}
# The verdicts that let a pipeline or a gate go on.
ACCEPTABLE: tuple["Verdict", ...] = ("pass", "inconclusive", "warn")
_MOST_SPOKEN = 12
_MOST_QUOTED = 60
_FIGURE = r"[-−+<>]?\d[\d,.]*(e[-+]\d+)?%?"
_FIGURES = re.compile(rf"{_FIGURE}( to {_FIGURE})?")
# Line and paragraph separators, and the marks that reverse the direction of the text after them.
_DISRUPTIVE = frozenset("\u2028\u2029\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069\ufffe\uffff")


class MetricsTable(NamedTuple):
    headers: list[str]
    # Each metric, with its figure under each header.
    rows: "list[tuple[Metric, list[Metric | None]]]"


def format_number(value: float, digits: int = 3) -> str:
    """To so many significant digits, but with every digit before the point."""
    if not math.isfinite(value):
        return DASH
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits - 2}e}"
    if value == int(value):
        return f"{int(value):,}"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:,.{max(0, digits - 1 - exponent)}f}"


def format_share(share: float, digits: int = 3) -> str:
    """As per cent. Only none reads 0% and only all reads 100%."""
    if 0 < share < 0.0001:
        return "<0.01%"
    if 0.9999 < share < 1:
        return ">99.99%"
    extreme = 0 < abs(share) < 0.001 or 0.999 < share < 1
    text = f"{share * 100:,.{digits - 2 + extreme}f}"
    return f"{text.rstrip('0').rstrip('.')}%"


def format_cell(value: str | int | float | None) -> str:
    if value is None:
        return DASH
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else format_number(value)


def format_value(metric: "Metric") -> str:
    return DASH if metric.value is None else _styled(metric.value, metric)


def format_interval(metric: "Metric") -> str:
    if metric.low is None or metric.high is None:
        return DASH
    return f"{_styled(metric.low, metric)} to {_styled(metric.high, metric)}"


def with_interval(figure: "Metric") -> str:
    if figure.low is None:
        return format_value(figure)
    return f"{format_value(figure)} (95% interval {format_interval(figure)})"


def pooled_periods(pooled: "Pooled") -> str:
    if pooled.since is None:
        return f"the last {pooled.periods:,} batches"
    return f"the {pooled.periods:,} periods from {pooled.since.day} {pooled.since:%B %Y}"


def metrics_table(result: "Result") -> MetricsTable:
    """The figures that the verdict rests on come first, and the period's own beside them."""
    metrics = list(result.metrics.values())
    if result.pooled is None or not any(metric.pooled for metric in metrics):
        return MetricsTable(["Value"], [(metric, [metric]) for metric in metrics])
    own, many = ("This period", "periods") if result.pooled.since else ("This batch", "batches")
    rows = [(metric, [metric.judged if metric.pooled else None, metric]) for metric in metrics]
    return MetricsTable([f"{result.pooled.periods:,} {many} pooled", own], rows)


def numeric_columns(listing: "Listing") -> set[int]:
    """The columns to align on the right: those of numbers, shares or intervals, except a first that names the rows."""
    numeric = set()
    for index, cells in enumerate(zip(*listing.rows, strict=False)):
        filled = [text for text in map(format_cell, cells) if text not in ("", DASH)]
        if index and all(map(_FIGURES.fullmatch, filled)):
            numeric.add(index)
    return numeric


def digits_to_tell_apart(first: float, second: float) -> int:
    """The significant digits at which two numbers read differently, as 73.99 and 74.01 need four."""
    gap = abs(first - second)
    if not 0 < gap < math.inf:
        return 3
    return min(8, max(3, 1 + math.floor(math.log10(max(abs(first), abs(second)))) - math.floor(math.log10(gap))))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def capitalised(text: str) -> str:
    return text[0].upper() + text[1:]


def quoted(value: object) -> str:
    text = " ".join(str(value).replace("\0", "").split())
    return f'"{text}"' if len(text) <= _MOST_QUOTED else f'"{text[:_MOST_QUOTED]}…"'


def quoted_list(values: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(quoted(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def listed(names: Sequence[str], most: int = 5) -> str:
    shown = [*names[: most - 1], f"{len(names) - most + 1:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def one_line(text: str) -> str:
    """Text from a file with nothing left that could steer a terminal or break an SVG."""
    kept = (" " if char in _DISRUPTIVE or unicodedata.category(char) in ("Cc", "Cs") else char for char in text)
    return " ".join("".join(kept).split())


def described(chart: "Chart") -> str:
    """A chart's text alternative: every point of a short series, and the ends and extremes of a long one."""
    axes = " by ".join(filter(None, (chart.y_label, chart.x_label)))
    spoken = [f"{series.name}: {course}" for series in chart.series[:_MOST_SPOKEN] if (course := _course(series))]
    return one_line(". ".join(filter(None, [chart.title, axes, *(spoken or ["No values to show"])])) + ".")


def _course(series: "Series") -> str:
    points = [(format_cell(series.x[at]), y) for at, y in enumerate(series.y) if y is not None]
    if series.style == "guide" and len({y for _, y in points}) == 1:
        return format_number(points[0][1])
    spoken = [f"{format_number(y)} at {x}" for x, y in points]
    if len(points) <= _MOST_SPOKEN:
        return ", ".join(spoken)
    values = [y for _, y in points]
    lowest, highest = (spoken[values.index(extreme(values))] for extreme in (min, max))
    return f"{len(points):,} points from {spoken[0]} to {spoken[-1]}, the lowest {lowest} and the highest {highest}"


def _styled(value: float, metric: "Metric") -> str:
    if metric.style == "count":
        return f"{round(value):,}"
    digits = 3 if metric.low is None or metric.high is None else digits_to_tell_apart(metric.low, metric.high)
    return format_share(value, digits) if metric.style == "share" else format_number(value, digits)
