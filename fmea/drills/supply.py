"""Chooses the stored rows that drills draw on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from typing import TypeVar, cast

import numpy as np

from monitoring.cohorts.intake import take_in_new_files
from monitoring.cohorts.opening import Opener, files_of
from monitoring.models import Baseline, Cohort, Dataset, Feed, Run
from monitoring.references import reference_of
from monitoring.services.health import days_until_stale
from monitoring.tables import table_of
from tenure.checks.feed import Feed as FeedCheck
from tenure.checks.quality import Quality
from tenure.drills.batches import LEAST_WORTH, Supply
from tenure.periods import Period, Unit
from tenure.tables import Table
from tenure.tables.table import numpy_time, stack_tables
from tenure_core import clock

# The newest files are taken until they hold this many cells, but never fewer than a drill needs.
MOST_CELLS = 10_000_000
MOST_FILES = 400
Kind = Dataset.Kind


@dataclass(eq=False)
class Brought:
    """The cases of a batch that no earlier one held."""

    batch: Dataset
    cohorts: list[Cohort]
    opener: Opener

    @cached_property
    def table(self) -> Table:
        return self.opener.cases(self.cohorts)

    @property
    def rows(self) -> int:
        return self.table.rows if self.batch.census else sum(each.count for each in self.cohorts)

    @property
    def days(self) -> list[date]:
        return [each.day for each in self.cohorts if each.day]

    @property
    def began_at(self) -> datetime:
        return min((each.first_at for each in self.cohorts if each.first_at), default=self.batch.created_at)


Sized = TypeVar("Sized", Dataset, Brought)


def supply_of(feed: Feed, baseline: Baseline, stated_rows: int | None) -> tuple[Supply, list[int]]:
    """And the ids of the files that it holds."""
    schema = feed.schema
    in_use = Dataset.in_use(feed.version)
    due = clock.now() - timedelta(days=feed.outcome_days or 0)
    take_in_new_files(feed)
    newest = _brought(feed, list(in_use.filter(kind=Kind.BATCH)[: 4 * MOST_FILES]))
    ripe = [each for each in newest if each.began_at <= due]
    room = MOST_CELLS // len(schema.columns)
    batches = sorted({*_enough(newest, room), *_enough(ripe, room)}, key=lambda each: each.batch.pk)
    cohorts = [cohort for each in batches for cohort in each.cohorts]
    production = stack_tables([each.table for each in batches], schema)
    spare = _enough(list(in_use.filter(kind__in=[Kind.TEST, Kind.EXTERNAL])), room)
    supply = Supply(
        reference=reference_of(feed, baseline),
        production=production,
        sound=_sound(feed, batches, production),
        matured=_matured(feed, batches, production, due),
        file_rows=[each.rows for each in batches],
        file_days=[(max(each.days) - min(each.days)).days + 1 for each in batches if each.days],
        spare=[table_of([each], schema) for each in spare],
        stated_rows=stated_rows,
        every_days=feed.batch_days,
        outcome_days=feed.outcome_days,
        stale_days=days_until_stale(feed.batch_days),
        is_sampled=any(each.batch.census for each in batches),
    )
    return supply, [*files_of(cohorts), *(each.pk for each in spare)]


def _brought(feed: Feed, batches: list[Dataset]) -> list[Brought]:
    held: dict[int, list[Cohort]] = defaultdict(list)
    for cohort in Cohort.current(feed.version_id).filter(batch__in=batches).defer("prints"):
        held[cohort.batch_id].append(cohort)
    opener = Opener(feed)
    return [Brought(each, held[each.pk], opener) for each in batches if each.pk in held]


def _enough(newest_first: Sequence[Sized], room: int) -> list[Sized]:
    fitting = int(np.searchsorted(np.cumsum([each.rows for each in newest_first]), room, "right"))
    return list(newest_first[: min(MOST_FILES, max(LEAST_WORTH + 1, fitting))])


def _each_row(batches: Sequence[Brought], flags: Sequence[bool]) -> np.ndarray:
    return np.repeat(np.array(flags, bool), [each.rows for each in batches])


def _before(production: Table, moment: datetime) -> np.ndarray:
    times = production.times(production.schema.named("time") or "")
    return times < numpy_time(moment)


def _sound(feed: Feed, batches: Sequence[Brought], production: Table) -> np.ndarray:
    """Periods of broken data are not healthy. Those with other alarms stay, or false alarms could not be counted."""
    failed = Run.objects.filter(
        of_check__version=feed.version,
        of_check__kind__in=[Quality.key, FeedCheck.key],
        state=Run.State.CURRENT,
        verdict="fail",
    )
    broken = {tuple(key.split(":")) for key in failed.values_list("period_key", flat=True)}
    sound = _each_row(batches, [("batch", str(each.batch.pk)) not in broken for each in batches])
    for unit, day in broken:
        if unit != "batch" and feed.schema.named("time"):
            period = Period(date.fromisoformat(day), cast(Unit, unit), feed.schema.zone)
            sound &= _before(production, period.start) | ~_before(production, period.end)
    return sound


def _matured(feed: Feed, batches: Sequence[Brought], production: Table, due: datetime) -> np.ndarray:
    """Rows that are old enough, in files whose outcomes have begun to arrive."""
    target = feed.schema.named("target") or ""
    if feed.outcome_days is None or not production.has(target):
        return np.zeros(production.rows, bool)
    is_amount = feed.schema.task == "regression"
    known = ~np.isnan(production.numbers(target)) if is_amount else production.levels(target).codes >= 0
    by_file = np.split(known, np.cumsum([each.rows for each in batches])[:-1])
    labelled = _each_row(batches, [each.any() for each in by_file])
    if not feed.outcome_days:
        return labelled
    if feed.schema.named("time"):
        return labelled & _before(production, due)
    return labelled & _each_row(batches, [each.began_at <= due for each in batches])
