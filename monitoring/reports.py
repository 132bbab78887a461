"""A run's PDF, and the charts of a check over time."""

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta
from typing import Any

from django.http import FileResponse

from registry.models import Version
from tenure import overview
from tenure.pdf.results import Mark
from tenure.results import Chart, Metric, Result
from tenure_core import files
from tenure_core.dates import show_time
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.models import Job

from .column_changes import files_read_again, first_withdrawn
from .models import Check, Dataset, Run, kind_of

ALARMING = ("fail", "error")
# An error that is still current by then has outlasted its retry.
ERROR_LASTS = timedelta(minutes=15)
# As many as wait in the queue at once, and so the most that a drill or dossier waits behind.
PDFS_AT_A_TIME = 5
TREND_POINTS = 120


def provenance(run: Run) -> dict[str, str]:
    """What someone would need in order to repeat the run."""
    facts = {
        "Model": str(run.version),
        "Period": run.period_label,
        "Run on": show_time(run.created_at),
    }
    if run.entered_by:
        return facts | {"Typed in by": str(run.entered_by)}
    facts |= method_facts(run.result, run.method_version) | {"Random seed": str(run.inputs.get("seed", 0))}
    if run.changed_outcomes:
        facts["Outcomes changed by a later file"] = f"{run.changed_outcomes:,}"
    return facts | cited_files(run.inputs.get("datasets", []))


def method_facts(result: Result, method_version: int) -> dict[str, str]:
    return {
        "Rows": f"{result.rows_read:,} read, {result.rows_used:,} used",
        "Version of the method": str(method_version),
    }


def settings_in_a_line(settings: list[tuple[str, str]]) -> str:
    return "; ".join(f"{label}: {value}" for label, value in settings)


def kept_pdf(record: Any, draw: Callable[[], bytes]) -> str:
    """The digest in the record's `pdf`, which shows it while it counts. Drawn now if the worker has not got to it."""
    if not record.pdf:
        type(record).objects.filter(pk=record.pk, pdf="").update(pdf=files.store_bytes(draw()))
        record.refresh_from_db(fields=["pdf"])
    return record.pdf


def cited_files(citations: list[dict[str, Any]]) -> dict[str, str]:
    """By kind of file."""
    return {
        str(label): "; ".join(with_hash(each["name"], each["sha256"]) for each in used)
        for kind, label in Dataset.Kind.choices
        if (used := [each for each in citations if each["kind"] == kind])
    }


def with_hash(name: str, digest: str) -> str:
    return f"{name} (SHA-256 {digest[:12]}…)"


def void_mark(version: Version, used: Callable[[int], bool]) -> Mark:
    """`used` says whether the result rests on the file with that id."""
    withdrawn = Dataset.objects.filter(version=version).exclude(withdrawn_at=None)
    if first_withdrawn(withdrawn, used) in files_read_again(version):
        return Mark("Void", "The columns were changed after this result.")
    return Mark("Void", "A file that this result used was withdrawn.")


def mark_of(run: Run) -> Mark | None:
    if run.state == Run.State.VOID:
        return void_mark(run.version, run.used)
    if run.state == Run.State.SUPERSEDED:
        return Mark("Superseded", "It is no longer the check’s result for the period.")
    return None


def pdf_of(run: Run) -> str:
    return kept_pdf(run, lambda: _draw(run))


def _draw(run: Run, mark: Mark | None = None) -> bytes:
    from tenure.pdf import results_pdf

    settings = {"Settings": settings_in_a_line(run.settings)}
    return results_pdf(str(run), [run.result], provenance(run) | settings, mark=mark)


def pdf_download(run: Run) -> FileResponse:
    """One that is void or superseded is drawn afresh, since the stored PDF is from before that."""
    mark = mark_of(run)
    name = marked_name(f"{run.version.model.key} v{run.version.number} {run}.pdf", mark)
    return files.download_unstored(_draw(run, mark), name) if mark else files.download(pdf_of(run), name)


def marked_name(name: str, mark: Mark | None) -> str:
    stem, _, suffix = name.replace("/", "-").rpartition(".")
    return f"{stem} ({mark.word.lower()}).{suffix}" if mark else f"{stem}.{suffix}"


class AttachPdfs(JobKind):
    """To each alarm, newest first. Any other result's PDF is drawn when it is first asked for."""

    name = "run-pdfs"
    queue = "heavy"
    has_backlog = True

    def due(self, now: datetime) -> Iterable[Due]:
        today = f"{now:%Y-%m-%d}"
        tried = Job.objects.filter(kind=self.name, slot=today).exclude(state__in=Job.ACTIVE).values("target")
        lacking = Run.objects.filter(verdict__in=ALARMING, state=Run.State.CURRENT, pdf="").exclude(pk__in=tried)
        alarms = lacking.exclude(verdict="error", created_at__gt=now - ERROR_LASTS).order_by("-pk")
        return [Due(pk, today) for pk in alarms.values_list("pk", flat=True)[:PDFS_AT_A_TIME]]

    def run(self, target: int, lease: Lease) -> None:
        pdf_of(Run.objects.get(pk=target))


def followed_metric(check: Check) -> dict[Run, Metric | None]:
    """In each of the latest results, oldest first: the metric that last crossed its limit, or else the first."""
    kind = kind_of(check.kind)
    # Its settings may once have named another figure, which a typed-in metric or a chart keeps under the same key.
    name = kind.model_construct(**check.present_parameters).name
    latest = check.current_runs()[:TREND_POINTS]
    runs = [run for run in latest if kind.model_construct(**run.present_parameters).name == name and run.metrics]
    if not runs:
        return {}
    [(first, _)] = Counter(next(iter(run.metrics)) for run in runs).most_common(1)
    key = next((run.leading for run in runs if run.leading), first)
    return {run: run.metrics.get(key) for run in reversed(runs)}


def trend_chart(check: Check) -> Chart | None:
    by_batch = check.period == Check.Period.BATCH and not check.is_typed_in
    points = [
        overview.TrendPoint(
            f"{number}. {run.period_label}" if by_batch else run.period_key.partition(":")[2], metric, run.verdict
        )
        for number, (run, metric) in enumerate(followed_metric(check).items(), 1)
    ]
    return overview.trend_chart(points, "category" if by_batch else "date")
