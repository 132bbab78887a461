from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from django.db.models import Exists, OuterRef, Q
from django.urls import reverse

from registry.concerns.finders import ConcernFinder, Models
from registry.models import Concern, Kind, Severity, Stage, Version
from tenure.formats import one_line
from tenure_core import clock

from .catalogue import catalogue
from .models import Answer, Audit, Contradiction
from .schedule import repeat_dates
from .status import lacks, signed_audits

SHORTFALLS: dict[str, Severity] = {Answer.Value.NOT_MET: Severity.WRONG, Answer.Value.PARTLY: Severity.CAUTION}

of_audit = partial(Kind, severity=Severity.CAUTION, section="audit-{record.pk}")


class RepeatAudits(ConcernFinder):
    audit_due = Kind(key="audit:{model.pk}", page="audits:tab", due="Repeat audit", group="Audit")
    audit_overdue = Kind(
        "A repeat audit has been overdue since {due_on}.", Severity.WRONG, urgency=60, section="audits", label="Overdue"
    )

    def among(self, models: Models) -> Iterator[Concern]:
        for version, dates in repeat_dates(models):
            if due_on := min(dates.values(), default=None):
                yield self.audit_due(version, due_on=due_on)
                if due_on < clock.today():
                    yield self.audit_overdue(version.model, due_on=due_on)


class DraftAudits(ConcernFinder):
    audit_unsigned = Kind(task="{verb} the audit of version {version.number}", task_for="validate", priority=20)

    def among(self, models: Models) -> Iterator[Concern]:
        drafts = Audit.objects.filter(version__model__in=models, signature=None, abandoned=False)
        unanswered = Exists(Answer.objects.filter(Q(answer="") | Q(carried=True), audit=OuterRef("pk"), removed=False))
        in_use = drafts.exclude(version__stage=Stage.RETIRED).annotate(unanswered=unanswered)
        for audit in in_use.select_related("version__model"):
            is_ready = not audit.unanswered and audit.conclusion.strip()
            verb = "Sign" if is_ready else "Finish" if audit.unanswered else "Review, conclude and sign"
            link = reverse("audits:sign", args=[audit.pk]) if is_ready else None
            yield self.audit_unsigned(audit.version, audit, link=link, since=audit.created_at, verb=verb)


class Auditing(ConcernFinder):
    audit_to_repeat = Kind(step="“{record}” {verdict}: mend what it found, and repeat it", urgency=2)
    audit_to_begin = Kind(page="audits:tab", step="Audit the version", action="assess", urgency=30)
    checklist_to_begin = replace(
        audit_to_begin,
        step=lambda each: f"Audit the version against {catalogue()[each.facts['checklist']].checklist.subject}",
    )
    audit_to_finish = Kind(step="Finish “{record}” ({answered} of {total} answered)", action="assess", urgency=30)
    audit_to_conclude = Kind(step="Review, conclude and sign “{record}”", action="validate", urgency=35)
    audit_to_sign = Kind(step="Sign “{record}”", action="validate", urgency=35)

    def of_version(self, version: Version) -> Iterator[Concern]:
        drafts = list(Audit.objects.filter(version=version, signature=None, abandoned=False))
        begun = {audit.checklist_id for audit in drafts}
        for lack in lacks(version, signed_audits(version)):
            if lack.failed:
                yield self.audit_to_repeat(version, lack.failed, verdict=lack.failed.verdict.lower())
            elif lack.checklist and lack.checklist not in begun:
                yield self.checklist_to_begin(version, checklist=lack.checklist)
            elif not lack.checklist and not begun:
                yield self.audit_to_begin(version)
        for audit in drafts:
            if audit.left_to_answer():
                tally = audit.tally()
                yield self.audit_to_finish(version, audit, answered=tally["answered"], total=tally["total"])
            elif audit.left_to_do():
                yield self.audit_to_conclude(version, audit)
            else:
                yield self.audit_to_sign(version, audit, link=reverse("audits:sign", args=[audit.pk]))


def _failure(concern: Concern) -> str:
    audit = concern.record
    said = [f"“{audit}” {audit.verdict.lower()}.", audit.unstated_outcome(), f"Conclusion: {audit.conclusion}"]
    return one_line(" ".join(said))


class SignedAudits(ConcernFinder):
    audit_lacking = Kind("{lack.text}", Severity.MISSING, page="audits:tab", topic="Audit", section="audits")
    audited = Kind("{record.verdict}. {record.signature}. {found}", topic="{record.title}")
    audit_failed = of_audit(_failure, severity=Severity.GRAVE, label="Failed")
    audit_conditional = of_audit("“{record}” passed with conditions: {conditions}", label="Conditions")
    answers_fall_short = of_audit("{record}: {questions}.", label="{answer.label}")
    audit_weak = of_audit("{record}: {weaknesses}")
    answers_contradicted = of_audit("{record}: signed with {count:answer} at odds with the evidence that Tenure held.")

    def of_version(self, version: Version) -> Iterator[Concern]:
        signed = signed_audits(version)
        yield from (self.audit_lacking(version, lack=lack) for lack in lacks(version, signed) if not lack.failed)
        for audit in signed.values():
            weaknesses = audit.weaknesses()
            yield self.audited(version, audit, found=" ".join([audit.score(), *weaknesses]))
            yield from self.of_outcome(version, audit)
            for answer, severity in SHORTFALLS.items():
                if questions := ", ".join(f"“{each}”" for each in audit.answers.filter(answer=answer, removed=False)):
                    yield self.answers_fall_short(version, audit, severity=severity, answer=answer, questions=questions)
            if weaknesses:
                yield self.audit_weak(version, audit, weaknesses=" ".join(weaknesses))
            if count := Contradiction.objects.filter(answer__audit=audit).count():
                yield self.answers_contradicted(version, audit, count=count)

    def of_outcome(self, version: Version, audit: Audit) -> Iterator[Concern]:
        if audit.has_failed:
            yield self.audit_failed(version, audit)
        elif audit.conditions:
            yield self.audit_conditional(version, audit, conditions=one_line(audit.conditions))
