"""Condenses the results of many checks over many periods to what a reader has time for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from itertools import groupby

from tenure.results import WORST_FIRST, Chart, Result, Series, Verdict, overall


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
        return sorted(runs, key=lambda run: (run[0].verdict == "insufficient", WORST_FIRST.index(run[0].verdict)))

    @property
    def telling(self) -> Result:
        """The first result of the gravest kind, or the latest pass if the check passed."""
        if self.verdict == "pass":
            return next(result for result in reversed(self.results) if result.verdict == "pass")
        return self.spells[0][0]

    def trend(self, periods: Sequence[date]) -> Chart | None:
        """The first metric over these periods, with a gap for each that has no value."""
        measured = [result for result in self.results if result.metrics and result.period]
        if len(measured) < 2:
            return None
        key = Counter(next(iter(result.metrics)) for result in measured).most_common(1)[0][0]
        metrics = {str(result.period): result.metrics[key] for result in measured if key in result.metrics}
        first = next(iter(metrics.values()))
        scale = 100 if first.style == "share" else 1

        def column(part: str, days: list[str]) -> list[float | None]:
            values = (getattr(metrics.get(day), part, None) for day in days)
            return [None if value is None else value * scale for value in values]

        days = [str(period) for period in periods]
        gravest, name = ("fail", "Fail") if "fail" in self.counts else ("warn", "Warning")
        marked = [str(result.period) for result in measured if result.verdict == gravest]
        y, low, high = (column(part, days) for part in ("value", "low", "high"))
        return Chart(
            title=f"{first.label}, by period",
            x_label="",
            y_label=first.label + (" (%)" if scale == 100 else ""),
            x_kind="date",
            series=[
                Series(name=first.label, style="line", x=days, y=y, low=low, high=high),
                Series(name=name, style="alarms", x=marked, y=column("value", marked)),
            ],
        )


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
