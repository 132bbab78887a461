"""What a reader of the audit PDF should know first: whatever is wrong or missing, in plain sentences."""

from collections.abc import Iterator

from django.utils import formats, timezone

from audits.models import Answer, Audit
from diagnostics.models import Assessment
from fmea.hooks import worksheet_for
from monitoring.models import Check
from registry.gates import lapsing_waivers, outdated_evidence
from registry.keeping import clauses_of
from registry.models import Finding, Health, PredictiveModel, Stage, Version
from registry.observed import inherits_from
from tenure_core.models import Signature

HEALTH_CONCERNS = {
    Health.FAIL: "fails",
    Health.ERROR: "cannot run",
    Health.STALE: "is stale: its next result is overdue",
    Health.INSUFFICIENT: "has too little data to judge",
    Health.WARN: "warns",
    Health.WAITING: "has no result yet",
}


def concerns(model: PredictiveModel) -> list[str]:
    found = list(_open_findings(model))
    versions = list(model.versions.exclude(stage=Stage.RETIRED))
    for version in versions:
        prefix = f"Version {version.number}: " if model.versions.count() > 1 else ""
        found += [
            prefix + text
            for text in (
                *_standing(version),
                *_monitoring(version),
                *_diagnostics(version),
                *_audits(version),
                *_fmea(version),
            )
        ]
    if versions:
        found += _agreement(model)
    if count := Signature.objects.filter(subject_id=model.pk, self_approved=True).count():
        found.append(f"Signatures that are self-approved, with no independent second person: {count}.")
    return found


def _open_findings(model: PredictiveModel) -> Iterator[str]:
    for finding in Finding.objects.filter(version__model=model, closed_at=None).order_by("pk"):
        modes = "; ".join(mode["failure_mode"] for mode in finding.failure_modes)
        under = f", under the failure mode “{modes}”" if modes else ""
        yield (
            f"A finding of {finding.severity} severity is {finding.status}: “{finding}”{under}. "
            f"An answer is due by {formats.date_format(finding.due_on)}."
        )


def _standing(version: Version) -> Iterator[str]:
    if version.lacks_approval:
        yield "It is live, and no approval is on record."
    if version.restrictions:
        yield f"Its use is restricted: {version.restrictions}"
    yield from outdated_evidence(version)
    for waiver in lapsing_waivers(version):
        state = "expired after" if waiver.has_expired else "runs until"
        yield f"The gate “{waiver.title}” is not met. Its waiver {state} {formats.date_format(waiver.expires_on)}."


def _monitoring(version: Version) -> Iterator[str]:
    checks = list(Check.objects.filter(version=version, enabled=True))
    if not checks:
        yield "No check watches the model."
    for check in checks:
        if concern := HEALTH_CONCERNS.get(check.health_now):
            latest = check.current_runs().first()
            yield f"The check “{check}” {concern}" + (f" (latest: {latest.period_label})." if latest else ".")


def _diagnostics(version: Version) -> Iterator[str]:
    assessments = Assessment.latest_of_each(version)
    if not assessments:
        yield "The diagnostics have not been run."
    for assessment in assessments:
        if assessment.verdict != "pass":
            yield f"Diagnostics on “{assessment}”: {assessment.summary}"


def _audits(version: Version) -> Iterator[str]:
    audit = Audit.objects.filter(version__in=[version, *inherits_from(version)]).exclude(signature=None).first()
    if audit is None:
        yield "There is no signed audit."
        return
    for value in (Answer.Value.NOT_MET, Answer.Value.PARTLY):
        if tasks := [f"“{answer}”" for answer in audit.answers.filter(answer=value)]:
            yield f"The audit found {value.label.lower()}: {', '.join(tasks)}."


def _fmea(version: Version) -> Iterator[str]:
    worksheet = worksheet_for(version)
    if worksheet is None or not worksheet.frozen:
        yield "There is no approved FMEA."
    if worksheet:
        working = (each for each in worksheet.controls() if each.by_check is None or each.by_check.enabled)
        controlled = {control.failure_mode_id for control in working}
        for row in worksheet.rows():
            if row.action_priority == "H" and row.pk not in controlled:
                yield f"The high-priority failure mode “{row}” has no working control."


def _agreement(model: PredictiveModel) -> Iterator[str]:
    if model.agreement is None:
        yield "There is no signed retraining agreement."
    for clause in clauses_of(model):
        if not clause["kept"]:
            yield f"The retraining agreement is not kept. {clause['asks']}: {clause['found']}"
    for impact in model.impacts.filter(reviewed_on=None):
        yield f"An outside event has not been reviewed: “{impact}”."
    if model.next_review_on and model.next_review_on < timezone.localdate():
        yield f"The periodic review has been overdue since {formats.date_format(model.next_review_on)}."
