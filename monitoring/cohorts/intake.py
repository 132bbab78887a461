"""Comparing each new file with the cases so far, in the order in which the files came."""

from collections.abc import Callable, Iterator
from datetime import date, datetime, timedelta
from functools import cache, cached_property, lru_cache, partial

import numpy as np
from django.db.models import Count, Q, QuerySet, Sum

from monitoring.models import Cohort, Dataset, Feed
from monitoring.models.cohorts import Layer
from monitoring.models.tallies import FileTally
from monitoring.placing import places
from tenure.periods import Period
from tenure.tables import Table
from tenure.tables.repeats import Lookup, Pairs, Periods, prints_of, same_cases
from tenure.tables.table import numpy_time
from tenure_core.ledger.write import writing
from tenure_core.models import SYSTEM

from .additions import CLOCK_SLACK, COHORTS_AT_A_TIME, Addition, Placed
from .forgetting import take_in_again_from
from .holding import Held
from .opening import Opener, packed, positions_on


def untallied() -> QuerySet[Dataset]:
    return Dataset.objects.filter(kind__in=Dataset.MONITORED, withdrawn_at=None, counts__isnull=True)


def take_in_new_files(feed: Feed, opener: Opener | None = None) -> None:
    """Rows are read outside the lock, so a file is read again if anything changed meanwhile."""
    opener = opener or Opener(feed)
    files = Dataset.objects.filter(version=feed.version_id)
    batches = files.filter(kind=Dataset.Kind.BATCH, withdrawn_at=None).order_by("pk")
    # Every change to a file, and every new one, raises the sum of the revisions.
    places_at = lru_cache(maxsize=1)(lambda revisions: places(list(batches.all())))
    progress = partial(files.aggregate, tallied=Count("counts"), revisions=Sum("revision"))
    while True:
        seen = progress()
        dataset = untallied().filter(version=feed.version_id).order_by("pk").first()
        if dataset is None:
            return
        intake = Intake(dataset, opener, partial(places_at, seen["revisions"]))
        intake.compare()
        with writing(SYSTEM, "administer"):
            if progress() == seen:
                intake.save()


class Intake:
    def __init__(self, dataset: Dataset, opener: Opener, placed: Placed) -> None:
        self.dataset = dataset
        self.placed = placed
        self.opener = opener
        self.schema = opener.schema
        self.files = Dataset.objects.filter(version=dataset.version_id, withdrawn_at=None)
        self.cohorts = Cohort.objects.filter(version=dataset.version_id, batch__lt=dataset.pk)
        self.changed: list[Cohort] = []
        self.added: list[Cohort] = []
        self.tallies: dict[int, FileTally] = {dataset.pk: FileTally()}
        # An earlier file of outcomes that has to be shared out afresh, now that this batch is there.
        self.strayed: Dataset | None = None

    def compare(self) -> None:
        is_batch = self.dataset.kind == Dataset.Kind.BATCH
        if self.dataset.erased_at:
            self.added = list(self._outlines()) if is_batch else []
            self.tallies[self.dataset.pk] = FileTally(new=self.dataset.rows)
        elif is_batch:
            self._compare_batch()
            self._give_earlier_additions()
        else:
            addition = Addition(self.dataset, self.opener, self.placed)
            for held in self._held(self.cohorts):
                if not self._is_purged(held.cohort):
                    addition.apply(held)
            self.tallies[self.dataset.pk] = addition.counted(None)

    def save(self) -> None:
        if self.strayed:
            take_in_again_from(self.strayed)
            return
        Cohort.objects.bulk_create(self.added, COHORTS_AT_A_TIME)
        for cohort in self.changed:
            cohort.save(update_fields=["layers", "prints"])
        for pk, tally in self.tallies.items():
            Dataset.objects.filter(pk=pk).update(counts=tally.stored)

    def _held(self, cohorts: QuerySet[Cohort]) -> Iterator[Held]:
        """One at a time, since together they hold a hash for every case."""
        for cohort in cohorts.iterator(COHORTS_AT_A_TIME):
            held = Held(cohort, self.opener)
            yield held
            if held.is_changed:
                self.changed.append(cohort)

    @cached_property
    def _purged(self) -> set[int]:
        return set(self.files.exclude(erased_at=None).values_list("pk", flat=True))

    def _is_purged(self, cohort: Cohort) -> bool:
        return cohort.batch_id in self._purged

    def _compare_batch(self) -> None:
        table = self.opener.file(self.dataset.pk)
        whole = cache(partial(prints_of, table))
        days: list[date | None] = [date.fromisoformat(day) for day in self.dataset.days]
        rows_on = {day: rows for day in (*days, None) if len(rows := positions_on(table, day))}
        is_free = {day: np.ones(len(rows), bool) for day, rows in rows_on.items()}
        nearby = Q(day=None) | Q(day__range=(days[0], days[-1])) if days else Q(day=None)
        # An extract corrects nothing and is corrected by nothing: see `Cohort.current`.
        comparable = self.cohorts.none() if self.dataset.census else self.cohorts.filter(batch__census__isnull=True)
        for held in self._held(comparable.filter(nearby)):
            if (day := held.cohort.day) in rows_on:
                self._claim(held, table, whole, rows_on[day], is_free[day])
        has_outcome = whole("outcomes") != 0
        for day, rows in rows_on.items():
            if len(own := rows[is_free[day]]):
                known = int(has_outcome[own].sum())
                layer = Layer(file=self.dataset.pk, gives="rows", known=known, from_batches=known, changed=0)
                if len(own) < len(rows):
                    layer["rows"] = packed(own)
                self.added.append(self._cohort(day, len(own), table.take(own).span() if day else None, layer))
                self.tallies[self.dataset.pk] += FileTally(new=len(own))

    def _claim(
        self, held: Held, table: Table, whole: Callable[..., np.ndarray], rows: np.ndarray, is_free: np.ndarray
    ) -> None:
        """Takes from `is_free` those of the day's rows that the cohort already holds."""
        cohort = held.cohort
        if not self._is_purged(cohort):
            if held.differs_at_a_glance(lambda name: whole(name)[rows]):
                return
            pairs = same_cases(self.schema, held.prints, lambda name: whole(name)[rows], is_free, self._periods(cohort))
            if len(pairs.old):
                is_free[pairs.new] = False
                theirs = rows[pairs.new]
                prints = (whole("values")[theirs], whole("outcomes")[theirs])
                self.tallies[self.dataset.pk] += held.correct(self.dataset.pk, Pairs(pairs.old, theirs), *prints)
        elif cohort.first_at and cohort.last_at:
            # Nothing is left to tell them from the purged ones, which must not come back as new cases.
            times = table.take(rows).times(self.schema.named("time") or "")
            among = is_free & (times >= numpy_time(cohort.first_at)) & (times <= numpy_time(cohort.last_at))
            is_free[among] = False
            self.tallies[self.dataset.pk] += FileTally(unmatched=int(among.sum()))

    def _periods(self, cohort: Cohort) -> Periods:
        if self.schema.named("time"):
            return "same" if cohort.day else "unknown"
        # Either may have been withdrawn just now.
        theirs = self.placed().get(cohort.batch_id)
        ours = self.placed().get(self.dataset.pk)
        if not (theirs and ours and theirs.is_stated and ours.is_stated):
            return "unknown"
        if theirs.span == ours.span:
            return "same"
        return "unknown" if theirs.span and ours.span and theirs.span.overlaps(ours.span) else "different"

    def _give_earlier_additions(self) -> None:
        """Outcomes may come before their batch."""
        if not self.added:
            return
        earlier = self.files.filter(kind__in=Dataset.ADDITIONS, pk__lt=self.dataset.pk, erased_at=None).order_by("pk")
        if times := [each.first_at for each in self.added if each.first_at]:
            earlier = earlier.filter(Q(kind=Dataset.Kind.TRUSTED) | Q(created_at__gte=min(times) - CLOCK_SLACK))
        added = [Held(cohort, self.opener) for cohort in self.added]
        for dataset in earlier:
            tally = dataset.tally
            if not times and tally and not tally.unmatched and not self._has_known_ids:
                continue
            addition = Addition(dataset, self.opener, self.placed)
            if tally and addition.has_strayed(tally):
                self.strayed = dataset
                return
            for held in added:
                addition.apply(held)
            if addition.has_matched:
                self.tallies[dataset.pk] = addition.counted(tally)

    @cached_property
    def _has_known_ids(self) -> bool:
        """If not, a file whose ids have all been found says nothing of this batch, and need not be opened."""
        lookup = Lookup(prints_of(self.opener.file(self.dataset.pk), "ids"))
        cohorts = (each for each in self.cohorts.iterator(COHORTS_AT_A_TIME) if not self._is_purged(each))
        return any(len(lookup.pairs(Held(each, self.opener).prints("ids")).old) for each in cohorts)

    def _outlines(self) -> Iterator[Cohort]:
        """Of a batch that was purged before it was taken in, so that its periods keep their results."""
        batch = self.dataset
        layer = Layer(file=batch.pk, gives="rows", known=0, from_batches=0, changed=0)
        if not (batch.first_at and batch.last_at):
            yield self._cohort(None, batch.rows, None, layer)
            return
        for day in map(date.fromisoformat, batch.days):
            period = Period(day, "day", self.schema.zone)
            span = (max(batch.first_at, period.start), min(batch.last_at, period.end - timedelta.resolution))
            yield self._cohort(day, batch.rows // len(batch.days), span, layer)

    def _cohort(self, day: date | None, count: int, span: tuple[datetime, datetime] | None, layer: Layer) -> Cohort:
        first_at, last_at = span or (None, None)
        return Cohort(
            version_id=self.dataset.version_id,
            batch=self.dataset,
            day=day,
            count=count,
            first_at=first_at,
            last_at=last_at,
            layers=[layer],
        )
