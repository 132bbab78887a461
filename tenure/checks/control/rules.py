"""Applies a chart's rules to the newest point, and estimates when a change began."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tenure.checks.control.process import Process
from tenure.checks.control.settings import ChartSettings
from tenure.stats import control_rules
from tenure.stats.control_allowances import range_by_chance
from tenure.stats.estimates import Z_POWER

Rule = Literal["limit", "run", "trend", "ewma", "cusum", "range"]
# A sum, in standard deviations, beyond which an episode is certain. Held there, it drains soon after the episode.
EPISODE = 5


@dataclass(frozen=True)
class Breach:
    rule: Rule
    # 1 for up and -1 for down.
    side: int
    points: int = 1


@dataclass(frozen=True)
class Course:
    """The points since the limits were set, oldest first."""

    chart: ChartSettings
    process: Process
    values: np.ndarray
    sizes: np.ndarray
    ranges: np.ndarray
    reaches: np.ndarray

    def sigmas_for(self, averaged: float, limit: float) -> np.ndarray:
        """Each point's standard deviation, as a rule that averages so many points and has this limit must take it."""
        plain = self.process.deviations(self.sizes)
        if self.chart.textbook:
            return plain
        return np.maximum(plain * self.process.widening(limit, averaged), self.reaches / self.chart.sigmas)

    @cached_property
    def distances(self) -> np.ndarray:
        return self.values - self.process.centre

    @cached_property
    def widths(self) -> np.ndarray:
        """From the centre to each point's limits."""
        return np.maximum(self.chart.sigmas * self.sigmas_for(1, self.chart.sigmas), self.chart.min_change)

    @cached_property
    def smoothed(self) -> tuple[np.ndarray, np.ndarray]:
        """The EWMA, and the distance from the centre to its limits."""
        weight, limit = self.chart.ewma_weight, self.chart.ewma_sigmas
        widths = limit * control_rules.ewma_sigmas(self.sigmas_for((2 - weight) / weight, limit), weight)
        return control_rules.ewma(self.values, self.process.centre, weight), np.maximum(widths, self.chart.min_change)

    @cached_property
    def _cusum_sigmas(self) -> np.ndarray:
        # A shift of twice the slack takes limit / slack points to signal, so that is how many the sum averages.
        return self.sigmas_for(max(1, self.chart.cusum_limit / self.chart.cusum_slack), self.chart.sigmas)

    @cached_property
    def sums(self) -> dict[int, np.ndarray]:
        """The CUSUM of each side that is watched."""
        slack, limit = self.chart.cusum_slack, self.chart.cusum_limit
        scores = self.distances / self._cusum_sigmas
        ceiling = math.inf if self.chart.textbook else 2 * limit
        return {side: control_rules.cusum(side * scores, slack, ceiling) for side in self.chart.sides}

    @cached_property
    def range_limits(self) -> tuple[float, float]:
        chart, process = self.chart, self.process
        width = chart.sigmas * process.range_sigma
        if not chart.textbook:
            most = process.sigma * range_by_chance(chart.subgroup, process.freedom, chart.sigmas)
            width = max(width, most - process.mean_range)
        width = max(width, chart.min_change)
        return max(0, process.mean_range - width), process.mean_range + width

    @cached_property
    def run(self) -> int:
        """How many points in a row have been above the centre, or minus how many below."""
        return int(control_rules.runs_on_one_side(self.values, self.process.centre)[-1])

    @property
    def sure_change(self) -> float:
        """The change from the centre that, in the newest period alone, would signal four times in five."""
        chart, width = self.chart, float(self.widths[-1])
        if chart.chart == "ewma":
            width = float(self.smoothed[1][-1]) / chart.ewma_weight
        elif chart.chart == "cusum":
            width = max((chart.cusum_limit + chart.cusum_slack) * float(self._cusum_sigmas[-1]), chart.min_change)
        return width + Z_POWER * float(self.process.deviations(self.sizes)[-1])

    def limit(self, side: int) -> float:
        """For the newest point, or for an EWMA its average."""
        widths = self.smoothed[1] if self.chart.chart == "ewma" else self.widths
        return self.process.centre + side * float(widths[-1])

    def breaches(self) -> list[Breach]:
        """The rules that the newest point breaks, the plainest first."""
        found = [breach for side in self.chart.sides for breach in self._breaches_on(side)]
        if self.chart.chart == "xbar_r":
            lower, upper = self.range_limits
            if not lower <= self.ranges[-1] <= upper:
                found.append(Breach("range", 1 if self.ranges[-1] > upper else -1))
        return sorted(found, key=lambda breach: breach.rule != "limit")

    def onset(self, breach: Breach) -> int:
        """The index of the likeliest first point of the change."""
        if breach.rule == "range":
            scores = (self.ranges - self.process.mean_range) / max(self.process.range_sigma, 1e-100)
        else:
            scores = self.distances / self.sigmas_for(1, 0)
        # One wild point, or an episode that has ended, must not be taken for the start of this one.
        scores = np.clip(breach.side * scores, -EPISODE, EPISODE)
        calm = np.flatnonzero(control_rules.cusum(scores, 0.5, EPISODE)[:-1] == 0)
        earliest = min(int(calm[-1]) + 1 if len(calm) else 0, len(scores) - breach.points)
        return earliest + control_rules.change_point(scores[earliest:], centre=0)

    def _breaches_on(self, side: int) -> list[Breach]:
        chart = self.chart
        if chart.chart == "ewma":
            smoothed, widths = self.smoothed
            return [Breach("ewma", side)] if side * (smoothed[-1] - self.process.centre) > widths[-1] else []
        if chart.chart == "cusum":
            breach = Breach("cusum", side)
            if self.sums[side][-1] <= chart.cusum_limit:
                return []
            return [breach] if abs(self.distances[self.onset(breach) :].mean()) >= chart.min_change else []

        found = [Breach("limit", side)] if side * self.distances[-1] > self.widths[-1] else []
        run = side * self.run
        if 0 < chart.run_length <= run and self._run_matters(run):
            found.append(Breach("run", side, run))
        trend = side * int(control_rules.runs_in_one_direction(self.values)[-1])
        if 0 < chart.trend_length <= trend and self._trend_matters(trend, side):
            found.append(Breach("trend", side, trend))
        return found

    @property
    def _run_sigmas(self) -> float:
        """Where neighbours are alike runs are common, so a run's size must supply more of the evidence."""
        return self.chart.run_sigmas * (1 + self.process.correlation / 2)

    def _run_matters(self, points: int) -> bool:
        """Seven on one side comes by chance once in 64 periods, and oftener about an estimated centre."""
        distances, needed = self.distances[-points:], self._run_sigmas
        if abs(distances.mean()) < self.chart.min_change:
            return False
        scores = distances / self.sigmas_for(points, needed)[-points:]
        return self.chart.textbook or abs(scores.mean()) * math.sqrt(points) >= needed

    def _trend_matters(self, points: int, side: int) -> bool:
        climb, needed = abs(self.values[-1] - self.values[-points]), self._run_sigmas
        if climb < self.chart.min_change:
            return False
        # A steady return to the centre is a recovery.
        leaving = side * self.distances[-1] > 0
        return self.chart.textbook or (leaving and climb >= needed * self.sigmas_for(1, needed)[-1])
