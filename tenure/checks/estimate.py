"""What performance to expect while outcomes are not yet known."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from tenure.checks.base import Extra, Reference, Window
from tenure.checks.columns.budget import RATE_PER_YEAR, yearly_rate
from tenure.checks.performance import Performance
from tenure.checks.pooled import CASES, Evidence, PoolingCheck
from tenure.evaluation.bands import Banding, banding
from tenure.evaluation.cases import NOT_FOLLOWED, Cases, cases_with_predictions
from tenure.evaluation.evidence import Comparison, Reading
from tenure.evaluation.metrics import METRICS, MetricKind
from tenure.evaluation.pooling import Sums
from tenure.evaluation.rows import prediction_columns, unscorable
from tenure.evaluation.sketches import subject_effect, subject_sums
from tenure.evaluation.wording import metric, sentence, written
from tenure.formats import counted, format_interval, format_number, format_share, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric, Result, Series, Unchecked
from tenure.schema import Schema
from tenure.stats.design import effective_counts
from tenure.stats.estimates import normal, p_value_above, root, share
from tenure.stats.reweighting import Projection, project_auc, project_mean
from tenure.tables import Table

# A pass must rule out a loss of so many limits.
SERIOUS = 2.5
UNFAMILIAR = "unfamiliar_predictions"
BLIND_SPOT = "This is an estimate from predictions alone: it cannot see a changed relation between inputs and outcome."
ADVICE = "Get outcomes for a sample of these cases, so that performance can be measured, and read the drift check."


class EstimatedPerformance(PoolingCheck):
    key: ClassVar[str] = "estimate"
    title: ClassVar[str] = "Estimated performance"
    purpose: ClassVar[str] = "An estimate of performance from predictions alone, for use until outcomes arrive."
    method_version: ClassVar[int] = 3
    upgrades = (RATE_PER_YEAR,)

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
    false_alarm_rate: float = yearly_rate(0.012)

    @property
    def can_fail(self) -> bool:
        return False

    @property
    def reads(self) -> frozenset[Extra]:
        return frozenset({"outcomes"})

    def unsuited(self, schema: Schema) -> str | None:
        return unscorable(schema)

    def run(self, reference: Reference, window: Window) -> Result:
        """Outcomes never enter the estimate. Where they are in, they settle whether its alarm stands."""
        estimated = self._estimate(reference, window)
        if not window.has_outcomes:
            return estimated
        performance = Performance(most_drop=self.most_drop, most_rise=self.most_rise)
        # The window's earlier results are this check's own.
        if (measured := performance.assess(reference, replace(window, earlier=())).weighing) is None:
            return estimated
        changes: dict[str, Any] = {"signals": [], "advice": "", "periods_needed": None}
        if measured.verdict not in ("warn", "fail"):
            shown = "no unusual loss" if measured.verdict == "pass" else "too little to tell, in this period alone"
            changes["verdict"] = "pass" if "pass" in (measured.verdict, estimated.verdict) else "inconclusive"
        elif estimated.verdict == "warn":
            shown, changes = "a loss too", {"advice": "Read the performance check, which measures the loss."}
        else:
            shown = "a loss that the estimate missed"
            changes["verdict"] = "inconclusive"
        lead = f"The outcomes are in, so read the performance check: they show {shown}."
        return estimated.model_copy(update=changes | {"summary": f"{lead} {estimated.summary}"})

    def _estimate(self, reference: Reference, window: Window) -> Result:
        known = reference.cases
        cases = cases_with_predictions(window.table, reference.scale, known.classes)
        if len(known) < self.least_reference_rows or not known.reaches_horizon:
            lack = f"The reference has under {self.least_reference_rows:,} cases with a prediction and an outcome."
            lack = lack if known.reaches_horizon else f"The reference cannot show the risk. {NOT_FOLLOWED}"
            return _unknown(lack, "Supply a reference with more outcomes.", cases.notes)
        banded = reference.learn("estimate bands", lambda: _banding(reference))
        sums = _sums(banded, window.table, cases)
        found = Evidence.of(sums, window, self.false_alarm_rate, partial(self._read, banded, known))
        if not len(cases):
            unknown = _unknown("No row has a usable prediction.", "Find out why they are missing.", cases.notes)
            return unknown.model_copy(update={"blocks": found.blocks})

        columns, used = prediction_columns(reference.schema), int(_banded(banded, cases).sum())
        signals = [found.signal(self.key, breach, columns) for breach in found.weighing.breaches]
        signals = [each.model_copy(update={"message": f"{each.message} {BLIND_SPOT}"}) for each in signals]
        estimates = {key: figure.judged for key, figure in found.metrics.items() if "Reference" in figure.guides}
        summary, detectable = (signals[0].message, {}) if signals else _steady(found, known)
        return Result(
            **found.parts,
            summary=summary,
            advice="" if found.verdict == "pass" else ADVICE,
            rows_used=used,
            signals=signals,
            detectable=detectable,
            tables=[_table(list(estimates.values()))] if estimates else [],
            charts=[_chart(figure) for figure in list(estimates.values())[:1]],
            notes=cases.notes + _unknown_classes(len(cases) - used),
        )

    def _read(self, banded: Banding, known: Cases, sums: Sums) -> Reading:
        reading, effect = Reading(), subject_effect(sums)
        counts = sums.get("bands", np.zeros(1)) / effect
        if counts.any():
            self._read_estimates(reading, banded, known, counts)
        if not reading.comparisons:
            lack = "Like predictions in the reference all had one outcome."
            reading.lacks("estimate", lack if counts.any() else "The reference never predicted these.", thin=True)
        strange, rows = (round(count / effect) for count in sums.get("unfamiliar", np.zeros(2)))
        # The reference's own lowest and highest prediction each lie beyond all its others.
        unfamiliar, usual = share(strange, rows), share(2, len(known))
        reading.metrics[UNFAMILIAR] = metric("Predictions beyond the reference's", unfamiliar, "No rows.", "share")
        if unfamiliar and usual:
            limit = self.most_unfamiliar
            message = (
                f"{format_share(unfamiliar.value)} of the predictions lie beyond any in the reference, so their "
                "performance cannot be estimated and may be worse than shown"
            )
            p_value = p_value_above(unfamiliar, usual) if unfamiliar.value > limit else 1.0
            limits, margins = (-math.inf, limit), (-math.inf, SERIOUS * limit)
            expected = min(usual.value, limit / 2)
            reading.comparisons.append(
                Comparison(UNFAMILIAR, unfamiliar, expected, limits, margins, p_value, message, gravest="warn")
            )
        return reading

    def _read_estimates(self, reading: Reading, banded: Banding, known: Cases, counts: np.ndarray) -> None:
        rate = project_mean(banded.bands["rate"], counts, 1.0) if "rate" in banded.bands else None
        for key, projection in _project(banded, counts).items():
            kind = METRICS[key].of(known.task)
            label = f"Estimated {kind.name.removeprefix('the ')}"
            figure = metric(
                label, projection.expected if projection else None, "Only one outcome is expected.", kind.style
            )
            if projection:
                comparison = self._compared(kind, projection, figure)
                figure = figure.against({"Reference": projection.before, "Limit": comparison.limit})
                if key != "brier" or (rate and self._loses_skill(projection, rate)):
                    reading.comparisons.append(comparison)
            reading.metrics[f"estimated_{key}"] = figure
        if rate:
            reading.metrics["estimated_outcome_rate"] = metric("Estimated outcome rate", rate.expected, style="share")

    def _compared(self, kind: MetricKind, projection: Projection, figure: Metric) -> Comparison:
        """Its interval is that of the change in the mix of predictions. The figure's is for what outcomes will show."""
        before, now = projection.before, projection.expected
        limit = kind.limit(before, self.most_drop, self.most_rise)
        limits, margins = (
            (-math.inf, edge) if kind.lower_is_better else (edge, math.inf)
            for edge in (limit, before + SERIOUS * (limit - before))
        )
        message = (
            f"{kind.name} is estimated at {with_interval(figure)}, against {kind.write(before)} in the reference and a "
            f"limit of {kind.write(limit)}. The predictions have moved to where the model did less well"
        )
        estimate = normal(now.value, projection.change_error, now.size, kind.least, kind.most)
        p_value = projection.p_value(rise=kind.lower_is_better)
        return Comparison(f"estimated_{kind.key}", estimate, before, limits, margins, p_value, message, gravest="warn")

    def _loses_skill(self, brier: Projection, rate: Projection) -> bool:
        """A sound model's Brier score rises when its outcome becomes less one-sided, and that is no loss."""
        old, new = (each * (1 - each) for each in (rate.before, rate.expected.value))
        return not old or not new or brier.expected.value / new - brier.before / old > self.most_drop


def _banding(reference: Reference) -> Banding:
    """Each band has the plain cases that its own are as good as."""
    banded = banding(reference.cases)
    effect = subject_effect(_sums(banded, reference.table, reference.cases))
    return replace(banded, bands={name: replace(each, rows=each.rows / effect) for name, each in banded.bands.items()})


def _banded(banded: Banding, cases: Cases) -> np.ndarray:
    """A number beyond the reference's joins the nearest band, but a class has none to join."""
    return np.isin(cases.risks, banded.edges) if cases.task == "multiclass" else np.ones(len(cases), bool)


def _sums(banded: Banding, table: Table, cases: Cases) -> Sums:
    if not len(cases):
        return {}
    inside = _banded(banded, cases)
    strange = ~inside | (cases.risks < banded.edges[0]) | (cases.risks > banded.edges[-1])
    mass = effective_counts(cases.mass)
    sums = {"bands": banded.counts(cases.take(inside)), "unfamiliar": np.array([mass @ strange, mass.sum()])}
    sums[CASES] = np.array([len(cases)])
    return sums | dict(subject_sums(table, cases, np.searchsorted(banded.edges, cases.risks) - len(banded.edges) / 2))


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


def _steady(found: Evidence, known: Cases) -> tuple[str, dict[str, float]]:
    """The summary where nothing alarms, and the losses that would have."""
    if found.reading.is_thin:
        return f"No estimate can be made. {found.reading.unchecked[0].reason}", {}
    main = found.reading.comparisons[0]
    kind = METRICS[main.key.removeprefix("estimated_")].of(known.task)
    figure, loss = with_interval(found.reading.metrics[main.key]), found.detectable(main)
    said = found.said(f"{kind.name} is estimated at {figure}, against {kind.write(main.expected)} in the reference")
    size = f"{format_number(100 * loss, 2)} points" if kind.style == "share" else format_number(loss, 2)
    outlook = sentence(f"an estimated {'rise' if kind.lower_is_better else 'fall'} of {size} would have shown")
    if found.verdict != "pass":
        outlook = f"A serious loss is not ruled out. {found.outlook}"
    return f"{said} {BLIND_SPOT} {outlook}", {main.key: loss}


def _unknown(lack: str, advice: str, notes: list[str]) -> Result:
    unchecked = [Unchecked(key="estimate", reason=f"No estimate can be made. {lack}")]
    return Result(verdict="inconclusive", summary=unchecked[0].reason, advice=advice, notes=notes, unchecked=unchecked)


def _unknown_classes(rows: int) -> list[str]:
    return [f"Left out: {counted(rows, 'row')} with a class that the reference never predicted."] if rows else []


def _table(figures: list[Metric]) -> Listing:
    rows: list[list[str | int | float | None]] = [
        [each.label, format_value(each), format_interval(each), written(each.guides["Reference"], each.style)]
        for each in figures
    ]
    headers = ["Metric", "Estimate", "95% interval", "Reference"]
    return Listing(key="estimates", title="Estimates", headers=headers, rows=rows)


def _chart(figure: Metric) -> Chart:
    series = Series(
        name=figure.label,
        style="points",
        x=["Reference", "Estimate"],
        y=[figure.guides["Reference"], figure.value],
        low=[None, figure.low],
        high=[None, figure.high],
    )
    return Chart(key="estimate", title=figure.label, x_label="", y_label="", x_kind="category", series=[series])
