"""Every kind of fault. To add one, write its class and list it here, or install it as a plugin."""

from tenure.checks.catalogue import CHECKS
from tenure.drills.fault import Fault
from tenure.drills.faults.columns import (
    BrokenCorrelation,
    ColumnMissing,
    NewLevel,
    PopulationMix,
    Shift,
    StuckValue,
    SwappedColumns,
    UnitChange,
    ValuesMissing,
)
from tenure.drills.faults.feed import Duplicates, FeedStops, VolumeDrops
from tenure.drills.faults.outcomes import OutcomeRate, OutcomeRelation
from tenure.errors import Refused
from tenure.plugins import Catalogue, require_attributes

_KINDS: tuple[type[Fault], ...] = (
    FeedStops,
    VolumeDrops,
    ColumnMissing,
    ValuesMissing,
    UnitChange,
    StuckValue,
    Shift,
    NewLevel,
    SwappedColumns,
    Duplicates,
    BrokenCorrelation,
    PopulationMix,
    OutcomeRate,
    OutcomeRelation,
)


def _vet(kind: type[Fault]) -> None:
    require_attributes(kind, "wording", "caught_by")
    # Pages print it, which fails if its wording has an unknown placeholder.
    str(kind(kind.usual_size))
    for key, limits in kind.caught_by.items():
        if key not in CHECKS:
            raise Refused(f"It is caught by {key}, and there is no such check.")
        if unknown := set(limits) - CHECKS[key].model_fields.keys():
            raise Refused(f"The check {key} has no parameter {min(unknown)}.")


FAULTS = Catalogue[Fault]("tenure.faults", Fault, _KINDS, _vet)
