"""Stored datasets as the library's tables."""

from collections.abc import Iterable

from tenure.schema import Schema
from tenure.tables import Table, load_tables
from tenure_core import files

from .models import Dataset, Feed, Match


def table_of(datasets: Iterable[Dataset], schema: Schema) -> Table:
    return load_tables([files.path(dataset.table) for dataset in datasets], schema)


def days_with_rows(table: Table) -> list[str]:
    if table.span() is None:
        return []
    return [period.first_day.isoformat() for period, rows in table.by_period("day").items() if rows.rows]


def match_new_datasets(feed: Feed) -> None:
    """Work out which batches each file of outcomes or trusted values refers to. Either may have come first."""
    schema, in_use = feed.schema, Dataset.in_use(feed.version).filter(kind__in=Dataset.MONITORED)
    new = set(in_use.filter(matched=False).values_list("pk", flat=True))
    if not new:
        return
    # Read after `new`, so that of two files saved at the same moment at least one sees the other.
    datasets = list(in_use)
    batches = [dataset for dataset in datasets if dataset.kind == Dataset.Kind.BATCH]
    for addition in (dataset for dataset in datasets if dataset.kind != Dataset.Kind.BATCH):
        added = table_of([addition], schema)
        for batch in batches:
            if new.isdisjoint((batch.pk, addition.pk)):
                continue
            cases = table_of([batch], schema).sharing_ids(added)
            if cases.rows:
                found = {"cases": cases.rows, "days": days_with_rows(cases)}
                Match.objects.get_or_create(batch=batch, addition=addition, defaults=found)
    Dataset.objects.filter(pk__in=new).update(matched=True)
