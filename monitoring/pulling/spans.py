"""Whose predictions a location holds, and when. Each source's span ends where the next version's begins.

The end is derived and never stored, so that two spans can neither overlap nor leave a gap.
"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from monitoring.models import Dataset, Feed, Source, Taking
from registry.models import Version
from tenure.tables.table import numpy_time
from tenure_core import clock
from tenure_core.dates import show_time


@dataclass(frozen=True)
class SourceSpan:
    source: Source
    # None where it has no such bound.
    starts_at: datetime | None
    ends_at: datetime | None = None
    # The version that takes the rows from the end on.
    successor: Version | None = None

    @property
    def is_unstated(self) -> bool:
        """Whether its start is only the time at which the source was attached."""
        return self.starts_at != self.source.starts_at

    @property
    def has_begun(self) -> bool:
        return self.starts_at is None or self.starts_at <= clock.now()

    @property
    def has_ended(self) -> bool:
        return self.ends_at is not None and self.ends_at <= clock.now()

    @property
    def in_words(self) -> str:
        if self.starts_at and self.starts_at == self.ends_at:
            return f"Takes no rows: they go to version {self._successor_number}."
        start = f"from {show_time(self.starts_at)}" if self.starts_at else ""
        if self.ends_at:
            end = f"until {show_time(self.ends_at)}. Later ones go to version {self._successor_number}."
            return " ".join(filter(None, ["Takes rows", start, end]))
        return f"Takes rows {start} on." if start else "Takes all rows."

    def has(self, moment: datetime) -> bool:
        return (self.starts_at is None or self.starts_at <= moment) and (self.ends_at is None or moment < self.ends_at)

    def holds(self, times: np.ndarray) -> np.ndarray:
        inside = np.ones(len(times), bool)
        if self.starts_at:
            inside &= times >= numpy_time(self.starts_at)
        if self.ends_at:
            inside &= times < numpy_time(self.ends_at)
        return inside

    def exceeds(self, other: "SourceSpan") -> bool:
        starts_earlier = other.starts_at and (self.starts_at is None or self.starts_at < other.starts_at)
        ends_later = other.ends_at and (self.ends_at is None or self.ends_at > other.ends_at)
        return bool(starts_earlier or ends_later)

    def strays(self) -> QuerySet[Dataset]:
        """The source's files in use that hold rows from outside the span."""
        return self.early_strays() | self._late_strays()

    def early_strays(self) -> QuerySet[Dataset]:
        if self.starts_at is None:
            return Dataset.objects.none()
        # 0.1.0 did not record when a file without times was written, but another version may have had it by then.
        theirs = Dataset.objects.filter(
            version__model=self.source.version.model_id,
            source__location=self.source.location,
            kind=Dataset.Kind.BATCH,
            first_at=None,
            original=OuterRef("original"),
            pk__lt=OuterRef("pk"),
            created_at__lt=self.starts_at,
            withdrawn_at=None,
        )
        return self._files(Q(earliest__lt=self.starts_at) | Q(Exists(theirs)))

    def _late_strays(self) -> QuerySet[Dataset]:
        if self.ends_at is None:
            return Dataset.objects.none()
        # What arrived before the end is this version's, even if it is dated ahead.
        return self._files(Q(latest__gte=self.ends_at, created_at__gte=self.ends_at))

    def _files(self, condition: Q) -> QuerySet[Dataset]:
        taking = Taking.objects.filter(dataset=OuterRef("pk"))
        in_use = Dataset.objects.filter(source=self.source, withdrawn_at=None, erased_at=None).alias(
            earliest=Coalesce("first_at", Subquery(taking.values("first_at")), "created_at"),
            latest=Coalesce("last_at", Subquery(taking.values("last_at")), "created_at"),
        )
        return Dataset.objects.filter(pk__in=in_use.filter(condition).values("pk"))

    @property
    def _successor_number(self) -> int | None:
        return self.successor.number if self.successor else None


def for_listing(sources: QuerySet[Source]) -> QuerySet[Source]:
    """Lets `span_of` answer without a query for each source that has its location to itself."""
    there = Source.objects.filter(version__model=OuterRef("version__model"), location=OuterRef("location"))
    return sources.annotate(is_alone=~Exists(there.exclude(pk=OuterRef("pk"))))


def span_of(source: Source) -> SourceSpan:
    if getattr(source, "is_alone", False):
        return SourceSpan(source, source.starts_at)
    return next(span for span in spans_at(source.version, source.location, source.holds) if span.source == source)


def spans_of(version: Version) -> list[SourceSpan]:
    return [span_of(source) for source in Source.objects.filter(version=version).select_related("version")]


def spans_at(version: Version, location: str, holds: str) -> list[SourceSpan]:
    """The spans that share out the location's rows, in order. Outcomes are joined by id, so nobody shares them out."""
    if holds != Source.Holds.BATCH:
        sources = Source.objects.filter(version=version, location=location, holds=holds)
        return [SourceSpan(source, source.starts_at) for source in sources]
    sources_there = _batch_sources(version, location)
    columns = _prediction_columns(version, sources_there)
    in_turn = [source for source in sources_there if columns[source.version_id] == columns[version.pk]]
    # 0.1.0 asked for no moment, so a second version's source counts from when it was attached.
    starts = {source: source.starts_at or source.created_at.replace(microsecond=0) for source in in_turn}
    if in_turn and in_turn[0].starts_at is None:
        del starts[in_turn[0]]
    in_turn.sort(key=lambda source: (source in starts, starts.get(source), source.pk))
    return [
        SourceSpan(source, starts.get(source), starts[after], after.version)
        if after
        else SourceSpan(source, starts.get(source))
        for source, after in zip(in_turn, [*in_turn[1:], None], strict=False)
    ]


def other_versions_columns(source: Source) -> set[str]:
    """The columns in which other versions' predictions lie beside this one's."""
    if source.holds != Source.Holds.BATCH:
        return set()
    columns = _prediction_columns(source.version, _batch_sources(source.version, source.location))
    return set().union(*columns.values()) - columns[source.version_id]


def _batch_sources(version: Version, location: str) -> list[Source]:
    sources = Source.objects.filter(version__model=version.model_id, location=location, holds=Source.Holds.BATCH)
    return list(sources.select_related("version__model"))


def _prediction_columns(version: Version, sources: list[Source]) -> dict[int, set[str]]:
    versions = {version.pk, *(source.version_id for source in sources)}
    columns: dict[int, set[str]] = {pk: set() for pk in versions}
    if len(versions) > 1:
        for feed in Feed.objects.filter(version__in=versions):
            columns[feed.version_id] = {each.name for each in feed.schema.having("prediction", "class_probability")}
    return columns
