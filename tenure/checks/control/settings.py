"""What a control chart can follow, and how it can be drawn."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from tenure.checks.base import Check, NamedLevel
from tenure.evaluation.metrics import METRICS, TWO_WAY, MetricKind
from tenure.evaluation.rows import unscorable
from tenure.schema import Kind, Schema, Task
from tenure.tables.levels import plain_label
from tenure.upgrades import Converted

ChartName = Literal["auto", "individuals", "xbar_r", "p", "laney_p", "c", "u", "laney_u", "ewma", "cusum"]
Direction = Literal["both", "up", "down"]

CHART_TITLES = {
    "individuals": "Individuals",
    "xbar_r": "X-bar and R",
    "p": "p",
    "laney_p": "Laney p'",
    "c": "c",
    "u": "u",
    "laney_u": "Laney u'",
    "ewma": "EWMA",
    "cusum": "CUSUM",
}


@dataclass(frozen=True)
class Statistic:
    label: str
    # The first is chosen automatically, and supplies the sigma of an EWMA or a CUSUM.
    charts: tuple[ChartName, ...] = ("individuals",)
    # The kinds of column it is taken from. Empty if it takes none.
    kinds: tuple[Kind, ...] = ()
    metric: MetricKind | None = None
    direction: Direction = "both"
    least: float = 0
    most: float = float("inf")


_SHARE_CHARTS: tuple[ChartName, ...] = ("laney_p", "p", "individuals")
_RATE_CHARTS: tuple[ChartName, ...] = ("laney_u", "u", "individuals")
# A chart's name holds its label, so a long one is cut short.
_SHORT_LABELS = {"observed_expected": "observed/expected ratio", "rmse": "RMSE", "mae": "MAE"}
_OUTCOMES: dict[Task, str] = {
    "binary": "a yes-or-no outcome",
    "multiclass": "an outcome with several classes",
    "regression": "a numeric outcome",
    "survival": "a time to an event",
}


def _of_metric(kind: MetricKind) -> Statistic:
    label = _SHORT_LABELS.get(kind.key, kind.name.removeprefix("the "))
    if kind.ideal is not None:
        return Statistic(label, _RATE_CHARTS, metric=kind)
    charts: tuple[ChartName, ...] = _SHARE_CHARTS if kind.counter else ("individuals",)
    return Statistic(label, charts, (), kind, "up" if kind.lower_is_better else "down", kind.least, kind.most)


STATISTICS: dict[str, Statistic] = {
    "rows": Statistic("number of rows", ("individuals", "c")),
    "mean": Statistic("mean of {column}", ("individuals", "xbar_r"), ("number",), least=float("-inf")),
    "median": Statistic("median of {column}", kinds=("number",), least=float("-inf")),
    "spread": Statistic("standard deviation of {column}", kinds=("number",)),
    "missing": Statistic("share of {column} missing", _SHARE_CHARTS, ("number", "category", "time", "text"), most=1),
    "share": Statistic("share with {column} = {level}", _SHARE_CHARTS, ("category",), most=1),
    "total": Statistic("total of {column}", ("individuals", "c"), ("number",)),
    "rate": Statistic("rate of {column} per row", _RATE_CHARTS, ("number",)),
    "psi": Statistic("PSI of {column}", kinds=("number", "category"), direction="up"),
    **{
        key: _of_metric(kind)
        for key, kind in METRICS.items()
        if kind.tasks and (kind.scorer or kind.counter or key == "observed_expected")
    },
}
if TYPE_CHECKING:
    StatisticName = str
else:
    StatisticName = Literal[tuple(STATISTICS)]


class ChartSettings(Check):
    # The metrics of the registry.
    upgrades = (Converted(dict),)

    statistic: StatisticName = Field(
        "rows", title="Statistic", description="What is plotted for each period. Total and rate are for counts."
    )
    column: str | None = Field(
        None,
        title="Column",
        description="The column that the statistic is taken from. Rows and the model's metrics take none.",
        json_schema_extra={"column": True},
    )
    level: str | None = Field(None, title="Level", description="For a share, the level as written in the data.")
    chart: ChartName = Field(
        "auto",
        title="Chart",
        description="Auto takes Laney's chart for shares and rates, otherwise individuals. "
        "Given a long baseline, EWMA and CUSUM are surer to see a small shift that lasts.",
    )
    direction: Literal["auto", "both", "up", "down"] = Field(
        "auto", title="Direction", description="Auto watches a metric only for getting worse, and the rest both ways."
    )
    verdict: Literal["warn", "fail"] = Field(
        "warn", title="Verdict when out of control", description="Choose fail where the limits are agreed ones."
    )
    sigmas: float = Field(3, ge=1, le=6, title="Limit", description="In standard deviations from the centre.")
    min_change: float = Field(
        0,
        ge=0,
        title="Smallest change that matters",
        description="A smaller distance from the centre gives no signal. In the statistic's units; 0.02 is 2%.",
    )
    baseline_periods: int = Field(
        12,
        ge=5,
        le=60,
        title="Periods needed for limits",
        description="If the reference has fewer, the limits are learned from this many of the feed's first periods.",
    )
    min_rows: int = Field(
        10,
        ge=1,
        title="Fewest rows in a period",
        description="A thinner period is not plotted. Below ten, a point may give away one case's value.",
    )
    run_length: int = Field(
        7,
        ge=0,
        le=30,
        title="Run on one side",
        description="So many points on one side of the centre signal. 0 is off.",
    )
    trend_length: int = Field(
        7, ge=0, le=30, title="Run rising or falling", description="So many points rising or falling signal. 0 is off."
    )
    run_sigmas: float = Field(
        2.25,
        ge=0,
        le=6,
        title="Size of a run",
        description="A run counts if its mean lies this many standard errors from the centre, "
        "and a trend if it climbs or falls this many standard deviations.",
    )
    textbook: bool = Field(
        False,
        title="Textbook limits",
        description="Use the classical formulas, and count every run. Expect several times as many false alarms.",
    )
    subgroup: int = Field(
        5, ge=2, le=25, title="X-bar and R: subgroup", description="Rows taken from each period, evenly spaced."
    )
    ewma_weight: float = Field(0.2, ge=0.05, le=1, title="EWMA: weight", description="The weight of the newest point.")
    ewma_sigmas: float = Field(
        2.5, ge=1, le=6, title="EWMA: limit", description="In the average's own standard deviations from the centre."
    )
    cusum_slack: float = Field(
        0.5, ge=0.1, le=3, title="CUSUM: slack", description="Half the shift to be found, in standard deviations."
    )
    cusum_limit: float = Field(
        4, ge=1, le=20, title="CUSUM: limit", description="The sum that signals, in standard deviations."
    )

    @property
    def measured(self) -> Statistic:
        return STATISTICS[self.statistic]

    @property
    def label(self) -> str:
        return self.measured.label.format(column=self.column, level=self.level)

    @property
    def drawn_as(self) -> ChartName:
        return self.measured.charts[0] if self.chart == "auto" else self.chart

    @property
    def limits_as(self) -> ChartName:
        return self.measured.charts[0] if self.chart in ("auto", "ewma", "cusum") else self.chart

    @property
    def sides(self) -> tuple[int, ...]:
        direction = self.measured.direction if self.direction == "auto" else self.direction
        return {"both": (1, -1), "up": (1,), "down": (-1,)}[direction]

    @property
    def is_share(self) -> bool:
        return self.measured.charts == _SHARE_CHARTS

    @property
    def is_count(self) -> bool:
        return self.statistic in ("rows", "total")

    def unsuited(self, schema: Schema) -> str | None:
        return self._wrong_data(schema) or self._wrong_chart()

    def named_levels(self, schema: Schema) -> list[NamedLevel]:
        return [NamedLevel((self.column,), plain_label(self.level))] if self.column and self.level else []

    def _wrong_data(self, schema: Schema) -> str | None:
        measured = self.measured
        if not measured.kinds:
            if self.column:
                return f"The {self.label} is not taken from a chosen column. Clear the column or change the statistic."
            if measured.metric and (reason := self._wrong_model(measured.metric, schema)):
                return reason
        elif not self.column:
            return f"Choose the column whose {self.statistic} statistic is to be charted."
        elif self.column not in (column.name for column in schema.columns):
            return f"There is no column called {self.column}."
        elif (column := schema.column(self.column)).role == "ignore":
            return f"{column.name} is marked to be left out, so it cannot be charted."
        elif column.kind not in measured.kinds:
            kinds = " or ".join(measured.kinds)
            return (
                f"The statistic {self.statistic} needs a {kinds} column, and {column.name} is a {column.kind} column."
            )
        if self.statistic == "share" and not self.level:
            return f"Name the level of {self.column} whose share is to be charted."
        if self.statistic != "share" and self.level:
            return "A level is only for the statistic share. Clear the level or change the statistic."
        return None

    def _wrong_model(self, kind: MetricKind, schema: Schema) -> str | None:
        # Its limits are those of a count of events.
        tasks = TWO_WAY if kind.key == "observed_expected" else kind.tasks
        if schema.task not in tasks:
            return f"The {self.label} needs a prediction and {' or '.join(_OUTCOMES[task] for task in tasks)}."
        return unscorable(schema)

    def _wrong_chart(self) -> str | None:
        suited = (*self.measured.charts, "ewma", "cusum")
        if self.drawn_as not in suited:
            return (
                f"The {CHART_TITLES[self.chart]} chart does not suit the {self.label}. Use {', '.join(suited)} or auto."
            )
        if 0 < self.run_length < 3 or 0 < self.trend_length < 3:
            return "A run needs at least three points. Use 0 to turn its rule off."
        return None
