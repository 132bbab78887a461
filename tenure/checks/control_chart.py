"""Follows one statistic from period to period, and signals when it leaves its ordinary variation."""

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from tenure.checks.base import OUTCOME_ROLES, Extra, Reference, Window, recalled
from tenure.checks.control.points import Point, Unplottable, own_point, partly_covered, reference_points
from tenure.checks.control.process import Process, learn, reach_of_chance
from tenure.checks.control.rules import Course
from tenure.checks.control.settings import CHART_TITLES, ChartSettings
from tenure.checks.control.wording import Account, metric
from tenure.evaluation.metrics import guessing_level
from tenure.formats import capitalised, counted
from tenure.results import Metric, Result
from tenure.schema import Schema
from tenure.tables.extracts import Sample
from tenure.tables.levels import plain_label

# From this correlation between neighbouring periods, limits are far wider than the baseline's spread suggests.
WANDERING = 0.7
ADVICE = (
    "Find out what changed in the data, the people or the process at about that time. "
    "If the new level is right and will last, replace the reference."
)
WIDE_ADVICE = "Chart longer periods, which hold more rows and so have closer limits."
# Marks the results of a chart on which a period without outcomes has no point.
OF_OUTCOMES = "of_outcomes"
RANKINGS = ("auc", "gini", "concordance", "uno_concordance", "balanced_accuracy", "r2", "correlation")


class ControlChart(ChartSettings):
    key: ClassVar[str] = "control_chart"
    title: ClassVar[str] = "Control chart"
    purpose: ClassVar[str] = "Follows one statistic or metric over time, and says when it left its ordinary variation."
    method_version: ClassVar[int] = 2
    history: ClassVar[int] = 100
    needs_history: ClassVar[bool] = True

    @classmethod
    def proposed(cls, schema: Schema) -> list[Self]:
        """None: a chart needs a run of periods, which two files alone may not give."""
        return []

    @property
    def name(self) -> str:
        return f"{self.title if self.chart == 'auto' else CHART_TITLES[self.chart] + ' chart'}: {self.label}"

    @property
    def can_fail(self) -> bool:
        return self.verdict == "fail"

    @property
    def needs_outcomes(self) -> bool:
        return self.measured.metric is not None

    @property
    def judges_empty_periods(self) -> bool:  # type: ignore[override]
        return self.is_count

    @property
    def reads(self) -> frozenset[Extra]:
        """The column may be the outcome."""
        reads: set[Extra] = {"edges", "arrival"} if self.is_count else set()
        if self.needs_outcomes or self.column:
            reads.add("outcomes")
        return frozenset(reads)

    @classmethod
    def recall(cls, result: Result, with_outcomes: bool) -> Result:
        carried = result.carried
        if with_outcomes or OF_OUTCOMES not in carried:
            return recalled(carried=carried)
        process = Process.restored(carried)
        return recalled(carried={OF_OUTCOMES: 1, "place": carried["place"]} | (process.carried() if process else {}))

    def counts_exactly(self, sample: Sample) -> list[str]:
        return ["rows"] if self.statistic == "rows" else []

    def run(self, reference: Reference, window: Window) -> Result:
        result = self._charted(reference, window)
        is_outcome = self.column in [column.name for column in reference.schema.having(*OUTCOME_ROLES)]
        if self.needs_outcomes or (is_outcome and not self.is_count and self.statistic != "missing"):
            return result.model_copy(update={"carried": result.carried | {OF_OUTCOMES: 1.0}})
        return result

    def _charted(self, reference: Reference, window: Window) -> Result:
        earlier = [result.carried for result in window.earlier]
        baseline, process = self._from_reference(reference, window)
        source = "the reference"
        if process is None:
            source = "the feed's start"
            baseline = [Point.restored(carried) for carried in earlier if "learning" in carried]
            process = next(filter(None, map(Process.restored, reversed(earlier))), None)
        # Every result hands the limits on, so that they outlive the periods they came from.
        last_place = next((carried["place"] for carried in reversed(earlier) if "place" in carried), 0)
        place = window.period.first_day.toordinal() if window.period else int(last_place) + 1
        state = {"place": place} | (process.carried() if process else {})
        try:
            point = replace(own_point(self, reference, window), place=place)
            if process is None:
                return self._learning(baseline, point, window)
            result = self._judged(reference, window, process, baseline, point)
        except Unplottable as reason:
            undefined = Metric(label=capitalised(self.label), value=None, reason=str(reason))
            return Result(verdict="insufficient", summary=str(reason), metrics={"charted": undefined}, carried=state)
        notes = [*result.notes, *self._notes(reference, window, process, point, source)]
        return result.model_copy(update={"notes": notes, "carried": state | result.carried})

    def _from_reference(self, reference: Reference, window: Window) -> tuple[list[Point], Process | None]:
        def compute() -> tuple[list[Point], Process | None]:
            points = reference_points(self, reference, window)
            return points, learn(self, points) if len(points) >= self.baseline_periods else None

        return reference.learn((self, window.period and window.period.unit), compute)

    def _learning(self, baseline: list[Point], point: Point, window: Window) -> Result:
        if self.is_count and partly_covered(window):
            raise Unplottable(f"The data covers only part of this period, so the {self.label} is not charted.")
        baseline = [*baseline, point]
        carried = point.carried() | {"learning": 1}
        points = f"{window.period.unit}s" if window.period else "batches"
        if len(baseline) < self.baseline_periods:
            summary = (
                f"The chart has no limits yet. The reference does not hold {self.baseline_periods} usable {points}, "
                f"so they will come from the feed's first {self.baseline_periods}; this is number {len(baseline)}."
            )
        else:
            summary = f"The limits are now set from the feed's first {len(baseline)} {points}. The next is judged."
            carried |= learn(self, baseline).carried()
        return Result(
            verdict="insufficient",
            summary=summary,
            advice="Wait for more data, or give a reference that has times and covers more periods.",
            rows_used=point.rows,
            metrics={"charted": metric(self, capitalised(self.label), point.value, point.interval)},
            carried=carried,
        )

    def _judged(
        self, reference: Reference, window: Window, process: Process, baseline: list[Point], point: Point
    ) -> Result:
        earlier = [result.carried for result in window.earlier if "alarm" in result.carried]
        points = [*map(Point.restored, earlier), point]
        reach = 0 if self.textbook else reach_of_chance(self, reference, process, point)
        values, sizes, ranges = np.array([(each.value, each.size, each.range) for each in points], float).T
        course = Course(self, process, values, sizes, ranges, np.array([*(each["reach"] for each in earlier), reach]))
        breaches = course.breaches()
        if self.is_count and partly_covered(window) and -course.distances[-1] > course.widths[-1]:
            raise Unplottable(f"The data covers only part of this period, so a low {self.label} proves nothing.")

        alarmed = [*(bool(each["alarm"]) for each in earlier), bool(breaches)]
        account = Account(course, baseline, points, alarmed, window.period.unit if window.period else None)
        result = Result(
            verdict="pass",
            summary=account.in_control(),
            rows_used=point.rows,
            metrics=account.metrics(),
            charts=account.pictures(),
            carried=point.carried() | {"reach": reach, "alarm": breaches[0].side if breaches else 0},
        )
        if not breaches:
            calm: dict[str, Any] = {"detectable": {"charted": course.sure_change}}
            if lack := self._blindness(reference, course):
                calm |= {"verdict": "inconclusive", "summary": f"{lack} {result.summary}", "advice": WIDE_ADVICE}
            return result.model_copy(update=calm)

        onset = course.onset(breaches[0])
        began = points[onset].place
        if onset == 0 and earlier and earlier[-1]["alarm"] == breaches[0].side:
            # The change may be older than the oldest point still remembered.
            began = min(began, int(earlier[-1]["began"]))
        sentences = [account.breach(breach) for breach in breaches]
        harm = [] if self.needs_outcomes else ["Harm unknown."]
        summary = " ".join([sentences[0], account.onset(began, breaches[0]), *harm])
        signals = list(map(account.signal, breaches, (summary, *sentences[1:])))
        alarm = {"verdict": self.verdict, "summary": summary, "advice": ADVICE, "signals": signals}
        return result.model_copy(update=alarm | {"carried": result.carried | {"began": float(began)}})

    def _blindness(self, reference: Reference, course: Course) -> str | None:
        """Why a lack of signals says nothing: even the worst value would not be sure to give one."""
        measured, centre = self.measured, course.process.centre
        worst = {1: measured.most, -1: measured.least}
        said = "no value would be sure to signal"
        if measured.metric and measured.metric.key in RANKINGS and len(reference.cases):
            worst[-1] = guessing_level(measured.metric, reference.cases)
            said = "a model that guesses would not be sure to signal"
        # An EWMA or a CUSUM comes to signal whatever lasts beyond its limits or its slack.
        widths = {side: side * (course.limit(side) - centre) for side in self.sides}
        if self.chart == "cusum":
            widths = {side: width * self.cusum_slack / self.sigmas for side, width in widths.items()}
        if any(side * (worst[side] - centre) > widths[side] for side in self.sides):
            return None
        return f"The limits are so wide that {said}."

    def _notes(self, reference: Reference, window: Window, process: Process, point: Point, source: str) -> list[str]:
        periods = counted(int(process.periods), window.period.unit) if window.period else f"{process.periods:g} batches"
        notes = [f"The limits were learned from {periods} of {source}, and do not move."]
        if process.correlation >= WANDERING:
            notes.append("Those periods trend or wander, so the limits are wide. A longer baseline would settle them.")
        if process.left_out:
            notes.append(f"{counted(int(process.left_out), 'further point')} lay too far out to be learned from.")
        if self.chart == "xbar_r" and point.rows < window.table.rows:
            notes.append(f"The subgroup is {point.rows} rows, evenly spaced. An individuals chart would use every row.")
        elif (unused := window.table.rows - point.rows) > 0:
            notes.append(f"Left out for a missing or invalid value: {counted(unused, 'row')}.")
        if self.column and self.level:
            known = reference.learn(
                ("control level", self.column, self.level),
                lambda: plain_label(self.level) in reference.table.levels(self.column or "").labels,
            )
            if not known:
                notes.append(f"The reference has no level {self.level} in {self.column}. Check its spelling.")
        return notes
