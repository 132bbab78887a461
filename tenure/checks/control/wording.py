"""A control chart's sentences and pictures."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from tenure.checks.control.points import Point
from tenure.checks.control.rules import Breach, Course
from tenure.checks.control.settings import CHART_TITLES, ChartSettings
from tenure.formats import capitalised, counted, digits_to_tell_apart, format_number, format_share
from tenure.periods import Period, Unit
from tenure.results import Chart, Metric, Series, Signal

SHOWN_POINTS = 60
SHOWN_BASELINE = 20


def metric(chart: ChartSettings, label: str, value: float, interval: tuple[float, float] | None = None) -> Metric:
    low, high = interval or (None, None)
    return Metric(label=label, value=value, low=low, high=high, style="share" if chart.is_share else "number")


@dataclass(frozen=True)
class Account:
    course: Course
    baseline: list[Point]
    points: list[Point]
    alarmed: list[bool]
    # None where the points are batches.
    unit: Unit | None

    @property
    def chart(self) -> ChartSettings:
        return self.course.chart

    def metrics(self) -> dict[str, Metric]:
        found = self._figures()
        # An EWMA's limits hold for its average, and not for the value.
        lines = ("centre",) if self.chart.chart == "ewma" else ("lower_limit", "centre", "upper_limit")
        guides = {found[key].label: found[key].value for key in lines if key in found}
        return found | {"charted": found["charted"].against(guides)}

    def _figures(self) -> dict[str, Metric]:
        chart, newest = self.chart, self.points[-1]
        found = {
            "charted": metric(chart, capitalised(chart.label), newest.value, newest.interval),
            "centre": metric(chart, "Centre", self.course.process.centre),
        }
        if chart.chart == "cusum":
            for side, sums in self.course.sums.items():
                name = "upper" if side > 0 else "lower"
                found[f"{name}_sum"] = Metric(label=f"{name.title()} cumulative sum", value=sums[-1])
            return found
        widths = self.course.widths
        if chart.chart == "ewma":
            smoothed, widths = self.course.smoothed
            found["ewma"] = metric(chart, "Weighted average", smoothed[-1])
        for side in sorted(chart.sides):
            name = "upper" if side > 0 else "lower"
            found[f"{name}_limit"] = metric(chart, f"{name.title()} limit", self._limits(widths, side)[-1])
        if chart.chart == "xbar_r":
            found["range"] = Metric(label="Range of the subgroup", value=newest.range)
        return found

    def in_control(self) -> str:
        value, centre = self._written(self.points[-1].value), self._written(self.course.process.centre)
        calm = f"The {self.chart.label} is {value} against a centre of {centre}, and the chart gives no signal."
        run = self.course.run
        if 0 < self.chart.run_length <= abs(run) and np.sign(run) in self.chart.sides:
            side = "above" if run > 0 else "below"
            calm += f" It has been {side} the centre for {self._span(abs(run))}, but not far enough to count."
        move = {1: "rise", -1: "fall", 0: "change"}[sum(self.chart.sides)]
        size = self.course.sure_change
        told = f"{format_number(100 * size, 2)} points" if self.chart.is_share else format_number(size, 2)
        return f"{calm} A {move} of {told} in one {self.unit or 'batch'} would have shown."

    def signal(self, breach: Breach, message: str) -> Signal:
        chart, course, newest = self.chart, self.course, self.points[-1]
        low, high = newest.interval or (None, None)
        numbers = {"value": newest.value, "low": low, "high": high, "reference": course.process.centre}
        if breach.rule == "limit":
            numbers["limit"] = course.limit(breach.side)
        elif breach.rule == "ewma":
            numbers |= {"value": course.smoothed[0][-1], "low": None, "high": None, "limit": course.limit(breach.side)}
        elif breach.rule == "cusum":
            numbers = {"value": course.sums[breach.side][-1], "limit": chart.cusum_limit}
        elif breach.rule == "range":
            limit = course.range_limits[breach.side > 0]
            numbers = {"value": newest.range, "limit": limit, "reference": course.process.mean_range}
        columns = [chart.column] if chart.column else []
        said = Signal(check=chart.key, key=breach.rule, verdict=chart.verdict, columns=columns, message=message)
        return Signal.model_validate(dict(said) | numbers)

    def breach(self, breach: Breach) -> str:
        course, label = self.course, self.chart.label
        value, centre = self._written(self.points[-1].value), self._written(course.process.centre)
        beyond, edge = ("above", "upper") if breach.side > 0 else ("below", "lower")
        if breach.rule == "limit":
            limit = self._written(self._limits(course.widths, breach.side)[-1])
            return f"The {label} is {value}, {beyond} its {edge} limit of {limit}; the centre is {centre}."
        if breach.rule == "run":
            return f"The {label} has been {beyond} its centre of {centre} for {self._span(breach.points)} in a row."
        if breach.rule == "trend":
            start, moving = self._written(course.values[-breach.points]), "rising" if breach.side > 0 else "falling"
            return f"The {label} has been {moving} for {self._span(breach.points)} in a row, from {start} to {value}."
        if breach.rule == "range":
            spread, limit = format_number(course.ranges[-1]), format_number(course.range_limits[breach.side > 0])
            return f"The range of {self.chart.column} is {spread}, {beyond} its {edge} limit of {limit}."
        if breach.rule == "ewma":
            smoothed, widths = course.smoothed
            average, limit = self._written(smoothed[-1]), self._written(self._limits(widths, breach.side)[-1])
            return f"The {label} has a weighted average of {average}, {beyond} its {edge} limit of {limit}."
        total, limit = format_number(course.sums[breach.side][-1]), format_number(self.chart.cusum_limit)
        return f"The {label} has built up a sum of {total} {beyond} its centre of {centre}; the limit is {limit}."

    def onset(self, place: int, breach: Breach) -> str:
        when = f"with batch {place}"
        if self.unit:
            label = Period(date.fromordinal(place), self.unit).label
            when = {"day": f"on {label}", "week": f"in the w{label[1:]}"}.get(self.unit, f"in {label}")
        since = [point.value for point in self.points if point.place >= place]
        if len(since) == 1 or breach.rule == "range":
            return f"The change most likely began {when}."
        average = self._written(float(np.mean(since)))
        return f"The change most likely began {when}, and the last {self._span(len(since))} average {average}."

    def pictures(self) -> list[Chart]:
        course, chart, centre = self.course, self.chart, self.course.process.centre
        title = f"{CHART_TITLES[chart.drawn_as]} chart: {chart.label}"
        label = capitalised(chart.label) + (" (%)" if chart.is_share else "")
        scale = 100 if chart.is_share else 1
        values = scale * course.values
        earlier = self._baseline_series([scale * point.value for point in self.baseline])
        if chart.chart == "cusum":
            lines = {("Rise" if side > 0 else "Fall"): side * sums for side, sums in course.sums.items()}
            marks = np.array(list(lines.values()))
            marks = marks[np.abs(marks).argmax(axis=0), np.arange(len(values))]
            limits = [np.full(len(values), side * chart.cusum_limit) for side in chart.sides]
            series = self._series(lines, None, limits, marks)
            plain = self._series({"Value": values}, scale * centre, [], None)
            return [
                self._picture("cusum", title, "Cumulative sum (sigmas)", series),
                self._picture("charted", label, label, plain + earlier),
            ]
        if chart.chart == "ewma":
            smoothed, widths = course.smoothed
            limits = [scale * self._limits(widths, side) for side in chart.sides]
            series = self._series({"Weighted average": scale * smoothed}, scale * centre, limits, scale * smoothed)
            return [self._picture("ewma", title, label, [*series, self._one("Value", "points", values)])]
        limits = [scale * self._limits(course.widths, side) for side in chart.sides]
        pictures = [
            self._picture(
                "charted", title, label, self._series({"Value": values}, scale * centre, limits, values) + earlier
            )
        ]
        if chart.chart == "xbar_r":
            limits = [np.full(len(values), limit) for limit in course.range_limits]
            series = self._series({"Range": course.ranges}, course.process.mean_range, limits, None)
            earlier = self._baseline_series([point.range for point in self.baseline])
            pictures.append(self._picture("range", f"R chart: range of {chart.column}", "Range", series + earlier))
        return pictures

    def _limits(self, widths: np.ndarray, side: int) -> np.ndarray:
        return np.clip(self.course.process.centre + side * widths, self.chart.measured.least, self.chart.measured.most)

    def _written(self, value: float) -> str:
        centre = self.course.process.centre
        width = float(self.course.widths[-1])
        digits = digits_to_tell_apart(centre, centre + width / 10) if self.course.process.sigma else 3
        return format_share(value, digits) if self.chart.is_share else format_number(value, digits)

    def _span(self, points: int) -> str:
        return counted(points, self.unit) if self.unit else f"{points} batches"

    def _places(self, points: list[Point]) -> list[str] | list[float]:
        if self.unit:
            return [date.fromordinal(point.place).isoformat() for point in points]
        return [float(point.place) for point in points]

    def _one(self, name: str, style: str, values: np.ndarray) -> Series:
        x, y = self._places(self.points[-SHOWN_POINTS:]), values[-SHOWN_POINTS:].tolist()
        return Series.model_validate({"name": name, "style": style, "x": x, "y": y})

    def _series(
        self, lines: dict[str, np.ndarray], centre: float | None, limits: list[np.ndarray], marks: np.ndarray | None
    ) -> list[Series]:
        series = [self._one(name, "line", values) for name, values in lines.items()]
        series += [self._one("Limit", "guide", limit) for limit in limits]
        if centre is not None:
            series.append(self._one("Centre", "guide", np.full(len(self.points), centre)))
        shown = [index for index in range(len(self.points))[-SHOWN_POINTS:] if self.alarmed[index]]
        if marks is not None and shown:
            places = self._places([self.points[index] for index in shown])
            series.append(Series(name="Signal", style="alarms", x=places, y=marks[shown].tolist()))
        return series

    def _baseline_series(self, values: list[float]) -> list[Series]:
        """The baseline's last points, while there is room and they lead up to the feed's."""
        room = min(SHOWN_BASELINE, SHOWN_POINTS - len(self.points))
        if room <= 0 or not self.baseline:
            return []
        shown = self.baseline[-room:]
        if not 0 < self.points[0].place - shown[-1].place <= 2 * (shown[-1].place - shown[0].place) + 1:
            return []
        return [Series(name="Baseline", style="line", x=self._places(shown), y=list(values[-room:]))]

    def _picture(self, key: str, title: str, y_label: str, series: list[Series]) -> Chart:
        if self.unit:
            return Chart(key=key, title=title, x_label="", y_label=y_label, x_kind="date", series=series)
        return Chart(key=key, title=title, x_label="Batch", y_label=y_label, series=series)
