"""What performance to expect while outcomes are not yet known."""

import math
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from tenure.checks.base import Check, Reference, Window
from tenure.checks.performance import Performance
from tenure.evaluation.bands import Banding, banding
from tenure.evaluation.cases import cases_with_predictions
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.rows import prediction_columns, unscorable
from tenure.evaluation.wording import metric, sentence
from tenure.formats import counted, format_interval, format_share, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Result, Series, Signal
from tenure.schema import Schema
from tenure.stats.estimates import Estimate, chance_above, root, share
from tenure.stats.reweighting import Projection, project_auc, project_mean

BLIND_SPOT = "This is an estimate from predictions alone: it cannot see a changed relation between inputs and outcome."
ADVICE = "Get outcomes for a sample of these cases, so that performance can be measured, and read the drift check."


class EstimatedPerformance(Check):
    key: ClassVar[str] = "estimate"
    title: ClassVar[str] = "Estimated performance"
    purpose: ClassVar[str] = "An estimate of performance from predictions alone, for use until outcomes arrive."
    method_version: ClassVar[int] = 2

    most_drop: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest drop",
        description="How far the estimated AUC or accuracy may fall below the reference's.",
    )
    most_rise: float = Field(
        default=0.25,
        gt=0,
        le=100,
        title="Greatest rise in error",
        description="How far an estimated error or Brier score may exceed the reference's, as a share of it.",
    )
    most_unfamiliar: float = Field(
        default=0.1,
        gt=0,
        le=1,
        title="Greatest share of unfamiliar predictions",
        description="The share of predictions that may lie beyond the reference's, where nothing can be estimated.",
    )
    least_reference_rows: int = Field(
        default=50,
        ge=QUOTABLE_ROWS,
        title="Least reference cases",
        description="The cases with a prediction and an outcome that the reference needs for an estimate.",
    )
    false_alarm_rate: float = Field(
        default=0.001,
        gt=0,
        le=0.2,
        title="False-alarm rate",
        description="How often unchanged predictions may give a warning by chance, over every measure together.",
    )

    @property
    def can_fail(self) -> bool:
        return False

    def unsuited(self, schema: Schema) -> str | None:
        return unscorable(schema)

    def run(self, reference: Reference, window: Window) -> Result:
        """Outcomes never enter the estimate. Where they are in, they settle whether its alarm stands."""
        estimated = self._estimate(reference, window)
        if not window.table.has(reference.schema.named("target")):
            return estimated
        performance = Performance(most_drop=self.most_drop, most_rise=self.most_rise)
        measured = performance.evaluate(reference, replace(window, earlier=()))
        if measured.verdict in ("insufficient", "error"):
            return estimated
        shown = "a loss that the estimate missed" if measured.verdict == "fail" else "no unusual loss"
        changes: dict[str, Any] = {"verdict": "pass", "signals": [], "advice": ""}
        if measured.verdict == "fail" and estimated.verdict != "pass":
            shown, changes = "a loss too", {"advice": "Read the performance check, which measures the loss."}
        lead = f"The outcomes are in, so read the performance check: they show {shown}."
        return estimated.model_copy(update=changes | {"summary": f"{lead} {estimated.summary}"})

    def _estimate(self, reference: Reference, window: Window) -> Result:
        known = reference.cases
        cases = cases_with_predictions(window.table, reference.scale, known.classes)
        predicted, notes = cases.risks, cases.notes
        if len(known) < self.least_reference_rows:
            cause = f"the reference has under {self.least_reference_rows:,} cases with a prediction and an outcome"
            return _unknown(cause, "Supply a reference with more outcomes.", notes)
        if not len(predicted):
            return _unknown("no row has a usable prediction", "Find out why the predictions are missing.", notes)

        banded = reference.learn("estimate bands", lambda: banding(known))
        if reference.schema.task == "multiclass":
            strange = ~np.isin(predicted, banded.edges)
            counts = banded.counts(cases.take(~strange))
        else:
            strange = (predicted < banded.edges[0]) | (predicted > banded.edges[-1])
            counts = banded.counts(cases)
        if not counts.any():
            return _unknown("the reference never predicted these classes", ADVICE, notes)

        projections = _project(banded, counts)
        metrics = {f"estimated_{key}": _estimated(key, projection) for key, projection in projections.items()}
        defined = {key: projection for key, projection in projections.items() if projection}
        for key, projection in defined.items():
            guides = {
                "Reference": projection.before,
                "Limit": METRICS[key].limit(projection.before, self.most_drop, self.most_rise),
            }
            metrics[f"estimated_{key}"] = metrics[f"estimated_{key}"].against(guides)
        rate = None
        if "rate" in banded.bands:
            rate = project_mean(banded.bands["rate"], counts, 1.0)
            metrics["estimated_outcome_rate"] = metric("Estimated outcome rate", rate.expected, style="share")
        unfamiliar = share(int(strange.sum()), len(predicted))
        metrics["unfamiliar_predictions"] = metric("Predictions beyond the reference's", unfamiliar, style="share")

        chance = self.false_alarm_rate / (len(defined) + 1)
        messages = [message for key in defined if (message := self._worsening(key, defined[key], rate, chance))]
        if unfamiliar and self._too_unfamiliar(unfamiliar, len(known), chance):
            messages.append(
                f"{format_share(unfamiliar.value)} of the predictions lie beyond any in the reference, so their "
                "performance cannot be estimated and may be worse than shown."
            )
        if not defined and not messages:
            return _unknown("like scores in the reference all had the same outcome", ADVICE, notes)
        summary = messages[0] if messages else _steady(*next(iter(defined.items())))
        columns = prediction_columns(reference.schema)
        return Result(
            verdict="warn" if messages else "pass",
            summary=f"{summary} {BLIND_SPOT}",
            advice=ADVICE if messages else "",
            rows_used=int(counts.sum()),
            signals=[
                Signal(check=self.key, verdict="warn", columns=columns, message=f"{message} {BLIND_SPOT}")
                for message in messages
            ],
            metrics=metrics,
            tables=[_table(defined)],
            charts=[_chart(*first) for first in list(defined.items())[:1]],
            notes=notes + _unknown_classes(len(predicted) - int(counts.sum())),
        )

    def _worsening(self, key: str, projection: Projection, rate: Projection | None, chance: float) -> str | None:
        measure, before, now = METRICS[key], projection.before, projection.expected
        limit = measure.limit(before, self.most_drop, self.most_rise)
        if (now.value > limit) != measure.lower_is_better or projection.chance(rise=measure.lower_is_better) > chance:
            return None
        if key == "brier" and rate:
            old, new = (each * (1 - each) for each in (rate.before, rate.expected.value))
            if old and new and now.value / new - before / old <= self.most_drop:
                return None
        return sentence(
            f"{measure.name} is estimated at {with_interval(measure.metric(now))}, against {measure.write(before)} in "
            f"the reference and a limit of {measure.write(limit)}. The predictions have "
            "moved to where the model did less well"
        )

    def _too_unfamiliar(self, unfamiliar: Estimate, known: int, chance: float) -> bool:
        # The reference's own lowest and highest prediction each lie beyond all its others.
        usual = share(2, known)
        return (
            usual is not None and unfamiliar.value > self.most_unfamiliar and chance_above(unfamiliar, usual) <= chance
        )


def _project(banded: Banding, counts: np.ndarray) -> dict[str, Projection | None]:
    bands = banded.bands
    if "accuracy" in bands:
        return {"accuracy": project_mean(bands["accuracy"], counts, 1.0)}
    if "rate" in bands:
        brier = {"brier": project_mean(bands["brier"], counts, 1.0)} if "brier" in bands else {}
        return {"auc": project_auc(bands["rate"], counts), **brier}
    squared = project_mean(bands["squared"], counts)
    expected, before = root(squared.expected), math.sqrt(squared.before)
    # a² − b² = (a − b)(a + b), so this keeps the test of the change as it was on the squared scale.
    error = squared.change_error / (expected.value + before) if squared.change_error else 0.0
    rmse = replace(squared, expected=expected, before=before, change_error=error)
    return {"rmse": rmse, "mae": project_mean(bands["mae"], counts)}


def _estimated(key: str, projection: Projection | None) -> Metric:
    measure = METRICS[key]
    label = f"Estimated {measure.name.removeprefix('the ')}"
    return metric(label, projection.expected if projection else None, "Only one outcome is expected.", measure.style)


def _steady(key: str, projection: Projection) -> str:
    measure = METRICS[key]
    return sentence(
        f"{measure.name} is estimated at {with_interval(measure.metric(projection.expected))}, "
        f"against {measure.write(projection.before)} in the reference"
    )


def _unknown(cause: str, advice: str, notes: list[str]) -> Result:
    return Result(verdict="warn", summary=f"No estimate can be made, because {cause}.", advice=advice, notes=notes)


def _unknown_classes(rows: int) -> list[str]:
    return [f"Left out: {counted(rows, 'row')} with a class that the reference never predicted."] if rows else []


def _table(projections: dict[str, Projection]) -> Listing:
    rows: list[list[str | int | float | None]] = []
    for key, projection in projections.items():
        now = METRICS[key].metric(projection.expected)
        rows.append([now.label, format_value(now), format_interval(now), METRICS[key].write(projection.before)])
    return Listing(title="Estimates", headers=["Measure", "Estimate", "95% interval", "Reference"], rows=rows)


def _chart(key: str, projection: Projection) -> Chart:
    now = projection.expected
    series = Series(
        name=METRICS[key].label,
        style="points",
        x=["Reference", "Estimate"],
        y=[projection.before, now.value],
        low=[None, now.low],
        high=[None, now.high],
    )
    title = _estimated(key, projection).label
    return Chart(title=title, x_label="", y_label=METRICS[key].label, x_kind="category", series=[series])
