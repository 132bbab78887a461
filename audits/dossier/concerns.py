"""What a reader of the dossier should know first: whatever is wrong or missing, in plain sentences."""

from collections import Counter
from collections.abc import Iterator
from datetime import timedelta
from enum import IntEnum
from typing import NamedTuple

from audits.due import repeat_dates
from audits.models import Answer, Audit, Contradiction
from audits.status import lacks, signed_audits
from diagnostics.models import Assessment
from fmea.queries import worksheet_for
from fmea.status.worksheets import worksheet_status
from monitoring.column_changes import ColumnChange, column_changes, first_withdrawn
from monitoring.models import Baseline, Check, Dataset, Run
from monitoring.overturned import overturned
from monitoring.period_changes import period_changes
from monitoring.unchecked import not_checked
from registry.lifecycle.gates import lapsing_waivers, outdated_evidence
from registry.models import Finding, Health, PredictiveModel, RetrainingTask, Stage, Version
from retraining.adherence import clauses_of
from tenure.formats import counted, one_line
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.ledger.history import by_people, describe, with_previous_body
from tenure_core.models import Entry, Signature

# Earlier changes to a live version's monitoring are left to the history.
RECENT = timedelta(days=366)
MOST_GAPS = 3


class Kind(IntEnum):
    GRAVE = 0
    WRONG = 1
    MISSING = 2
    CAUTION = 3


class Concern(NamedTuple):
    kind: Kind
    # The anchor in the dossier at which the detail is.
    section: str
    text: str
    # What sort of trouble it is, where its kind does not say.
    label: str = ""


HEALTH_CONCERNS = {
    Health.FAIL: (Kind.WRONG, "fails", "Failing"),
    Health.ERROR: (Kind.WRONG, "cannot run", "Error"),
    Health.STALE: (Kind.WRONG, "is stale: its next result is overdue", "Stale"),
    Health.INSUFFICIENT: (Kind.CAUTION, "has too little data to judge", ""),
    Health.WARN: (Kind.CAUTION, "warns", ""),
    Health.INCONCLUSIVE: (Kind.CAUTION, "is inconclusive, so a serious fault is not ruled out", "Inconclusive"),
    Health.WAITING: (Kind.CAUTION, "has no result yet", ""),
}


def concerns(model: PredictiveModel) -> list[Concern]:
    """The gravest first."""
    found, versions = [], sorted(model.versions.all(), key=lambda each: (each != model.leading, -each.number))
    for version in versions:
        prefix = f"Version {version.number}{' (retired)' * version.is_retired}: " * (len(versions) > 1)
        parts = (_standing, _findings, _interventions, _monitoring, _diagnostics, _audits, _fmea)
        own = (each for part in ([_findings] if version.is_retired else parts) for each in part(version))
        for each in own:
            # What a version in preparation still lacks must not crowd out the one in use.
            if each.kind == Kind.MISSING and version != model.leading:
                each = each._replace(kind=Kind.CAUTION, label=each.label or "Missing")
            found.append(each._replace(text=prefix + each.text))
    if not all(each.is_retired for each in versions):
        found += _upkeep(model)
    if count := Signature.objects.filter(subject_id=model.pk, self_approved=True).count():
        text = f"Signatures that are self-approved, with no independent second person: {count}."
        found.append(Concern(Kind.CAUTION, "signatures", text))
    return sorted(found, key=lambda each: each.kind)


def audit_concerns(audit: Audit) -> list[Concern]:
    """For a dossier of this audit alone, which names each answer that falls short."""
    found = [] if audit.frozen else [Concern(Kind.MISSING, "audits", f"The audit is {_unsigned_state(audit)}.")]
    found += _outcome(audit)
    if audit.signature and audit.signature.self_approved:
        found.append(Concern(Kind.CAUTION, "signatures", "It is self-approved, with no independent second person."))
    found += [Concern(Kind.CAUTION, "audits", text) for text in audit.weaknesses()]
    later = signed_audits(audit.version, inherited=False).get(audit.checklist_id)
    if later and later.pk > audit.pk:
        found.append(Concern(Kind.CAUTION, "audits", f"A later audit has replaced it. {later.signature}."))
    kinds: dict[str, Kind] = {Answer.Value.NOT_MET: Kind.WRONG, Answer.Value.PARTLY: Kind.CAUTION}
    for answer in audit.in_full():
        if answer.given in kinds:
            text = f"{answer}: {answer.given_label.lower()}. {answer.notes}"
            found.append(Concern(kinds[answer.given], f"answer-{answer.pk}", text, answer.given_label))
        found += [
            Concern(Kind.CAUTION, f"answer-{answer.pk}", f"{answer}. {each}") for each in answer.contradictions.all()
        ]
    return sorted(found, key=lambda each: each.kind)


def _outcome(audit: Audit) -> Iterator[Concern]:
    place = f"audit-{audit.pk}"
    if audit.has_failed:
        said = [f"“{audit}” {audit.verdict.lower()}.", audit.unstated_outcome(), f"Conclusion: {audit.conclusion}"]
        yield Concern(Kind.GRAVE, place, one_line(" ".join(said)), "Failed")
    elif audit.conditions:
        text = f"“{audit}” passed with conditions: {one_line(audit.conditions)}"
        yield Concern(Kind.CAUTION, place, text, "Conditions")


def _unsigned_state(audit: Audit) -> str:
    return "abandoned" if audit.abandoned else "a draft, with {answered} of {total} answered".format_map(audit.tally())


def _findings(version: Version) -> Iterator[Concern]:
    today = clock.today()
    still_open = Finding.objects.filter(version=version, closed_at=None)
    for finding in sorted(still_open, key=lambda each: (Finding.Severity.values.index(each.severity), each.pk)):
        place, label = f"finding-{finding.pk}", "Incident" if finding.is_incident else "Finding"
        modes = "; ".join(finding.causes)
        said = f"“{finding}”, of {finding.severity} severity" + f", put down to “{modes}”" * bool(modes)
        if finding.is_accepted:
            kind, state = Kind.CAUTION, f"Its risk is accepted until {show_day(finding.accepted_until)}."
        elif decision := finding.decisions.first():
            decided = f"“{decision.get_outcome_display()}” on {show_day(decision.created_at)}"
            kind, tense = (Kind.WRONG, "was") if finding.due_on < today else (Kind.CAUTION, "is")
            state = (
                f"It was answered by the decision {decided}, and {tense} to be closed by {show_day(finding.due_on)}."
            )
        else:
            tense = "has been overdue since" if finding.due_on < today else "is due by"
            kind, state = Kind.WRONG, f"An answer {tense} {show_day(finding.due_on)}."
        if finding.awaits_report:
            state += f" It has not been reported, and the deadline is {show_day(finding.report_by)}."
        yield Concern(Kind.GRAVE if finding.is_incident else kind, place, f"{said}. {state}", label)


def _standing(version: Version) -> Iterator[Concern]:
    if version.lacks_approval:
        yield Concern(Kind.MISSING, "approvals", "It is live, and no approval is on record.")
    if version.stage == Stage.SUSPENDED:
        move = version.stage_changes.filter(to_stage=Stage.SUSPENDED).first()
        since = f" since {show_day(move.created_at)}. Reason: {move.why}" if move else "."
        yield Concern(Kind.GRAVE, "approvals", f"It has been suspended{since}", "Suspended")
    if version.restrictions_in_force:
        yield Concern(Kind.CAUTION, "reviews", f"Its use is restricted: {version.restrictions_in_force}")
    for text in outdated_evidence(version):
        yield Concern(Kind.WRONG, "history", text, "Outdated")
    for waiver in lapsing_waivers(version):
        kind, state = (Kind.WRONG, "expired after") if waiver.has_expired else (Kind.MISSING, "runs until")
        text = f"The gate “{waiver.title}” is not met. Its waiver {state} {show_day(waiver.expires_on)}."
        yield Concern(kind, "approvals", text, "Expired" if waiver.has_expired else "Waived")


def _interventions(version: Version) -> Iterator[Concern]:
    """What could have turned a failure into a pass while the model stayed as it was."""
    void = Run.objects.filter(of_check__version=version, state=Run.State.VOID, verdict="fail")
    withdrawn = list(Dataset.objects.filter(version=version).exclude(withdrawn_at=None).order_by("pk"))
    voided_by = Counter(first_withdrawn(withdrawn, run.used) for run in void)
    of_columns = column_changes(version)
    read_again = {pk for change in of_columns for pk in change.files}
    for dataset in withdrawn:
        if dataset.pk not in read_again and (count := voided_by[dataset.pk]):
            text = f"“{dataset.name}” was withdrawn on {show_day(dataset.withdrawn_at)}, which made"
            text += f" {counted(count, 'failed result')} void. Reason: {dataset.withdrawal_reason}"
            yield Concern(Kind.CAUTION, "monitoring", text, "Withdrawn")
    yield from (Concern(Kind.CAUTION, "monitoring", each.text, "Overturned") for each in overturned(version))
    release = version.stage_changes.filter(to_stage=Stage.LIVE).last()
    has_been_live = release is not None or version.stage in (Stage.LIVE, Stage.SUSPENDED)
    since = max((release or version).created_at, clock.now() - RECENT)
    for change in of_columns:
        count = sum(voided_by[pk] for pk in change.files)
        while_live = has_been_live and change.baseline.created_at > since
        if count or while_live:
            yield Concern(Kind.CAUTION, "monitoring", _column_change(change, count, while_live), "Changed")
    if not has_been_live:
        return
    for moved in (each for each in period_changes(version) if each.at > since):
        what = "; ".join(f"{each.label}: {each.before} → {each.after}" for each in moved.changes)
        text = f"{moved.actor} moved the batch “{moved.label}” on {show_day(moved.at)}, after going live. {what}."
        yield Concern(Kind.CAUTION, "monitoring", f"{text} Reason: {moved.reason}", "Changed")
    references = Baseline.objects.filter(version=version).exclude(pk__in=[each.baseline.pk for each in of_columns])
    for each in (each for each in references.order_by("pk")[1:] if each.created_at > since):
        text = f"The reference was replaced on {show_day(each.created_at)}, after going live. Reason: {each.reason}"
        yield Concern(Kind.CAUTION, "monitoring", text, "Changed")
    entries = by_people(Entry.objects.filter(record_type=Check.record_name, at__gt=since))
    for check in Check.objects.filter(version=version):
        events = [each for each in describe(with_previous_body(entries.filter(record_id=check.pk))) if each.changes]
        if events:
            last, changes = events[0], (change for each in events for change in each.changes)
            text = f"The check “{check}” was changed after going live, last by {last.actor} on {show_day(last.at)}. "
            text += "; ".join(
                f"{each.label}: {each.before} → {each.after}" for each in changes if each.label != "Edition"
            )
            yield Concern(Kind.CAUTION, f"check-{check.pk}", f"{text}.", "Changed")


def _column_change(change: ColumnChange, voided_failures: int, while_live: bool) -> str:
    done = change.baseline
    said = [f"The columns were changed on {show_day(done.created_at)}{', after going live' if while_live else ''}."]
    said += [f"{difference}." for difference in change.differences]
    if voided_failures:
        said.append(f"That made {counted(voided_failures, 'failed result')} void.")
    return " ".join([*said, f"Reason: {done.reason}"])


def _monitoring(version: Version) -> Iterator[Concern]:
    checks = Check.enabled_for(version)
    if not checks:
        yield Concern(Kind.MISSING, "monitoring", "No check watches the model.")
    for check in checks:
        if check.health_now in HEALTH_CONCERNS:
            (kind, state, label), latest = HEALTH_CONCERNS[check.health_now], check.health_run()
            when = f" (latest: {latest.period_label})" if latest else ""
            text = f"The check “{check}” {state}{when}." + (f" {spell}." if (spell := check.spell) else "")
            if latest and latest.later_periods:
                text += f" {latest.later_periods}"
            yield Concern(kind, f"check-{check.pk}", text, label)
    if checks and (gaps := [gap for gap in not_checked(version) if not gap.is_routine]):
        said = [gap.text for gap in gaps[:MOST_GAPS]]
        if len(gaps) > MOST_GAPS:
            said.append(f"The section lists {len(gaps) - MOST_GAPS} more.")
        yield Concern(Kind.CAUTION, "monitoring", " ".join(said), "Not checked")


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
        if each.method_caveat:
            yield Concern(Kind.CAUTION, "diagnostics", f"Diagnostics on “{each}”: {each.method_caveat}")
        if each.verdict != "pass":
            kind, label = (Kind.WRONG, "Failed") if each.verdict == "fail" else (Kind.CAUTION, "")
            yield Concern(kind, "diagnostics", f"Diagnostics on “{each}”: {each.summary}", label)


def _audits(version: Version) -> Iterator[Concern]:
    signed = signed_audits(version)
    for lack in lacks(version, signed):
        if not lack.failed:
            yield Concern(Kind.MISSING, "audits", lack.text)
    for audit in signed.values():
        yield from _outcome(audit)
        for kind, value in ((Kind.WRONG, Answer.Value.NOT_MET), (Kind.CAUTION, Answer.Value.PARTLY)):
            if tasks := [f"“{answer}”" for answer in audit.answers.filter(answer=value, removed=False)]:
                yield Concern(kind, f"audit-{audit.pk}", f"{audit}: {', '.join(tasks)}.", str(value.label))
        if weaknesses := audit.weaknesses():
            yield Concern(Kind.CAUTION, f"audit-{audit.pk}", f"{audit}: {' '.join(weaknesses)}")
        if count := Contradiction.objects.filter(answer__audit=audit).count():
            text = f"{audit}: signed with {counted(count, 'answer')} at odds with the evidence that Tenure held."
            yield Concern(Kind.CAUTION, f"audit-{audit.pk}", text)


def _fmea(version: Version) -> Iterator[Concern]:
    worksheet = worksheet_for(version)
    if worksheet is None or not worksheet.frozen:
        yield Concern(Kind.MISSING, "fmea", "There is no approved FMEA or hazard log.")
    if worksheet:
        sheet = worksheet_status(worksheet, version)
        yield from (Concern(Kind.GRAVE, "fmea", text, "Hazard") for text in sheet.unacceptable)
        yield from (Concern(Kind.WRONG, "fmea", f"{sheet.title}: {text}", "Risk") for text in sheet.concerns)


def _upkeep(model: PredictiveModel) -> Iterator[Concern]:
    today = clock.today()
    if not model.tier:
        yield Concern(Kind.MISSING, "inventory", "The model’s risk has not been rated.")
    if model.agreement is None:
        yield Concern(Kind.MISSING, "agreement", "There is no signed retraining agreement.")
    for clause in clauses_of(model):
        if not clause["kept"]:
            kind, state = (Kind.CAUTION, "may not be kept") if clause["kept"] is None else (Kind.WRONG, "is not kept")
            text = f"The retraining agreement {state}. {clause['asks']}: {clause['found']}"
            yield Concern(kind, "agreement", text, "Not kept" * (kind == Kind.WRONG))
    for task in RetrainingTask.objects.filter(version__model=model, closed_at=None, due_on__gte=today):
        text = f"Retraining has been called for, and a new version is due by {show_day(task.due_on)}."
        yield Concern(Kind.CAUTION, "agreement", text)
    for impact in model.impacts.filter(reviewed_on=None):
        yield Concern(Kind.CAUTION, "findings", f"An outside event has not been reviewed: “{impact}”.")
    if model.next_review_on and model.next_review_on < today:
        text = f"The periodic review has been overdue since {show_day(model.next_review_on)}."
        yield Concern(Kind.WRONG, "reviews", text, "Overdue")
    for _, dates in repeat_dates(PredictiveModel.objects.filter(pk=model.pk)):
        if dates and min(dates.values()) < today:
            text = f"A repeat audit has been overdue since {show_day(min(dates.values()))}."
            yield Concern(Kind.WRONG, "audits", text, "Overdue")
