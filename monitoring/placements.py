"""A version's batches without times and their places, as pages and the API tell of them."""

from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from tenure.period_labels import Doubt, Span, read_label
from tenure_core import clock

from .models import Dataset, Run, Taking
from .placing import Basis, Place, places_among
from .replacements import SOON, BatchHistory, ReplacementEvidence

# In a list to choose from. The Data tab leads to any other.
MOST_OFFERED = 60
EVIDENCE_IN_WORDS = {
    ReplacementEvidence.STATED: "as was stated",
    ReplacementEvidence.IDS: "which was withdrawn and has mostly the same ids",
    ReplacementEvidence.ROWS: "which was withdrawn and has mostly the same rows",
    ReplacementEvidence.LABEL: "which was withdrawn and has the same period",
    ReplacementEvidence.NAME: "which was withdrawn and has the same name",
}


class Placement(NamedTuple):
    batch: Dataset
    place: Place

    @property
    def why(self) -> str:
        covers = self.batch.covers
        basis = self.place.basis
        if basis == Basis.PERIOD:
            return "Placed by the period that it covers."
        if basis == Basis.LATEST_PERIOD:
            return f"“{covers}” has no year, so it is placed in the latest such period."
        if basis == Basis.FILE_NAME:
            return "Placed by the date in its name."
        if basis == Basis.REPLACEMENT and (replacement := self.place.replacement):
            return f"It takes the place of {replacement.old}, {EVIDENCE_IN_WORDS[replacement.evidence]}."
        if not covers:
            return "Placed by its arrival, since no period was given."
        doubt = read_label(covers)
        return f"Placed by its arrival, since “{covers}” {doubt if isinstance(doubt, Doubt) else 'had not begun'}."

    @property
    def in_words(self) -> str:
        return f"{'Period' if self.place.span else 'Date'}: {self.place.when}. {self.why}"


class Placements:
    def __init__(self, version_id: int) -> None:
        self.version_id = version_id

    @cached_property
    def _batches(self) -> list[Dataset]:
        return list(Dataset.without_times(self.version_id).order_by("-created_at", "-pk"))

    @cached_property
    def _places(self) -> dict[int, Place]:
        return places_among(self._batches)

    def of(self, dataset: Dataset) -> Placement | None:
        return Placement(dataset, self._places[dataset.pk]) if dataset.is_placed else None

    def during(self, span: Span) -> list[int]:
        """The ids of the batches that are placed in it."""
        return [pk for pk, place in self._places.items() if span.overlaps(place.span or _day_of(place.arrived_at))]

    def is_behind(self, batch: Dataset) -> bool:
        """Whether a batch in use stands after it."""
        own = self._places[batch.pk].order
        return any(self._places[each.pk].order > own for each in self._batches if not each.withdrawn_at)

    @cached_property
    def vacant(self) -> list[Dataset]:
        """The withdrawn batches whose places nothing has taken, newest first."""
        taken = {each.replacement.old.pk for each in self._places.values() if each.replacement}
        # Rows that went to another version leave no gap.
        moved = Taking.objects.filter(
            is_released=True, dataset__in=[each for each in self._batches if each.withdrawn_at]
        )
        taken.update(moved.values_list("dataset", flat=True))
        filled = {self._places[each.pk].span for each in self._batches if not each.withdrawn_at} - {None}
        left = (
            each for each in reversed(BatchHistory(self._batches).batches) if each.withdrawn_at and each.pk not in taken
        )
        return [each for each in left if self._places[each.pk].span not in filled]

    @property
    def lately_vacated(self) -> list[Dataset]:
        since = clock.now() - SOON
        return [each for each in self.vacant if each.withdrawn_at and each.withdrawn_at > since]

    def replaceable(self, chosen: str, before: datetime | None = None) -> dict[Dataset, Place]:
        """To choose from. The one whose id is `chosen` is among them, however old."""
        in_use = [each for each in self._batches if not each.withdrawn_at]
        earlier = [each for each in self.vacant + in_use if before is None or each.created_at < before]
        offered = earlier[:MOST_OFFERED] + [each for each in self._batches if str(each.pk) == chosen]
        return {each: self._places[each.pk] for each in offered}


def _day_of(moment: datetime) -> Span:
    return Span(clock.day_of(moment), clock.day_of(moment))


def placement_of(run: Run) -> Placement | None:
    """That of the batch which a current run judged, if that has no times."""
    unit, _, batch_id = run.period_key.partition(":")
    if unit != "batch" or run.state != Run.State.CURRENT:
        return None
    batch = Dataset.objects.get(pk=batch_id)
    return Placements(batch.version_id).of(batch)
