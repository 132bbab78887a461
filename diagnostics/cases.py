"""Which stored rows a version can be diagnosed on."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
from django.core.exceptions import ValidationError
from django.db.models import Q, QuerySet

from monitoring.cohorts.intake import take_in_new_files
from monitoring.cohorts.opening import Opener, files_of
from monitoring.models import Baseline, Cohort, Dataset, Feed
from monitoring.tables import table_of
from registry.models import Version
from tenure.errors import Refused
from tenure.evaluation.study import Split
from tenure.tables import Table
from tenure.tables.table import numpy_time
from tenure_core import clock

SPLITS: dict[str, Split] = {
    Dataset.Kind.REFERENCE: "validation",
    Dataset.Kind.TEST: "test",
    Dataset.Kind.EXTERNAL: "external",
    Dataset.Kind.TRAINING: "training",
}


@dataclass(frozen=True)
class AssessedCases:
    table: Table
    split: Split
    datasets: list[Dataset]


def feed_with_outcomes(version: Version) -> Feed:
    feed = Feed.of(version)
    if feed is None or Baseline.of(version) is None:
        raise Refused("Upload reference data first: diagnostics judge a model on cases whose outcomes are known.")
    if feed.schema.task is None:
        raise Refused("The version’s data has no outcome column to judge the model against. Mark one under Data.")
    return feed


def whole_files(version: Version) -> list[Dataset]:
    """The present reference, then the test, external and training sets."""
    baseline = Baseline.of(version)
    others = Dataset.in_use(version).filter(kind__in=SPLITS).exclude(kind=Dataset.Kind.REFERENCE)
    return [baseline.dataset, *sorted(others, key=lambda each: list(SPLITS).index(each.kind))] if baseline else []


def whole_file(version: Version, dataset: Dataset | None = None) -> Dataset:
    """This one, if the version can be judged on it. Without one, the reference."""
    feed_with_outcomes(version)
    in_use = whole_files(version)
    if dataset and dataset not in in_use:
        raise ValidationError({"dataset": "Choose this version’s reference, or a test, external or training set."})
    return dataset or in_use[0]


def matured_batches(feed: Feed) -> QuerySet[Dataset]:
    """Those with cases old enough to have outcomes. A batch without times is as old as its arrival."""
    if feed.outcome_days is None:
        return Dataset.objects.none()
    due = _matured_by(feed)
    batches = Dataset.in_use(feed.version).filter(kind=Dataset.Kind.BATCH)
    return batches.filter(Q(first_at__lte=due) | Q(first_at=None, created_at__lte=due)).order_by("pk")


def why_none_matured(feed: Feed) -> str:
    if feed.outcome_days is None:
        return "Production cases are judged once their outcomes are due. State under Data how many days those take."
    return "No production case is old enough to have its outcome."


def file_cases(dataset: Dataset, feed: Feed) -> AssessedCases:
    return AssessedCases(table_of([dataset], feed.schema), SPLITS[dataset.kind], [dataset])


def production_cases(feed: Feed, days: int) -> AssessedCases:
    batches = list(matured_batches(feed))
    if not batches:
        raise Refused(why_none_matured(feed))
    until = min(_matured_by(feed), max(batch.newest_time for batch in batches))
    since = until - timedelta(days=days)
    take_in_new_files(feed)
    recent = [batch for batch in batches if batch.newest_time > since]
    in_span = Q(day=None) | Q(last_at__gt=since, first_at__lte=until)
    cases = cases_in(feed, Cohort.current(feed.version_id).filter(in_span, batch__in=recent))
    if time := feed.schema.named("time"):
        times = cases.table.times(time)
        return replace(cases, table=cases.table.take((times > numpy_time(since)) & (times <= numpy_time(until))))
    return cases


def cases_in(feed: Feed, chosen: QuerySet[Cohort]) -> AssessedCases:
    cohorts = list(chosen.defer("prints"))
    opener = Opener(feed)
    return AssessedCases(opener.cases(cohorts), "production", [opener.dataset(pk) for pk in files_of(cohorts)])


def digest_of_cases(table: Table) -> str:
    """Of the outcomes, in the order of the ids where there are any. It leaves out inputs and predictions."""
    schema = table.schema
    target = schema.named("target")
    case_id = schema.named("id")
    if target is None or not table.has(target):
        return ""
    outcomes = table.numbers(target).astype(str) if schema.task == "regression" else _labels(table, target)
    if case_id and table.has(case_id):
        outcomes = np.sort(np.char.add(_labels(table, case_id), np.char.add(",", outcomes)))
    return hashlib.sha256("\n".join(outcomes.tolist()).encode()).hexdigest()


def _labels(table: Table, name: str) -> np.ndarray:
    levels = table.levels(name)
    return levels.spread(np.array(levels.labels, object), "").astype(np.dtypes.StringDType())


def _matured_by(feed: Feed) -> datetime:
    return clock.now() - timedelta(days=feed.outcome_days or 0)
