"""A version's cases, cut into periods or batches. It reads no rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, cast

from monitoring.cohorts.opening import files_of
from monitoring.models import Check, Cohort, Dataset, Feed
from monitoring.models.cohorts import Layer
from monitoring.placing import Place, places
from tenure.checks.base import Extra
from tenure.periods import Period, Unit, periods_between

from .seals import digest


class Outline(NamedTuple):
    """A cohort without its hashes."""

    batch: int
    day: date | None
    cases: int
    first_at: datetime | None
    last_at: datetime | None
    layers: list[Layer]


@dataclass(eq=False)
class Slice:
    """One period, or one batch."""

    key: str
    label: str
    starts_at: datetime
    ends_at: datetime
    cohorts: list[Outline]
    # When the newest of its batches came.
    received_at: datetime | None
    is_purged: bool
    period: Period | None = None
    # The feed's first and last time as far as they lie in the period, and its last before that.
    feed_span: tuple[datetime, datetime] | None = None
    previous_time: datetime | None = None
    # Where days were counted in a warehouse: when its rows had all come. Later extracts only brought outcomes.
    counted_at: datetime | None = None

    def __post_init__(self) -> None:
        self.cases = self.known = self.from_batches = self.changed = 0
        for cohort in self.cohorts:
            last = cohort.layers[-1]
            self.cases += cohort.cases
            self.known += last["known"]
            self.from_batches += last["from_batches"]
            self.changed += last["changed"]
        self._digests: dict[frozenset[Extra], str] = {}

    @cached_property
    def has_trusted(self) -> bool:
        return bool(files_of(self.cohorts, {"trusted"}))

    def files(self, reads: Collection[Extra]) -> list[int]:
        return files_of(self.cohorts, {"rows", *reads})

    def digest(self, reads: frozenset[Extra]) -> str:
        """Of all that a check with these extras is given of it. A stored file never changes."""
        if reads not in self._digests:
            gives = {"rows", *reads}
            layers = [(each["file"], each["gives"]) for cohort in self.cohorts for each in cohort.layers]
            parts: list[object] = [self.label, self.cases, [each for each in layers if each[1] in gives]]
            parts.append("outcomes" in reads)
            if "edges" in reads:
                parts += [each and each.timestamp() for each in (*(self.feed_span or ()), self.previous_time)]
            self._digests[reads] = digest(repr(parts))
        return self._digests[reads]


class Slicer:
    def __init__(self, feed: Feed) -> None:
        self.schema = feed.schema
        self.files = Dataset.objects.filter(version=feed.version_id, withdrawn_at=None)
        # A file that has only just come completes no period until its rows are among the cohorts.
        self.taken_in = self.files.filter(counts__isnull=False)
        self.arrivals = dict(self.taken_in.filter(kind=Dataset.Kind.BATCH).values_list("pk", "created_at"))
        cohorts = Cohort.current(feed.version_id)
        fields = ("batch", "day", "count", "first_at", "last_at", "layers")
        self.cohorts = [Outline(*each) for each in cohorts.values_list(*fields) if each[0] in self.arrivals]
        self.purged = set(self.files.exclude(erased_at=None).values_list("pk", flat=True))

    @cached_property
    def last_batch_at(self) -> datetime:
        return max(self.arrivals.values())

    @cached_property
    def last_outcomes_at(self) -> datetime | None:
        return self.taken_in.filter(kind=Dataset.Kind.OUTCOMES).values_list("created_at", flat=True).first()

    def slices(self, unit: str) -> list[Slice]:
        """Oldest first."""
        slices = list(self._by_batch() if unit == Check.Period.BATCH else self._by_period(cast(Unit, unit)))
        for piece in slices:
            piece.counted_at = max(
                filter(None, (self._counted_at.get((each.batch, each.day)) for each in piece.cohorts)), default=None
            )
        return slices

    @cached_property
    def _counted_at(self) -> dict[tuple[int, date | None], datetime]:
        """By extract and day: when the day was first counted with as many rows."""
        first: dict[tuple[date, int], datetime] = {}
        extracts = self.taken_in.filter(census__isnull=False).only("census", "created_at").order_by("pk")
        return {
            (each.pk, day): first.setdefault((day, counted.rows), each.created_at)
            for each in extracts
            for day, counted in each.counted_days.items()
        }

    def _by_batch(self) -> Iterator[Slice]:
        held: dict[int, list[Outline]] = defaultdict(list)
        for cohort in self.cohorts:
            held[cohort.batch].append(cohort)
        stated = places(list(self.files.filter(kind=Dataset.Kind.BATCH).order_by("pk")))
        placed = {pk: _placed_by_times(cohorts, stated[pk]) for pk, cohorts in held.items() if pk in stated}
        last = None
        for pk in sorted(placed, key=lambda each: (placed[each].order, each)):
            place = placed[pk]
            # Results are ordered by this, so batches of one period are told apart by their arrival.
            last = max(place.starts_at, last + timedelta.resolution) if last else place.starts_at
            yield Slice(f"batch:{pk}", place.label, last, place.ends_at, held[pk], self.arrivals[pk], pk in self.purged)

    def _by_period(self, unit: Unit) -> Iterator[Slice]:
        timed = (each for each in self.cohorts if each.day)
        cohorts = sorted(timed, key=lambda each: (each.day, each.batch), reverse=True)
        if not cohorts:
            return
        times = [edge for each in cohorts for edge in (each.first_at, each.last_at) if edge]
        first = min(times)
        last = max(times)
        previous_time = None
        for period in periods_between(first, last, unit, self.schema.zone):
            start = period.start
            end = period.end
            own = []
            while cohorts and cast(datetime, cohorts[-1].first_at) < end:
                own.append(cohorts.pop())
            yield Slice(
                key=f"{unit}:{period.first_day}",
                label=period.label,
                starts_at=start,
                ends_at=end,
                cohorts=own,
                received_at=max((self.arrivals[each.batch] for each in own), default=None),
                is_purged=any(each.batch in self.purged for each in own),
                period=period,
                feed_span=(max(first, start), min(last, end)),
                previous_time=previous_time,
            )
            previous_time = max((each.last_at for each in own if each.last_at), default=previous_time)


def _placed_by_times(cohorts: list[Outline], otherwise: Place) -> Place:
    """By the day of its middle case, so that one stray time does not make it the newest for good."""
    timed = sorted((each.first_at, each.last_at, each.cases) for each in cohorts if each.first_at and each.last_at)
    if not timed:
        return otherwise
    so_far = list(accumulate(cases for *_, cases in timed))
    middle = next(first_at for (first_at, *_), cases in zip(timed, so_far, strict=True) if 2 * cases >= so_far[-1])
    return otherwise._replace(starts_at=middle, ends_at=timed[-1][1])
