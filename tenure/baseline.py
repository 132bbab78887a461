"""Check new rows against a reference, with no database."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, Self, get_args
from zoneinfo import ZoneInfo

import numpy as np

from tenure.checks.base import Check, Reference, Window
from tenure.checks.catalogue import CHECKS, has_predictions, left_out, proposed_checks
from tenure.checks.columns.references import reference_bounds
from tenure.checks.estimate import EstimatedPerformance
from tenure.checks.naming import refuse_unknown_levels
from tenure.checks.survey import surveyed
from tenure.errors import Refused
from tenure.evaluation.cell_notes import limit_notes
from tenure.evaluation.readings import readings
from tenure.evaluation.thresholds import refuse_unusable_threshold
from tenure.formats import listed
from tenure.periods import Unit
from tenure.report import Report
from tenure.results import Result, overall, worst
from tenure.schema import Schema
from tenure.tables import Table, read_table
from tenure.tables.extracts import read_batch
from tenure.tables.kinds import is_counter
from tenure.tables.proposal import read_reference
from tenure.warehouse.engines import is_in_engine, refuse_uncountable


class Baseline:
    """The rows that a model was validated on, against which later rows are judged. Make one with `fit`.

    Attributes
    ----------
    schema : Schema
        The kind and role of each column.
    notes : list of str
        What `fit` assumed about the columns. Every report repeats it.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from tenure import Baseline
    >>> rng = np.random.default_rng(0)
    >>> rows = pd.DataFrame({"age": rng.normal(50, 10, 2000), "p": rng.uniform(size=2000)})
    >>> rows["y"] = rng.binomial(1, rows["p"])
    >>> baseline = Baseline.fit(rows[:1000], target="y", prediction="p")
    >>> report = baseline.check(rows[1000:].assign(age=np.nan))
    >>> report.verdict, report.signals[0].columns
    ('fail', ['age'])
    """

    def __init__(self, reference: Reference, notes: Sequence[str] = ()) -> None:
        self.reference = reference
        self.notes = list(notes)

    @classmethod
    def fit(cls, reference: Any, *, seed: int = 0, threshold: float | None = None, **roles: Any) -> Self:
        """Read the reference, and settle what its columns are.

        Parameters
        ----------
        reference : DataFrame or path
            The validation rows.
        seed : int, default=0
            For whatever is drawn at random.
        threshold : float, optional
            The model's decision threshold, in the prediction's own units.
        **roles
            The columns' roles, such as `target="y"`. `tenure.tables.propose_schema` lists them.

        Returns
        -------
        Baseline
        """
        table = read_reference(reference, **roles)
        if not table.rows:
            raise Refused("The reference has no rows.")
        refuse_unusable_threshold(table, threshold)
        if threshold is not None and not table.schema.named("prediction"):
            raise Refused("A threshold divides a column of numbers, so name one as the prediction.")
        table, notes = _without_counters(table)
        notes += readings(table)
        dated = [column.name for column in table.schema.having("input") if column.kind == "time"]
        if dated and not table.schema.named("time"):
            notes.append(
                f"No column is named as the time, so seasons and ordinary swings may read as drift. "
                f"If {listed(dated)} says when each case happened, name it as the time."
            )
        return cls(Reference(table, seed, threshold), notes)

    @property
    def schema(self) -> Schema:
        return self.reference.schema

    def check(
        self,
        current: Any,
        period: Unit | None = None,
        checks: Sequence[Check] | None = None,
        trusted: Any = None,
        received: datetime | None = None,
        with_defaults: bool = False,
    ) -> Report:
        """Judge new rows against the reference.

        Parameters
        ----------
        current : DataFrame or path
            The rows to judge. Without outcomes, the checks that need them are left out. A Spark DataFrame or an Ibis
            table is counted and sampled by its own engine, which needs a time and an id.
        period : {"day", "week", "month", "quarter"}, optional
            Judge each such period, which needs a time column. By default the rows are judged whole.
        checks : list of Check, optional
            By default, those that suit the columns.
        trusted : DataFrame or path, optional
            Verified values for some of the cases, matched by id.
        received : datetime, optional
            When the newest rows arrived, to judge their delay.
        with_defaults : bool, default=False
            Run the default checks of other kinds beside `checks`.

        Returns
        -------
        Report
        """
        table = self._read(current)
        verified = None if trusted is None else read_table(trusted, self.schema)
        if verified is not None and not verified.has(self.schema.named("id")):
            raise Refused("The trusted sample is matched by id, so name the id column and include it in the sample.")
        if received and not self.schema.named("time"):
            raise Refused("The delay of these rows is measured from their time, so name the time column.")
        if received and not received.tzinfo:
            received = received.replace(tzinfo=ZoneInfo(self.schema.zone))
        for check in checks or ():
            if not check.unsuited(self.schema):
                refuse_unusable_threshold(self.reference.table, getattr(check, "threshold", None))
                refuse_unknown_levels(check, self.reference.table, [table])
        windows = self._windows(table, period, verified, received)
        with_defaults = with_defaults or checks is None
        chosen, notes = self._chosen(checks or (), with_defaults, _has_outcomes(table))
        tracks: list[list[Result]] = [[] for _ in chosen]
        results = []
        for window in surveyed(self.reference, table, windows, chosen):
            for check, track in zip(chosen, tracks, strict=True):
                if window.table.rows or not period or check.judges_empty_periods:
                    earlier = track[-check.history :] if check.history else ()
                    track.append(check.evaluate(self.reference, replace(window, earlier=earlier)))
                    results.append(track[-1])

        verdicts = [overall(track) for track in tracks]
        verdict = worst(verdicts) if verdicts else "insufficient"
        if with_defaults and has_predictions(self.schema) and not any(check.needs_outcomes for check in chosen):
            verdict = worst([verdict, "inconclusive"])
            notes.append("No outcomes were judged, so the model is not shown to be sound, and cannot pass.")
        rows = sum(day.rows for day in table.census.values()) or table.rows
        return Report(verdict, rows, results, [*self.notes, *limit_notes(self.reference.table, table), *notes])

    def _read(self, current: Any) -> Table:
        if not is_in_engine(current):
            return read_batch(current, self.schema)
        refuse_uncountable(self.schema)
        from tenure.warehouse.extracting import table_in_place

        return table_in_place(current, self.schema, bounds=reference_bounds(self.reference), seed=self.reference.seed)

    def _chosen(self, named: Sequence[Check], with_defaults: bool, has_outcomes: bool) -> tuple[list[Check], list[str]]:
        """Without outcomes, leave out what needs them. With them, an estimate that nobody asked for has no use."""
        checks, notes = list(named), []
        if with_defaults:
            unwanted = {check.key for check in named} | ({EstimatedPerformance.key} if has_outcomes else set())
            checks += [check for check in proposed_checks(self.schema) if check.key not in unwanted]
            places = {key: place for place, key in enumerate(CHECKS)}
            checks.sort(key=lambda check: places.get(check.key, len(places)))
            notes = [f"Not checked: {each.reason}" for each in left_out(self.schema)]
            notes += CHECKS.problems()
        if not has_outcomes and (waiting := [check.name for check in checks if check.needs_outcomes]):
            notes.insert(0, f"These rows have no outcomes, so these checks were left out: {', '.join(waiting)}.")
        return [check for check in checks if has_outcomes or not check.needs_outcomes], notes

    def _windows(
        self, table: Table, unit: Unit | None, trusted: Table | None, received: datetime | None
    ) -> Iterator[Window]:
        span = table.span()
        if unit is None:
            yield Window(table, feed_span=span, received_at=received, trusted=trusted)
            return
        if unit not in get_args(Unit):
            raise Refused(f"The period must be day, week, month or quarter, not {unit}.")
        if (time := self.schema.named("time")) is None:
            raise Refused("Checking by period needs a time column, and none was named.")
        if span is None:
            raise Refused(f"The rows cannot be split by {unit}, because none has a time in {time}.")
        for period, rows in table.by_period(unit).items():
            # When the earlier periods arrived is not known.
            arrival = received if period.end > span[1] else None
            yield Window(rows, period, span, table.last_time_before(period.start), arrival, trusted)


def _without_counters(table: Table) -> tuple[Table, list[str]]:
    """An input that only counts rows would drift in every batch."""
    inputs = [column for column in table.schema.having("input") if column.kind == "number"]
    counters = [column.name for column in inputs if is_counter(table.numbers(column.name))]
    if not counters:
        return table, []
    columns = [
        each.model_copy(update={"role": "aside"}) if each.name in counters else each for each in table.schema.columns
    ]
    note = f"Not checked, as it only counts rows: {listed(counters)}. If it identifies a case, name it as the id."
    return table.with_columns({}, table.schema.model_copy(update={"columns": tuple(columns)})), [note]


def _has_outcomes(table: Table) -> bool:
    for target in table.schema.having("target"):
        if table.has(target.name):
            if target.kind == "number":
                return not np.isnan(table.numbers(target.name)).all()
            return table.levels(target.name).distinct > 0
    return False
