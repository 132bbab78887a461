"""What the FMEA gives to the registry."""

from collections.abc import Collection, Iterator

from django.urls import reverse

from fmea import rating
from fmea.models import ActionClosure, ControlLog, Worksheet
from registry.hooks import Card, Gate, Section
from registry.models import Concern, Finding, Kind, Version
from tenure_core.dates import show_day
from tenure_core.roles import Action

from .queries import method_of, worksheet_for
from .status.worksheets import StatusReader, worksheet_status

TOP_RISKS = 4


class Fmea(Section):
    label = "FMEA"
    url_name = "fmea:tab"

    def label_for(self, version: Version) -> str:
        return method_of(version).title

    def cards(self, version: Version) -> Iterator[Card]:
        worksheet = worksheet_for(version)
        risks = list(StatusReader(worksheet, version).worst(TOP_RISKS)) if worksheet else []
        method = worksheet.rated_by if worksheet else method_of(version)
        yield Card("fmea/card.html", {"risks": risks, "method": method})

    def finding_facts(self, finding: Finding) -> Iterator[tuple[str, str]]:
        logs = list(ControlLog.objects.filter(finding=finding).select_related("control", "done_by"))
        if logs:
            yield "Manual control", logs[-1].control.watched
        for log in logs:
            yield f"Seen on {show_day(log.done_on)}", f"{log.note} ({log.done_by})" if log.done_by else log.note

    def finding_links(self, finding: Finding, may: Collection[Action]) -> Iterator[tuple[str, str]]:
        if {"assess", "review"}.isdisjoint(may) or finding.version.is_retired:
            return
        subject = method_of(finding.version).subject
        is_named = bool(finding.causes)
        if "assess" in may and worksheet_for(finding.version):
            text = f"Name another {subject}" if is_named else f"Name the {subject} behind it"
            yield text, reverse("fmea:name-row", args=[finding.pk])
        if "review" in may and is_named:
            yield f"Take back a {subject}", reverse("fmea:take-back", args=[finding.pk])
        if "assess" in may and not is_named:
            yield f"Add the {subject} that nobody foresaw", reverse("fmea:unforeseen", args=[finding.pk])


class ApprovedFmea(Gate):
    key = "fmea"
    title = "Approved FMEA"
    inheritable = True

    no_approved_worksheet = Kind("No {method.noun} of this version is approved.", key="fmea", page="fmea:tab")
    action_dropped = Kind(
        "The action for {row.quoted} was dropped after approval. {method.urgency} needs another.",
        key="dropped:{row.key}",
    )
    hazard_unaccepted = Kind("{what}", key="unacceptable:{row.key}")

    def title_for(self, version: Version) -> str:
        return f"Approved {method_of(version).noun}"

    def obstacles(self, version: Version) -> Iterator[Concern]:
        approved = Worksheet.objects.filter(version=version).exclude(signature=None).first()
        if approved is None:
            yield self.no_approved_worksheet(version, method=method_of(version))
            return
        dropped = ActionClosure.objects.filter(outcome=ActionClosure.Outcome.DROPPED)
        dropped = dropped.filter(failure_mode__worksheet__version__model=version.model_id)
        if approved.method != rating.HAZARD and not dropped.exists():
            return
        sheet = worksheet_status(approved)
        link = approved.url("actions")
        for row in sheet.rows:
            if any(each.about == "priority" for each in row.unjustified):
                yield self.action_dropped(version, link=link, row=row, method=sheet.rated_by)
        for row, sentence in sheet.unacceptable_rows():
            if not row.is_accepted:
                yield self.hazard_unaccepted(version, link=link, row=row, what=sentence)

    def may_inherit(self, version: Version) -> bool:
        """Its own approved revision is the one in force, so an earlier version's cannot make up for that."""
        return not Worksheet.objects.filter(version=version).exclude(signature=None).exists()

    def remarks(self, version: Version) -> list[str]:
        worksheet = worksheet_for(version)
        if worksheet is None or not worksheet.acceptances:
            return []
        return [sentence for row, sentence in worksheet_status(worksheet).unacceptable_rows() if row.is_accepted]
