"""What the server says of a version, in the shapes that the library's own results have."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.suite import SuiteReport
from tenure.formats import ACCEPTABLE, counted, one_line
from tenure.report import Report
from tenure.results import WORST_FIRST, Result

if TYPE_CHECKING:
    from tenure.client.version import ModelVersion

MOST_PERIODS = 12
MOST_SPELLS = 3
OVERALL = "Overall"


@dataclass(frozen=True)
class Run:
    """One check's result for one period."""

    check: str
    period: str
    starts_at: str
    url: str
    result: Result


@dataclass(frozen=True, repr=False)
class CheckResults(Report):
    """What `ModelVersion.wait` found. It is a `Report` whose `verdict` may also be waiting, stale or unmonitored.

    Attributes
    ----------
    ok : bool
        Whether every check gave `pass`, `inconclusive` or `warn`.
    checks : dict of str
        The verdict of each check, by its name.
    runs : list of Run
        By check, and then oldest first. Each has its `check`, `period`, `url` and `result`.
    version, url : str
        The version as KEY/NUMBER, and the address of its page.
    findings : list of dict or None
        Those that are open. None if the token may not read them.
    retraining_task : dict or None
        The open one.
    """

    checks: dict[str, str] = field(default_factory=dict)
    version: str = ""
    url: str = ""
    runs: list[Run] = field(default_factory=list)
    findings: list[dict[str, Any]] | None = None
    retraining_task: dict[str, Any] | None = None

    @classmethod
    def of(
        cls,
        version: "ModelVersion",
        status: dict[str, Any],
        findings: list[dict[str, Any]] | None,
        task: dict[str, Any] | None,
    ) -> Self:
        checks, site = _by_name(status["checks"]), version.client.connection.url
        runs = [
            Run(name, run["period_label"], run["starts_at"], f"{site}/runs/{run['id']}/", Result(**run["result"]))
            for name, check in checks.items()
            for run in check["runs"]
        ]
        return cls(
            verdict=status["verdict"],
            rows=max((sum(run["rows_read"] for run in check["runs"]) for check in checks.values()), default=0),
            results=sorted((run.result for run in runs), key=lambda result: result.period or date.min),
            notes=[each["text"] for each in status.get("unmatched", [])]
            + [f"{name}: {note}" for name, check in checks.items() if (note := _note(check))]
            + [f"Not checked: {each['text']}" for each in status.get("unchecked", [])],
            checks={name: check["verdict"] for name, check in checks.items()},
            version=version.name,
            url=version.url,
            runs=runs,
            findings=findings,
            retraining_task=task,
        )

    @property
    def ok(self) -> bool:
        """Whether every check gave `pass`, `inconclusive` or `warn`. One that still waits has given none."""
        return self.verdict in ACCEPTABLE

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"checks": dict(self.checks)}

    def __repr__(self) -> str:
        heading = f"{self.version}: {self.verdict} ({counted(self.rows, 'row')})"
        parts = [[heading], self._grid(), self._story(), map(one_line, self.notes), self._what_is_open()]
        return "\n\n".join(filter(None, map("\n".join, parts)))

    def _repr_html_(self) -> str:
        from tenure.notebook import report_html

        notes = [*self.notes, *self._what_is_open()]
        return report_html(f"Checks of {self.version}", self.verdict, self.results, notes)

    def _grid(self) -> list[str]:
        """A row for each of the latest periods, and a column for each check."""
        verdicts = {(run.period, run.check): run.result.verdict for run in self.runs}
        periods = list(dict.fromkeys(run.period for run in sorted(self.runs, key=lambda run: run.starts_at)))
        rows = [[period, *(verdicts.get((period, name), "-") for name in self.checks)] for period in periods]
        if [row[1:] for row in rows] != [list(self.checks.values())]:
            rows.append([OVERALL, *self.checks.values()])
        if len(periods) > MOST_PERIODS:
            earlier = len(periods) - MOST_PERIODS
            rows[:earlier] = [[f"({earlier:,} earlier)", *[""] * len(self.checks)]]
        cells = [list(map(one_line, row)) for row in [["", *self.checks], *rows]]
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells] if self.checks else []

    def _story(self) -> Iterator[str]:
        by_check = [_spells(runs) for _, runs in groupby(self.runs, lambda run: run.check)]
        advised = {""}
        for spell in sorted((spell for spells in by_check for spell in spells[:MOST_SPELLS]), key=_gravity):
            first, last, result = spell[0], spell[-1], spell[-1].result
            when = f"in {last.period}." if first is last else f"from {first.period} to {last.period}. Latest:"
            # A pass may hold a caveat, such as a figure near its limit, which matters only while nothing fails.
            if result.verdict in ("pass", "inconclusive") and self.verdict == "fail":
                continue
            yield one_line(f"{last.check}: {result.verdict} {when} {result.summary}")
            if result.verdict != "pass":
                if result.advice not in advised:
                    advised.add(result.advice)
                    yield f"  What to do: {one_line(result.advice)}"
                yield f"  {last.url}"
        if untold := sum(len(spells[MOST_SPELLS:]) for spells in by_check):
            yield f"Not shown: {counted(untold, 'more spell')}. Each check’s page has them all."

    def _what_is_open(self) -> Iterator[str]:
        if self.findings is None and self.verdict == "fail":
            yield f"This token cannot read findings. They are at {self.url}"
        for each in self.findings or ():
            yield one_line(f"Open finding: {each['title']} ({each['severity']}, due {each['due_on']}) {each['url']}")
        if task := self.retraining_task:
            yield f"Open task: retrain the model by {task['due_on']} {task['url']}"


def suite_report_of(assessment: dict[str, Any]) -> SuiteReport:
    report = assessment["report"]
    results = [Diagnosis.model_validate(each) for each in report["results"]]
    return SuiteReport(assessment["verdict"], assessment["rows"], results, report["notes"], report["not_run"])


def _by_name(checks: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    """Two checks may share a name, and neither's verdict may hide the other's."""
    seen, named = Counter[str](), {}
    for check in checks:
        seen[name := check["name"]] += 1
        named[name if seen[name] == 1 else f"{name} ({seen[name]})"] = check
    return named


def _spells(runs: Iterable[Run]) -> list[list[Run]]:
    """One check's unbroken stretches of one verdict, gravest and then newest first. A pass only if that is all."""
    spells = [list(spell) for _, spell in groupby(runs, lambda run: run.result.verdict)]
    return sorted([each for each in reversed(spells) if each[0].result.verdict != "pass"] or spells, key=_gravity)


def _gravity(spell: list[Run]) -> int:
    return WORST_FIRST.index(spell[0].result.verdict)


def _note(check: dict[str, Any]) -> str:
    if check["verdict"] == "stale":
        return "Its next data is overdue."
    return check["waiting_for"] or ("" if check["runs"] else "It has judged none of these rows.")
