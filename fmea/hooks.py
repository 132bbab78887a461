"""What the FMEA gives to the registry."""

from collections.abc import Iterator
from typing import Any

from django.urls import reverse

from monitoring.models import Check
from registry.hooks import Card, Guard, Section, Step
from registry.models import Version

from .models import Worksheet

TOP_RISKS = 4


def guards_of_check(watcher: Any) -> list[Guard]:
    worksheet = Worksheet.in_force(watcher.version) if isinstance(watcher, Check) else None
    if worksheet is None:
        return []
    return [
        Guard(
            failure_mode=control.failure_mode.failure_mode,
            effect=control.failure_mode.effect,
            reaction=control.reaction,
            severity=control.failure_mode.severity,
            owner=control.owner_id,
        )
        for control in worksheet.controls().filter(by_check=watcher)
    ]


class Fmea(Section):
    label = "FMEA"
    url_name = "fmea:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        worksheet, link = Worksheet.objects.filter(version=version).first(), version.url(self.url_name)
        if worksheet is None or not worksheet.rows().exists():
            yield Step(40, "List how the model could fail, in an FMEA", link, "assess", True)
        elif not worksheet.frozen:
            first = worksheet.number == 1
            if worksheet.unfinished():
                yield Step(40, "Finish rating the FMEA", link, "assess", first)
            elif not worksheet.controls().exclude(by_check=None).exists():
                yield Step(
                    40, "Tie a failure mode to a check in the control plan", f"{link}#control-plan", "assess", first
                )
            else:
                yield Step(45, "Approve the FMEA", reverse("fmea:approve", args=[worksheet.pk]), "approve", first)

    def cards(self, version: Version) -> Iterator[Card]:
        worksheet = Worksheet.in_force(version)
        if worksheet is None:
            yield Card("fmea/card.html")
            return
        controls = list(worksheet.controls())
        risks = [
            (row, [control for control in controls if control.failure_mode_id == row.pk])
            for row in worksheet.rows_by_risk()[:TOP_RISKS]
        ]
        yield Card("fmea/card.html", {"risks": risks})
