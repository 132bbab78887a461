"""The one shape that every check returns. Pages, PDFs, the API and the command line are derived from it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal, Self

from pydantic import ConfigDict

from tenure.stored import Stored

Verdict = Literal["pass", "warn", "fail", "insufficient", "error"]
WORST_FIRST: tuple[Verdict, ...] = ("fail", "error", "insufficient", "warn", "pass")

# A result reaches mail, ledger and PDFs, so it quotes a cell's value only if this many rows share it.
QUOTABLE_ROWS = 10


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="pass")


class Part(Stored):
    # Results are strict JSON: an undefined number is None with a reason, never NaN.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Signal(Part):
    """One thing that did not pass, as a sentence that says what changed and by how much."""

    check: str
    verdict: Verdict
    columns: list[str] = []
    period: date | None = None
    message: str


class Metric(Part):
    """A number with its 95% interval, or None with the reason."""

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    style: Literal["number", "share", "count"] = "number"
    # What it is judged against, by name, such as its limits and the reference's value. A trend draws them.
    guides: dict[str, float] = {}

    def against(self, guides: Mapping[str, float | None]) -> Self:
        return self.model_copy(update={"guides": {name: float(at) for name, at in guides.items() if at is not None}})


class Listing(Part):
    """A table for people to read."""

    title: str
    headers: list[str]
    rows: list[list[str | int | float | None]]


class Series(Part):
    """`guide` is a dashed limit or ideal, `alarms` marks points that broke a rule, and `cautions` those that warned."""

    name: str
    style: Literal["line", "points", "bars", "guide", "alarms", "cautions"]
    x: list[float] | list[str]
    y: list[float | None]
    low: list[float | None] | None = None
    high: list[float | None] | None = None


class Chart(Part):
    """With `x_kind` of `date`, each x is an ISO date; with `category`, a name."""

    title: str
    x_label: str
    y_label: str
    x_kind: Literal["number", "category", "date"] = "number"
    series: list[Series]


class Result(Part):
    verdict: Verdict
    summary: str
    advice: str = ""
    rows_used: int = 0
    signals: list[Signal] = []
    metrics: dict[str, Metric] = {}
    # The key of the metric that crossed its limit, which a trend follows in place of the first.
    leading: str = ""
    tables: list[Listing] = []
    charts: list[Chart] = []
    # What was left out and why, which includes any gap between rows read and rows used.
    notes: list[str] = []
    # Numbers that the same check needs again in later periods, such as a control chart's running sum.
    carried: dict[str, float] = {}

    # Filled in by `Method.guarded`.
    check: str = ""
    title: str = ""
    period: date | None = None
    rows_read: int = 0
    warnings: list[str] = []

    @property
    def further_signals(self) -> list[Signal]:
        """Those that the summary does not already say word for word."""
        return [signal for signal in self.signals if signal.message not in self.summary]


def overall(results: Sequence[Result]) -> Verdict:
    """One check's verdict over all periods. A few thin periods do not decide it, but most of the rows do."""
    judged = [result for result in results if result.verdict != "insufficient"]
    verdict = worst(result.verdict for result in judged)
    if not judged or 2 * sum(result.rows_read for result in judged) < sum(result.rows_read for result in results):
        return worst([verdict, "insufficient"])
    return verdict
