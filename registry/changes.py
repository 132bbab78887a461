"""A retrained version beside what its agreement allows and asks for."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypedDict

from tenure.formats import format_value
from tenure_core.models.governed import canonical_json, sha256

from . import observed
from .gates import gates, standing
from .models import Agreement, Version
from .models.agreements import CHANGES

# Without these, two empty training records would pass for the same model.
LEAST_RECORD = ("architecture", "training_data")


class Clause(TypedDict):
    asks: str
    # None where the records do not say.
    kept: bool | None
    found: str
    link: str


@dataclass(frozen=True)
class Comparison:
    predecessor: Version | None
    clauses: list[Clause]
    # Why the version cannot inherit.
    obstacles: list[str]
    make_up: str = ""

    @property
    def digest(self) -> str:
        return sha256(canonical_json([self.predecessor and self.predecessor.pk, self.clauses, self.make_up]))


def predecessor_of(version: Version) -> Version | None:
    """The newest earlier version that was approved."""
    earlier = version.model.versions.filter(number__lt=version.number)
    return next((each for each in earlier if each.approved_on or each.approved_before_tenure), None)


def compare(version: Version) -> Comparison:
    agreement, predecessor = version.model.agreement, predecessor_of(version)
    if agreement is None:
        return Comparison(predecessor, [], ["No retraining agreement is in force."])
    if predecessor is None:
        return Comparison(None, [], ["No earlier version was approved."])
    clauses = [*_changes(agreement, version, predecessor), *criteria_clauses(agreement, version)]
    obstacles = [f"{clause['asks']}: {clause['found']}" for clause in clauses if clause["kept"] is False]
    if not agreement.criteria and not agreement.other_criteria:
        obstacles.append("The agreement sets no acceptance criteria.")
    if all(standing(predecessor, gate).obstacles for gate in gates().values() if gate.inheritable):
        obstacles.append(f"Version {predecessor.number} has neither a signed audit nor an approved FMEA to pass on.")
    return Comparison(predecessor, clauses, obstacles, observed.make_up_digest(version, predecessor))


def criteria_clauses(agreement: Agreement, version: Version) -> Iterator[Clause]:
    for limit in agreement.acceptance:
        reading = observed.validation(version, limit.measure)
        if reading is None or reading.metric.value is None:
            found = "It has not been measured on held-out cases. Run the diagnostics."
            yield Clause(asks=str(limit), kept=False, found=found, link="")
        else:
            found = f"It is {format_value(reading.metric)}."
            yield Clause(asks=str(limit), kept=limit.allows(reading.metric.value), found=found, link=reading.link)


def _changes(agreement: Agreement, version: Version, predecessor: Version) -> Iterator[Clause]:
    new, old = observed.make_up(version), observed.make_up(predecessor)
    for name, label in CHANGES.items():
        allowed, now, before = name in agreement.allowed_changes, new.get(name, ""), old.get(name, "")
        asks = f"{label} {'may change' if allowed else 'must stay the same'}"
        if name in LEAST_RECORD and not (now and before):
            blank = predecessor if now else version
            found = f"Version {blank.number} does not record it."
            yield Clause(asks=asks, kept=False, found=found, link=blank.url("registry:record"))
        elif now != before:
            found = f"Changed from “{before or 'not recorded'}” to “{now or 'not recorded'}”."
            yield Clause(asks=asks, kept=allowed, found=found, link="")
        elif now:
            yield Clause(asks=asks, kept=True, found="The same.", link="")
        elif not allowed:
            yield Clause(asks=asks, kept=None, found="Neither version records it, so the reviewer must ask.", link="")
