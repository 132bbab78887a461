"""Tells a change of a version's columns from the withdrawals and the new reference by which Tenure carries it out."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from registry.models import Version
from tenure.schema import Schema
from tenure_core.models import Entry

from .column_words import columns_in_words
from .models import Baseline, Dataset, Feed


@dataclass(frozen=True)
class ColumnChange:
    # The same reference, read again. It says when, by whom and why.
    baseline: Baseline
    # The ids of the files that were set aside.
    files: set[int]

    @property
    def differences(self) -> list[str]:
        """Each column or setting that changed, with what it was and what it became."""
        done = Entry.objects.about(self.baseline).earliest("sequence")
        feed = Feed.objects.get(version=self.baseline.version_id)
        around = Entry.objects.about(feed).filter(sequence__lt=done.sequence).order_by("-sequence")[:2]
        after, before = (columns_in_words(Schema.from_stored(each.state["layout"])) for each in around)
        return [
            f"{name}: {before.get(name, 'none')} → {after.get(name, 'none')}"
            for name in after | before
            if before.get(name) != after.get(name)
        ]


def column_changes(version: Version) -> list[ColumnChange]:
    """Oldest first."""
    copies = Dataset.objects.filter(version=version).filter(Exists(_alike().filter(pk__lt=OuterRef("pk"))))
    baselines = Baseline.objects.filter(dataset__in=copies).select_related("dataset", "set_by").order_by("pk")
    changes: dict[int, ColumnChange] = {}
    for baseline in baselines:
        # Choosing that reference once more, later, is no change of columns.
        if baseline.dataset_id not in changes:
            taken = {pk for change in changes.values() for pk in change.files}
            changes[baseline.dataset_id] = ColumnChange(baseline, _set_aside_for(baseline, taken))
    return list(changes.values())


def files_read_again(version: Version) -> set[int]:
    """The ids of those that count as withdrawn only because the columns changed."""
    return {pk for change in column_changes(version) for pk in change.files}


def first_withdrawn(withdrawn: Iterable[Dataset], used: Callable[[int], bool]) -> int | None:
    """The id of the file that made a result void. `used` says whether the result rests on the file with an id."""
    own = sorted((each.withdrawn_at, each.pk) for each in withdrawn if each.withdrawn_at and used(each.pk))
    return own[0][1] if own else None


def _set_aside_for(baseline: Baseline, taken: set[int]) -> set[int]:
    """Those withdrawn together with the reference: the files that were read again, and any earlier references."""
    again = baseline.dataset
    earlier = Dataset.objects.filter(version=again.version_id, withdrawn_at__lte=baseline.created_at)
    first = earlier.filter(kind=again.kind, original=again.original, created_at=again.created_at, pk__lt=again.pk)[0]
    together = earlier.filter(withdrawal_reason=first.withdrawal_reason).exclude(pk__in=taken)
    together = together.filter(Q(kind=Dataset.Kind.REFERENCE) | Exists(_alike().filter(pk__gt=OuterRef("pk"))))
    return set(together.values_list("pk", flat=True))


def _alike() -> QuerySet[Dataset]:
    """A file that was read again keeps its bytes and its time of arrival, as no upload can."""
    return Dataset.objects.filter(**{name: OuterRef(name) for name in ("version", "kind", "original", "created_at")})
