"""From each clause of a framework to the evidence for it, or to the gap."""

from dataclasses import dataclass
from typing import Any

from audits.evidence import Offer, Offers
from audits.frameworks import Clause, Framework
from audits.models import Stance

# Never "compliant": that is for the reader to judge.
STANDINGS = {"adverse": "Adverse", "gap": "Gap", "partial": "Partial", "evidence": "Evidence"}


@dataclass(frozen=True)
class Row:
    clause: Clause
    offers: list[Offer]

    @property
    def standing(self) -> str:
        stances = {offer.stance for offer in self.offers}
        if Stance.AGAINST in stances:
            return "adverse"
        if not any(offer.exists and not offer.is_nil for offer in self.offers):
            return "partial" if stances == {Stance.CONTEXT} else "gap"
        return "evidence" if stances <= {Stance.SUPPORTS, Stance.CONTEXT} and not self.clause.elsewhere else "partial"


@dataclass(frozen=True)
class Crosswalk:
    framework: Framework
    rows: list[Row]

    @classmethod
    def of(cls, framework: Framework, offers: Offers) -> "Crosswalk":
        return cls(framework, [Row(clause, offers.on(clause.evidence)) for clause in framework.clauses])

    def clauses_at(self, standing: str) -> list[str]:
        return [row.clause.id for row in self.rows if row.standing == standing]

    def as_data(self) -> dict[str, Any]:
        shown = ("topic", "title", "stance", "text")
        clauses = [
            row.clause.model_dump()
            | {"standing": row.standing, "evidence": [{name: getattr(o, name) for name in shown} for o in row.offers]}
            for row in self.rows
        ]
        return self.framework.model_dump(mode="json") | {"clauses": clauses}
