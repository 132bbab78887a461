"""What a reader of the dossier should know first: whatever is wrong or missing, in plain sentences."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from django.utils import timezone

from audits.due import repeat_dates
from audits.models import Answer, Audit, Contradiction
from audits.offers.base import show_day
from audits.standing import lacks, signed_audits
from diagnostics.models import Assessment
from fmea.hooks import worksheet_for
from fmea.standing import standing_of
from monitoring.models import Check
from registry.gates import lapsing_waivers, outdated_evidence
from registry.keeping import clauses_of
from registry.models import Finding, Health, PredictiveModel, RetrainingTask, Stage, Version
from tenure.formats import counted
from tenure_core.models import Signature


class Kind(IntEnum):
    WRONG = 0
    MISSING = 1
    CAUTION = 2


class Concern(NamedTuple):
    kind: Kind
    # The anchor in the dossier at which the detail is.
    section: str
    text: str


HEALTH_CONCERNS = {
    Health.FAIL: (Kind.WRONG, "fails"),
    Health.ERROR: (Kind.WRONG, "cannot run"),
    Health.STALE: (Kind.WRONG, "is stale: its next result is overdue"),
    Health.INSUFFICIENT: (Kind.CAUTION, "has too little data to judge"),
    Health.WARN: (Kind.CAUTION, "warns"),
    Health.WAITING: (Kind.CAUTION, "has no result yet"),
}


def concerns(model: PredictiveModel) -> list[Concern]:
    """The gravest first."""
    found, several = list(_findings(model)), model.versions.count() > 1
    versions = list(model.versions.exclude(stage=Stage.RETIRED))
    for version in versions:
        prefix = f"Version {version.number}: " * several
        own = (each for part in (_standing, _monitoring, _diagnostics, _audits, _fmea) for each in part(version))
        found += [each._replace(text=prefix + each.text) for each in own]
    if versions:
        found += _upkeep(model)
    if count := Signature.objects.filter(subject_id=model.pk, self_approved=True).count():
        text = f"Signatures that are self-approved, with no independent second person: {count}."
        found.append(Concern(Kind.CAUTION, "signatures", text))
    return sorted(found, key=lambda each: each.kind)


def audit_concerns(audit: Audit) -> list[Concern]:
    """For a report on this audit alone, which names each answer that falls short."""
    found = [] if audit.frozen else [Concern(Kind.MISSING, "audits", f"The audit is {_unsigned_state(audit)}.")]
    if audit.signature and audit.signature.self_approved:
        found.append(Concern(Kind.CAUTION, "signatures", "It is self-approved, with no independent second person."))
    later = signed_audits(audit.version, inherited=False).get(audit.checklist_id)
    if later and later.pk > audit.pk:
        found.append(Concern(Kind.CAUTION, "audits", f"A later audit has replaced it. {later.signature}."))
    kinds: dict[str, Kind] = {Answer.Value.NOT_MET: Kind.WRONG, Answer.Value.PARTLY: Kind.CAUTION}
    for answer in audit.in_full():
        if answer.given in kinds:
            found.append(
                Concern(
                    kinds[answer.given],
                    f"answer-{answer.pk}",
                    f"{answer}: {answer.given_label.lower()}. {answer.notes}",
                )
            )
        found += [
            Concern(Kind.CAUTION, f"answer-{answer.pk}", f"{answer}. {each}") for each in answer.contradictions.all()
        ]
    return sorted(found, key=lambda each: each.kind)


def _unsigned_state(audit: Audit) -> str:
    return "abandoned" if audit.abandoned else "a draft, with {answered} of {total} answered".format_map(audit.tally())


def _findings(model: PredictiveModel) -> Iterator[Concern]:
    today = timezone.localdate()
    for finding in Finding.objects.filter(version__model=model, closed_at=None).order_by("pk"):
        place = f"finding-{finding.pk}"
        modes = "; ".join(mode["failure_mode"] for mode in finding.failure_modes)
        under = f", under the failure mode “{modes}”" if modes else ""
        said = f"A finding of {finding.severity} severity is {finding.status}: “{finding}”{under}."
        if finding.is_accepted:
            yield Concern(Kind.CAUTION, place, f"{said} Its risk is borne until {show_day(finding.accepted_until)}.")
        else:
            tense = "was" if finding.due_on < today else "is"
            yield Concern(Kind.WRONG, place, f"{said} An answer {tense} due by {show_day(finding.due_on)}.")
        if finding.report_by and not finding.reported_on:
            text = f"The incident “{finding}” has not been reported. The deadline is {show_day(finding.report_by)}."
            yield Concern(Kind.WRONG if finding.report_by < today else Kind.CAUTION, place, text)


def _standing(version: Version) -> Iterator[Concern]:
    if version.lacks_approval:
        yield Concern(Kind.MISSING, "approvals", "It is live, and no approval is on record.")
    if version.stage == Stage.SUSPENDED:
        yield Concern(Kind.WRONG, "approvals", "It is suspended.")
    if version.restrictions:
        yield Concern(Kind.CAUTION, "reviews", f"Its use is restricted: {version.restrictions}")
    for text in outdated_evidence(version):
        yield Concern(Kind.WRONG, "history", text)
    for waiver in lapsing_waivers(version):
        kind, state = (Kind.WRONG, "expired after") if waiver.has_expired else (Kind.MISSING, "runs until")
        text = f"The gate “{waiver.title}” is not met. Its waiver {state} {show_day(waiver.expires_on)}."
        yield Concern(kind, "approvals", text)


def _monitoring(version: Version) -> Iterator[Concern]:
    checks = list(Check.objects.filter(version=version, enabled=True))
    if not checks:
        yield Concern(Kind.MISSING, "monitoring", "No check watches the model.")
    for check in checks:
        if check.health_now in HEALTH_CONCERNS:
            (kind, state), latest = HEALTH_CONCERNS[check.health_now], check.current_runs().first()
            when = f" (latest: {latest.period_label})" if latest else ""
            yield Concern(kind, f"check-{check.pk}", f"The check “{check}” {state}{when}.")


def _diagnostics(version: Version) -> Iterator[Concern]:
    assessments = Assessment.latest_of_each(version)
    if not assessments:
        yield Concern(Kind.MISSING, "diagnostics", "The diagnostics have not been run.")
    elif all(each.supplied for each in assessments):
        yield Concern(Kind.CAUTION, "diagnostics", "The only diagnostics were supplied by the owner. Tenure ran none.")
    for each in assessments:
        if each.is_of_another_file:
            yield Concern(
                Kind.MISSING, "diagnostics", f"Diagnostics on “{each}” were not run with the present model file."
            )
        if each.verdict != "pass":
            kind = Kind.WRONG if each.verdict == "fail" else Kind.CAUTION
            yield Concern(kind, "diagnostics", f"Diagnostics on “{each}”: {each.summary}")


def _audits(version: Version) -> Iterator[Concern]:
    signed = signed_audits(version)
    for lack in lacks(version, signed):
        yield Concern(Kind.MISSING, "audits", lack.text)
    for audit in signed.values():
        for kind, value in ((Kind.WRONG, Answer.Value.NOT_MET), (Kind.CAUTION, Answer.Value.PARTLY)):
            if tasks := [f"“{answer}”" for answer in audit.answers.filter(answer=value, removed=False)]:
                yield Concern(kind, f"audit-{audit.pk}", f"{audit}, {value.label.lower()}: {', '.join(tasks)}.")
        if count := Contradiction.objects.filter(answer__audit=audit).count():
            text = f"{audit}: signed with {counted(count, 'answer')} at odds with the evidence that Tenure held."
            yield Concern(Kind.CAUTION, f"audit-{audit.pk}", text)


def _fmea(version: Version) -> Iterator[Concern]:
    worksheet = worksheet_for(version)
    if worksheet is None or not worksheet.frozen:
        yield Concern(Kind.MISSING, "fmea", "There is no approved FMEA or hazard log.")
    if worksheet:
        sheet = standing_of(worksheet, version)
        yield from (Concern(Kind.WRONG, "fmea", f"{sheet.title}: {text}") for text in sheet.concerns)


def _upkeep(model: PredictiveModel) -> Iterator[Concern]:
    today = timezone.localdate()
    if not model.tier:
        yield Concern(Kind.MISSING, "inventory", "The model’s risk has not been rated.")
    if model.agreement is None:
        yield Concern(Kind.MISSING, "agreement", "There is no signed retraining agreement.")
    for clause in clauses_of(model):
        if not clause["kept"]:
            text = f"The retraining agreement is not kept. {clause['asks']}: {clause['found']}"
            yield Concern(Kind.WRONG, "agreement", text)
    for task in RetrainingTask.objects.filter(version__model=model, closed_at=None, due_on__gte=today):
        text = f"Retraining has been called for, and a new version is due by {show_day(task.due_on)}."
        yield Concern(Kind.CAUTION, "agreement", text)
    for impact in model.impacts.filter(reviewed_on=None):
        yield Concern(Kind.CAUTION, "findings", f"An outside event has not been reviewed: “{impact}”.")
    if model.next_review_on and model.next_review_on < today:
        text = f"The periodic review has been overdue since {show_day(model.next_review_on)}."
        yield Concern(Kind.WRONG, "reviews", text)
    for _, dates in repeat_dates(PredictiveModel.objects.filter(pk=model.pk)):
        if dates and min(dates.values()) < today:
            yield Concern(
                Kind.WRONG, "audits", f"A repeat audit has been overdue since {show_day(min(dates.values()))}."
            )
