"""What the ledger has heard of a check since conclusions were last drawn, so that a day costs only its own work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Q

from monitoring.models import Check, Feed, Run
from registry.models import Agreement, Countersignature, RetrainingTask, StageChange, Version
from tenure_core.hooks import Hook
from tenure_core.ledger.write import Write
from tenure_core.models import Entry, Governed


@dataclass(frozen=True)
class CheckChange:
    check: Check
    # Those that were recorded, replaced, made void or reinstated.
    runs: set[int]
    # Whether its settings, the agreement or the version's stage changed.
    has_new_terms: bool

    def includes(self, record: Governed) -> bool:
        return Entry.objects.about(record).filter(sequence__gt=self.check.concluded_through).exists()


class Triggers(NamedTuple):
    """What opens retraining tasks from results."""

    # Returns the tasks that became void.
    follow: Callable[[Write, Version, Feed | None, Sequence[CheckChange]], list[RetrainingTask]]
    calls_for: Callable[[RetrainingTask, Run], bool]


TRIGGERS = Hook[Triggers]()


def changes_since_concluded(version: Version, checks: Sequence[Check]) -> list[CheckChange]:
    """Empty if nothing at all has happened to the model."""
    last = _last_entry(version)
    return [_change(check) for check in checks if check.concluded_through < last]


def _change(check: Check) -> CheckChange:
    entries = Entry.objects.filter(subject_id=check.version.model_id, sequence__gt=check.concluded_through).order_by()
    runs = check.runs.filter(pk__in=entries.of_kind(Run).values("record_id")).order_by()
    terms = Q(record_type__in=[kind.record_name for kind in (Agreement, Countersignature, StageChange)])
    terms |= Q(record_type=Check.record_name, record_id=check.pk)
    return CheckChange(check, set(runs.values_list("pk", flat=True)), entries.filter(terms).exists())


def mark_concluded(version: Version, checks: Sequence[Check]) -> None:
    Check.objects.filter(pk__in=[check.pk for check in checks]).update(concluded_through=_last_entry(version))


def _last_entry(version: Version) -> int:
    return Entry.objects.filter(subject_id=version.model_id).values_list("sequence", flat=True).first() or 0
