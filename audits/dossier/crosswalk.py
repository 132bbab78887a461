"""From each clause of a framework to the evidence for it, or to the gap."""

from dataclasses import dataclass
from typing import Any

from audits.evidence import EvidenceItem, VersionEvidence
from audits.frameworks import Framework, FrameworkClause
from audits.models import Stance

# Never "compliant": that is for the reader to judge.
STATUSES = {"adverse": "Adverse", "gap": "Gap", "partial": "Partial", "evidence": "Evidence"}


@dataclass(frozen=True)
class CrosswalkRow:
    clause: FrameworkClause
    evidence: list[EvidenceItem]

    @property
    def status(self) -> str:
        stances = {item.stance for item in self.evidence}
        if Stance.AGAINST in stances:
            return "adverse"
        if not any(item.exists and not item.is_nil for item in self.evidence):
            return "partial" if stances == {Stance.CONTEXT} else "gap"
        return "evidence" if stances <= {Stance.SUPPORTS, Stance.CONTEXT} and not self.clause.elsewhere else "partial"


@dataclass(frozen=True)
class Crosswalk:
    framework: Framework
    rows: list[CrosswalkRow]

    @classmethod
    def of(cls, framework: Framework, evidence: VersionEvidence) -> "Crosswalk":
        return cls(framework, [CrosswalkRow(clause, evidence.on(clause.evidence)) for clause in framework.clauses])

    def clauses_at(self, status: str) -> list[str]:
        return [row.clause.id for row in self.rows if row.status == status]

    def as_data(self) -> dict[str, Any]:
        shown = ("topic", "title", "stance", "text")
        clauses = [
            row.clause.model_dump()
            | {"standing": row.status, "evidence": [{name: getattr(o, name) for name in shown} for o in row.evidence]}
            for row in self.rows
        ]
        return self.framework.model_dump(mode="json") | {"clauses": clauses}
