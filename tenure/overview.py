"""Condenses the results of many checks over many periods to what a reader has time for."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby
from operator import attrgetter
from typing import Literal, NamedTuple

from tenure.formats import STATUS_LABELS
from tenure.results import WORST_FIRST, Chart, Metric, Result, Series, Verdict, overall

MARKS: dict[Verdict, Literal["cautions", "alarms"]] = {"warn": "cautions", "fail": "alarms"}
# What was found comes before what could not be settled.
TELLING_FIRST: tuple[Verdict, ...] = ("fail", "error", "warn", "insufficient", "inconclusive", "pass")


class TrendPoint(NamedTuple):
    # A period's first day in ISO form, or a batch's name.
    x: str
    metric: Metric | None
    verdict: str


@dataclass(frozen=True)
class Track:
    """One check's results, in order of period."""

    title: str
    results: list[Result]

    @property
    def verdict(self) -> Verdict:
        return overall(self.results)

    @property
    def counts(self) -> dict[Verdict, int]:
        found = Counter(result.verdict for result in self.results)
        return {verdict: found[verdict] for verdict in WORST_FIRST if found[verdict]}

    @property
    def spells(self) -> list[list[Result]]:
        """Unbroken runs of one verdict other than pass, the gravest first and those with too little to judge last."""
        runs = [list(run) for verdict, run in groupby(self.results, lambda result: result.verdict) if verdict != "pass"]
        return sorted(runs, key=lambda run: TELLING_FIRST.index(run[0].verdict))

    @property
    def telling(self) -> Result:
        """The first result of the gravest kind, or else the latest, which has the most evidence."""
        if (verdict := self.verdict) in ("pass", "inconclusive"):
            return next(result for result in reversed(self.results) if result.verdict == verdict)
        return self.spells[0][0]

    def trend(self, periods: Sequence[date]) -> Chart | None:
        """The metric that crossed its limit, or else the first, with a gap for each that has no value."""
        firsts = Counter(next(iter(result.metrics)) for result in self.results if result.metrics)
        if not firsts:
            return None
        key = self.telling.leading or firsts.most_common(1)[0][0]
        found = {
            each.period: TrendPoint(str(each.period), each.metrics.get(key), each.verdict) for each in self.results
        }
        return trend_chart([found.get(period, TrendPoint(str(period), None, "")) for period in periods])


def trend_chart(points: Sequence[TrendPoint], x_kind: Literal["date", "category"] = "date") -> Chart | None:
    """One metric, oldest first, with its limits and a mark on each warn and fail. None with under two values.

    The line follows the figure that each verdict rests on. Where that is pooled, the period's own stands beside it.
    """
    judged = [point.metric.judged if point.metric else None for point in points]
    measured = [metric for metric in judged if metric and metric.value is not None]
    if len(measured) < 2:
        return None
    label, scale = measured[-1].label, 100 if measured[-1].style == "share" else 1
    x = [point.x for point in points]

    def column(read: Callable[[Metric], float | None], metrics: list[Metric | None] = judged) -> list[float | None]:
        values = (read(metric) if metric else None for metric in metrics)
        return [None if value is None else value * scale for value in values]

    def guide(name: str) -> Series:
        return Series(name=name, style="guide", x=x, y=column(lambda metric: metric.guides.get(name)))

    y, low, high = (column(attrgetter(part)) for part in ("value", "low", "high"))
    series = [Series(name=label, style="line", x=x, y=y, low=low, high=high)]
    if any(pooled := [each.metric if each.metric and each.metric.pooled else None for each in points]):
        series.append(Series(name="The period alone", style="points", x=x, y=column(attrgetter("value"), pooled)))
    series += map(guide, dict.fromkeys(name for metric in measured for name in metric.guides))
    for verdict, style in MARKS.items():
        marked = [value if point.verdict == verdict else None for point, value in zip(points, y, strict=True)]
        if any(value is not None for value in marked):
            series.append(Series(name=STATUS_LABELS[verdict], style=style, x=x, y=marked))
    y_label = f"{label} (%)" if scale == 100 else label
    return Chart(key="trend", title=f"{label} over time", x_label="", y_label=y_label, x_kind=x_kind, series=series)


def by_check(results: Sequence[Result]) -> list[Track]:
    """Two checks with the same title stay apart: each has at most one result for a period."""
    seen: Counter[tuple[str, str, date | None]] = Counter()
    tracks: dict[tuple[str, str, int], Track] = {}
    for result in results:
        seen[result.check, result.title, result.period] += 1
        copy = seen[result.check, result.title, result.period]
        title = (result.title or result.check) + (f" ({copy})" if copy > 1 else "")
        tracks.setdefault((result.check, result.title, copy), Track(title, [])).results.append(result)
    for track in tracks.values():
        track.results.sort(key=lambda result: result.period or date.min)
    return list(tracks.values())
