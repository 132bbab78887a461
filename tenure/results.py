"""The one shape that every check returns. Pages, PDFs, the API and the command line are derived from it."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from typing import Literal, Self

from pydantic import ConfigDict

from tenure.stored import Stored
from tenure.upgrades import Added, Converted, State

Verdict = Literal["pass", "inconclusive", "warn", "fail", "insufficient", "error"]
WORST_FIRST: tuple[Verdict, ...] = ("fail", "error", "insufficient", "warn", "inconclusive", "pass")

# A result reaches mail, ledger and PDFs, so it quotes a cell's value only if this many rows share it.
QUOTABLE_ROWS = 10


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=WORST_FIRST.index, default="pass")


class Part(Stored):
    # Results are strict JSON: an undefined number is None with a reason, never NaN.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Signal(Part):
    """One thing that did not pass, as a sentence that says what changed and by how much."""

    upgrades = (
        Added("key", ""),
        *(Added(name, None) for name in ("group", "value", "low", "high", "limit", "reference")),
    )

    check: str
    # What kind of fault it is, such as "auc" or "missing". The same in every period and release.
    key: str = ""
    verdict: Verdict
    columns: list[str] = []
    # The level of the first column, where the fault lies in one subgroup.
    group: str | None = None
    period: date | None = None
    message: str
    # The figure that was judged with its 95% interval, the limit that it was held to, and the reference's figure.
    value: float | None = None
    low: float | None = None
    high: float | None = None
    limit: float | None = None
    reference: float | None = None


class Interval(Part):
    """A value and its 95% interval."""

    value: float
    low: float | None = None
    high: float | None = None


class Metric(Part):
    """A number with its 95% interval, or None with the reason."""

    upgrades = (Added("pooled", None),)

    label: str
    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None
    style: Literal["number", "share", "count"] = "number"
    # What it is judged against, by name, such as its limits and the reference's value. A trend draws them.
    guides: dict[str, float] = {}
    # The same figure over all the periods in `Result.pooled`, where the verdict rests on that.
    pooled: Interval | None = None

    @property
    def as_interval(self) -> Interval | None:
        return None if self.value is None else Interval(value=self.value, low=self.low, high=self.high)

    @property
    def judged(self) -> Self:
        """With the figure that the verdict rests on."""
        return self.model_copy(update=dict(self.pooled) | {"pooled": None, "reason": None}) if self.pooled else self

    def against(self, guides: Mapping[str, float | None]) -> Self:
        return self.model_copy(update={"guides": {name: float(at) for name, at in guides.items() if at is not None}})


def _with_key(table: State) -> State:
    """The titles are those of release 0.1.0. Its other tables are never looked for."""
    words, _, column = str(table.get("title")).partition(" by ")
    kind = {"Summary": "subgroups", "Decisions": "decisions"}.get(words)
    return {"key": f"{kind}:{column}" if kind else ""} | table


class Listing(Part):
    """A table for people to read."""

    upgrades = (Converted(_with_key),)

    # Stable, and unique within the result. One of several alike ends in its column, as "subgroups:site".
    key: str = ""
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

    upgrades = (Added("key", ""),)

    # As that of a `Listing`.
    key: str = ""
    title: str
    x_label: str
    y_label: str
    x_kind: Literal["number", "category", "date"] = "number"
    series: list[Series]


class Unchecked(Part):
    """Something that a reader would take to have been judged, and that was not."""

    # Stable, such as "calibration_slope" or "subgroup".
    key: str
    columns: list[str] = []
    reason: str


class Pooled(Part):
    """The periods that a verdict rests on: its own, and those just before it."""

    periods: int
    # The first day of the earliest. None for batches, which have no dates.
    since: date | None = None


class Block(Part):
    """Sums over some periods in a row, from which they can be judged again without their rows."""

    periods: int
    days: float
    since: date | None = None
    sums: dict[str, list[int | float]]


class Sampled(Part):
    """How a result came by rows that stayed in a warehouse. `Result.rows_read` counts them all."""

    # Those that were drawn and judged.
    rows: int
    # Whether they include the rare outcomes and small groups that were kept, and so are weighted.
    is_weighted: bool
    # What rests on every row instead, as keys of `tenure.checks.sampling.EXACT`.
    exact: list[str] = []


class Result(Part):
    upgrades = (
        Added("pooled", None),
        Added("detectable", {}),
        Added("periods_needed", None),
        Added("unchecked", []),
        Added("blocks", []),
        Added("periods_used", 1),
        Added("sampled", None),
    )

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
    pooled: Pooled | None = None
    # The most periods that any part rests on. A subgroup or a second signal may go further back than `pooled`.
    periods_used: int = 1
    # By metric, the smallest change that would probably have raised an alarm. The summary says it in words.
    detectable: dict[str, float] = {}
    # Of an inconclusive result: about how many more periods like these would settle it.
    periods_needed: int | None = None
    unchecked: list[Unchecked] = []
    # Numbers that the same check needs again in later periods, such as a control chart's running sum.
    carried: dict[str, float] = {}
    # What later periods pool with their own rows, newest first.
    blocks: list[Block] = []
    sampled: Sampled | None = None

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
    """One check's verdict over all periods, oldest first.

    A period that settled nothing takes the verdict of a later one that pooled it. Of the rest, a few thin periods do
    not decide the whole, but most of the rows do.
    """
    judged: list[Verdict] = []
    unjudged_rows = pooled_later = 0
    for result in reversed(results):
        if pooled_later and result.verdict in ("inconclusive", "insufficient"):
            pooled_later -= 1
            continue
        if result.verdict == "insufficient":
            unjudged_rows += result.rows_read
        else:
            judged.append(result.verdict)
        pooled_later = max(pooled_later, result.pooled.periods if result.pooled else 1) - 1
    if not judged or 2 * unjudged_rows > sum(result.rows_read for result in results):
        judged.append("insufficient")
    return worst(judged)
