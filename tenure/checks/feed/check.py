from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from functools import partial

import numpy as np
from pydantic import Field
from scipy.special import ndtri

from tenure.checks.base import Check, Extra, Reference, Summary, Window, recalled
from tenure.checks.columns.budget import RATE_PER_YEAR, yearly_rate
from tenure.checks.columns.findings import Findings
from tenure.checks.columns.references import free_text, watched
from tenure.checks.columns.stalls import Stall, hold_bounder, longest_stall
from tenure.checks.columns.timeline import DAYS_IN, Timeline, reference_timeline, window_timeline
from tenure.checks.columns.wording import (
    day_from_number,
    gravest_first,
    headline,
    written_hours,
    written_slot,
    written_stretch,
    written_time,
)
from tenure.checks.feed.gaps import Gap, find_gaps, reference_pace, shortest_gap
from tenure.checks.feed.volumes import Expectation, Slots, expectation, reference_slots, window_slots
from tenure.formats import capitalised, counted, format_share
from tenure.results import Chart, Metric, Result, Series, Signal, worst
from tenure.schema import Column, Schema
from tenure.stats.variation import POWER
from tenure.tables.extracts import Sample

# How the false-alarm rate is spent.
_SLOTS, _TOTAL, _GAPS, _STALLS = 0.4, 0.2, 0.2, 0.2
_MOST_OF_A_KIND = 10
_MOST_CHARTED = 400
# With this many empty days in the reference, the feed evidently has holidays.
_HOLIDAYS = 3
# However much its volume varies, a slot that usually has this many rows is never empty by chance.
_NEVER_EMPTY = 20
_ADVICE = {
    "fail": "Ask the feed's owner what happened, and whether the model scored the missing or stale cases.",
    "warn": "Ask the feed's owner whether cases were lost or sent twice, or whether demand really changed.",
}


class Feed(Check):
    key = "feed"
    title = "Data feed"
    purpose = "Whether rows keep coming at their usual rate, with no gaps and no column stalled."
    history = 28
    judges_empty_periods = True
    method_version = 3
    upgrades = (RATE_PER_YEAR,)

    false_alarm_rate: float = yearly_rate(0.012)
    volume_factor: float = Field(
        default=1.8,
        ge=1.01,
        le=1000,
        title="Smallest spike or dip",
        description="Volume must be this many times above or below the usual to alarm.",
    )
    gap_share: float = Field(
        default=0.1,
        ge=0,
        le=1,
        title="Volume that counts as a gap",
        description="A day with no more than this share of its usual rows is a gap, and fails.",
    )
    min_gap_hours: float = Field(
        default=3, gt=0, le=10_000, title="Shortest gap, in hours", description="A shorter pause raises no alarm."
    )
    stall_share: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Shortest stall",
        description="The share of the period's rows, and at least ten, over which a column must keep one value.",
    )

    @property
    def reads(self) -> frozenset[Extra]:
        return frozenset({"edges", "arrival"})

    @classmethod
    def recall(cls, result: Result, with_outcomes: bool) -> Result:
        return recalled(carried=result.carried)

    def counts_exactly(self, sample: Sample) -> list[str]:
        return ["rows"]

    def unsuited(self, schema: Schema) -> str | None:
        return None if schema.named("time") else "The feed check needs a time column."

    def summaries(self, schema: Schema) -> dict[Summary, list[Column]]:
        return {hold_bounder: watched(schema) + free_text(schema)}

    def run(self, reference: Reference, window: Window) -> Result:
        """Where a live feed ends matters only if it excuses an alarm, so the next batch changes no sound result."""
        result = self._judged(reference, window)
        if result.signals or window.received_at is None or window.feed_span is None:
            return result
        first, last = window.feed_span
        end = window.period.end if window.period else last + timedelta(days=1)
        if last >= end:
            return result
        continued = self._judged(reference, replace(window, feed_span=(first, end)))
        return result if continued.signals else continued

    def _judged(self, reference: Reference, window: Window) -> Result:
        known, current, period = reference_timeline(reference), window_timeline(window), window.period
        if known is None or (current is None and (window.table.rows or period is None)):
            where = "the reference" if known is None else "these rows"
            return Result(verdict="insufficient", summary=f"The feed cannot be judged without times in {where}.")
        unit, alpha, found = known.grain or "day", window.step.share_of(self.false_alarm_rate), Findings()
        pace = None if known.grain else reference_pace(reference, known)
        # Rows that carry only dates have no pauses to measure, whatever the reference had.
        timed = pace if current is None or current.grain is None or len(current.times) < 2 else None
        gaps = find_gaps(timed, window, self.min_gap_hours, alpha * _GAPS) if timed else []
        signals = [_gap_signal(gap, known.zone, self.min_gap_hours) for gap in gaps[:_MOST_OF_A_KIND]]
        pause = shortest_gap(timed, window, self.min_gap_hours, alpha * _GAPS) if timed else None
        metrics = {"rows": Metric(label="Rows", value=window.rows, style="count")}
        charts, carried, fall = [], {}, None

        slots = window_slots(window, unit, timed)
        if period and DAYS_IN[period.unit] < DAYS_IN[unit]:
            found.leave_out(
                "volume", f"Times are given only by {unit}, so the volume of a {period.unit} is not judged."
            )
        elif not len(slots.counts):
            found.leave_out("volume", "These rows cover no whole day, so their volume is not judged.")
        else:
            usual = expectation(
                reference, reference.learn("slots", lambda: reference_slots(known, pace)), window, slots
            )
            expected = usual.rhythm.expected(slots.first_days) * usual.low
            in_gap = np.array([any(day in gap.days for gap in gaps) for day in slots.first_days.tolist()])
            signals += self._volume(slots.only(~in_gap), usual, alpha)
            if (fall := self._detectable_fall(slots, usual, alpha * _TOTAL)) is None:
                found.leave_out("volume", "The rows are too few, or vary too much, for a fall in volume to show.")
            metrics["usual_rows"] = Metric(label="Usual rows", value=expected.sum(), style="count")
            metrics["rows"] = metrics["rows"].against({"Usual": expected.sum()})
            charts = _volume_chart(slots, expected)
            found.notes.append(usual.note)
            # An outage must never become the usual volume.
            carried = slots.only(~in_gap & ((slots.counts > 0) | (expected < 5))).carried()
        if timed and pause is None and window.table.rows:
            found.leave_out("pause", "The rows are too few for a pause to show.")
        signals = gravest_first([*signals, *self._stalls(reference, window, known, alpha * _STALLS)])
        sound = f"{self._sound(window.rows, metrics.get('usual_rows'))} {_would_show(fall, pause)}"
        verdict = worst(signal.verdict for signal in signals)
        return Result(
            verdict=verdict,
            summary=headline(signals) if signals else sound,
            advice=_ADVICE.get(verdict, ""),
            rows_used=len(current.times) if current else 0,
            signals=signals,
            metrics=metrics,
            charts=charts,
            notes=found.notes,
            detectable={} if signals or fall is None else {"rows": fall * (metrics["usual_rows"].value or 0)},
            unchecked=found.unchecked,
            carried=carried,
        )

    def _sound(self, rows: int, usual: Metric | None) -> str:
        if not rows:
            return "There are no rows, which is not unusual for such a period."
        summary = f"{counted(rows, 'row')}, with no gap, stall or unusual volume."
        if usual and usual.value and rows * self.volume_factor <= usual.value:
            summary += f" About {usual.value:,.0f} are usual, but the volume ordinarily varies this much."
        return summary

    def _detectable_fall(self, slots: Slots, usual: Expectation, alpha: float) -> float | None:
        """The share of the usual rows whose loss would probably have shown. None if no loss would."""
        expected = usual.rhythm.expected(slots.first_days).sum() * usual.low

        def passes(count: int) -> bool:
            return self._fault(count, slots, usual, alpha) not in ("gap", "dip")

        if not (fewest := bisect_left(range(int(expected) + 1), True, key=passes)):
            return None
        # The days of a period vary apart, so their sum varies less than each.
        spread = np.sqrt(usual.rhythm.between / len(slots.counts) + (0 if usual.rhythm.clockwork else 1 / fewest))
        return float(1 - (fewest - 0.5) / expected * np.exp(-ndtri(POWER) * spread))

    def _volume(self, slots: Slots, usual: Expectation, alpha: float) -> Iterator[Signal]:
        """Neighbouring slots with one fault make one signal. The total speaks where no slot does, or most do."""
        if not len(slots.counts):
            return
        faults = [
            self._fault(count, slots.only(slice(at, at + 1)), usual, alpha * _SLOTS / len(slots.counts))
            for at, count in enumerate(slots.counts.tolist())
        ]
        overall = self._fault(int(slots.counts.sum()), slots, usual, alpha * _TOTAL)
        widespread = 2 * faults.count(None) <= len(faults) and (overall == "gap" or "gap" not in faults)
        if overall and (widespread or not any(faults)):
            yield _volume_signal(overall, slots, usual)
            return
        # A thin day beside an empty one is the start or end of the same gap.
        beside_gap = ["gap" in faults[max(0, at - 1) : at + 2] for at in range(len(faults))]
        faults = [
            "gap" if fault == "dip" and beside else fault for fault, beside in zip(faults, beside_gap, strict=True)
        ]
        starts = [at for at in range(len(faults)) if not at or faults[at] != faults[at - 1]]
        stretches = [
            (faults[a], slots.only(slice(a, b))) for a, b in zip(starts, [*starts[1:], len(faults)], strict=True)
        ]
        signals = [_volume_signal(fault, stretch, usual) for fault, stretch in stretches if fault]
        yield from gravest_first(signals)[:_MOST_OF_A_KIND]

    def _fault(self, count: int, slots: Slots, usual: Expectation, alpha: float) -> str | None:
        """What it would be for these slots to hold so many rows in all."""
        expected = float(usual.rhythm.expected(slots.first_days).sum())
        if not count and expected * usual.low >= _NEVER_EMPTY * len(slots.counts):
            return "gap"
        if expected * usual.low > 0 and count * self.volume_factor <= expected * usual.low:
            if usual.rhythm.p_value(count, slots.first_days, usual.low) < alpha / 2:
                return "gap" if count <= self.gap_share * expected * usual.low else "dip"
        elif usual.high and count and count >= self.volume_factor * expected * usual.high:
            return "spike" if usual.rhythm.p_value(count, slots.first_days, usual.high) < alpha / 2 else None
        return None

    def _stalls(self, reference: Reference, window: Window, known: Timeline, alpha: float) -> Iterator[Signal]:
        schema = reference.schema
        columns = [column for column in watched(schema) + free_text(schema) if window.table.has(column.name)]
        if not window.table.rows or not columns:
            return
        alpha /= len(columns)
        found = {column.name: longest_stall(reference, window, column, self.stall_share, alpha) for column in columns}
        stalls = {name: stall for name, stall in found.items() if stall}
        for name, stall in stalls.items():
            others = ", while other columns went on changing" if len(stalls) < len(columns) else ""
            message = (
                f"{name} stalled at {stall.value} for {stall.rows:,} consecutive rows{_when(stall, known)}{others}."
            )
            yield Signal(
                check="stalled", key="stalled", verdict=stall.verdict, columns=[name], message=message, value=stall.rows
            )


def _would_show(fall: float | None, pause: float | None) -> str:
    faults = [f"a fall in volume of {format_share(min(round(fall, 2), 1))}"] if fall else []
    faults += [f"a pause of {written_hours(pause)}"] if pause else []
    if not faults:
        return "No fall in volume or pause would have shown."
    return f"{capitalised(' or '.join(faults))} would have shown."


def _when(stall: Stall, known: Timeline) -> str:
    if stall.span is None:
        return ""
    first, last = (written_time(time, known.zone, known.grain) for time in stall.span)
    return f" {written_stretch(first, last, known.grain)}"


def _gap_signal(gap: Gap, zone: str, least_hours: float) -> Signal:
    start, end = (written_time(time, zone) for time in (gap.start, gap.end))
    until = "to the end of the period" if gap.open else f"until {end}"
    message = (
        f"There is a gap of {'at least ' if gap.open else ''}{written_hours(gap.hours)}: no rows after {start} {until}."
    )
    return Signal(check="gap", key="gap", verdict="fail", message=message, value=gap.hours, limit=least_hours)


def _volume_signal(fault: str, slots: Slots, usual: Expectation) -> Signal:
    count = int(slots.counts.sum())
    scale = usual.high if fault == "spike" and usual.high else usual.low
    expected = round(usual.rhythm.expected(slots.first_days).sum() * scale)
    first, last = (written_slot(day_from_number(day), slots.unit) for day in slots.first_days[[0, -1]].tolist())
    when, norm = written_stretch(first, last, slots.unit), f"where about {expected:,} are usual"
    signal = partial(Signal, key="empty" if fault == "gap" else fault, value=count, reference=expected)
    if fault != "gap":
        message = f"Volume {'spiked' if fault == 'spike' else 'dipped'} {when}: {counted(count, 'row')}, {norm}."
        return signal(check="volume", verdict="warn", message=message)
    message = f"There is a gap {when}: {'only ' + counted(count, 'row') if count else 'no rows'}, {norm}."
    if usual.rhythm.closures >= _HOLIDAYS and slots.unit == "day" and len(slots.counts) <= 2:
        message += f" It may be a holiday, as the feed has had {usual.rhythm.closures:,} such days before."
        return signal(check="gap", verdict="warn", message=message)
    return signal(check="gap", verdict="fail", message=message)


def _volume_chart(slots: Slots, expected: np.ndarray) -> list[Chart]:
    if len(slots.counts) < 2:
        return []
    shown = slice(-_MOST_CHARTED, None)
    days = [str(day_from_number(day)) for day in slots.first_days[shown].tolist()]
    series = [
        Series(name="Rows", style="line", x=days, y=slots.counts[shown].tolist()),
        Series(name="Usual", style="guide", x=days, y=expected[shown].tolist()),
    ]
    return [
        Chart(key="volume", title=f"Rows per {slots.unit}", x_label="", y_label="Rows", x_kind="date", series=series)
    ]
