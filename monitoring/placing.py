"""Where a batch whose rows have no times stands among the others, and why."""

from bisect import bisect_left, bisect_right
from collections.abc import Hashable, Sequence
from datetime import date, datetime, time, timedelta
from enum import StrEnum
from itertools import islice
from pathlib import PurePosixPath
from typing import NamedTuple

from django.utils import timezone

from tenure.period_labels import Label, Span, read_label
from tenure_core.dates import show_day

from .models import Dataset
from .replacements import SOON, BatchHistory, Replacement

# A sender's calendar may be this far ahead of UTC.
FURTHEST_EAST = timedelta(hours=14)
# Batches that come within this of each other were sent together.
TOGETHER = timedelta(days=1)
HALF_A_YEAR = timedelta(days=183)


class Basis(StrEnum):
    PERIOD = "period"
    # Its label has no year.
    LATEST_PERIOD = "latest_period"
    REPLACEMENT = "replacement"
    # Of a pulled file, which nobody can label.
    FILE_NAME = "file_name"
    ARRIVAL = "arrival"


class Place(NamedTuple):
    starts_at: datetime
    # The days until an outcome is known count from here. It is never after the batch's arrival.
    ends_at: datetime
    label: str
    # Whether its sender named the period, so that batches with the same span hold cases of the same period.
    is_stated: bool
    # Orders batches that start together: its own arrival, or that of the first batch whose place it took.
    arrived_at: datetime
    basis: Basis
    span: Span | None = None
    replacement: Replacement | None = None

    @property
    def when(self) -> str:
        return self.span.in_words if self.span else show_day(self.arrived_at)

    @property
    def order(self) -> tuple[datetime, datetime]:
        return self.starts_at, self.arrived_at


def places(batches: Sequence[Dataset]) -> dict[int, Place]:
    """By id, for one version's batches that are not withdrawn. It reads no rows."""
    is_needed = any(each.is_placed for each in batches)
    found = places_among(list(Dataset.without_times(batches[0].version_id))) if is_needed else {}
    return {each.pk: found.get(each.pk) or _by_arrival(each) for each in batches}


def places_among(records: Sequence[Dataset]) -> dict[int, Place]:
    """By id, for all of a version's batches without times. A withdrawn one has the place that it left."""
    history = BatchHistory(records)
    readings = {each.pk: meant for each in history.batches if (meant := _readings(each))}
    spans = _likeliest(history.batches, readings)
    replacements = history.replacements(_meanings(history.batches, readings, spans))
    named = _by_file_names(history.batches)
    found: dict[int, Place] = {}
    for batch in history.batches:
        place = _by_label(batch, spans[batch.pk]) if batch.pk in spans else named.get(batch.pk) or _by_arrival(batch)
        if (replacement := replacements.get(batch.pk)) and (old := found.get(replacement.old.pk)):
            place = _in_place_of(old, batch, place, readings.get(batch.pk))._replace(replacement=replacement)
        found[batch.pk] = place
    _put_before_later_periods(found)
    return {pk: found[batch.pk] for pk, batch in history.batch_of.items()}


def stated_span(file: Dataset) -> Span | None:
    """The period that its label names, taken by itself. Without a year, the latest one."""
    return next(iter(_readings(file)), None)


def is_still_to_come(covers: str, arrived_at: datetime) -> bool:
    label = read_label(covers)
    return isinstance(label, Label) and not any(label.spans_begun_by(_latest_day(arrived_at)))


def _latest_day(moment: datetime) -> date:
    return (moment + FURTHEST_EAST - (moment.utcoffset() or timedelta())).date()


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_default_timezone())


def _end_of(span: Span) -> datetime:
    return _midnight(span.last_day + timedelta(days=1))


def _readings(batch: Dataset) -> list[Span]:
    """What its label may mean, latest first. Only one without a year has two."""
    label = read_label(batch.covers)
    return list(islice(label.spans_begun_by(_latest_day(batch.created_at)), 2)) if isinstance(label, Label) else []


def _is_in_doubt(batch: Dataset, readings: list[Span]) -> bool:
    """Sent during January, "January" may be this one so far or the whole of the last."""
    latest = readings[0]
    return len(readings) > 1 and latest.first_day < latest.last_day and batch.created_at < _end_of(latest)


def _likeliest(batches: list[Dataset], readings: dict[int, list[Span]]) -> dict[int, Span]:
    """A doubt is settled by the batches before it and those sent with it, so nothing later moves it."""
    doubtful = [each for each in batches if each.pk in readings and _is_in_doubt(each, readings[each.pk])]
    spans = {pk: each[0] for pk, each in readings.items()}
    in_doubt = {each.pk for each in doubtful}
    certain = [each for each in batches if each.pk in spans and each.pk not in in_doubt]
    arrivals = [each.created_at for each in certain]
    starts = [spans[each.pk].first_day for each in certain]
    for batch in doubtful:
        running, ended = readings[batch.pk]
        arrival = batch.created_at
        lately = starts[bisect_left(arrivals, arrival - SOON) : bisect_right(arrivals, arrival + TOGETHER)]
        leads_a_backlog = any(ended.last_day < start < ended.first_day + HALF_A_YEAR for start in lately)
        earlier = reversed(starts[: bisect_left(arrivals, arrival)])
        carries_on = any(running.first_day - HALF_A_YEAR < start < running.first_day for start in earlier)
        if leads_a_backlog == carries_on:
            is_running = arrival - _midnight(running.first_day) >= _end_of(running) - arrival
        else:
            is_running = carries_on
        spans[batch.pk] = running if is_running else ended
    return spans


def _meanings(batches: list[Dataset], readings: dict[int, list[Span]], spans: dict[int, Span]) -> dict[int, Hashable]:
    """Equal for batches with the same label. One in doubt means the period that was just withdrawn, if it can."""
    meanings: dict[int, Hashable] = {}
    vacated: dict[Hashable, datetime] = {}
    for batch in (each for each in batches if each.covers):
        meaning: Hashable = spans.get(batch.pk) or batch.covers.casefold()
        if batch.pk in readings and _is_in_doubt(batch, readings[batch.pk]):
            ended = readings[batch.pk][1]
            if ended in vacated and vacated[ended] <= batch.created_at <= vacated[ended] + SOON:
                meaning = ended
        meanings[batch.pk] = meaning
        if batch.withdrawn_at:
            vacated[meaning] = batch.withdrawn_at
        else:
            vacated.pop(meaning, None)
    return meanings


def _by_arrival(batch: Dataset) -> Place:
    arrival = batch.created_at
    return Place(arrival, arrival, batch.covers or batch.name, False, arrival, Basis.ARRIVAL)


def _by_label(batch: Dataset, span: Span) -> Place:
    label = read_label(batch.covers)
    arrival = batch.created_at
    basis = Basis.PERIOD if isinstance(label, Label) and label.span else Basis.LATEST_PERIOD
    starts_at = min(_midnight(span.first_day), arrival)
    return Place(starts_at, min(_end_of(span), arrival), batch.covers, True, arrival, basis, span)


def _by_file_names(batches: list[Dataset]) -> dict[int, Place]:
    """A date that is in every name is something else, such as when the model was trained."""
    named = {each.pk: place for each in batches if (place := _by_file_name(each))}
    return named if len({each.span for each in named.values()}) > 1 else {}


def _by_file_name(batch: Dataset) -> Place | None:
    """The date may be that of the export, so it orders the files and says nothing of when their outcomes are due."""
    if batch.source_id is None or batch.covers:
        return None
    stem = str(PurePosixPath(batch.name).with_suffix(""))
    label = read_label(stem)
    # A remark may follow, as in the name of a copy, or of the rows that were added to a file.
    if not isinstance(label, Label):
        label = read_label(stem.partition(" (")[0])
    if not isinstance(label, Label) or label.first.unit == "year" or label.span is None:
        return None
    starts_at = _midnight(label.span.first_day)
    if starts_at > batch.created_at:
        return None
    return _by_arrival(batch)._replace(starts_at=starts_at, basis=Basis.FILE_NAME, span=label.span)


def _in_place_of(old: Place, batch: Dataset, own: Place, readings: list[Span] | None) -> Place:
    """A label that names another period stands, since the old one's may be what was wrong."""
    if readings is None:
        label = batch.covers or (old.label if old.is_stated else batch.name)
        return old._replace(label=label, basis=Basis.REPLACEMENT)
    if old.span == own.span:
        return own._replace(arrived_at=old.arrived_at)
    if old.is_stated and old.span in readings:
        return old._replace(label=batch.covers, basis=Basis.REPLACEMENT)
    return own


def _put_before_later_periods(found: dict[int, Place]) -> None:
    """A batch that came on 3 February is older than "February", which came later though it starts earlier."""
    dated = [(each.arrived_at, _end_of(each.span), each.starts_at) for each in found.values() if each.span]
    undated = sorted((each.arrived_at, pk) for pk, each in found.items() if each.span is None)
    arrivals = [arrival for arrival, _ in undated]
    for arrived_at, ends_at, starts_at in dated:
        for _, pk in undated[bisect_left(arrivals, starts_at) : bisect_left(arrivals, min(arrived_at, ends_at))]:
            found[pk] = found[pk]._replace(starts_at=min(found[pk].starts_at, starts_at - timedelta(seconds=1)))
