"""Whether outcomes happen as often, or are as large, as the model says."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from pydantic import Field
from scipy.special import expit

from tenure.checks.base import Reference
from tenure.checks.outcomes.check import OutcomeCheck
from tenure.checks.outcomes.looks import Views
from tenure.evaluation.bands import banding
from tenure.evaluation.calibration import LEAST_FOR_SLOPE, Gauge, with_guides
from tenure.evaluation.calibration_limits import BINNING, BINS, MARGINS_ADDED, Binning, CalibrationLimits
from tenure.evaluation.cases import Cases
from tenure.evaluation.evidence import Reading
from tenure.evaluation.metrics import METRICS, TWO_WAY
from tenure.evaluation.reliability import calibration_exhibits
from tenure.evaluation.scale import Scale
from tenure.evaluation.subgroups import Group
from tenure.evaluation.views import BY_CLASS, are_amounts, counts_of, share_of_zeros, two_way_views
from tenure.results import Chart, Listing
from tenure.schema import Schema
from tenure.stats import reweighting
from tenure.stats.calibration import bin_of

SHOWN = ("observed_expected", "calibration_intercept", "calibration_slope", "ece", "brier")
SCORES = "The predictions are scores, not probabilities."


class Calibration(OutcomeCheck, CalibrationLimits):
    key: ClassVar[str] = "calibration"
    title: ClassVar[str] = "Calibration"
    purpose: ClassVar[str] = "Whether outcomes happen as often, or are as large, as the model predicts."
    method_version: ClassVar[int] = 3
    upgrades = (*OutcomeCheck.upgrades, *MARGINS_ADDED)
    fault: ClassVar[str] = "miscalibration"
    by_subgroup: ClassVar[tuple[str, ...]] = ("observed_expected", "mean_error", "calibration_slope", "ece")
    remedy: ClassVar[str] = (
        "Confirm that the outcomes are complete and recorded as before. If they are, do not take the predictions at "
        "face value: recalibrate on recent cases, or retrain if performance has fallen too."
    )

    bins: int = BINS
    binning: Binning = BINNING
    scores: bool = Field(
        default=False,
        title="Predictions are scores",
        description="Set this if the predictions lie between 0 and 1 but are not meant as probabilities.",
    )

    def unsuited(self, schema: Schema) -> str | None:
        if schema.task == "multiclass" and not schema.class_columns:
            return "Calibration needs a probability or an amount, and this model predicts one of several classes."
        return super().unsuited(schema)

    def views(self, reference: Reference, cases: Cases, group: Group | None) -> Views:
        if self._has_scores(reference):
            return {None: _as_rates(reference, cases)} if self._can_read_scores(reference) else {}
        if cases.task == "multiclass" and cases.probabilities is None:
            return {}
        known = reference.learn("views", lambda: [name for name in two_way_views(reference.cases) if name is not None])
        return two_way_views(cases, [] if group else known)

    def measure(self, reference: Reference, views: Views, group: Group | None) -> Reading:
        if views and not self._has_scores(reference):
            reading, cases = self._gauge(reference).read_views(views), views[None]
            if reference.schema.task in TWO_WAY and not cases.stands_for:
                reading.metrics["brier"] = METRICS["brier"].of(cases.task).measured(cases)
            return reading
        reading = Reading({key: METRICS[key].metric(None, reason=SCORES) for key in SHOWN})
        if not views:
            few = "The reference has too few outcomes to show what rate each score means."
            reading.lacks(
                "calibration", few if self._has_scores(reference) else "It needs a probability for each class."
            )
            return reading
        # A score promises no rate, so it is held to the rates that it had in the reference.
        counts = counts_of(views[None]) / self._uncertainty(reference, views[None]) ** 2
        level = self._gauge(reference).level(views[None], counts, "like scores in the reference had")
        if reference.scale.kind != "decision":
            level.lacks("calibration_slope", f"{SCORES} Only their overall rate is judged, against the reference's.")
        return replace(level, metrics=reading.metrics | with_guides(level).metrics)

    def exhibits(
        self, reference: Reference, cases: Cases, reading: Reading
    ) -> tuple[list[Chart], list[Listing], list[str]]:
        views, notes = self.views(reference, cases, None), []
        charts: list[Chart] = []
        tables: list[Listing] = []
        if views:
            edges = self._gauge(reference).edges(views[None])
            charts, tables = calibration_exhibits(views, edges, self.bins, reference.schema.named("target") or "")
        if self._has_scores(reference):
            notes = ["Each prediction is read as the outcome rate that like ones had in the reference."]
            charts = [
                each.model_copy(update={"x_label": "Rate that the score had in the reference"}) for each in charts
            ]
        elif len(views) > 1:
            notes = [BY_CLASS]
        return charts, tables, notes

    def _gauge(self, reference: Reference) -> Gauge:
        has_ratio = reference.learn("are amounts", lambda: are_amounts(reference.cases))
        zeros = reference.learn("zeros", lambda: share_of_zeros(reference.cases))
        return Gauge(self, reference.schema, has_ratio, self.bins, self.binning, zeros)

    def _has_scores(self, reference: Reference) -> bool:
        return reference.schema.task in TWO_WAY and (self.scores or not reference.scale.is_probability)

    def _can_read_scores(self, reference: Reference) -> bool:
        def learn() -> bool:
            cases, events = reference.cases, int(reference.cases.events.sum())
            return cases.reaches_horizon and min(events, len(cases) - events) >= LEAST_FOR_SLOPE

        return len(reference.cases) >= self.least_rows and reference.learn("scores can be read", learn)

    def _uncertainty(self, reference: Reference, cases: Cases) -> float:
        """That of the reference's rates, on bands which pooled cases fill as their own did."""
        grid = self.grids(reference, None)[None]

        def learn() -> tuple[np.ndarray, reweighting.Bands]:
            known = _as_rates(reference, reference.cases)
            filled, places = np.unique(grid.bands_of(known), return_inverse=True)
            return filled, reweighting.summarise(places, known.events, counts_of(known))

        filled, bands = reference.learn((self, "rates"), learn)
        places = np.minimum(np.searchsorted(filled, grid.bands_of(cases)), len(filled) - 1)
        return reweighting.uncertainty_factor(bands, np.bincount(places, counts_of(cases), len(filled)))


def _as_rates(reference: Reference, cases: Cases) -> Cases:
    banded = reference.learn("banding", lambda: banding(reference.cases))
    rates = expit(reweighting.band_logits(banded.bands["rate"]))
    return replace(cases, predictions=rates[bin_of(cases.risks, banded.edges)], scale=Scale("probability"))
