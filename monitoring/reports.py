"""A run's PDF, and the charts of a check over time."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.utils import formats, timezone

from tenure.results import Chart, Series
from tenure_core import files
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.models import Job

from .models import Check, Dataset, Run

PDFS_AT_A_TIME = 5
TREND_POINTS = 120


def provenance(run: Run) -> dict[str, str]:
    """What someone would need in order to repeat the run."""
    facts = {
        "Model": str(run.version),
        "Period": run.period_label,
        "Run on": formats.date_format(timezone.localtime(run.created_at), "DATETIME_FORMAT"),
    }
    if run.entered_by:
        return facts | {"Typed in by": str(run.entered_by)}
    facts["Rows"] = f"{run.rows_read:,} read, {run.rows_used:,} used"
    facts["Method"] = f"Version {run.method_version}, seed {run.inputs.get('seed', 0)}"
    return facts | cited_files(run.inputs.get("datasets", []))


def cited_files(citations: list[dict[str, Any]]) -> dict[str, str]:
    """By kind of file."""
    return {
        str(label): "; ".join(with_hash(each["name"], each["sha256"]) for each in used)
        for kind, label in Dataset.Kind.choices
        if (used := [each for each in citations if each["kind"] == kind])
    }


def with_hash(name: str, digest: str) -> str:
    return f"{name} (SHA-256 {digest[:12]}…)"


def pdf_of(run: Run) -> str:
    """The stored PDF's digest. It is drawn now if the worker has not got to it."""
    from tenure.pdf import results_pdf

    if not run.pdf:
        facts = provenance(run) | {"Settings": "; ".join(f"{label}: {value}" for label, value in run.settings)}
        digest = files.store_bytes(results_pdf(str(run), [run.result], facts))
        Run.objects.filter(pk=run.pk, pdf="").update(pdf=digest)
        run.refresh_from_db(fields=["pdf"])
    return run.pdf


def pdf_name(run: Run) -> str:
    state = "" if run.state == Run.State.CURRENT else f" ({run.state})"
    return f"{run.version.model.key} v{run.version.number} {run}{state}.pdf".replace("/", "-")


class AttachPdfs(JobKind):
    """A few at a time, newest first, so that a backlog of them holds up no drill or dossier."""

    name = "run-pdfs"
    heavy = True

    def due(self, now: datetime) -> Iterable[Due]:
        today = f"{now:%Y-%m-%d}"
        given_up = Job.objects.filter(kind=self.name, state=Job.State.FAILED, slot=today).values("target")
        lacking = Run.objects.filter(pdf="").exclude(pk__in=given_up).order_by("-pk")
        return [Due(pk, today) for pk in lacking.values_list("pk", flat=True)[:PDFS_AT_A_TIME]]

    def run(self, target: int, lease: Lease) -> None:
        pdf_of(Run.objects.get(pk=target))


def trend_chart(check: Check) -> Chart | None:
    """The check's first metric over time, with the periods that alarmed marked."""
    runs = check.current_runs()[:TREND_POINTS]
    measured = [(run, metric) for run in reversed(list(runs)) if (metric := run.headline_metric)]
    measured = [(run, metric) for run, metric in measured if metric.label == measured[-1][1].label]
    if sum(metric.value is not None for _, metric in measured) < 2:
        return None
    by_batch = check.period == Check.Period.BATCH and not check.is_typed_in
    x = [
        f"{n}. {run.period_label}" if by_batch else run.period_key.partition(":")[2]
        for n, (run, _) in enumerate(measured, 1)
    ]
    metrics, label = [metric for _, metric in measured], measured[-1][1].label
    values = [metric.value for metric in metrics]
    series = [
        Series(
            name=label,
            style="line",
            x=x,
            y=values,
            low=[each.low for each in metrics],
            high=[each.high for each in metrics],
        )
    ]
    alarms = [
        value if run.verdict in ("warn", "fail") else None for (run, _), value in zip(measured, values, strict=True)
    ]
    if any(value is not None for value in alarms):
        series.append(Series(name="Warned or failed", style="alarms", x=x, y=alarms))
    return Chart(
        title=f"{label} over time",
        x_label="Batch" if by_batch else "Period",
        y_label=label,
        x_kind="category" if by_batch else "date",
        series=series,
    )
