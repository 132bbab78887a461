"""Maps that mend a version's calibration, or turn its scores into probabilities, compared out of sample."""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Attachment, Diagnosis
from tenure.diagnostics.concerns import MORE_CASES, Concern, Judged, conclude, insufficient, too_few, unjudged
from tenure.diagnostics.data_faults.matching import unshared_validation
from tenure.diagnostics.exhibits import Row, cells, step_rows
from tenure.diagnostics.reliability.limits import promises_rates
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.sample import Sample, sample_of
from tenure.evaluation.scores import squared_error_of_each
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.evaluation.wording import metric
from tenure.formats import capitalised, counted, format_share, with_interval
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Series
from tenure.stats import mappings
from tenure.stats.design import p_value_of_positive, ratio_of_means
from tenure.stats.mappings import Formula, Knots, Map, Steps

# Simplest first.
METHODS = ("sigmoid", "isotonic", "binning")
FOLDS = 5
# Predictions to map, counting each class's as one.
MOST_PREDICTIONS = 200_000
LEAST_OF_EACH = 10
# How far beyond its limit a gain is serious.
SERIOUS_GAIN = 0.03
# With fewer, the diagram's four lines are a tangle of noise.
ROWS_PER_POINT = 80


@dataclass(frozen=True)
class Recalibrator:
    """One map, or one for each class."""

    maps: list[Map]

    def apply(self, sample: Sample) -> np.ndarray:
        if sample.probabilities is None:
            return self.maps[0].apply(_mapped_from(sample))
        given = sample.probabilities[:, : len(self.maps)]
        mapped = mappings.apply_to_classes(self.maps, given)
        return np.pad(mapped, ((0, 0), (0, sample.probabilities.shape[1] - given.shape[1])))


class Recalibration(Judged):
    key: ClassVar[str] = "recalibration"
    title: ClassVar[str] = "Recalibration"
    purpose: ClassVar[str] = "Whether a simple map would improve the predictions, or turn scores into probabilities."
    method_version = 2

    method: Literal["best", "sigmoid", "isotonic", "binning"] = Field(
        default="best",
        title="Method",
        description="Best is the simplest that no other clearly beats. For amounts, a line stands in for the sigmoid.",
    )
    bins: int = Field(default=10, ge=2, le=100, title="Bins", description="For binning, and for the diagram.")
    least_gain: float = Field(
        default=0.02,
        ge=0,
        lt=1,
        title="Least gain that matters",
        description="Warn if recalibration removes more than this share of the squared error.",
    )
    least_rows: int = Field(default=100, ge=50, title="Least cases", description="No map is fitted on fewer.")

    def unsuited(self, study: Study) -> str | None:
        if reason := unscored(study):
            return reason
        if study.split == "training":
            return "It is refused on training data, where the model's errors are too small. Use validation data."
        if study.split != "validation" and not (study.validation and has_predictions(study.validation)):
            return f"It is refused on {study.split} data, which fitting a map would use up. Supply validation data."
        if study.schema.task == "multiclass" and cases_of(study).probabilities is None:
            return "It needs a probability for each class."
        return None

    def run(self, study: Study) -> Diagnosis:
        most = max(MOST_PREDICTIONS // max(len(study.schema.class_columns), 1), 10_000)
        judged = sample_of(study).at_most(most, study.seed)
        fitting = judged if study.split == "validation" else unshared_validation(study).at_most(most, study.seed)
        if short := self._shortfall(fitting) or too_few(judged, self.least_rows // 2):
            return short
        # The choice is made within the validation cases, so that a test set only ever judges.
        crossed = {method: self._cross_fitted(method, fitting, study) for method in METHODS}
        chosen = _simplest(crossed, fitting) if self.method == "best" else self.method
        fitted = {method: self._fit(method, fitting, study) for method in (chosen, *METHODS)}
        mapped = crossed if fitting is judged else {method: fitted[method].apply(judged) for method in METHODS}

        promised = promises_rates(judged)
        if promised:
            given = judged.risks if judged.probabilities is None else judged.probabilities
        else:
            given = np.full(len(judged), fitting.average(fitting.outcomes).value)
        before = squared_error_of_each(judged.outcomes, given)
        if not before.any():
            return Diagnosis(verdict="pass", summary="The predictions have no error to remove.", rows_used=len(judged))
        losses = {method: squared_error_of_each(judged.outcomes, mapped[method]) for method in METHODS}
        gains = {m: ratio_of_means(before - losses[m], before, judged.weights, judged.subjects) for m in METHODS}
        loss = "mean squared error" if judged.task == "regression" else METRICS["brier"].label
        name, gain = _named(chosen, judged), metric(f"Fall in the {loss}", gains[chosen], style="share")
        effect = f"lowers their error (the {loss}) by {with_interval(gain)} on cases that it was not fitted to"
        if promised:
            gain_text = f"lowers it by {with_interval(gain)}" if gains[chosen].value > 0 else "does not lower it"
            all_well = f"Correcting the scale of the predictions is not shown to lower their error (the {loss}) by "
            all_well += f"more than {format_share(self.least_gain)}: the {name} map {gain_text}."
        else:
            all_well = f"The {name} map turns the scores into probabilities, and against giving every case the same "
            all_well += f"rate it {effect}." if gains[chosen].value > 0 else "rate it gains nothing."
        found, alpha = gains[chosen], self.false_alarm_rate
        concern = Concern(
            "warn",
            f"the predictions can be improved: a correction of their scale (the {name} map) {effect}",
            material=promised and found.value > self.least_gain,
            p_value=p_value_of_positive(found),
            key="recalibration_gain",
            figure=found,
            limit=self.least_gain,
        )
        concerns = self.upheld([concern])
        if not promised and found.low <= 0:
            concerns = [unjudged(all_well, "more cases are needed to show that it is of use", MORE_CASES, "no_gain")]
        assurance = Assurance(
            concern.key,
            found,
            self.least_gain,
            "a gain of {}",
            serious=self.least_gain + SERIOUS_GAIN,
            style="share",
            alpha=alpha,
            paired=judged.balanced_units,
        )
        rows: list[Row] = [
            [
                _named(method, judged).capitalize() + " (chosen)" * (method == chosen),
                *cells(metric("", judged.average(losses[method]))),
                *cells(metric("", gains[method], style="share")),
            ]
            for method in METHODS
        ]
        start = "As they are" if promised else "The same rate for all"
        rows.insert(0, [start, *cells(metric("", judged.average(before))), None, None])
        headers = ["Predictions", capitalised(loss), "95% interval", "Fall", "95% interval"]
        source = f"{FOLDS}-fold cross-validation" if fitting is judged else f"the {study.split} cases"
        return conclude(
            self.key,
            concerns,
            all_well,
            "Download the map and apply it to the predictions as a new version. Review any threshold, since the same "
            "number will then flag other cases.",
            assurance if promised else None,
            rows_used=len(judged),
            metrics={
                "recalibration_gain": gain,
                "recalibrated_error": metric(f"Recalibrated {loss}", judged.average(losses[chosen])),
            },
            tables=[Listing(key="methods", title="Methods compared out of sample", headers=headers, rows=rows)],
            charts=[self._diagram(judged, {start: given} if promised else {}, mapped)],
            attachments=[_attachment(method, each, fitting) for method, each in fitted.items()],
            notes=[
                *dict.fromkeys(judged.notes + fitting.notes),
                f"The maps were fitted on {counted(len(fitting), 'validation case')} and judged by {source}.",
            ],
        )

    def _shortfall(self, fitting: Sample) -> Diagnosis | None:
        if short := too_few(fitting, self.least_rows):
            return short.model_copy(update={"summary": f"The validation data cannot carry a map. {short.summary}"})
        if fitting.outcomes.dtype == bool and min(fitting.outcomes.sum(), (~fitting.outcomes).sum()) < LEAST_OF_EACH:
            return insufficient(f"A map needs at least {LEAST_OF_EACH} validation cases of each outcome.", fitting)
        return None

    def _fit(self, method: str, sample: Sample, study: Study) -> Recalibrator:
        views = [(sample.outcomes, _mapped_from(sample))]
        if sample.probabilities is not None:
            known = range(len(study.schema.class_columns))
            views = [(sample.outcomes == index, sample.probabilities[:, index]) for index in known]

        def fit(observed: np.ndarray, predicted: np.ndarray) -> Map:
            if method == "binning":
                return mappings.fit_binning(observed, predicted, self.bins, sample.weights)
            if method == "isotonic":
                return mappings.fit_isotonic(observed, predicted, sample.weights)
            if sample.task == "regression":
                return mappings.fit_line(observed, predicted, sample.weights)
            return mappings.fit_sigmoid(observed, predicted, sample.is_probability, sample.weights)

        return Recalibrator([fit(*view) for view in views])

    def _cross_fitted(self, method: str, sample: Sample, study: Study) -> np.ndarray:
        study.progress(METHODS.index(method) / len(METHODS))
        folds = sample.folds(FOLDS, study.seed)
        mapped = np.empty(len(sample) if sample.probabilities is None else sample.probabilities.shape)
        for fold in np.unique(folds):
            inside = folds == fold
            mapped[inside] = self._fit(method, sample.take(~inside), study).apply(sample.take(inside))
        return mapped

    def _diagram(self, sample: Sample, given: dict[str, np.ndarray], mapped: dict[str, np.ndarray]) -> Chart:
        series, ends, bins = [], [], min(self.bins, max(len(sample) // ROWS_PER_POINT, 3))
        for name, values in (given | {_named(m, sample).capitalize(): mapped[m] for m in METHODS}).items():
            observed = sample.outcomes
            if values.ndim == 2:
                observed, values = sample.outcomes == values.argmax(axis=1), values.max(axis=1)
            places = np.searchsorted(mappings.even_cuts(values, bins, QUOTABLE_ROWS), values)
            x, y = (
                (np.bincount(places, sample.mass * part) / np.bincount(places, sample.mass)).tolist()
                for part in (values, observed)
            )
            series.append(Series(name=name, style="line", x=x, y=y))
            ends += x + y
        ends = [min(ends), max(ends)]
        series.append(Series(name="Perfect calibration", style="guide", x=ends, y=[*ends]))
        return Chart(
            key="reliability", title="Reliability out of sample", x_label="Predicted", y_label="Observed", series=series
        )


def _mapped_from(sample: Sample) -> np.ndarray:
    """What a map takes: the probability of the outcome, or else the prediction as it is."""
    return sample.risks if sample.is_probability and sample.probabilities is None else sample.predictions


def _simplest(crossed: dict[str, np.ndarray], sample: Sample) -> str:
    """The first method that is within one standard error of the best."""
    losses = {method: squared_error_of_each(sample.outcomes, crossed[method]) for method in METHODS}
    least = min(losses.values(), key=lambda loss: np.average(loss, weights=sample.weights))
    return next(method for method in METHODS if (gap := sample.average(losses[method] - least)).value <= gap.error)


def _named(method: str, sample: Sample) -> str:
    return "linear" if method == "sigmoid" and sample.task == "regression" else method


def _attachment(method: str, fitted: Recalibrator, sample: Sample) -> Attachment:
    described = [_described(each) for each in fitted.maps]
    usage, headers, rows = described[0]
    if sample.task == "multiclass":
        usage, headers = f"{usage}, then scale each case's classes to add up to 1", ["class", *headers]
        rows = [[name, *row] for name, (*_, own) in zip(sample.classes, described, strict=False) for row in own]
    if sample.is_probability and (sample.scale.higher_is_safer or sample.scale.top != 1):
        usage = f"turn the prediction into the outcome's probability from 0 to 1, then {usage}"
    name = _named(method, sample)
    return Attachment(name=f"{name}-map", title=f"{name.capitalize()} map: {usage}", headers=headers, rows=rows)


def _described(fitted: Map) -> tuple[str, list[str], list[Row]]:
    """How to apply a map, and its numbers."""
    match fitted:
        case Steps():
            return "look up the prediction's bin", ["above", "up_to", "recalibrated"], step_rows(fitted)
        case Knots(x, y):
            return "interpolate between rows", ["prediction", "recalibrated"], np.column_stack([x, y]).tolist()
        case Formula(form, intercept, slope, margin):
            formula = {
                "linear": "intercept + slope * prediction",
                "score": "1 / (1 + exp(-intercept - slope * prediction))",
                "log odds": "1 / (1 + exp(-intercept - slope * logit(clip(prediction, margin, 1 - margin))))",
            }[form]
            return (
                "apply the formula",
                ["formula", "intercept", "slope", "margin"],
                [[formula, intercept, slope, margin]],
            )
