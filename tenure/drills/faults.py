"""Every kind of fault. To add one, write its class and list it in `FAULTS`."""

from dataclasses import replace
from typing import Any

import numpy as np

from tenure.errors import Refused
from tenure.formats import format_share
from tenure.schema import Schema
from tenure.tables.levels import Levels, plain_label
from tenure.tables.stores import Values, all_missing, chosen

from .fault import Fault
from .pool import Draw, Pool
from .sizes import DAYS, DEVIATIONS, FACTOR

Random = np.random.Generator
NEW_LEVEL = "(new level)"
# Unless a level is named, the mix moves towards the rarest that has this share of the rows.
SIZEABLE = 0.15


class FeedStops(Fault):
    key, title, wording = "feed_stops", "Feed stops", "No rows arrive for {size}"
    sizes, usual_size = DAYS, 2
    caught_by = {"feed": ("min_gap_hours",), "quality": ()}

    @property
    def outage_days(self) -> float:
        return self.size

    @property
    def evident_harm(self) -> str:
        return f"No case is on record for {DAYS.write(self.size)}."


class VolumeDrops(Fault):
    key, title, wording = "volume_drops", "Volume drops", "The feed loses {size}"
    usual_size = 0.5
    caught_by = {"feed": ("volume_factor",)}

    def strike(self, draw: Draw, pool: Pool, random: Random) -> Draw:
        return draw.only(random.random(len(draw)) >= self.size)

    @property
    def evident_harm(self) -> str:
        return f"{format_share(self.size)} of cases are not on record."

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "rows"}]


class ValuesMissing(Fault):
    key, title, wording = "values_missing", "Values missing", "{column} is empty in {size}"
    kinds = ("number", "category")
    caught_by = {"quality": ("smallest_share",)}

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        return {self.column: all_missing(pool.schema.column(self.column), pool.rows)}

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "missing", "column": self.column}]


class ColumnMissing(ValuesMissing):
    key, title, wording = "column_missing", "Column missing", "{column} is absent from the file"
    sizes, usual_size = None, 1
    caught_by = {"quality": ()}

    @property
    def lost_column(self) -> str:
        return self.column


class MovesNumber(Fault):
    kinds = ("number",)

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": statistic, "column": self.column} for statistic in ("mean", "spread", "psi")]


class UnitChange(MovesNumber):
    key, title, wording = "unit_change", "Unit change", "{column} is multiplied by {size}"
    sizes, usual_size = FACTOR, 100
    caught_by = {"quality": ("unit_factor",), "drift": ("smallest_change",)}

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        return {self.column: pool.numbers(self.column) * self.size}


class Shift(MovesNumber):
    key, title, wording = "shift", "Shift", "{column} moves by {size}"
    sizes, usual_size = DEVIATIONS, 0.5
    caught_by = {"drift": ("smallest_change",), "estimate": ("most_drop", "most_rise")}

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        values = pool.numbers(self.column)
        known = _finite(values, self.column)
        moved = values + self.size * known.std()
        # A fraction among counts, or a probability above 1, would give the fault away.
        if (known == known.round()).all():
            moved = np.floor(moved + random.random(pool.rows))
        if pool.schema.column(self.column).role != "input" and known.min() >= 0 and known.max() <= 1:
            moved = moved.clip(0, 1)
        return {self.column: moved}


class StuckValue(Fault):
    key, title, wording = "stuck_value", "Stuck value", "{column} keeps {detail} for a run of {size}"
    usual_size = 0.5
    kinds, detail_label = ("number", "category"), "The value. Empty for the median or the commonest level"
    caught_by = {"quality": ("default_value_limit",), "feed": ("stall_share",), "drift": ("smallest_change",)}

    @property
    def written_detail(self) -> str:
        return f"the value {self.detail}" if self.detail else "a usual value"

    def unsuited(self, schema: Schema) -> str | None:
        reason = super().unsuited(schema)
        if not reason and self.detail and schema.column(self.column).kind == "number" and not _is_number(self.detail):
            return f"{self.column} holds numbers, and {self.detail} is not one."
        return reason

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        values = pool.columns[self.column]
        if isinstance(values, Levels):
            label = plain_label(self.detail) or values.labels[int(np.argmax(_counts(values, self.column)))]
            return {self.column: Levels(np.zeros(pool.rows, np.int32), [label])}
        value = float(self.detail or np.quantile(_finite(values, self.column), 0.5, method="lower"))
        return {self.column: np.full(pool.rows, value)}

    def strike(self, draw: Draw, pool: Pool, random: Random) -> Draw:
        length = round(self.size * len(draw))
        since = np.arange(len(draw)) - random.integers(len(draw) - length + 1)
        return replace(draw, faulty=(since >= 0) & (since < length))


class NewLevel(Fault):
    key, title, wording = "new_level", "New level", "{column} has a level never seen before in {size}"
    usual_size, kinds = 0.1, ("category",)
    caught_by = {"quality": ("smallest_share",), "drift": ("smallest_change",)}

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        return {self.column: Levels(np.zeros(pool.rows, np.int32), [NEW_LEVEL])}


class SwappedColumns(Fault):
    key, title, wording = "swapped_columns", "Swapped columns", "{column} and {detail} change places in {size}"
    usual_size = 1
    kinds, detail_label = ("number", "category"), "The other column"
    caught_by = {"quality": ("smallest_share",), "drift": ("smallest_change", "smallest_correlation_change")}

    @property
    def written_detail(self) -> str:
        return self.detail or "another"

    def partners(self, schema: Schema) -> list[str]:
        kind = schema.column(self.column).kind
        return [each.name for each in self.columns_in(schema) if each.kind == kind and each.name != self.column]

    def unsuited(self, schema: Schema) -> str | None:
        if reason := super().unsuited(schema):
            return reason
        return None if self.detail in self.partners(schema) else f"Name another column of the kind of {self.column}."

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        if self.detail not in pool.columns:
            raise Refused(f"The data has no values of {self.detail}.")
        return {self.column: pool.columns[self.detail], self.detail: pool.columns[self.column]}


class Duplicates(Fault):
    key, title, wording = "duplicates", "Duplicates", "The feed sends {size} twice"
    usual_size = 0.1
    caught_by = {"quality": ("smallest_share",), "feed": ("volume_factor",)}

    def strike(self, draw: Draw, pool: Pool, random: Random) -> Draw:
        return draw.only(np.repeat(np.arange(len(draw)), 1 + (random.random(len(draw)) < self.size)))

    @property
    def evident_harm(self) -> str:
        return f"{format_share(self.size)} of cases count twice."


class BrokenCorrelation(Fault):
    key, title, wording = "broken_correlation", "Broken correlation", "{column} belongs to another case in {size}"
    usual_size, kinds = 1, ("number", "category")
    caught_by = {"drift": ("smallest_correlation_change",), "performance": ("most_drop", "most_rise")}

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        return {self.column: chosen(pool.columns[self.column], pool.shuffled(random))}


class PopulationMix(Fault):
    key, title = "population_mix", "Changed population mix"
    wording = "Cases whose {column} is {detail} take the place of {size}"
    usual_size = 0.3
    kinds, detail_label = ("category", "number"), "The level that grows. For a number, high or low"
    caught_by = {"drift": ("smallest_change",), "estimate": ("most_drop", "most_rise")}

    @property
    def written_detail(self) -> str:
        return self.detail or "high or uncommon"

    def unsuited(self, schema: Schema) -> str | None:
        reason = super().unsuited(schema)
        if not reason and schema.column(self.column).kind == "number" and self.detail not in ("", "high", "low"):
            return f"{self.column} holds numbers, so write high or low for the quarter of cases that grows."
        return reason

    def strike(self, draw: Draw, pool: Pool, random: Random) -> Draw:
        unused = pool.learn((self.column, self.detail), lambda: self._segment(pool)).copy()
        replaced = random.random(len(draw)) < self.size
        unused[draw.rows[~replaced]] = False
        if replaced.sum() > unused.sum():
            raise Refused(f"The data has too few cases whose {self.column} is {self.written_detail} for this size.")
        rows = draw.rows.copy()
        rows[replaced] = random.choice(np.flatnonzero(unused), int(replaced.sum()), replace=False)
        return replace(draw, rows=rows)

    def _segment(self, pool: Pool) -> np.ndarray:
        values = pool.columns[self.column]
        if isinstance(values, Levels):
            counts = _counts(values, self.column)
            sizeable = counts >= min(SIZEABLE * counts.sum(), counts.max())
            level = plain_label(self.detail) or values.labels[int(np.where(sizeable, counts, np.inf).argmin())]
            return values.spread(np.array(values.labels) == level, False)
        signed = -values if self.detail == "low" else values
        edge = np.quantile(_finite(signed, self.column), 0.75)
        return signed > edge if (signed > edge).any() else signed >= edge

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "psi", "column": self.column}]


class OutcomeRate(Fault):
    key, title = "outcome_rate", "Changed outcome rate"
    wording = "The outcome’s odds, or its amount, change by {size}"
    sizes, usual_size, changes_outcomes = FACTOR, 1.5, True
    caught_by = {"calibration": ("ratio_limit", "most_bias"), "drift": ("smallest_change",)}

    def unsuited(self, schema: Schema) -> str | None:
        if schema.task == "multiclass":
            return "An outcome with several classes has no one rate. Change the population mix instead."
        return super().unsuited(schema)

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        target = pool.schema.named("target") or ""
        outcomes = pool.columns[target]
        if not isinstance(outcomes, Levels):
            return {target: outcomes * self.size}
        positive = plain_label(pool.schema.positive)
        negative = next((label for label in (*outcomes.labels, *pool.schema.classes) if label != positive), "other")
        known, happened = outcomes.codes >= 0, outcomes.spread(np.array(outcomes.labels) == positive, False)
        # Outcomes are turned so that each case's odds change alike, which leaves the ranking as good as it was.
        before = _risks(pool, float(happened[known].mean()))
        after = self.size * before / (1 - before + self.size * before)
        luck = random.random(pool.rows)
        happened = np.where(happened, luck < after / before, luck < (after - before) / (1 - before))
        return {target: Levels(np.where(known, happened, -1).astype(np.int32), [negative, positive]).sorted()}

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "observed_expected"}, {"statistic": "mean", "column": schema.named("target")}]


class OutcomeRelation(Fault):
    key, title = "outcome_relation", "Changed relation to the outcome"
    wording = "The outcome no longer follows the inputs in {size}"
    usual_size, changes_outcomes = 0.5, True
    caught_by = {"performance": ("most_drop", "most_rise", "most_swing"), "calibration": ()}

    def rewritten(self, pool: Pool, random: Random) -> dict[str, Values]:
        order = pool.shuffled(random)
        return {each.name: chosen(pool.columns[each.name], order) for each in pool.schema.having("target", "duration")}

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "auc"}, {"statistic": "rmse"}]


def _finite(values: np.ndarray, name: str) -> np.ndarray:
    if not len(known := values[np.isfinite(values)]):
        raise Refused(f"The data has no values of {name}.")
    return known


def _counts(values: Levels, name: str) -> np.ndarray:
    if not values.distinct:
        raise Refused(f"The data has no values of {name}.")
    return values.counts()


def _is_number(text: str) -> bool:
    try:
        return bool(np.isfinite(float(text)))
    except ValueError:
        return False


def _risks(pool: Pool, overall: float) -> np.ndarray:
    """Each case's predicted probability, or the overall rate where there is none."""
    given = pool.columns.get(pool.schema.named("prediction") or "")
    if not isinstance(given, np.ndarray) or ((given < 0) | (given > 1)).any() or len(np.unique(given)) <= 3:
        given = np.full(pool.rows, overall)
    return np.where(np.isnan(given), overall, given).clip(1e-6, 1 - 1e-6)


FAULTS: dict[str, type[Fault]] = {
    kind.key: kind
    for kind in (
        *(FeedStops, VolumeDrops, ColumnMissing, ValuesMissing, UnitChange, StuckValue, Shift, NewLevel),
        *(SwappedColumns, Duplicates, BrokenCorrelation, PopulationMix, OutcomeRate, OutcomeRelation),
    )
}
