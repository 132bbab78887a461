"""A guard as the pages and the dossier show it."""

from dataclasses import dataclass

from registry.models import Version
from tenure.formats import counted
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
        return self.revision.trade_sentence

    @property
    def facts(self) -> list[tuple[str, str]]:
        record = self.revision
        sources = [("Source", record.origin)]
        if measured := record.measured:
            sources.append(
                ("Run on", f"{measured.dataset.kind_and_name}, {counted(measured.trades.cases or 0, 'case')}")
            )
        reason = [("Reason for the revision", record.reason)] if record.reason else []
        return [*describing.facts(record.guard.spec), *sources, *reason, ("SHA-256", record.file)]

    @property
    def tables(self) -> list[Listing]:
        return [*self.limit_tables, describing.wording_table(self.revision.guard.spec)]

    @property
    def charts(self) -> list[Chart]:
        trades = self.revision.trades
        return [describing.trade_chart(self.revision.guard.spec, trades)] if trades else []

    @property
    def limit_tables(self) -> list[Listing]:
        """What it withholds by the limits that it learned."""
        spec = self.revision.guard.spec
        return [table for table in (describing.regions_table(spec), describing.inputs_table(spec)) if table.rows]


def summary_of(version: Version) -> Summary | None:
    record = GuardRevision.in_force(version)
    return Summary(record) if record else None
