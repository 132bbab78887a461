"""What the server says of a version, in the shapes that the library's own results have."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, Self

from tenure.baseline import Report
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.suite import SuiteReport
from tenure.formats import counted
from tenure.results import Result


@dataclass(frozen=True, repr=False)
class CheckResults(Report):
    """Beside a run's verdicts, `verdict` may be waiting, stale or unmonitored."""

    # The verdict of each check, by its name.
    checks: dict[str, str] = field(default_factory=dict)
    version: str = ""

    @classmethod
    def of(cls, version: str, standing: dict[str, Any]) -> Self:
        checks = standing["checks"]
        results = [Result.model_validate(run["result"]) for check in checks for run in check["runs"]]
        return cls(
            verdict=standing["verdict"],
            rows=max((sum(run["rows_read"] for run in check["runs"]) for check in checks), default=0),
            results=sorted(results, key=lambda result: result.period or date.min),
            notes=[note for check in checks if (note := _note(check))],
            checks={check["name"]: check["verdict"] for check in checks},
            version=version,
        )

    @property
    def ok(self) -> bool:
        """Whether every check gave `pass` or `warn`. One that still waits has given neither."""
        return self.verdict in ("pass", "warn")

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"checks": dict(self.checks)}

    def __repr__(self) -> str:
        lines = [f"{self.version}: {self.verdict} ({counted(self.rows, 'row')})"]
        lines += [f"  {verdict:<12} {name}" for name, verdict in self.checks.items()]
        return "\n".join([*lines, *(f"- {text}" for text in [*(each.message for each in self.signals), *self.notes])])

    def _repr_html_(self) -> str:
        from tenure.notebook import report_html

        return report_html(f"Checks of {self.version}", self.verdict, self.results, self.notes)


def suite_report_of(assessment: dict[str, Any]) -> SuiteReport:
    report = assessment["report"]
    results = [Diagnosis.model_validate(each) for each in report["results"]]
    return SuiteReport(assessment["verdict"], assessment["rows"], results, report["notes"], report["not_run"])


def _note(check: dict[str, Any]) -> str:
    if check["verdict"] == "stale":
        return f"{check['name']}: its next data is overdue."
    if check["waiting_for"] or not check["runs"]:
        return f"{check['name']}: {check['waiting_for'] or 'It has judged none of these rows.'}"
    return ""
