"""The registry's own share of a version's page."""

from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q
from django.urls import reverse

from tenure.formats import counted
from tenure_core import clock
from tenure_core.dates import show_day
from tenure_core.quoting import joined, quote

from .dependencies.graph import trouble_upstream_of
from .hooks import Card, Evidence, Section, Step
from .inventory.queries import models_in_use
from .lifecycle.gates import lapsing_waivers, outdated_evidence
from .mlflow.views import mlflow_cards
from .models import Decision, Finding, Stage, StageChange, Version
from .models.inventory import IN_SERVICE
from .work.cadence import horizon
from .work.leavers import vacancies

LISTED_FINDINGS = 3


class WaivedGate(Step):
    """The overview also says at its top that there are such steps."""


class Overview(Section):
    label = "Overview"
    url_name = "registry:overview"

    def steps(self, version: Version) -> Iterator[Step]:
        if version.stage in (Stage.PROPOSED, Stage.DEVELOPMENT):
            yield Step(80, "Move the version to validation when it is ready", version.url("registry:move"), "propose")
        elif version.stage in (Stage.VALIDATION, Stage.APPROVED):
            yield Step(80, "See what it needs to go live", version.url("registry:release"), "view")
        elif version.stage == Stage.SUSPENDED:
            yield Step(7, "Sign it live again once the cause is mended", version.url("registry:release"), "approve")
            yield Step(8, "Or retire it", version.url("registry:retire"), "propose")
        elif version.lacks_approval:
            text = "Review it, and approve it or not: it is live, and no approval is on record"
            yield Step(4, text, version.url("registry:review"), "approve")
        if outdated_evidence(version):
            text = "It has changed since it was audited: sign the audit and FMEA afresh, or make it a new version"
            yield Step(3, text, version.url("registry:release"), "view")
        for waiver in lapsing_waivers(version) if version.stage == Stage.LIVE else ():
            when = f"{'expired' if waiver.has_expired else 'expires'} on {show_day(waiver.expires_on)}"
            text = f"Meet the gate “{waiver.title}”, whose waiver {when}"
            yield WaivedGate(3 if waiver.has_expired else 15, text, version.url("registry:release"), "view")
        yield from self._about_other_versions(version)

    def _about_other_versions(self, version: Version) -> Iterator[Step]:
        for each in version.model.versions.all() if version.model.in_service else ():
            if each.is_replaced and version in (each, version.model.leading):
                text = f"Retire version {each.number} once it is no longer wanted for a rollback"
                yield Step(90, text, each.url("registry:retire"), "propose", outlasts_service=True)
        if version.is_replaced:
            yield Step(91, "Or roll back to it", version.url("registry:release"), "approve", outlasts_service=True)

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        for waiver in lapsing_waivers(version):
            text = f"“{waiver.title}” is still missing. It was waived until {show_day(waiver.expires_on)}."
            yield Evidence(topic="Waiver", text=text, link=version.url("registry:release"))
        for text in outdated_evidence(version):
            yield Evidence(topic="Outdated evidence", text=text, link=version.url("registry:release"))
        if restrictions := version.restrictions_in_force:
            yield Evidence(topic="Restrictions", text=restrictions, link="")


class Record(Section):
    label = "Inventory"
    url_name = "registry:record"

    def steps(self, version: Version) -> Iterator[Step]:
        for each in vacancies(models_in_use().filter(pk=version.model_id)):
            yield Step(1, each.remedy, each.link, each.action)
        if not version.model.tier:
            yield Step(10, "Rate the model’s risk", version.url("registry:tier"), "comment")
        if not version.model.purpose.strip():
            yield Step(11, "Say what the model is for", version.url("registry:edit"), "edit")

    def cards(self, version: Version) -> Iterator[Card]:
        return mlflow_cards(version)

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        for node in trouble_upstream_of(version.model, None):
            # A signed review keeps this text, and a regulator who reads it may not see the other model.
            name = node.name if isinstance(node.key, str) else "A model that it depends on"
            yield Evidence(topic="Upstream", text=f"{name}. {node.trouble}.", link=version.url(self.url_name))


class Findings(Section):
    label = "Findings"
    url_name = "registry:findings"

    def steps(self, version: Version) -> Iterator[Step]:
        if version.model.voided_at:
            return
        still_open = list(version.findings.filter(closed_at=None).order_by("due_on", "pk"))
        for finding in still_open:
            if finding.report_by and finding.awaits_report:
                text = f"Report the incident “{finding}” by {show_day(finding.report_by)}"
                yield Step(-1, text, finding.get_absolute_url(), "comment", outlasts_service=True)
        findings = [finding for finding in still_open if not finding.is_accepted]
        for finding in findings[:LISTED_FINDINGS]:
            link, named = (
                finding.get_absolute_url(),
                f"the {'incident' if finding.is_incident else 'finding'} “{finding}”",
            )
            if finding.answered_on or version.is_retired:
                yield Step(9, f"Close {named} once it is resolved", link, "review", outlasts_service=True)
            else:
                yield Step(0, f"Answer {named}", link, "comment", outlasts_service=True)
        if more := findings[LISTED_FINDINGS:]:
            text = f"See {counted(len(more), 'more open finding')}"
            yield Step(9, text, version.url(self.url_name), "view", outlasts_service=True)

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        findings = Finding.objects.filter(Q(closed_at=None) | Q(closed_at__gte=since), version__model=version.model)
        for finding in findings.order_by("pk"):
            extended = f", extended {counted(finding.extensions, 'time')}" * bool(finding.extensions)
            on = f" on version {finding.version.number}" * (finding.version != version)
            text = joined(
                "“", quote(finding, "title"), f"”{on} is {finding.status}, of {finding.severity} severity{extended}."
            )
            topic = "Incident" if finding.is_incident else "Finding"
            yield Evidence(topic=topic, text=text, link=finding.get_absolute_url())
        if not findings:
            yield Evidence(topic="Findings", text="None was open in the period.", link="")
        for impact in version.model.impacts.filter(reviewed_on=None).order_by("pk"):
            text = joined(quote(impact.event, "title"), quote(impact.event, "description"), by=". ")
            yield Evidence(topic="Outside event", text=text, link="")


class Decisions(Section):
    label = "Decisions"
    url_name = "registry:decisions"

    def steps(self, version: Version) -> Iterator[Step]:
        model, soon = version.model, horizon(clock.today())
        impact = model.impacts.filter(reviewed_on=None).first()
        if version == model.leading and model.next_review_on and (impact or model.next_review_on <= soon):
            which = f"review that “{impact}” calls for" if impact else "periodic review"
            text = f"Hold the {which}, due on {show_day(model.next_review_on)}"
            yield Step(5, text, version.url("registry:review"), "approve")
        for retirement in model.retirements.filter(withdrawn=False):
            if version not in retirement.still_in_use():
                continue
            if retirement.signature_id is None:
                link = reverse("registry:sign-retirement", args=[retirement.pk])
                yield Step(6, "Sign the retirement decision", link, "approve", outlasts_service=True)
            else:
                text = f"Complete the retirement after {show_day(retirement.last_day)}"
                yield Step(6, text, retirement.get_absolute_url(), "propose", outlasts_service=True)

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        for decision in Decision.objects.filter(version__model=version.model, created_at__gte=since).order_by("pk"):
            text = joined(f"{decision}: ", decision.why, f" {decision.signature}.")
            yield Evidence(topic="Earlier decision", text=text, link=version.url(self.url_name))
        moves = StageChange.objects.filter(version__model=version.model, created_at__gte=since)
        for move in moves.filter(to_stage__in=IN_SERVICE).order_by("pk"):
            text = joined(f"{move}, on {show_day(move.created_at)}. ", move.why)
            yield Evidence(topic="Change of stage", text=text, link=version.url(self.url_name))


class History(Section):
    label = "History"
    url_name = "registry:history"
