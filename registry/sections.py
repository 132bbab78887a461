"""The registry's own share of a version's page."""

from collections.abc import Iterator
from datetime import timedelta

from django.urls import reverse
from django.utils import formats, timezone

from .hooks import Section, Step
from .models import Stage, Version
from .reminders import DAYS_BEFORE

LISTED_FINDINGS = 3


class Overview(Section):
    label = "Overview"
    url_name = "registry:overview"

    def steps(self, version: Version) -> Iterator[Step]:
        findings = list(version.findings.filter(closed_at=None).order_by("due_on", "pk"))
        for finding in findings[:LISTED_FINDINGS]:
            link = finding.get_absolute_url()
            if finding.decisions.exists():
                yield Step(0, f"Close the finding “{finding}” once it is resolved", link, "review", True)
            else:
                yield Step(0, f"Answer the finding “{finding}”", link, "comment", True)
        if len(findings) > LISTED_FINDINGS:
            more = len(findings) - LISTED_FINDINGS
            yield Step(1, f"Answer {more} more open", version.url("registry:findings"), "comment", True)
        move = version.url("registry:move")
        if version.stage in (Stage.PROPOSED, Stage.DEVELOPMENT):
            yield Step(80, "Move the version to validation when it is ready", move, "propose")
        elif version.stage in (Stage.VALIDATION, Stage.APPROVED):
            yield Step(80, "Approve the version for live use", move, "approve")


class Findings(Section):
    label = "Findings"
    url_name = "registry:findings"


class Decisions(Section):
    label = "Decisions"
    url_name = "registry:decisions"

    def steps(self, version: Version) -> Iterator[Step]:
        model, today = version.model, timezone.localdate()
        newest = model.agreements.first()
        if newest is None:
            yield Step(60, "Record a retraining agreement", version.url("registry:agreement"), "propose", True)
        elif newest.signature_id is None:
            link = reverse("registry:sign-agreement", args=[newest.pk])
            yield Step(60, "Sign the retraining agreement", link, "approve", newest.number == 1)
        if model.next_review_on and model.next_review_on <= today + timedelta(days=max(DAYS_BEFORE)):
            text = f"Hold the periodic review, due on {formats.date_format(model.next_review_on)}"
            yield Step(5, text, version.url("registry:decide") + "?review", "approve")
        for retirement in model.retirements.filter(withdrawn=False):
            if version not in retirement.still_in_use():
                continue
            if retirement.signature_id is None:
                link = reverse("registry:sign-retirement", args=[retirement.pk])
                yield Step(6, "Sign the retirement decision", link, "approve")
            else:
                text = f"Complete the retirement after {formats.date_format(retirement.last_day)}"
                yield Step(6, text, retirement.get_absolute_url(), "propose")


class History(Section):
    label = "History"
    url_name = "registry:history"
