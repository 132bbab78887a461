"""Whether a version may go live, and what stands in its way."""

import logging
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from registry.hooks import GATES, Gate
from registry.inventory.concerns import IncompleteRecord
from registry.inventory.configuration import changed_since_signed, inherits_from
from registry.models import Concern, Finding, Kind, Version, Waiver
from tenure_core.dates import show_day
from tenure_core.models.governed import fingerprint
from tenure_core.quoting import joined

logger = logging.getLogger(__name__)


class AnyGate:
    gate_absent = Kind("The policy requires this, but nothing installed can judge it.", key="absent")
    gate_error = Kind("Tenure could not judge this. The server’s log has the cause.", key="error")
    changed_since_signed = Kind(
        "Since it was signed, this version has changed in its {parts}.", key="changed:{digest}", page="registry:history"
    )


class StatedUse(Gate):
    key = "record"
    title = "Stated purpose and risk tier"
    optional = False

    def obstacles(self, version: Version) -> Iterator[Concern]:
        return (each.seen_from(version) for each in IncompleteRecord().of_model(version.model))


class NoBlockingFinding(Gate):
    key = "findings"
    title = "No blocking finding"
    optional = False

    finding_blocks = Kind("“{record:title}” is open and of high severity.", key="finding:{record.pk}")
    # A later failure joins the same finding, and must not pass under the waiver of an earlier one.
    alarm_blocks = Kind("{record.heading}: {record.text}", key="alarm:{record.pk}")

    def obstacles(self, version: Version) -> Iterator[Concern]:
        # A retrained version is often the answer to its predecessor's findings, so only its own count.
        for finding in Finding.objects.filter(version=version, closed_at=None).order_by("pk"):
            if finding.blocks_release:
                yield self.finding_blocks(version, finding)
                if alarm := finding.latest_alarm:
                    yield self.alarm_blocks(version, alarm, link=alarm.link)


@dataclass(frozen=True)
class GateStatus:
    key: str
    title: str
    required: bool
    obstacles: list[Concern]
    # One that is in date and covers every obstacle.
    waiver: Waiver | None = None
    inherited_from: Version | None = None
    # The version from which a change review could pass it on.
    could_inherit_from: Version | None = None
    # The gate's own remarks.
    cautions: Sequence[str] = ()
    unchecked: Sequence[str] = ()

    @property
    def state(self) -> str:
        if not self.obstacles:
            return "passed"
        return "not_required" if not self.required else "waived" if self.waiver else "blocked"

    @property
    def cautioned(self) -> bool:
        """Whether it is passed on less than full evidence, and so is not drawn green."""
        return self.state == "passed" and bool(self.cautions)

    @property
    def remarks(self) -> list[str]:
        unchecked = [" ".join(["Not checked.", *self.unchecked])] if self.unchecked else []
        return [*self.grounds, *self.cautions, *unchecked]

    @property
    def grounds(self) -> list[str]:
        """Why it lets the version through without evidence of its own."""
        if self.inherited_from:
            return [f"Inherited from version {self.inherited_from.number} by a signed change review."]
        if self.waiver and self.state == "waived":
            until = show_day(self.waiver.expires_on)
            return [joined(f"{self.waiver.signature}, until {until}: ", self.waiver.why)]
        return []

    def recorded(self) -> dict[str, Any]:
        said = [*(obstacle.text for obstacle in self.obstacles), *self.remarks]
        recorded = {"key": self.key, "title": self.title, "state": self.state, "text": joined(*said, by=" ")}
        return recorded | {"cautioned": True} if self.cautioned else recorded


def fingerprint_of_gates(*statuses: GateStatus) -> str:
    return fingerprint([each.recorded() for each in statuses])


def gates() -> dict[str, Gate]:
    """The two that no policy can do without are not left to a hook either."""
    return {gate.key: gate for gate in (StatedUse(), *GATES, NoBlockingFinding())}


def inheritable_gates() -> list[Gate]:
    return [gate for gate in gates().values() if gate.inheritable]


def gate_statuses(version: Version, only: Collection[str] | None = None) -> list[GateStatus]:
    """Of every gate, or of those with these keys, with all that a signer should know."""
    known, said = gates(), []
    for each in bare_gate_statuses(version, only):
        if gate := known.get(each.key):
            cautions = [*gate.conditions(version), *gate.remarks(each.inherited_from or version)]
            each = replace(each, cautions=cautions, unchecked=list(gate.unchecked(version)))
        said.append(each)
    return said


def bare_gate_statuses(version: Version, only: Collection[str] | None = None) -> Iterator[GateStatus]:
    """Without cautions. A gate that the policy requires blocks also when nothing provides it."""
    known = gates()
    required = version.model.policy.required_evidence
    for key in dict.fromkeys([*known, *required]):
        if only is not None and key not in only:
            continue
        if gate := known.get(key):
            yield gate_status(version, gate, key in required or gate.binds(version))
        else:
            yield _waived(version, key, key, True, [AnyGate.gate_absent(version)])


def gate_status(version: Version, gate: Gate, required: bool = True) -> GateStatus:
    title, obstacles = gate.title_for(version), _obstacles(gate, version)
    if not (obstacles and gate.may_inherit(version)):
        return _waived(version, gate.key, title, required, obstacles)
    lineage = inherits_from(version)
    for earlier in lineage:
        if not _obstacles(gate, earlier):
            return GateStatus(gate.key, title, required, [], inherited_from=earlier)
    candidate = version.predecessor() if version.model.agreement_id and not lineage else None
    return replace(_waived(version, gate.key, title, required, obstacles), could_inherit_from=candidate)


def lapsing_waivers(version: Version) -> list[Waiver]:
    """For each gate, the longest waiver of something that is still missing."""
    waivers = list(version.waivers.order_by("-expires_on"))
    lapsing = []
    for each in bare_gate_statuses(version, only={waiver.gate for waiver in waivers}) if waivers else ():
        missing = {obstacle.key for obstacle in each.obstacles} if each.required else set()
        # A gate that could not be judged is not shown to be met.
        unjudged = AnyGate.gate_error.key in missing
        own = (waiver for waiver in waivers if waiver.gate == each.key)
        lapsing += [waiver for waiver in own if unjudged or missing & waiver.covers.keys()][:1]
    return lapsing


def _obstacles(gate: Gate, version: Version) -> list[Concern]:
    try:
        return list(gate.obstacles(version)) or list(_outdated(gate, version))
    except Exception:
        logger.exception("The gate %s could not judge version %s", gate.key, version.pk)
        return [AnyGate.gate_error(version)]


def outdated_evidence(version: Version) -> list[str]:
    """Signed evidence that describes the version as it no longer is."""
    inheritable = inheritable_gates()
    said = [f"{gate.title_for(version)}: {each.text}" for gate in inheritable for each in _outdated(gate, version)]
    has_lapsed = version.change_reviews.exists() and not inherits_from(version)
    if has_lapsed and any(_obstacles(gate, version) for gate in inheritable):
        said.append("The change review no longer holds: a version has changed since.")
    return said


def _outdated(gate: Gate, version: Version) -> Iterator[Concern]:
    if gate.inheritable and (changed := changed_since_signed(version, gate.key)):
        parts = ", ".join(name.replace("_", " ") for name in changed)
        yield AnyGate.changed_since_signed(version, parts=parts, digest=fingerprint(changed))


def _waived(version: Version, key: str, title: str, required: bool, obstacles: list[Concern]) -> GateStatus:
    missing = {obstacle.key for obstacle in obstacles}
    waivers = version.waivers.filter(gate=key).order_by("-expires_on") if missing else ()
    covering = (waiver for waiver in waivers if not waiver.has_expired and missing <= waiver.covers.keys())
    return GateStatus(key, title, required, obstacles, next(covering, None))
