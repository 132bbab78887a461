"""Cohorts as the library's tables."""

import base64
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from datetime import date
from functools import lru_cache
from itertools import accumulate, groupby
from typing import NamedTuple, Protocol

import numpy as np

from monitoring.models import Dataset, Feed
from monitoring.models.cohorts import Gives, Layer
from monitoring.tables import table_of
from tenure.periods import Period
from tenure.tables import Table
from tenure.tables.extracts import evenly_drawn
from tenure.tables.repeats import outcome_columns, value_columns
from tenure.tables.table import stack_tables

FILES_KEPT_OPEN = 6


class Layered(Protocol):
    @property
    def day(self) -> date | None: ...

    @property
    def layers(self) -> list[Layer]: ...


class OpenedCohorts(NamedTuple):
    table: Table
    # Each cohort, and the rows of the table that are its cases.
    places: list[tuple[Layered, np.ndarray]]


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
        """For other work than checks. Of days that stayed in a warehouse, they are an even sample."""
        return evenly_drawn(self.with_filed_outcomes(self.as_in_batches(cohorts)))

    def as_in_batches(self, cohorts: Sequence[Layered]) -> OpenedCohorts:
        """In their batch's order or, from several, by time, so that it does not matter which came first."""
        parts = [self._of_one_batch(batch, list(own)) for batch, own in groupby(sorted(cohorts, key=_batch), _batch)]
        table = stack_tables([part.table for part in parts], self.schema)
        placed = zip(parts, accumulate((part.table.rows for part in parts), initial=0), strict=False)
        places = [(cohort, rows + start) for part, start in placed for cohort, rows in part.places]
        if len(parts) > 1 and (time := self.schema.named("time")):
            order = np.argsort(table.times(time), kind="stable")
            moved_to = np.argsort(order)
            return OpenedCohorts(table.take(order), [(cohort, moved_to[rows]) for cohort, rows in places])
        return OpenedCohorts(table, places)

    def with_filed_outcomes(self, opened: OpenedCohorts) -> Table:
        """Each file speaks only for the cohorts in which it has a layer."""
        layers: dict[int, list[tuple[Layer, np.ndarray]]] = defaultdict(list)
        for cohort, cases in opened.places:
            for layer in (each for each in cohort.layers if each.get("filed")):
                layers[layer["file"]].append((layer, cases))
        files = [self.file(pk) for pk in sorted(layers)]
        sources = np.full(opened.table.rows, -1)
        start = 0
        for pk, file in zip(sorted(layers), files, strict=True):
            if by_id := [cases for layer, cases in layers[pk] if "rows" not in layer]:
                cases = np.concatenate(by_id)
                rows = opened.table.take(cases).outcome_rows(file)
                sources[cases[rows >= 0]] = start + rows[rows >= 0]
            for layer, cases in (each for each in layers[pk] if "rows" in each[0]):
                sources[cases[unpacked(layer["cases"])]] = start + unpacked(layer["rows"])
            start += file.rows
        return opened.table.with_outcomes(stack_tables(files, self.schema), sources) if files else opened.table

    def trusted(self, cohorts: Iterable[Layered]) -> Table | None:
        files = files_of(cohorts, {"trusted"})
        return stack_tables([self.file(pk) for pk in files], self.schema) if files else None

    def _of_one_batch(self, batch: int, cohorts: list[Layered]) -> OpenedCohorts:
        table = self.file(batch)
        own_rows = []
        # By file and what it gives: the batch's rows that it corrects, and its own.
        corrections: dict[tuple[int, Gives], list[tuple[np.ndarray, np.ndarray]]] = {}
        for cohort in cohorts:
            first, *later = cohort.layers
            rows = unpacked(first["rows"]) if "rows" in first else positions_on(table, cohort.day)
            own_rows.append(rows)
            for layer in (each for each in later if "rows" in each and not each.get("filed")):
                pair = (rows[unpacked(layer["cases"])], unpacked(layer["rows"]))
                corrections.setdefault((layer["file"], layer["gives"]), []).append(pair)
        rows = np.sort(np.concatenate(own_rows))
        places = own_rows if len(rows) == table.rows else [rows.searchsorted(own) for own in own_rows]
        if len(rows) < table.rows:
            table = table.take(rows)
        for (file, gives), pairs in sorted(corrections.items()):
            ours, theirs = map(np.concatenate, zip(*pairs, strict=True))
            columns = outcome_columns(self.schema) if gives == "outcomes" else value_columns(self.schema)
            names = [column.name for column in columns]
            table = table.overwritten(rows.searchsorted(ours), self.file(file).take(theirs), names)
        return OpenedCohorts(table, list(zip(cohorts, places, strict=True)))


def _batch(cohort: Layered) -> int:
    return cohort.layers[0]["file"]
