"""What the FMEA gives to the registry."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.urls import reverse

from monitoring.models import Check
from registry.hooks import Card, Evidence, Gate, Obstacle, Section, Step, WatchedMode
from registry.models import Version
from registry.observed import inherits_from

from .models import Worksheet

TOP_RISKS = 4


def worksheet_for(version: Version) -> Worksheet | None:
    """Its own approved one, or else the one that it inherits by a change review, or else its draft."""
    own = Worksheet.in_force(version)
    if own and own.frozen:
        return own
    inherited = map(Worksheet.in_force, inherits_from(version))
    return next((each for each in inherited if each and each.frozen), own)


def watched_by_check(watcher: Any) -> list[WatchedMode]:
    worksheet = worksheet_for(watcher.version) if isinstance(watcher, Check) else None
    if worksheet is None:
        return []
    # An inherited control plan names the earlier version's checks.
    same = {"by_check": watcher} if worksheet.version == watcher.version else {"by_check__name": watcher.name}
    return [
        WatchedMode(
            failure_mode=control.failure_mode.failure_mode,
            effect=control.failure_mode.effect,
            reaction=control.reaction,
            severity=control.failure_mode.severity,
            owner=control.owner_id,
        )
        for control in worksheet.controls().filter(**same)
    ]


class Fmea(Section):
    label = "FMEA"
    url_name = "fmea:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        worksheet, link = Worksheet.objects.filter(version=version).first(), version.url(self.url_name)
        if worksheet is None and inherits_from(version):
            return
        if worksheet is None or not worksheet.rows().exists():
            yield Step(40, "List how the model could fail, in an FMEA", link, "assess")
        elif not worksheet.frozen:
            if worksheet.unfinished():
                yield Step(40, "Finish rating the FMEA", link, "assess")
            elif not worksheet.controls().exclude(by_check=None).exists():
                yield Step(40, "Tie a failure mode to a check in the control plan", f"{link}#control-plan", "assess")
            else:
                yield Step(45, "Approve the FMEA", reverse("fmea:approve", args=[worksheet.pk]), "approve")

    def cards(self, version: Version) -> Iterator[Card]:
        worksheet = worksheet_for(version)
        if worksheet is None:
            yield Card("fmea/card.html")
            return
        controls = list(worksheet.controls())
        risks = [
            (row, [control for control in controls if control.failure_mode_id == row.pk])
            for row in worksheet.rows_by_risk()[:TOP_RISKS]
        ]
        yield Card("fmea/card.html", {"risks": risks})

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        worksheet, text = worksheet_for(version), "There is no approved FMEA."
        if worksheet and worksheet.signature:
            high = [f"“{row}”" for row in worksheet.rows_by_risk() if row.action_priority == "H"]
            text = f"{worksheet.signature}. Of high priority: {', '.join(high) or 'none'}."
        yield Evidence(topic="FMEA", text=text, link=version.url(self.url_name))


class ApprovedFmea(Gate):
    key, title, inheritable = "fmea", "Approved FMEA", True

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        if not Worksheet.objects.filter(version=version).exclude(signature=None).exists():
            yield Obstacle("fmea", "No FMEA of this version is approved.", version.url("fmea:tab"))
