"""Evidence from diagnostics and checks."""

from collections.abc import Iterator
from functools import partial

from django.urls import reverse

from audits.models import Stance
from diagnostics.models import Assessment
from monitoring.models import SETTLED
from monitoring.services.health import ignores_outcomes
from registry.models import Health
from tenure.checks.catalogue import CHECKS
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure.formats import STATUS_LABELS, counted
from tenure_core.dates import show_day

from .base import EvidenceItem, Holdings, Topic, stance_of

STANCES = {"pass": Stance.SUPPORTS, "fail": Stance.AGAINST}
BLIND = (Health.STALE, Health.ERROR)


def _assessed(assessment: Assessment, verdict: str, summary: str, link: str, is_dated: bool) -> EvidenceItem:
    text = f"{STATUS_LABELS[verdict]}. {summary} ({assessment}, {show_day(assessment.finished_at)}.)"
    if assessment.is_of_another_file:
        text += " It was not run with the present model file."
    if is_dated:
        text += f" {assessment.method_caveat}"
    # A pass that the owner reports, that another file earned or that an earlier method gave is no sure support.
    is_doubtful = (assessment.supplied or assessment.is_of_another_file or is_dated) and verdict == "pass"
    return EvidenceItem(Stance.MIXED if is_doubtful else STANCES.get(verdict, Stance.MIXED), text, assessment, link)


def _diagnostics(held: Holdings) -> Iterator[EvidenceItem]:
    for each in held.assessments:
        found = _assessed(each, each.verdict, each.summary, each.get_absolute_url(), bool(each.dated_passes))
        if found.stance == Stance.SUPPORTS and not each.model_file:
            text = f"{found.text} Those that need the model itself were not run."
            found = found._replace(stance=Stance.MIXED, text=text)
        yield found
    if not held.assessments:
        yield EvidenceItem(Stance.NONE, "The diagnostics have not been run.")


def _diagnostic(key: str, held: Holdings) -> Iterator[EvidenceItem]:
    found = [(each, result) for each in held.assessments for result in each.report.results if result.check == key]
    for each, result in found:
        link = reverse("diagnostics:result", args=[each.pk, key])
        yield _assessed(each, result.verdict, result.summary, link, key in each.dated_passes)
    if not found:
        reasons = (each.report.skipped.get(key) for each in held.assessments)
        text = f"Not run. {next(filter(None, reasons), '')}".strip()
        yield EvidenceItem(Stance.NONE, text)


def _latest_result(kind: str, held: Holdings) -> Iterator[EvidenceItem]:
    runs = [(check, run) for check, run in held.checks if check.kind == kind and run]
    for check, run in runs:
        is_stale = check.is_overdue
        text = f"{STATUS_LABELS[run.verdict]}, {run.period_label}. {run.summary}"
        if is_stale:
            text += " The next is overdue."
        stance = Stance.MIXED if is_stale and run.verdict != "fail" else STANCES.get(run.verdict, Stance.MIXED)
        yield EvidenceItem(stance, text, run, run.get_absolute_url(), f"Latest check: {check}")
    if not runs:
        yield EvidenceItem(Stance.NONE, "No such check has a result.")


def _watching(kind: str | None, held: Holdings) -> Iterator[EvidenceItem]:
    """Whether checks are at work. One that fails is doing its job, and one that is stale is not."""
    checks = [(check, run) for check, run in held.checks if kind in (None, check.kind)]
    if not checks:
        yield EvidenceItem(Stance.MISSING, "No such check is enabled." if kind else "No check watches the model.")
        return
    healths = {check.health_now for check, _ in checks}
    is_blind = healths & {*BLIND} or any(check.is_overdue for check, _ in checks)
    stance = stance_of(is_blind, healths - {*SETTLED})
    caveat = ""
    if kind is None and stance == Stance.SUPPORTS:
        if not any(check.method.can_fail for check, _ in checks):
            caveat = " No check can do more than warn, so none would open a finding."
        elif ignores_outcomes(held.version, [check for check, _ in checks]):
            caveat = " No check judges the predictions by their outcomes."
        stance = stance_of(False, caveat)
    if len(checks) == 1:
        [(check, run)] = checks
        text = f"“{check}” judges {check.frequency.lower()}. Now: {check.health_now.label.lower()}"
        if check.is_overdue and check.health_now != Health.STALE:
            text += ", and overdue"
        text += f" ({run.period_label})." if run else "."
        yield EvidenceItem(stance, text + caveat, run or check, check.get_absolute_url())
    else:
        states = [
            f"{health.label}: {', '.join(check.name for check, _ in checks if check.health_now == health)}."
            for health in Health
            if health in healths
        ]
        yield EvidenceItem(stance, " ".join([f"{counted(len(checks), 'check')} are enabled.", *states]) + caveat)


TOPICS = {
    "diagnostics": Topic("Diagnostics", "diagnostics", _diagnostics),
    **{
        f"diagnostic:{key}": Topic(f"Diagnostic: {kind.title}", "diagnostics", partial(_diagnostic, key))
        for key, kind in DIAGNOSTICS.items()
    },
    "monitoring": Topic("Monitoring", "monitoring", partial(_watching, None)),
    **{
        f"check:{key}": Topic(f"Latest check: {kind.title}", "monitoring", partial(_latest_result, key))
        for key, kind in CHECKS.items()
    },
    **{
        f"watch:{key}": Topic(f"Being watched: {kind.title}", "monitoring", partial(_watching, key))
        for key, kind in CHECKS.items()
    },
}
