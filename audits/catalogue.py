"""Tenure's checklists together with the organisation's own, and which of them a model must be audited against."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

from django.db.models import Max
from django.http import Http404

from .datafiles import read_shipped
from .models import ChecklistEdition, ChecklistUse
from .questions import DEFAULT_CHECKLIST, Checklist


@dataclass(frozen=True)
class ListedChecklist:
    checklist: Checklist
    use: ChecklistUse
    # None for one of Tenure's.
    own: ChecklistEdition | None


@cache
def shipped() -> dict[tuple[str, int], Checklist]:
    loaded = (read_shipped(Checklist, file) for file in Path(__file__).with_name("checklists").glob("*.toml"))
    return {(checklist.id, checklist.edition): checklist for checklist in loaded}


def edition_of(key: str, edition: int) -> Checklist:
    return shipped().get((key, edition)) or ChecklistEdition.objects.get(key=key, edition=edition).checklist


def catalogue() -> dict[str, ListedChecklist]:
    """The newest edition of each."""
    uses = ChecklistUse.by_key()
    by_order = sorted(shipped(), key=lambda each: (each[0] != DEFAULT_CHECKLIST, each))
    newest = ChecklistEdition.objects.order_by().values("key").annotate(newest=Max("pk")).values("newest")
    own = ChecklistEdition.objects.filter(pk__in=newest).order_by("key").select_related("saved_by")
    found = [*((shipped()[each], None) for each in by_order), *((each.checklist, each) for each in own)]
    return {
        checklist.id: ListedChecklist(checklist, uses.get(checklist.id) or ChecklistUse(key=checklist.id), edition)
        for checklist, edition in found
    }


def listed_or_404(key: str) -> ListedChecklist:
    if found := catalogue().get(key):
        return found
    raise Http404
