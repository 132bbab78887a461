"""What the FMEA gives to the registry."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import Any

from django.urls import reverse

from monitoring.models import Check
from registry.hooks import Card, Evidence, Gate, Obstacle, Section, Step, WatchedMode
from registry.models import Finding, Version
from registry.observed import inherits_from
from tenure.formats import counted
from tenure_core.roles import Action

from .models import ActionClosure, Control, FailureMode, Worksheet
from .standing import standing_of

TOP_RISKS = 4


def worksheet_for(version: Version) -> Worksheet | None:
    return Worksheet.in_force(version, inherits_from(version))


def version_served_by(worksheet: Worksheet) -> Version | None:
    """Its own, or once that is retired, one that inherits it. Its actions and manual controls run on for that one."""
    if not worksheet.version.is_retired:
        return worksheet.version
    heirs = (each for each in worksheet.subject.versions.all() if not each.is_retired)
    return next((each for each in heirs if worksheet_for(each) == worksheet), None)


def watched_mode(row: FailureMode, reaction: str, owner: int | None) -> WatchedMode:
    return WatchedMode(
        failure_mode=row.failure_mode, effect=row.effect, reaction=reaction, severity=row.gravity, owner=owner
    )


def watched_by_check(watcher: Any) -> list[WatchedMode]:
    if isinstance(watcher, Control):
        return [watched_mode(watcher.failure_mode, watcher.reaction, watcher.owner_id)]
    worksheet = worksheet_for(watcher.version) if isinstance(watcher, Check) else None
    if worksheet is None:
        return []
    # An inherited control plan names the earlier version's checks.
    same = {"by_check": watcher} if worksheet.version == watcher.version else {"by_check__name": watcher.name}
    # Of several causes that share a reaction and an owner, the gravest speaks.
    controls = sorted(worksheet.controls().filter(**same), key=lambda each: -(each.failure_mode.gravity or 0))
    modes: dict[tuple[object, ...], WatchedMode] = {}
    for each in controls:
        mode = watched_mode(each.failure_mode, each.reaction, each.owner_id)
        modes.setdefault((mode["failure_mode"], each.reaction, each.owner_id), mode)
    return list(modes.values())


class Fmea(Section):
    label = "FMEA"
    url_name = "fmea:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        worksheet, link = Worksheet.objects.filter(version=version).first(), version.url(self.url_name)
        if worksheet is None and inherits_from(version):
            return
        sheet = standing_of(worksheet) if worksheet else None
        if worksheet is None or sheet is None or not sheet.rows:
            yield Step(40, "List how the model could fail, in an FMEA", link, "assess")
        elif any(row.gap and not row.gap.signature for row in sheet.rows):
            yield Step(40, "Mend or justify a control that its drill found weak", worksheet.url("drills"), "assess")
        elif worksheet.frozen:
            return
        elif sheet.obstacles:
            is_rated = all(row.risk for row in sheet.rows)
            text = "Give each High priority an action or a justification" if is_rated else "Finish rating the FMEA"
            yield Step(40, text, link, "assess")
        elif not any(control.check for row in sheet.rows for control in row.controls):
            yield Step(40, "Tie a failure mode to a check in the control plan", worksheet.url("plan"), "assess")
        else:
            yield Step(45, "Approve the FMEA", worksheet.url("approve"), "approve")

    def cards(self, version: Version) -> Iterator[Card]:
        worksheet = worksheet_for(version)
        rows = standing_of(worksheet, version).rows if worksheet else []
        if worksheet:
            rows.sort(key=lambda row: worksheet.rated_by.rank(row.ratings), reverse=True)
        yield Card("fmea/card.html", {"risks": rows[:TOP_RISKS]})

    def finding_links(self, finding: Finding, may: Collection[Action]) -> Iterable[tuple[str, str]]:
        if "assess" not in may or finding.version.is_retired:
            return []
        return [("Add the failure mode that nobody foresaw", reverse("fmea:unforeseen", args=[finding.pk]))]

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        worksheet, text = worksheet_for(version), "There is no approved FMEA."
        if worksheet and worksheet.signature:
            sheet = standing_of(worksheet, version)
            high = dict.fromkeys(f"“{row.failure_mode}”" for row in sheet.rows if row.priority == "H")
            text = f"{worksheet.signature}. Of high priority: {', '.join(high) or 'none'}."
            if unguarded := len(sheet.unguarded):
                text += f" Important, with no working control: {counted(unguarded, 'row')}."
        yield Evidence(topic="FMEA", text=text, link=version.url(self.url_name))


class ApprovedFmea(Gate):
    key, title, inheritable = "fmea", "Approved FMEA", True

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        approved = Worksheet.objects.filter(version=version).exclude(signature=None).first()
        dropped = ActionClosure.objects.filter(outcome=ActionClosure.Outcome.DROPPED)
        if approved is None:
            yield Obstacle("fmea", "No FMEA of this version is approved.", version.url("fmea:tab"))
        elif dropped.filter(failure_mode__worksheet__version=version).exists():
            for row in standing_of(approved).rows:
                if any(each.about == "priority" for each in row.unjustified):
                    text = f"The action for {row.quoted} was dropped after approval. A High priority needs another."
                    yield Obstacle(f"dropped:{row.key}", text, approved.url("actions"))
