"""Whether a version may go live, and what stands in its way."""

import logging
from collections.abc import Collection, Iterator
from functools import cached_property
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
    gate_error = Kind("Tenure could not judge this. The server’s log has the cause.", key="error")
    changed_since_signed = Kind(
        "Since it was signed, this version has changed in its {parts}.", key="changed:{digest}", page="registry:history"
    )


class AbsentGate(Gate):
    """Stands in for one that the policy requires and nothing provides."""

    gate_absent = Kind("The policy requires this, but nothing installed can judge it.", key="absent")

    def __init__(self, key: str) -> None:
        self.key = self.title = key

    def obstacles(self, version: Version) -> Iterator[Concern]:
        yield self.gate_absent(version)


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


class GateStatus:
    """The gate is judged at once. What else a signer should know is found only if it is asked for."""

    inherited_from: Version | None = None
    # The version from which a change review could pass it on.
    could_inherit_from: Version | None = None

    def __init__(self, gate: Gate, version: Version, required: bool = True) -> None:
        self.gate = gate
        self.version = version
        self.required = required
        self.key = gate.key
        self.title = gate.title_for(version)
        self.obstacles = _obstacles(gate, version)
        if self.obstacles and gate.may_inherit(version):
            lineage = inherits_from(version)
            self.inherited_from = next((earlier for earlier in lineage if not _obstacles(gate, earlier)), None)
            if self.inherited_from:
                self.obstacles = []
            elif version.model.agreement_id and not lineage:
                self.could_inherit_from = version.predecessor()
        self.missing = {obstacle.key for obstacle in self.obstacles}
        waivers = version.waivers.filter(gate=gate.key).order_by("-expires_on") if self.missing else ()
        # One that is in date and covers every obstacle.
        self.waiver = next((each for each in waivers if not each.has_expired and self.missing <= {*each.covers}), None)

    @cached_property
    def cautions(self) -> list[str]:
        return [*self.gate.conditions(self.version), *self.gate.remarks(self.inherited_from or self.version)]

    @cached_property
    def unchecked(self) -> list[str]:
        return list(self.gate.unchecked(self.version))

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
    """Of every gate, or of those with these keys."""
    return list(_judged(version, only))


def blocking_gates(version: Version) -> Iterator[GateStatus]:
    """One at a time, so that asking whether there is any judges no more than it must."""
    return (each for each in _judged(version, None) if each.state == "blocked")


def _judged(version: Version, only: Collection[str] | None) -> Iterator[GateStatus]:
    known = gates()
    required = version.model.policy.required_evidence
    for key in dict.fromkeys([*known, *required]):
        if only is None or key in only:
            gate = known.get(key) or AbsentGate(key)
            yield GateStatus(gate, version, key in required or gate.binds(version))


def lapsing_waivers(version: Version) -> list[Waiver]:
    """For each gate, the longest waiver of something that is still missing."""
    waivers = list(version.waivers.order_by("-expires_on"))
    lapsing = []
    for each in gate_statuses(version, only={waiver.gate for waiver in waivers}) if waivers else ():
        # A gate that could not be judged is not shown to be met.
        unjudged = AnyGate.gate_error.key in each.missing
        own = (waiver for waiver in waivers if each.required and waiver.gate == each.key)
        lapsing += [waiver for waiver in own if unjudged or each.missing & waiver.covers.keys()][:1]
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
