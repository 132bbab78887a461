from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from audits.models import Stance
from audits.models.exhibits import offer_id
from diagnostics.models import Assessment, Setup
from fmea.models import Worksheet
from fmea.queries import worksheet_for
from fmea.status.records import WorksheetStatus
from fmea.status.worksheets import worksheet_status
from guards.models import GuardRevision
from monitoring.models import Check, Run
from monitoring.unchecked import checks_with_latest_run
from registry.models import Version
from tenure_core.models import Governed, Signed

# The version's page for each part of a dossier.
PAGES = {
    "inventory": "registry:record",
    "audits": "audits:tab",
    "fmea": "fmea:tab",
    "diagnostics": "diagnostics:tab",
    "guard": "guards:tab",
    "approvals": "registry:release",
    "agreement": "retraining:tab",
    "monitoring": "monitoring:tab",
    "findings": "registry:findings",
    "reviews": "registry:decisions",
    "retirement": "registry:decisions",
    "history": "registry:history",
}


class EvidenceItem(NamedTuple):
    stance: Stance
    # What a person typed comes in by `quoting.quote`, so that a pin keeps no copy of it.
    text: str
    record: Governed | None = None
    # Where the page of the topic's section is not exact enough.
    link: str = ""
    # And likewise its label.
    title: str = ""
    # It says only that there was nothing to record, such as no incident.
    is_nil: bool = False
    # `VersionEvidence` fills these in.
    topic: str = ""
    section: str = ""

    @property
    def id(self) -> str:
        """Changes with the evidence, so that what is pinned is what the auditor read."""
        return offer_id(self.topic, self.title, self.text, self.stance, self.link)

    @property
    def exists(self) -> bool:
        return self.stance not in (Stance.MISSING, Stance.NONE)


class Holdings:
    """What several topics read."""

    def __init__(self, version: Version) -> None:
        self.version = version
        self.model = version.model

    @cached_property
    def assessments(self) -> list[Assessment]:
        """Those made with a model file that has since been replaced say nothing of this one."""
        model_file = Setup.of(self.version).model_file
        return [each for each in Assessment.latest_of_each(self.version) if each.model_file in ("", model_file)]

    @cached_property
    def checks(self) -> list[tuple[Check, Run | None]]:
        return [(check, run) for check, run in checks_with_latest_run(self.version) if check.enabled]

    @cached_property
    def worksheet(self) -> Worksheet | None:
        return worksheet_for(self.version)

    @cached_property
    def sheet(self) -> WorksheetStatus | None:
        return worksheet_status(self.worksheet, self.version) if self.worksheet else None

    @cached_property
    def guard(self) -> GuardRevision | None:
        return GuardRevision.in_force(self.version)


def stance_of(is_adverse: object, is_doubtful: object) -> Stance:
    if is_adverse:
        return Stance.AGAINST
    return Stance.MIXED if is_doubtful else Stance.SUPPORTS


def is_self_approved(record: Signed) -> bool:
    return bool(record.signature and record.signature.self_approved)


class Topic(NamedTuple):
    label: str
    # The part of a dossier that sets it out.
    section: str
    find: Callable[[Holdings], Iterable[EvidenceItem]]
