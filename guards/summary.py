"""A guard as the pages and the dossier show it."""

from dataclasses import dataclass
from datetime import datetime

from registry.models import Version
from tenure.guard import describing
from tenure.results import Chart, Listing

from .models import GuardRevision


@dataclass(frozen=True)
class Summary:
    revision: GuardRevision

    @property
    def text(self) -> str:
        record = self.revision
        return f"Revision {record.number}. {record.signature or 'Not approved'}. {self.trade}"

    @property
    def trade(self) -> str:
        return describing.trade_sentence(self.revision.guard.spec)

    @property
    def facts(self) -> list[tuple[str, str]]:
        record = self.revision
        reason = [("Reason for the revision", record.reason)] if record.reason else []
        return [*describing.facts(record.guard.spec), ("Source", record.origin), *reason, ("SHA-256", record.file)]

    @property
    def tables(self) -> list[Listing]:
        spec = self.revision.guard.spec
        tables = (describing.regions_table(spec), describing.inputs_table(spec), describing.wording_table(spec))
        return [table for table in tables if table.rows]

    @property
    def charts(self) -> list[Chart]:
        return [describing.trade_chart(self.revision.guard.spec)]


def summary_of(version: Version, moment: datetime | None = None) -> Summary | None:
    """Of the guard that is in force, or that was at that moment. A signed one never changes."""
    approved = GuardRevision.approved(version)
    record = (approved.filter(signature__created_at__lte=moment) if moment else approved).first()
    return Summary(record) if record else None
