"""What guards give to the registry and to monitoring."""

from collections.abc import Iterator

from registry.hooks import Card, Gate, Section
from registry.models import Concern, Kind, Version
from tenure.checks.withheld import InForce, Withheld
from tenure.errors import Refused
from tenure.methods import Method

from .concerns import outdated
from .models import GuardRevision
from .services import GATE
from .serving import suspensions
from .summary import summary_of


class Guards(Section):
    label = "Guard"
    url_name = "guards:tab"

    def cards(self, version: Version) -> Iterator[Card]:
        if summary := summary_of(version):
            yield Card("guards/card.html", {"guard_summary": summary})


class ApprovedGuard(Gate):
    """Not inheritable: a guard describes one fitted model's errors."""

    key = GATE
    title = "Approved guard"

    no_approved_guard = Kind("No guard of this version is approved.", key="guard", page="guards:tab")

    def binds(self, version: Version) -> bool:
        """A guarded version gives way to an unguarded one only by a waiver."""
        has_own = GuardRevision.objects.filter(version=version, discarded=False).exists()
        return has_own or GuardRevision.before(version) is not None

    def obstacles(self, version: Version) -> Iterator[Concern]:
        if record := GuardRevision.in_force(version):
            yield from outdated(record)
        else:
            yield self.no_approved_guard(version)


def equip_check(version: Version, method: Method) -> Method:
    if not isinstance(method, Withheld):
        return method
    if (record := GuardRevision.in_force(version)) is None:
        raise Refused("It needs an approved guard.")
    return method.under(InForce(record.guard, f"{record.citation} was applied to every row.", suspensions(version)))
