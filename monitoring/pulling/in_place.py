"""Which days of a warehouse are counted in place, and when one is counted again."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cached_property
from pathlib import Path

from monitoring.evaluation.plan import LATE_ROWS
from monitoring.locations import State, Warehouse
from monitoring.models import Baseline, Dataset, Feed, Taking
from monitoring.models.data import CountedDay
from monitoring.references import reference_of
from monitoring.services import datasets
from tenure.checks.columns.references import reference_bounds
from tenure.errors import Refused
from tenure.periods import Period
from tenure.warehouse.engines import Engine
from tenure.warehouse.extracting import countings, extract_name, unplaced_rows
from tenure.warehouse.survey import SurveyedDay, survey
from tenure.warehouse.table import WarehouseTable
from tenure_core import clock
from tenure_core.uploads import Upload

from .spans import SourceSpan, other_versions_columns

# An engine charges for what it scans, so between surveys of the whole table only the latest days are looked at.
WHOLE_SURVEY_EVERY = timedelta(hours=12)
LATEST_DAYS = timedelta(days=2)
LONGEST_WAIT_FOR_OUTCOMES = timedelta(days=7)


@dataclass
class InPlacePull:
    span: SourceSpan
    location: Warehouse
    scratch: Path
    # Why some rows could not be counted.
    cause: str = ""

    def __post_init__(self) -> None:
        self.source = self.span.source
        self.feed = Feed.objects.get(version=self.source.version)
        self.now = clock.now()
        surveyed_at = self.source.position.get("surveyed_at")
        self.is_whole = surveyed_at is None or self._is_survey_due(datetime.fromisoformat(surveyed_at))

    @property
    def position(self) -> State:
        return {"surveyed_at": self.now.isoformat()} if self.is_whole else self.source.position

    def _is_survey_due(self, surveyed_at: datetime) -> bool:
        withdrawn = Dataset.objects.filter(source=self.source, withdrawn_at__gte=surveyed_at)
        return self.now >= surveyed_at + WHOLE_SURVEY_EVERY or withdrawn.exists()

    @cached_property
    def _pulled(self) -> list[Dataset]:
        """The model's batches from this location, oldest first, without those that a change of moment set aside."""
        pulled = Dataset.objects.filter(version__model=self.source.version.model_id, kind=Dataset.Kind.BATCH)
        released = Taking.objects.filter(is_released=True).exclude(dataset=None).values("dataset")
        return list(pulled.filter(source__location=self.source.location).exclude(pk__in=released).order_by("pk"))

    @cached_property
    def _newest(self) -> dict[date, Dataset]:
        return {day: each for each in self._pulled if each.source_id == self.source.pk for day in each.counted_days}

    def _held(self, day: date) -> CountedDay:
        return self._newest[day].counted_days[day]

    def extracts(self) -> Iterator[Dataset]:
        """Each is stored, and is removed again unless it gets saved before the next is asked for."""
        with self.location.engine(self.scratch, len(self.feed.schema.columns)) as engine:
            table = self._table(engine)
            if not table.first_rows.num_rows:
                return
            for counting in countings(table, self._wanted(table)):
                census = {day: count for day, count in counting.census.items() if self._is_news(day, count.digest)}
                if not census:
                    continue
                upload = Upload(self.scratch / "extract.parquet", extract_name(self.location.name, census))
                # A day may return to an earlier state, and a version has only one file in use with the same bytes.
                counting.write_extract(census, upload.path, stamp=self.now.isoformat())
                with datasets.read_dataset(upload, self.feed.schema, Dataset.Kind.BATCH) as dataset:
                    dataset.version = self.source.version
                    dataset.source = self.source
                    yield dataset

    def _table(self, engine: Engine) -> WarehouseTable:
        if (baseline := Baseline.of(self.source.version)) is None:
            raise Refused("The version has no reference, whose ranges the rows are counted by. Upload one.")
        return WarehouseTable(
            engine,
            self.feed.schema,
            name=self.location.name,
            bounds=reference_bounds(reference_of(self.feed, baseline)),
            seed=baseline.seed,
            rows_a_day=self.location.rows_a_day,
            starts_at=self.span.starts_at,
            ends_at=self.span.ends_at,
            others_predictions=sorted(other_versions_columns(self.source)),
        )

    def _period(self, day: date) -> Period:
        return Period(day, "day", self.feed.schema.zone)

    def _wanted(self, table: WarehouseTable) -> dict[date, SurveyedDay]:
        since = None if self.is_whole or not self._newest else self._period(max(self._newest) - LATEST_DAYS).start
        found = survey(table, since)
        if found.unplaced:
            self.cause = f"{unplaced_rows(table, found.unplaced)} The pull went on without them."
        begun = [day for day in found.days if self._period(day).start <= self.now]
        # A day may still be loading until the next has rows, or a day has passed.
        complete = [day for day in begun if day < begun[-1] or self._period(day).end + LATE_ROWS <= self.now]
        # The oldest day may be losing its rows to the warehouse's own retention.
        oldest = begun[0] if begun and since is None else None
        if oldest and oldest in self._newest and found.days[oldest].rows < self._held(oldest).rows:
            complete = complete[1:]
        kept = (day for day in complete if day not in self._destroyed)
        return {day: found.days[day] for day in kept if self._is_due(day, found.days[day])}

    @cached_property
    def _destroyed(self) -> set[date]:
        """A day whose newest extract is still in use goes on, whatever became of those before it."""
        gone = {date.fromisoformat(day) for each in self._pulled if each.erased_at for day in each.days}
        return gone - {day for day, each in self._newest.items() if not (each.erased_at or each.withdrawn_at)}

    def _is_due(self, day: date, surveyed: SurveyedDay) -> bool:
        if (extract := self._newest.get(day)) is None or surveyed.rows != self._held(day).rows:
            return True
        if extract.withdrawn_at:
            return self.is_whole
        if surveyed.outcomes_digest == self._held(day).outcomes:
            return False
        if self.feed.outcome_days is None:
            return not self._held(day).outcomes
        # Outcomes trickle in, and the sample is copied again each time. So it waits as long again as it has waited.
        due_at = self._period(day).end + timedelta(days=self.feed.outcome_days)
        waited = extract.created_at - due_at if self._held(day).outcomes else timedelta(0)
        return self.now >= max(due_at, extract.created_at + min(waited, LONGEST_WAIT_FOR_OUTCOMES))

    def _is_news(self, day: date, digest: str) -> bool:
        """A day that was withdrawn stays out until its counts show that it has been corrected."""
        return day not in self._newest or digest != self._held(day).digest
