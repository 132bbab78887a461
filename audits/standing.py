"""Which signed audits speak for a version, and which it still lacks."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from registry.models import Version
from registry.observed import changed_since_signed, inherits_from

from .checklists.catalogue import catalogue
from .models import Audit, ChecklistUse


class Lack(NamedTuple):
    checklist: str
    why: str
    text: str


def signed_audits(version: Version, inherited: bool = True) -> dict[str, Audit]:
    """The newest of each checklist. The version's own come before those that it inherits."""
    found: dict[str, Audit] = {}
    for each in [version, *(inherits_from(version) if inherited else ())]:
        for audit in Audit.objects.filter(version=each).exclude(signature=None).select_related("signature"):
            found.setdefault(audit.checklist_id, audit)
    return found


def audits_for_the_gate(version: Version) -> dict[str, Audit]:
    """The registry judges a version that inherits every audit. One with some of its own may inherit the rest."""
    own = signed_audits(version, inherited=False)
    if own.keys().isdisjoint(ChecklistUse.required_of(version.model)):
        return own
    inherited = signed_audits(version).items()
    return {key: each for key, each in inherited if not changed_since_signed(each.version, each.snapshot_key)} | own


def lacks(version: Version, signed: Mapping[str, Audit]) -> Iterator[Lack]:
    """Where no checklist is required of the model, any one will do."""
    required, tier = ChecklistUse.required_of(version.model), version.model.tier
    if not required and not signed:
        yield Lack("", "unsigned", "There is no signed audit.")
    for key in required:
        if key not in signed:
            against = f" against “{catalogue()[key].checklist.subject}”" if signed or len(required) > 1 else ""
            yield Lack(key, "unsigned", f"There is no signed audit{against}.")
        elif (audit := signed[key]).is_too_shallow_for(tier):
            depths = f"the depth for {audit.tier} risk, and the model now needs that for {tier or 'high'} risk"
            yield Lack(key, "shallow", f"“{audit}” was made at {depths}.")


def is_wholly_current(version: Version) -> bool:
    """Whether every audit that the gate relies on describes the version as it is now."""
    signed, required = signed_audits(version, inherited=False), ChecklistUse.required_of(version.model)
    relied_on = [audit for key, audit in signed.items() if key in required]
    return not any(changed_since_signed(version, audit.snapshot_key) for audit in relied_on)
