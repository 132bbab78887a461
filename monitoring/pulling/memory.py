"""What pulls have taken, and what has become of it since."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from enum import Enum, auto
from functools import cached_property

import numpy as np
from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet

from monitoring.locations import load_locations
from monitoring.locations.files import offering_again
from monitoring.models import Dataset, Feed, Source, Taking
from registry.models import PredictiveModel
from tenure.errors import Refused
from tenure.schema import Schema
from tenure_core import files
from tenure_core.models import Entry

from .digests import Digests, digest_of_name, packed, unpacked
from .rows import open_rows, own_times, placing_times


class Fate(Enum):
    IN_USE = auto()
    # Another version of the model took them from the same location, and they are its own.
    THEIRS = auto()
    WITHDRAWN = auto()
    ERASED = auto()
    PURGED = auto()


@dataclass
class Remembered:
    taking: Taking
    fate: Fate
    schema: Schema

    @cached_property
    def rows(self) -> np.ndarray:
        return unpacked(self.taking.rows)

    @cached_property
    def cases(self) -> np.ndarray:
        return unpacked(self.taking.cases)

    @cached_property
    def marks(self) -> np.ndarray:
        return unpacked(self.taking.marks)

    def is_marked_by(self, names: list[str]) -> bool:
        return bool(names) and self.taking.marked_by == names


class Layouts:
    """Each version's columns, as they were at any revision of its feed."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int], Schema] = {}

    def of(self, taking: Taking) -> Schema:
        key = (taking.source.version_id, taking.feed_revision)
        if key not in self._known:
            feed = Feed.objects.get(version=taking.source.version_id)
            layout = feed.layout
            if feed.revision != taking.feed_revision:
                states = (entry.state for entry in Entry.objects.about(feed))
                layout = next(state["layout"] for state in states if state["revision"] == taking.feed_revision)
            self._known[key] = Schema.from_stored(layout)
        return self._known[key]


def takings_of(model: PredictiveModel | int, kind: str) -> QuerySet[Taking]:
    takings = Taking.objects.filter(source__version__model=model, dataset__kind=kind)
    return takings.select_related("source", "dataset").defer("source__position", "dataset__days").order_by("pk")


def first_and_last(times: np.ndarray) -> tuple[datetime, datetime]:
    return times.min().astype(datetime).replace(tzinfo=UTC), times.max().astype(datetime).replace(tzinfo=UTC)


def describe(taking: Taking, digests: Digests, times: np.ndarray, taken: np.ndarray) -> Taking:
    """Fills in a taking of some of a file's rows."""
    taking.held = len(digests.rows)
    taking.held_sum = int(digests.running_sum[-1])
    taking.first_at, taking.last_at = first_and_last(times[taken] if taken.any() else times)
    taking.rows = packed(digests.rows[taken])
    taking.cases = packed(digests.cases[taken])
    if taking.marked_by:
        taking.marks = packed(digests.marks(taking.marked_by)[taken])
    return taking


def remember_stored_files(model: PredictiveModel) -> None:
    """Those that were pulled before Tenure kept digests, or that a change of columns took in again."""
    pulled = Dataset.objects.filter(version__model=model, erased_at=None).exclude(source=None)
    for dataset in without_taking(pulled).select_related("source").order_by("pk"):
        remember(dataset)


def remember(dataset: Dataset) -> Taking | None:
    """None if it was uploaded, or if its rows can no longer be read."""
    if (taking := Taking.objects.filter(dataset=dataset).first()) or dataset.source is None:
        return taking
    if _readings_of(dataset).filter(pk__gt=dataset.pk).exists():
        return None
    if taking := Taking.objects.filter(dataset__in=_readings_of(dataset), is_released=False).first():
        taking.dataset = dataset
        taking.save(update_fields=["dataset"])
        return taking
    feed = Feed.objects.get(version=dataset.version_id)
    try:
        raw = open_rows(files.path(dataset.original), dataset.name, feed.schema)
    except (Refused, FileNotFoundError):
        return None
    taking = Taking(source=dataset.source, dataset=dataset, feed_revision=feed.revision)
    taking.name = digest_of_name(dataset.name)
    taking.content = dataset.original
    with suppress(Refused, KeyError):
        taking.marked_by = load_locations(settings.TENURE_SOURCES)[dataset.source.location].marked_by
    if len(raw.matching(taking.marked_by)) < len(set(taking.marked_by)):
        taking.marked_by = []
    watermark = next(iter(taking.marked_by), "")
    times = placing_times(raw, feed.schema, own_times(raw, feed.schema), watermark, dataset.created_at)
    describe(taking, Digests(raw, feed.schema), times, np.ones(raw.rows, bool))
    # Another of the model's sources may be doing the same.
    Taking.objects.bulk_create([taking], ignore_conflicts=True)
    return Taking.objects.get(dataset=dataset)


def keep_only_digests(dataset: Dataset) -> None:
    """Just before its rows are destroyed. An id could be guessed from its digest alone, so those go too."""
    if taking := remember(dataset):
        Taking.objects.filter(pk=taking.pk).update(cases="")


def offer_corrections_again(dataset: Dataset) -> None:
    """A later file that corrected it gave only the rows that differed. Its others are needed now."""
    if (taking := Taking.objects.filter(dataset=dataset, is_released=False).first()) is None:
        return
    later = Taking.objects.filter(source__version=dataset.version_id, source__holds=dataset.kind, pk__gt=taking.pk)
    cases = unpacked(taking.cases)
    names = {taking.name}
    for name, theirs in later.values_list("name", "cases").iterator():
        if np.isin(unpacked(theirs), cases).any():
            names.add(name)
    for source in Source.objects.filter(version=dataset.version_id, holds=dataset.kind):
        position = offering_again(source.position, lambda name: digest_of_name(name) in names)
        Source.objects.filter(pk=source.pk).update(position=position)


def other_holders(dataset: Dataset) -> list[Dataset]:
    """The model's other pulled files that hold any of its rows, or another state of them. Ask before it is erased."""
    model = dataset.version.model
    remember_stored_files(model)
    if (taking := Taking.objects.filter(dataset=dataset).first()) is None:
        return []
    rows = unpacked(taking.rows)
    cases = unpacked(taking.cases)
    others = takings_of(model, dataset.kind).filter(dataset__erased_at=None).exclude(pk=taking.pk)
    return [
        other.dataset
        for other in others.iterator()
        if other.dataset and (np.isin(unpacked(other.rows), rows).any() or np.isin(unpacked(other.cases), cases).any())
    ]


def _readings_of(dataset: Dataset) -> QuerySet[Dataset]:
    """The same file under other columns. It keeps its bytes and its time of arrival."""
    alike = {name: getattr(dataset, name) for name in ("version_id", "kind", "original", "created_at")}
    return Dataset.objects.filter(**alike).exclude(pk=dataset.pk)


def without_taking(datasets: QuerySet[Dataset]) -> QuerySet[Dataset]:
    alike = {name: OuterRef(name) for name in ("version", "kind", "original", "created_at")}
    is_read_again = Exists(Dataset.objects.filter(pk__gt=OuterRef("pk"), **alike))
    return datasets.exclude(Exists(Taking.objects.filter(dataset=OuterRef("pk")))).exclude(is_read_again)
