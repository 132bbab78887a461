"""Whether a version may answer now, and its answers. Cases are row data, so none is stored or logged."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core.exceptions import ValidationError

from registry.models import Stage, Version
from tenure.guard.choices import Halt
from tenure_core.access import require
from tenure_core.models import Actor

from .models import GuardRevision

MOST_CASES = 10_000
# A version that its successor has replaced is approved, and must keep answering while the new one is rolled out.
ANSWERING = (Stage.LIVE, Stage.APPROVED)


@dataclass(frozen=True)
class ServingStatus:
    version: Version
    revision: GuardRevision | None
    halt: Halt | None
    fallback: str


def status_of(version: Version) -> ServingStatus:
    halt: Halt | None = None if version.stage in ANSWERING else "out_of_service"
    fallback = version.model.fallback
    if version.stage == Stage.SUSPENDED:
        move = version.stage_changes.filter(to_stage=Stage.SUSPENDED).first()
        halt = "suspended"
        fallback = move.stand_in if move else fallback
    return ServingStatus(version, GuardRevision.in_force(version), halt, fallback)


def assess(actor: Actor, version: Version, cases: Sequence[dict[str, Any]]) -> dict[str, Any]:
    require(actor, "download_files", version)
    status = status_of(version)
    if status.revision is None:
        raise ValidationError(f"Version {version.number} has no approved guard.")
    return _answers(status.revision, cases, status.halt, status.fallback)


def try_out(actor: Actor, record: GuardRevision, cases: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """By any revision and whatever the stage, to see what it would say."""
    require(actor, "download_files", record)
    return _answers(record, cases, None, "")


def _answers(
    record: GuardRevision, cases: Sequence[dict[str, Any]], halt: Halt | None, fallback: str
) -> dict[str, Any]:
    answers = record.guard.answers(list(cases))
    if halt:
        answers.withhold(slice(None), "suspended", record.guard.wording.about_halt(halt, fallback))
    return {"guard": record.pk, "sha256": record.file, "answers": answers.records()}


def suspensions(version: Version) -> list[tuple[datetime, datetime | None]]:
    """Each lasts until the version may answer again."""
    spans: list[tuple[datetime, datetime | None]] = []
    for moment, stage in version.stage_changes.order_by("pk").values_list("created_at", "to_stage"):
        if stage == Stage.SUSPENDED:
            spans.append((moment, None))
        elif stage in ANSWERING and spans and spans[-1][1] is None:
            spans[-1] = (spans[-1][0], moment)
    return spans
