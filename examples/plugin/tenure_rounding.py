"""A check, a diagnostic and a drill fault about values that have been rounded."""

from typing import Self

import numpy as np
from pydantic import Field
from scipy.stats import binomtest

from tenure.checks.base import Check, Reference, Window
from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.drills.fault import Fault
from tenure.drills.pool import Pool
from tenure.evaluation.study import Study
from tenure.results import Chart, Metric, Result, Series, Verdict
from tenure.schema import Schema
from tenure.tables import Table
from tenure.tables.stores import Values


def known_values(table: Table, column: str) -> np.ndarray:
    values = table.numbers(column) if table.has(column) else np.empty(0)
    return values[np.isfinite(values)]


def share_of(label: str, count: int, total: int, limit: float) -> tuple[Verdict, Metric]:
    """It passes only if the whole 95% interval is within the limit, and fails only if none of it is."""
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    metric = Metric(label=label, value=count / total, low=low, high=high, style="share", guides={"Limit": limit})
    if low > limit:
        return "fail", metric
    return "pass" if high <= limit else "inconclusive", metric


class WholeNumbers(Check):
    key = "whole_numbers"
    title = "Whole numbers"
    purpose = "Whether a column that should have decimals has lost them."

    column: str = Field(default="", title="Column", json_schema_extra={"column": True})
    most_share: float = Field(default=0.05, gt=0, lt=1, title="Largest share of whole numbers")

    @classmethod
    def proposed(cls, schema: Schema) -> list[Self]:
        """None by default: only a person knows which columns should have decimals."""
        return []

    @property
    def name(self) -> str:
        return f"{self.title} in {self.column}"

    def unsuited(self, schema: Schema) -> str | None:
        numbers = [column.name for column in schema.columns if column.kind == "number"]
        return None if self.column in numbers else "Choose a column of numbers."

    def run(self, reference: Reference, window: Window) -> Result:
        values = known_values(window.table, self.column)
        if not len(values):
            return Result(verdict="insufficient", summary=f"{self.column} has no values.")
        whole = int((values == values.round()).sum())
        verdict, share = share_of("Whole numbers", whole, len(values), self.most_share)
        tenths = np.bincount((np.abs(values) * 10 % 10).astype(int), minlength=10)
        bars = Series(name="Cases", style="bars", x=[f".{digit}" for digit in range(10)], y=tenths.tolist())
        chart = Chart(title="First decimal", x_label=self.column, y_label="Cases", x_kind="category", series=[bars])
        return Result(
            verdict=verdict,
            summary=f"{share.value:.0%} of the values of {self.column} are whole; the limit is {self.most_share:.0%}.",
            rows_used=len(values),
            metrics={"whole_share": share},
            charts=[chart],
        )


class TiedPredictions(Diagnostic):
    key = "tied_predictions"
    title = "Tied predictions"
    purpose = "Whether so many cases share one prediction that the model cannot rank them."

    most_share: float = Field(default=0.3, gt=0, lt=1, title="Largest share with one prediction")

    def unsuited(self, study: Study) -> str | None:
        return None if len(self._predictions(study)) else "It needs one column of predictions that are numbers."

    def run(self, study: Study) -> Diagnosis:
        values = self._predictions(study)
        tied = int(np.unique(values, return_counts=True)[1].max())
        verdict, share = share_of("Cases with the commonest prediction", tied, len(values), self.most_share)
        return Diagnosis(
            verdict=verdict,
            summary=f"{share.value:.1%} of cases share the commonest prediction; the limit is {self.most_share:.0%}.",
            rows_used=len(values),
            metrics={"tied_share": share},
        )

    def _predictions(self, study: Study) -> np.ndarray:
        columns = [column for column in study.schema.having("prediction") if column.kind == "number"]
        return known_values(study.table, columns[0].name) if columns else np.empty(0)


class DecimalsLost(Fault):
    key = "decimals_lost"
    title = "Decimals lost"
    wording = "{column} is rounded to a whole number in {size}"
    kinds = ("number",)
    caught_by = {"whole_numbers": ("most_share",), "drift": ("smallest_change",)}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        return {self.column: pool.numbers(self.column).round()}
