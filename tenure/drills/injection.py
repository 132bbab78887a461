"""Puts a fault into batches, and has the model score the rows that it changes."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np
import pyarrow as pa

from tenure.drills.fault import Fault
from tenure.drills.pool import Draw, Pool
from tenure.drills.sizes import SHARE
from tenure.errors import Refused
from tenure.evaluation.units import Units
from tenure.models.base import Declined, Model
from tenure.models.frames import inputs_of
from tenure.tables import Levels, Table
from tenure.tables.stores import Decoded, Shelf, Values, chosen, stacked

UNCALLABLE = "The model cannot be called, so the predictions stay as they were logged."


@dataclass(frozen=True)
class Rewriting:
    # Each changed column: the pool's healthy rows, and then the same rows with the fault.
    columns: dict[str, Values] = field(default_factory=dict)
    # Why the predictions do not show what the fault would do to them.
    unscored: str = ""
    # Whether that is because the model turned the rows down.
    declined: bool = False


@dataclass(frozen=True, eq=False)
class Injection:
    """Without a fault it gives healthy batches."""

    pool: Pool
    fault: Fault | None = None
    rewriting: Rewriting = Rewriting()

    def table(self, draw: Draw) -> Table:
        """Its columns are made only when a check asks for them."""
        pool, schema = self.pool, self.pool.schema
        names = {*pool.columns, *(column.name for column in schema.having("id", "time"))}
        if self.fault and draw.faulty.any():
            names.discard(self.fault.lost_column or "")

        def read(name: str) -> Values:
            if name == schema.named("time"):
                return draw.times.astype("datetime64[us]")
            if name == schema.named("id"):
                numbers, codes = np.unique(draw.cases, return_inverse=True)
                return Levels(codes.astype(np.int32), pa.array(numbers).cast(pa.string()))
            if name in self.rewriting.columns:
                return chosen(self.rewriting.columns[name], draw.rows + pool.rows * draw.faulty)
            return chosen(pool.columns[name], draw.rows)

        return Table(schema, Decoded(len(draw), names, lambda column: read(column.name), Shelf()))


class Injector:
    """A fault is applied to the whole pool once, so that the model is called once and not for every batch."""

    def __init__(self, model: Model | None, seed: int, no_model: str = UNCALLABLE) -> None:
        self.model, self.seed, self.no_model = model, seed, no_model
        self._rewriting = lru_cache(maxsize=2)(self._rewrite)
        self._healthy = lru_cache(maxsize=2)(lambda pool: self._predict(pool.table()))

    def of(self, fault: Fault, pool: Pool) -> Injection:
        if fault.kinds and fault.column not in pool.columns:
            raise Refused(f"The data has no values of {fault.column}.")
        # A share says only how many of the rewritten rows a batch takes.
        return Injection(pool, fault, self._rewriting(replace(fault, size=1) if fault.sizes is SHARE else fault, pool))

    def _rewrite(self, fault: Fault, pool: Pool) -> Rewriting:
        changed, unscored, declined = fault.rewritten(pool, np.random.default_rng([self.seed, 1])), "", False
        if any(pool.schema.column(name).role in ("input", "group") for name in changed):
            try:
                changed = self._rescored(pool, changed) | changed
            except Refused as refusal:
                # The model's own message may quote a cell.
                declined = isinstance(refusal, Declined)
                unscored = "The model refuses to score such rows." if declined else str(refusal)
        both = {name: stacked([pool.columns[name], new], pool.schema.column(name)) for name, new in changed.items()}
        return Rewriting(both, unscored, declined)

    def _rescored(self, pool: Pool, changed: dict[str, Values]) -> dict[str, Values]:
        if self.model is None:
            raise Refused(self.no_model)
        if changed.keys().isdisjoint(self.model.inputs):
            return {}
        schema, name = pool.schema, pool.schema.named("prediction") or ""
        before = None
        with suppress(Declined):
            before = self._healthy(pool)
        if before is None:
            raise Refused("The model refuses some of the healthy rows, so the predictions stay as they were logged.")
        after, logged = self._predict(pool.table(changed)), pool.columns.get(name)
        if after.ndim == 2:
            scored: dict[str, Values] = dict(zip(schema.class_columns, after.T, strict=False))
            scored[name] = Levels(after.argmax(axis=1).astype(np.int32), list(schema.classes)).sorted()
            return {name: values for name, values in scored.items() if name in pool.columns}
        if not isinstance(logged, np.ndarray) or schema.band_order or len(np.unique(logged)) <= 3:
            raise Refused("The logged predictions are classes or bands, so they stay as they were.")
        # Only the change is taken over, in case the logged predictions were rounded or adjusted.
        units = Units.of(self.model, pool.table(), pool.scale)
        moved = logged + units.apply(after) - units.apply(before)
        return {name: moved.clip(0, pool.scale.top) if pool.scale.is_probability else moved}

    def _predict(self, table: Table) -> np.ndarray:
        assert self.model is not None
        return self.model.predict(inputs_of(table, self.model.inputs))
