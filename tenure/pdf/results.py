"""The report of one run, or of many checks over many periods."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby, pairwise
from typing import Any, NamedTuple

from tenure.overview import Track, by_check
from tenure.pdf.render import render_pdf
from tenure.results import Result, Verdict, worst

# However long the feed, the report stays short enough to read and quick to lay out.
LISTED_SPELLS = 8
GRID_COLUMNS = 31
GRID_PERIODS = 12 * GRID_COLUMNS


class Mark(NamedTuple):
    """Says on every page that the results no longer count."""

    word: str
    why: str


def results_pdf(
    title: str,
    results: list[Result],
    facts: dict[str, str],
    notes: Sequence[str] = (),
    omitted: Sequence[str] = (),
    *,
    mark: Mark | None = None,
    verdict: Verdict | None = None,
) -> bytes:
    """`notes` stand above the results, and `omitted`, on what was not run, below their overview.

    `verdict` is that of the whole, where it is not simply the worst of the results.
    """
    context = results_context(title, results, facts, notes) | {"omitted": omitted, "mark": mark}
    if verdict:
        context["verdict"] = verdict
    return render_pdf("results.html", context)


def results_context(title: str, results: list[Result], facts: dict[str, str], notes: Sequence[str]) -> dict[str, Any]:
    tracks = by_check(results)
    periods = sorted({result.period for result in results if result.period})
    return {
        "heading": title,
        "footer": "Produced by Tenure",
        "facts": facts,
        "notes": notes,
        "omitted": (),
        "mark": None,
        "verdict": worst(track.verdict for track in tracks) if tracks else "insufficient",
        "tracks": tracks,
        "periods": periods,
        "monthly": all(period.day == 1 for period in periods),
        "grid": _grid(tracks, periods[-GRID_PERIODS:]),
        "grid_periods": GRID_PERIODS,
        "listed_spells": LISTED_SPELLS,
    }


def _grid(tracks: list[Track], periods: list[date]) -> list[tuple[list[date], list[list[Verdict | None]]]]:
    """Strips of periods, each with a row of verdicts for every check: a month of days, or half a year of weeks."""
    if len(periods) <= GRID_COLUMNS:
        strips = [periods]
    else:
        shortest = min((later - earlier).days for earlier, later in pairwise(periods))
        months = 1 if shortest < 7 else 6 if shortest < 28 else 12
        strips = [list(strip) for _, strip in groupby(periods, lambda day: (day.year, (day.month - 1) // months))]
    verdicts = [{result.period: result.verdict for result in track.results} for track in tracks]
    return [(strip, [[row.get(period) for period in strip] for row in verdicts]) for strip in strips]
