"""The worker's part: running the suite, and starting it on schedule."""

import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from monitoring.evaluation.job import GAVE_UP
from monitoring.models import Feed
from registry.models import Stage
from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.diagnostics.stored_report import StoredReport, by_key
from tenure.errors import Refused
from tenure.evaluation.study import Cancelled
from tenure.methods import Discontinued
from tenure.tables.extracts import EVEN_SAMPLE
from tenure_core.erasing import erase_files
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write

from . import reports
from .cases import feed_with_outcomes, matured_batches, whole_file
from .models import Assessment, Download, Setup
from .outcomes import download_of, outcome_of
from .services.assessments import queue_assessment, record_result
from .studies import gathered

PROGRESS_SECONDS = 1


class RunAssessment(JobKind):
    """One at a time, oldest first, so that a long one never takes every worker from the checks."""

    name = "assessment"
    queue = "heavy"

    def due(self, now: datetime) -> Iterable[Due]:
        pending = Assessment.objects.filter(state=Assessment.State.PENDING).order_by("pk")
        return [Due(pk, "run") for pk in pending.values_list("pk", flat=True)[:1]]

    def run(self, target: int, lease: Lease) -> None:
        assessment = Assessment.objects.select_related("version__model", "dataset").get(pk=target)
        with suppress(Cancelled):
            try:
                outcome, downloads = _assess(assessment)
            except Refused as refusal:
                outcome = _error(str(refusal))
                downloads = []
            try:
                with lease.writing() as write:
                    record_result(write, assessment, outcome, downloads)
            finally:
                # Tables about single cases must not outlive a result that was not recorded.
                erase_files(*(download.file for download in downloads))
        if finished := Assessment.objects.filter(pk=target, state=Assessment.State.DONE).first():
            reports.pdf_of(finished)

    def give_up(self, write: Write, target: int) -> None:
        record_result(write, Assessment.objects.get(pk=target), _error(GAVE_UP), [])


class StartOnSchedule(JobKind):
    name = "assessment-schedule"
    is_outward = True

    def due(self, now: datetime) -> Iterable[Due]:
        setups = Setup.objects.filter(due_at__lte=now).exclude(version__stage=Stage.RETIRED)
        return [Due(pk, due_at.isoformat()) for pk, due_at in setups.values_list("pk", "due_at") if due_at]

    def scheduled(self, due: Due, now: datetime) -> None:
        setup = Setup.objects.filter(pk=due.target, due_at=due.slot)
        for days in setup.values_list("every_days", flat=True):
            setup.update(due_at=now + timedelta(days=days))

    def run(self, target: int, lease: Lease) -> None:
        with lease.writing() as write:
            version = Setup.objects.get(pk=target).version
            if version.is_retired:
                return
            try:
                in_production = matured_batches(feed_with_outcomes(version)).exists()
            except Refused as refusal:
                record_result(write, write.add(Assessment(version=version), "began"), _error(str(refusal)), [])
            else:
                queue_assessment(write, version, None if in_production else whole_file(version))


class AssessmentProgress:
    """Shows how far the work has come, and stops it once the assessment is no longer wanted."""

    def __init__(self, assessment: Assessment) -> None:
        self.wanted = Assessment.objects.filter(pk=assessment.pk, state=Assessment.State.PENDING)
        self._show(step="Reading the data", progress=0)

    def start(self, diagnostic: Diagnostic) -> None:
        self._show(step=diagnostic.name)

    def advance(self, share: float) -> None:
        if time.monotonic() - self.shown_at >= PROGRESS_SECONDS:
            self._show(progress=share)

    def _show(self, **values: Any) -> None:
        if not self.wanted.update(**values):
            raise Cancelled
        self.shown_at = time.monotonic()


def _assess(assessment: Assessment) -> tuple[dict[str, Any], list[Download]]:
    from tenure.diagnostics.suite import run_suite

    progress = AssessmentProgress(assessment)
    setup = Setup.of(assessment.version)
    chosen = setup.chosen_diagnostics()
    with gathered(setup, assessment.dataset) as given:
        report = run_suite(replace(given.study, progress=progress.advance), chosen, progress.start)
    skipped = by_key(report.not_run)
    skipped |= {key: "It is left out in the set-up." for key in DIAGNOSTICS if key in setup.left_out}
    skipped |= {key: Discontinued.purpose for key in setup.discontinued if key not in setup.left_out}
    caveat = Feed.objects.get(version=assessment.version).caveat
    notes = [caveat, EVEN_SAMPLE if given.is_sampled else "", *report.notes]
    stored = StoredReport(results=report.results, notes=list(filter(None, notes)), skipped=skipped)
    methods = report.conditions.model_dump(mode="json", include={"parameters", "method_versions"})
    outcome = outcome_of(stored, report.verdict) | {
        "rows": report.rows,
        "inputs": given.inputs | methods,
        "model_file": setup.model_file,
        "cases_digest": given.cases_digest,
    }
    downloads = [download_of(each.check, table) for each in report.results for table in each.attachments]
    return outcome, downloads


def _error(cause: str) -> dict[str, Any]:
    result = Diagnosis(check="study", title="Data and model", verdict="error", summary=cause)
    return outcome_of(StoredReport(results=[result]), "error") | {"summary": cause}
