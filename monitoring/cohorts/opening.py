"""Cohorts as the library's tables."""

import base64
import zlib
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import groupby
from typing import Protocol

import numpy as np

from monitoring.models import Dataset, Feed
from monitoring.models.cohorts import Gives, Layer
from monitoring.tables import table_of
from tenure.periods import Period
from tenure.tables import Table
from tenure.tables.repeats import outcome_columns, value_columns
from tenure.tables.table import stack_tables

FILES_KEPT_OPEN = 6


class Layered(Protocol):
    @property
    def day(self) -> date | None: ...

    @property
    def layers(self) -> list[Layer]: ...


def packed(positions: np.ndarray) -> str:
    """They mostly rise by one, so their steps shrink to nearly nothing."""
    return base64.b64encode(zlib.compress(np.diff(positions, prepend=0).astype("<i4").tobytes(), 1)).decode()


def unpacked(text: str) -> np.ndarray:
    return np.cumsum(np.frombuffer(zlib.decompress(base64.b64decode(text)), "<i4"))


def files_of(cohorts: Iterable[Layered], gives: Collection[str] = ("rows", "outcomes")) -> list[int]:
    """Oldest first."""
    return sorted({layer["file"] for each in cohorts for layer in each.layers if layer["gives"] in gives})


def positions_on(table: Table, day: date | None) -> np.ndarray:
    """Without a day, those of the rows that have no time."""
    if day:
        return table.positions_during(Period(day, "day", table.schema.zone))
    time = table.schema.named("time")
    return np.flatnonzero(np.isnat(table.times(time))) if time and table.has(time) else np.arange(table.rows)


class Opener:
    """For one piece of work, in which one file often serves many periods in a row."""

    def __init__(self, feed: Feed) -> None:
        self.schema = feed.schema
        self.dataset = lru_cache(maxsize=None)(lambda pk: Dataset.objects.get(pk=pk))
        self.file = lru_cache(maxsize=FILES_KEPT_OPEN)(lambda pk: table_of([self.dataset(pk)], self.schema))

    def cases(self, cohorts: Sequence[Layered]) -> Table:
        return self.with_filed_outcomes(self.as_in_batches(cohorts), cohorts)

    def as_in_batches(self, cohorts: Sequence[Layered]) -> Table:
        """In their batch's order or, from several, by time, so that it does not matter which came first."""
        by_batch = groupby(sorted(cohorts, key=_batch), _batch)
        tables = [self._of_one_batch(batch, list(own)) for batch, own in by_batch]
        table = stack_tables(tables, self.schema)
        if len(tables) > 1 and (time := self.schema.named("time")):
            return table.take(np.argsort(table.times(time), kind="stable"))
        return table

    def with_filed_outcomes(self, table: Table, cohorts: Iterable[Layered]) -> Table:
        filed = self._joined_by_id(cohorts, "outcomes")
        return table.with_outcomes(filed) if filed else table

    def trusted(self, cohorts: Iterable[Layered]) -> Table | None:
        return self._joined_by_id(cohorts, "trusted")

    def _joined_by_id(self, cohorts: Iterable[Layered], gives: Gives) -> Table | None:
        layers = (layer for each in cohorts for layer in each.layers if layer["gives"] == gives)
        files = sorted({layer["file"] for layer in layers if "rows" not in layer})
        return stack_tables([self.file(pk) for pk in files], self.schema) if files else None

    def _of_one_batch(self, batch: int, cohorts: list[Layered]) -> Table:
        table = self.file(batch)
        own_rows = []
        # By file and what it gives: the batch's rows that it corrects, and its own.
        corrections: dict[tuple[int, Gives], list[tuple[np.ndarray, np.ndarray]]] = {}
        for cohort in cohorts:
            first, *later = cohort.layers
            rows = unpacked(first["rows"]) if "rows" in first else positions_on(table, cohort.day)
            own_rows.append(rows)
            for layer in (each for each in later if "rows" in each):
                pair = (rows[unpacked(layer["cases"])], unpacked(layer["rows"]))
                corrections.setdefault((layer["file"], layer["gives"]), []).append(pair)
        rows = np.sort(np.concatenate(own_rows))
        if len(rows) < table.rows:
            table = table.take(rows)
        for (file, gives), pairs in sorted(corrections.items()):
            ours, theirs = map(np.concatenate, zip(*pairs, strict=True))
            columns = outcome_columns(self.schema) if gives == "outcomes" else value_columns(self.schema)
            names = [column.name for column in columns]
            table = table.overwritten(rows.searchsorted(ours), self.file(file).take(theirs), names)
        return table


def _batch(cohort: Layered) -> int:
    return cohort.layers[0]["file"]
