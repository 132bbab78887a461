"""Results as a person reads them in a terminal."""

import shutil
import textwrap
from collections.abc import Sequence

import click

from tenure.formats import counted, one_line, pooled_periods, with_interval
from tenure.overview import Track, by_check
from tenure.results import Result, Verdict

COLOURS = {
    "pass": "green",
    "warn": "yellow",
    "fail": "red",
    "error": "red",
    "insufficient": "magenta",
    "inconclusive": "cyan",
}
MOST_SPELLS = 6
MOST_SIGNALS = 12
MOST_SIGNALS_A_PERIOD = 2
MOST_METRICS = 6


def print_results(verdict: Verdict, rows: int, results: Sequence[Result], notes: Sequence[str] = ()) -> None:
    tracks = by_check(results)
    for track in tracks:
        click.echo(f"{_badge(track.verdict)}  {click.style(one_line(track.title), bold=True)}")
        if len(track.results) == 1:
            _print_one(track.results[0], notes)
        else:
            _print_periods(track)
        for each in track.results[-1].unchecked:
            _say(f"Not checked: {each.reason}")
        if track.verdict != "pass" and track.telling.advice:
            _say(f"What to do: {track.telling.advice}")
        click.echo()
    for note in notes:
        _say(f"Note: {note}", lead="")
    scope = [counted(rows, "row"), counted(len(tracks), "check")]
    if periods := {result.period for result in results if result.period}:
        scope.append(counted(len(periods), "period"))
    click.echo(f"Verdict: {_badge(verdict)} ({', '.join(scope)})")


def _print_one(result: Result, said_below: Sequence[str]) -> None:
    _say(result.summary)
    _print_signals(result, MOST_SIGNALS)
    for metric in list(result.metrics.values())[:MOST_METRICS]:
        if metric.pooled and result.pooled:
            _say(f"{metric.label}: {with_interval(metric.judged)} over {pooled_periods(result.pooled)}")
        elif metric.value is not None:
            _say(f"{metric.label}: {with_interval(metric)}")
    for note in result.notes:
        if note not in said_below:
            _say(f"Note: {note}")


def _print_periods(track: Track) -> None:
    counts = ", ".join(f"{count:,} {verdict}" for verdict, count in track.counts.items())
    _say(f"{counted(len(track.results), 'period')}: {counts}.")
    spells = track.spells
    for result, *rest in spells[:MOST_SPELLS]:
        until = f" to {rest[-1].period}" if rest else ""
        lead = " At first:" if rest else ""
        _say(f"{result.period or 'All rows'}{until}: {result.verdict}.{lead} {result.summary}")
        _print_signals(result, MOST_SIGNALS_A_PERIOD)
    if len(spells) > MOST_SPELLS:
        _say(f"{counted(len(spells) - MOST_SPELLS, 'more spell')} did not pass; --json gives them all.")
    if track.verdict in ("pass", "inconclusive") and not any(track.telling is spell[0] for spell in spells):
        _say(f"{track.telling.period or 'All rows'}: {track.verdict}. {track.telling.summary}")


def _print_signals(result: Result, most: int) -> None:
    messages = [signal.message for signal in result.further_signals]
    for message in messages[:most]:
        _say(message, lead="    - ")
    if len(messages) > most:
        _say(f"and {len(messages) - most:,} more; --json gives them all.", lead="    - ")


def _badge(verdict: Verdict) -> str:
    return click.style(verdict.upper(), fg=COLOURS[verdict], bold=True)


def _say(text: str, lead: str = "    ") -> None:
    width = max(40, min(shutil.get_terminal_size((120, 24)).columns, 120))
    click.echo(
        textwrap.fill(one_line(text), width, initial_indent=lead, subsequent_indent=" " * 6, break_on_hyphens=False)
    )
