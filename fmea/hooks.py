"""What the FMEA gives to the registry."""

from collections.abc import Collection, Iterator
from datetime import datetime

from django.urls import reverse

from fmea import rating
from fmea.models import ActionClosure, ControlLog, Drill, Worksheet
from registry.hooks import Card, Evidence, Gate, Obstacle, Section, Step
from registry.inventory.configuration import inherits_from
from registry.models import Finding, Version
from tenure.formats import counted
from tenure_core.dates import show_day
from tenure_core.roles import Action

from .queries import method_of, worksheet_for
from .status.worksheets import worksheet_status

TOP_RISKS = 4


class Fmea(Section):
    label = "FMEA"
    url_name = "fmea:tab"

    def label_for(self, version: Version) -> str:
        return method_of(version).title

    def steps(self, version: Version) -> Iterator[Step]:
        worksheet, link = Worksheet.objects.filter(version=version).first(), version.url(self.url_name)
        if worksheet is None and inherits_from(version):
            return
        # Only a drill can leave something to do on an approved one.
        if worksheet and worksheet.frozen and not Drill.objects.filter(version=version).exists():
            return
        sheet = worksheet_status(worksheet) if worksheet else None
        if worksheet is None or sheet is None or not sheet.rows:
            yield Step(40, "List how the model could fail, in an FMEA or hazard log", link, "assess")
        elif any(row.gap and not row.gap.signature for row in sheet.rows):
            yield Step(40, "Mend or justify a control that its drill found weak", worksheet.url("drills"), "assess")
        elif worksheet.frozen:
            return
        elif not all(row.risk for row in sheet.rows):
            yield Step(40, f"Finish rating the {sheet.rated_by.noun}", link, "assess")
        elif sheet.obstacles:
            yield Step(40, "Give an action or a justification to each row that needs one", link, "assess")
        elif any(row.acceptance and not row.residual for row in sheet.rows):
            yield Step(40, "Rate each hazard’s residual risk", f"{link}#actions", "assess")
        elif not any(control.check for row in sheet.rows for control in row.controls):
            text = f"Tie a {sheet.rated_by.subject} to a check in the control plan"
            yield Step(40, text, worksheet.url("plan"), "assess")
        else:
            yield Step(45, f"Approve the {sheet.rated_by.noun}", worksheet.url("approve"), "approve")

    def cards(self, version: Version) -> Iterator[Card]:
        worksheet = worksheet_for(version)
        rows = worksheet_status(worksheet, version).rows if worksheet else []
        if worksheet:
            rows.sort(key=lambda row: worksheet.rated_by.rank(row.ratings), reverse=True)
        yield Card(
            "fmea/card.html",
            {"risks": rows[:TOP_RISKS], "method": worksheet.rated_by if worksheet else method_of(version)},
        )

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

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        worksheet, method = worksheet_for(version), method_of(version)
        text = f"There is no approved {method.noun}."
        if worksheet and worksheet.signature:
            sheet = worksheet_status(worksheet, version)
            urgent = ", ".join(dict.fromkeys(f"“{row.failure_mode}”" for row in sheet.rows if row.is_urgent))
            text = " ".join(
                [f"{worksheet.signature}. {sheet.rated_by.urgency}: {urgent or 'none'}.", *sheet.unacceptable]
            )
            if unguarded := len(sheet.unguarded):
                text += f" Important, with no working control: {counted(unguarded, 'row')}."
        yield Evidence(topic=method.title, text=text, link=version.url(self.url_name))


class ApprovedFmea(Gate):
    key, title, inheritable = "fmea", "Approved FMEA", True

    def title_for(self, version: Version) -> str:
        return f"Approved {method_of(version).noun}"

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        approved = Worksheet.objects.filter(version=version).exclude(signature=None).first()
        if approved is None:
            yield Obstacle(
                "fmea", f"No {method_of(version).noun} of this version is approved.", version.url("fmea:tab")
            )
            return
        dropped = ActionClosure.objects.filter(outcome=ActionClosure.Outcome.DROPPED)
        dropped = dropped.filter(failure_mode__worksheet__version__model=version.model_id)
        if approved.method != rating.HAZARD and not dropped.exists():
            return
        sheet, link = worksheet_status(approved), approved.url("actions")
        for row in sheet.rows:
            if any(each.about == "priority" for each in row.unjustified):
                text = (
                    f"The action for {row.quoted} was dropped after approval. {sheet.rated_by.urgency} needs another."
                )
                yield Obstacle(f"dropped:{row.key}", text, link)
        for row, sentence in sheet.unacceptable_rows():
            if not row.is_accepted:
                yield Obstacle(f"unacceptable:{row.key}", sentence, link)

    def may_inherit(self, version: Version) -> bool:
        """Its own approved revision is the one in force, so an earlier version's cannot make up for that."""
        return not Worksheet.objects.filter(version=version).exclude(signature=None).exists()

    def remarks(self, version: Version) -> list[str]:
        worksheet = worksheet_for(version)
        if worksheet is None or not worksheet.acceptances:
            return []
        return [sentence for row, sentence in worksheet_status(worksheet).unacceptable_rows() if row.is_accepted]
