"""Which cases a file of outcomes or trusted values speaks of, where one id may have been scored many times."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
from django.db.models import Q

from monitoring.models import Cohort, Dataset
from monitoring.models.tallies import FileTally
from monitoring.placing import Place, stated_span
from tenure.errors import Refused
from tenure.period_labels import Span
from tenure.tables.repeats import NO_PAIRS, Lookup, Pairs, count_distinct, prints_of

from .holding import Held
from .opening import Opener, positions_on

# No outcome is known before its case. Clocks and zones disagree by up to this.
CLOCK_SLACK = timedelta(hours=26)
COHORTS_AT_A_TIME = 200
Placed = Callable[[], dict[int, Place]]


class Addition:
    """A row that is dated at a scoring of its id belongs to that scoring. Any other goes to all that came before it."""

    def __init__(self, dataset: Dataset, opener: Opener, placed: Placed) -> None:
        self.dataset = dataset
        self.opener = opener
        self.placed = placed
        self.table = table = opener.file(dataset.pk)
        self.is_trusted = dataset.kind == Dataset.Kind.TRUSTED
        self.outcomes = prints_of(table, "outcomes")
        self.weights = prints_of(table, "weights") if table.has(table.schema.named("weight")) else None
        self.ids = prints_of(table, "ids")
        if not self.is_trusted:
            self.ids[self.outcomes == 0] = 0
        self.by_id = Lookup(self.ids)
        self.period = stated_span(dataset)
        self.keys = prints_of(table, "keys") if dataset.days else None
        self.is_dated = not self.is_trusted and bool(dataset.days or self.period)
        self.is_tied = self._ties() if self.is_dated else np.zeros(table.rows, bool)
        self.untied = Lookup(np.where(self.is_tied, 0, self.ids)) if self.is_dated else self.by_id
        self.cases_of_row = np.zeros(table.rows, int)
        self.tally = FileTally()

    def apply(self, held: Held) -> None:
        span = self._span_of(held.cohort)
        if not self.is_trusted and self._came_before(held.cohort, span):
            return
        pairs = plain = self.by_id.pairs(held.prints("ids"))
        if self.is_dated and span and len(pairs.old):
            pairs = self._dated_pairs(held, span)
        if not len(pairs.old):
            return
        np.add.at(self.cases_of_row, pairs.new, 1)
        if self.is_trusted:
            self.tally += held.give_trusted(self.dataset.pk, pairs.old)
            return
        weights = None if self.weights is None else self.weights[pairs.new]
        is_plain = all(map(np.array_equal, pairs, plain))
        self.tally += held.give_outcomes(self.dataset.pk, pairs, self.outcomes[pairs.new], weights, is_plain)

    @property
    def has_matched(self) -> bool:
        return bool(self.cases_of_row.any())

    def has_strayed(self, so_far: FileTally) -> bool:
        """Whether a batch has since brought the scorings of rows that may have gone to others for want of them."""
        return bool(so_far.untied_cases) and so_far.tied != self.is_tied.sum()

    def counted(self, so_far: FileTally | None) -> FileTally:
        unmatched = so_far.unmatched if so_far else len(self.by_id.rows)
        matched = count_distinct(self.ids[self.cases_of_row > 0])
        shared = 0 if self.is_trusted else int(np.sum(self.cases_of_row[~self.is_tied] > 1))
        total = self.tally + FileTally(shared=shared) + (so_far or FileTally())
        return replace(total, unmatched=max(unmatched - matched, 0), tied=int(self.is_tied.sum()))

    def _span_of(self, cohort: Cohort) -> Span | None:
        return Span(cohort.day, cohort.day) if cohort.day else self._stated_span_of(cohort.batch_id)

    def _stated_span_of(self, batch: int) -> Span | None:
        place = None if self.table.schema.named("time") else self.placed().get(batch)
        return place.span if place and place.is_stated else None

    def _came_before(self, cohort: Cohort, span: Span | None) -> bool:
        latest = self.dataset.created_at + CLOCK_SLACK
        if cohort.first_at:
            return cohort.first_at > latest
        return bool(span and span.first_day > latest.date())

    def _dated_pairs(self, held: Held, span: Span) -> Pairs:
        """Each case with the last row that may be its own."""
        ids = held.prints("ids")
        rows = np.full(len(ids), -1)
        own = self._rows_in(span)
        own = own[self.ids[own] != 0]
        on_its_day = Lookup(self.ids[own]).pairs(ids)
        rows[on_its_day.old] = own[on_its_day.new]
        if self.keys is not None and len(own):
            at_its_time = Lookup(self.keys[own]).pairs(held.prints("keys"))
            rows[at_its_time.old] = own[at_its_time.new]
        untied = self._since(span.first_day, self.untied.pairs(ids))
        untied = untied.where(untied.new > rows[untied.old])
        rows[untied.old] = untied.new
        self.tally += FileTally(untied_cases=len(untied.old))
        cases = np.flatnonzero(rows >= 0)
        return Pairs(cases, rows[cases])

    def _rows_in(self, span: Span) -> np.ndarray:
        if self.dataset.days:
            return positions_on(self.table, span.first_day)
        return np.arange(self.table.rows if self.period and self.period.overlaps(span) else 0)

    def _since(self, day: date, pairs: Pairs) -> Pairs:
        """Without the rows that are dated before that day, whose own scorings may have been purged or never sent."""
        if not self.dataset.days:
            return pairs if self.period and self.period.last_day >= day else NO_PAIRS
        times = self.table.times(self.table.schema.named("time") or "")[pairs.new]
        return pairs.where(~(times < np.datetime64(day) - np.timedelta64(CLOCK_SLACK)))

    def _ties(self) -> np.ndarray:
        """Marks the rows whose id was scored on their day, or in their file's period."""
        is_tied = np.zeros(self.table.rows, bool)
        for rows, ids in self._scorings():
            is_tied[rows[Lookup(ids).pairs(self.ids[rows]).old]] = True
        return is_tied

    def _scorings(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows of a day or period, and the ids that were scored in it."""
        batches = Dataset.objects.filter(version=self.dataset.version_id, kind=Dataset.Kind.BATCH, erased_at=None)
        days = self.dataset.days or ([self.period.first_day, self.period.last_day] if self.period else [])
        nearby = Cohort.objects.filter(Q(day=None) | Q(day__range=(days[0], days[-1])), batch__in=batches)
        for cohort in nearby.iterator(COHORTS_AT_A_TIME):
            if (span := self._span_of(cohort)) and len(rows := self._rows_in(span)):
                yield rows, Held(cohort, self.opener).prints("ids")
        # Those that are still to be taken in, and withdrawn ones, whose outcomes should wait for their corrections.
        for batch in batches.filter(counts__isnull=True):
            spans = [Span(day, day) for day in map(date.fromisoformat, batch.days)]
            for span in spans or filter(None, [self._stated_span_of(batch.pk) or stated_span(batch)]):
                # One that was withdrawn before the columns changed cannot be read by them.
                with suppress(Refused):
                    if len(rows := self._rows_in(span)):
                        table = self.opener.file(batch.pk)
                        yield rows, prints_of(table.take(positions_on(table, span.first_day if spans else None)), "ids")
