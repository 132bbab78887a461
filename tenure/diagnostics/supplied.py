"""A suite's report on its way from the owner's process to a Tenure server."""

from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field, StringConstraints, ValidationError

from tenure.diagnostics.base import Attachment, Diagnosis
from tenure.errors import Refused
from tenure.evaluation.study import Split
from tenure.formats import one_line
from tenure.results import Chart, Part, Series
from tenure.tables.limits import size_in_words

if TYPE_CHECKING:
    from tenure.diagnostics.suite import SuiteReport

MOST_BYTES = 16 * 2**20
# Each is drawn for a PDF, so these bound the server's work.
MOST_CHARTS, MOST_SERIES, MOST_BARS, MOST_POINTS, MOST_TABLE_ROWS = 200, 50, 500, 50_000, 5_000
LARGEST_NUMBER = 1e100
YEARS = range(1900, 2200)

Key = Annotated[str, StringConstraints(pattern=r"^[a-z0-9_-]{1,40}$")]
Line = Annotated[str, StringConstraints(max_length=2_000)]
Parameter = Line | bool | int | float | list[Line] | None


class Conditions(Part):
    """What a suite was run with."""

    split: Split = "validation"
    threshold: float | None = None
    bands: list[float] = Field(default=[], max_length=30)
    seed: int = 0
    earlier_uses: int = 0
    answers: dict[Line, Annotated[str, StringConstraints(max_length=5_000)]] = Field(default={}, max_length=2_000)
    # By the diagnostic's key, each as `to_stored` gives it.
    parameters: dict[Key, Annotated[dict[Line, Parameter], Field(max_length=50)]] = Field(default={}, max_length=100)
    method_versions: dict[Key, int] = Field(default={}, max_length=100)


class SuppliedReport(Part):
    rows: int = Field(ge=0)
    results: list[Diagnosis] = Field(min_length=1, max_length=100)
    notes: list[Line] = Field(default=[], max_length=100)
    not_run: dict[Line, Line] = Field(default={}, max_length=100)
    # By the diagnostic's key. Tables about single cases stay with the owner.
    tables: dict[Key, Annotated[list[Attachment], Field(max_length=20)]] = Field(default={}, max_length=100)
    conditions: Conditions = Conditions()
    # The owner's word for what was judged, and where.
    model: Line = ""
    environment: Annotated[str, StringConstraints(max_length=20_000)] = ""

    @classmethod
    def of(cls, report: "SuiteReport", model: str = "", environment: str = "") -> Self:
        if not report.results:
            raise Refused("No diagnostic could run on these cases, so there is nothing to upload.")
        tables = {
            result.check: shared
            for result in report.results
            if (shared := [table for table in result.attachments if not table.about_cases])
        }
        return cls(
            **{name: getattr(report, name) for name in ("rows", "results", "notes", "not_run", "conditions")},
            tables=tables,
            model=model[:2_000],
            environment=environment,
        )

    @classmethod
    def read(cls, content: bytes) -> Self:
        """Refuses whatever a page or a PDF could not show."""
        if len(content) > MOST_BYTES:
            raise Refused(f"The report is larger than {size_in_words(MOST_BYTES)}, the limit.")
        try:
            report = cls.from_stored(content)
        except ValidationError as error:
            fault = error.errors()[0]
            place = one_line(".".join(map(str, fault["loc"])))[:200] or "The file"
            raise Refused(f"This is not a report of Tenure’s diagnostics. {place}: {fault['msg']}.") from None
        if flaw := report._flaw():
            raise Refused(f"The report cannot be shown: {flaw}.")
        return report

    def _flaw(self) -> str:
        keys = [result.check for result in self.results]
        if len(set(keys)) < len(keys) or not all(result.title.strip() for result in self.results):
            return "each result needs a title and a key of its own"
        if not all(key in self.conditions.method_versions or key == "scoring" for key in [*keys, *self.tables]):
            return "each result needs its method’s version"
        charts = [chart for result in self.results for chart in result.charts]
        if len(charts) > MOST_CHARTS:
            return f"it has more than {MOST_CHARTS} charts"
        if sum(len(listing.rows) for result in self.results for listing in result.tables) > MOST_TABLE_ROWS:
            return f"its tables have more than {MOST_TABLE_ROWS:,} rows"
        if unsound := next((chart for chart in charts if not _can_be_drawn(chart)), None):
            return f"the chart “{one_line(unsound.title)[:100]}” is uneven, too large or out of range"
        return ""


def _can_be_drawn(chart: Chart) -> bool:
    return len(chart.series) <= MOST_SERIES and all(_is_sound(series, chart.x_kind) for series in chart.series)


def _is_sound(series: Series, x_kind: str) -> bool:
    columns = [column for column in (series.y, series.low, series.high) if column is not None]
    if len(series.x) > (MOST_BARS if series.style == "bars" else MOST_POINTS):
        return False
    if any(len(column) != len(series.x) for column in columns):
        return False
    with suppress(ValueError):
        numbers = [value or 0 for column in columns for value in column]
        if x_kind == "number":
            numbers += map(float, series.x)
        elif x_kind == "date" and any(datetime.fromisoformat(str(day)).year not in YEARS for day in series.x):
            return False
        return all(abs(number) < LARGEST_NUMBER for number in numbers)
    return False
