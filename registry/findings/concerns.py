from collections.abc import Iterator
from functools import partial
from itertools import groupby

from django.db.models import Q

from registry.concerns.finders import ConcernFinder, Models
from registry.concerns.places import period_start
from registry.models import Concern, Finding, Kind, PredictiveModel, Severity, Version
from tenure.formats import counted
from tenure_core import clock
from tenure_core.dates import show_day

LISTED_FINDINGS = 3


def _described(concern: Concern) -> str:
    finding = concern.record
    modes = f", put down to “{'; '.join(finding.causes)}”" if finding.causes else ""
    is_late = finding.due_on < clock.today()
    day = show_day(finding.due_on)
    if finding.is_accepted:
        state = f"Its risk is accepted until {show_day(finding.accepted_until)}."
    elif decision := finding.decisions.first():
        decided = f"“{decision.get_outcome_display()}” on {show_day(decision.created_at)}"
        state = f"It was answered by the decision {decided}, and {'was' if is_late else 'is'} to be closed by {day}."
    else:
        state = f"An answer {'has been overdue since' if is_late else 'is due by'} {day}."
    if finding.awaits_report:
        state += f" It has not been reported, and the deadline is {show_day(finding.report_by)}."
    return f"“{finding}”, of {finding.severity} severity{modes}. {state}"


class OpenFindings(ConcernFinder):
    dated = partial(Kind, key="finding:{record.pk}", group="Finding")
    finding_due = dated(due="Finding “{record}”")
    acceptance_expires = dated(due="Finding “{record}”, whose accepted risk expires")
    incident_unreported = dated(key="incident:{record.pk}", due="Report of the incident “{record}”")
    incident_to_report = Kind(step="Report the incident “{record}” by {due_on}", action="comment", urgency=-1)
    finding_undecided = Kind(task="Decide on “{record}”", task_for="approve", priority=0)
    finding_closable = Kind(task="Close the finding “{record}” once it is resolved", task_for="review", priority=60)
    finding_to_answer = Kind(step="Answer the {noun} “{record}”", action="comment", urgency=0)
    finding_to_close = Kind(step="Close the {noun} “{record}” once it is resolved", action="review", urgency=9)
    more_findings = Kind(page="registry:findings", step="See {count:more open finding}", urgency=9)
    finding_open = Kind(_described, urgency=10, section="finding-{record.pk}", label="{noun.capitalize}")

    def among(self, models: Models) -> Iterator[Concern]:
        still_open = Finding.objects.filter(version__model__in=models, closed_at=None)
        in_order = still_open.select_related("owner", "version__model").order_by("version", "due_on", "pk")
        for version, of_version in groupby(in_order, lambda each: each.version):
            findings = list(of_version)
            for finding in sorted(findings, key=lambda each: (Finding.Severity.values.index(each.severity), each.pk)):
                yield self.finding_open(version, finding, severity=_severity(finding), noun=_noun(finding))
                yield from self._tasks(version, finding)
                if not version.is_retired:
                    yield from self._dates(version, finding)
            if not version.model.voided_at:
                yield from self._steps(version, findings)

    def _dates(self, version: Version, finding: Finding) -> Iterator[Concern]:
        dates = [(self.finding_due, finding.due_on)]
        if finding.accepted_until and finding.accepted_until >= finding.due_on:
            dates = [(self.acceptance_expires, finding.accepted_until)]
        if finding.report_by and finding.awaits_report:
            dates.append((self.incident_unreported, finding.report_by))
        for kind, day in dates:
            yield kind(version, finding, due_on=day, owner=finding.owner, since=finding.created_at)

    def _tasks(self, version: Version, finding: Finding) -> Iterator[Concern]:
        if finding.answered_on or version.is_retired:
            yield self.finding_closable(version, finding, owner=finding.owner, since=finding.created_at)
        elif version.is_in_service and not finding.is_accepted:
            yield self.finding_undecided(version, finding, due_on=finding.due_on, since=finding.created_at)

    def _steps(self, version: Version, findings: list[Finding]) -> Iterator[Concern]:
        yield from (
            self.incident_to_report(version, each, due_on=each.report_by) for each in findings if each.awaits_report
        )
        unaccepted = [finding for finding in findings if not finding.is_accepted]
        for finding in unaccepted[:LISTED_FINDINGS]:
            kind = self.finding_to_close if finding.answered_on or version.is_retired else self.finding_to_answer
            yield kind(version, finding, noun=_noun(finding))
        if more := unaccepted[LISTED_FINDINGS:]:
            yield self.more_findings(version, count=len(more))


def _noun(finding: Finding) -> str:
    return "incident" if finding.is_incident else "finding"


def _severity(finding: Finding) -> Severity:
    if finding.is_incident:
        return Severity.GRAVE
    is_in_hand = finding.is_accepted or (finding.answered_on and finding.due_on >= clock.today())
    return Severity.CAUTION if is_in_hand else Severity.WRONG


class FindingsInPeriod(ConcernFinder):
    finding_in_period = Kind(
        "“{record:title}”{on} is {record.status}, of {record.severity} severity{extended}.", topic="{noun.capitalize}"
    )
    no_finding_in_period = Kind("None was open in the period.", topic="Findings")

    def of_version(self, version: Version) -> Iterator[Concern]:
        lately = Q(closed_at=None) | Q(closed_at__gte=period_start(version))
        findings = Finding.objects.filter(lately, version__model=version.model).order_by("pk")
        for finding in findings:
            extended = f", extended {counted(finding.extensions, 'time')}" if finding.extensions else ""
            on = "" if finding.version == version else f" on version {finding.version.number}"
            yield self.finding_in_period(version, finding, on=on, extended=extended, noun=_noun(finding))
        if not findings:
            yield self.no_finding_in_period(version)


class UnreviewedEvents(ConcernFinder):
    event_unreviewed = Kind(
        "An outside event has not been reviewed: “{record}”.",
        Severity.CAUTION,
        topic="Outside event",
        evidence="{record.event:title}. {record.event:description}",
        section="findings",
    )

    def of_model(self, model: PredictiveModel) -> Iterator[Concern]:
        for impact in model.impacts.filter(reviewed_on=None).order_by("pk"):
            yield self.event_unreviewed(model, impact, link="")
