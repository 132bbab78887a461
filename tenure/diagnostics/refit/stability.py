"""Whether another sample of cases would have given the same parameters, features and predictions."""

from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, conclude
from tenure.diagnostics.exhibits import cells, comparison_chart
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import Bench, matters
from tenure.diagnostics.refit.parameters import Parameter, traced
from tenure.evaluation.study import units_of
from tenure.evaluation.wording import metric, told
from tenure.formats import counted, format_share, listed
from tenure.results import Chart, Listing, Metric, Series
from tenure.stats.estimates import Estimate
from tenure.stats.influence import mean_score, symmetric
from tenure.stats.refit_stability import luck_share, over_fits, selection_stability

MOST_LISTED = 30
# Each costs a cross-validation to see whether it matters.
MOST_GROUPS = 5


class Stability(RefitDiagnostic):
    key: ClassVar[str] = "stability"
    title: ClassVar[str] = "Stability under resampling"
    purpose: ClassVar[str] = "Whether other cases would have given the same parameters, features and predictions."

    resamples: int = Field(default=30, ge=10, le=500, title="Resamples", description="Each is half of the cases.")
    most_luck: float = Field(
        default=0.5,
        gt=0,
        le=1,
        title="Greatest share due to the sample",
        description="How much of the variation in predictions may depend on which cases were fitted on.",
    )
    interchangeable: float = Field(
        default=0.9, ge=0.5, le=1, title="Interchangeable from", description="The rank correlation of two features."
    )
    least_steadiness: float = Field(
        default=0.9,
        ge=0.5,
        le=1,
        title="Least steadiness",
        description="The share of refits that must choose one of a group of such features, with the same sign.",
    )
    least_skill: float = score_limit(0.05, "Least skill", "What such a group must predict, above chance, to matter.")

    def expected_refits(self, features: int) -> int:
        return self.resamples + 1

    def examine(self, bench: Bench) -> Diagnosis:
        sample, random = bench.sample, bench.study.random("stability")
        fitted, predicted = [], []
        for resample in range(self.resamples):
            half = sample.dealt(random) < 0.5
            fit = bench.fit(sample.inputs[half], sample.outcomes[half], seed=resample)
            fitted.append(fit.model.parameters())
            predictions = fit.predict(sample.inputs).reshape(len(sample), -1)
            predicted.append(np.where(half[:, None], np.nan, predictions))
        predictions, parameters = np.array(predicted), traced(bench, fitted)

        luck = over_fits(luck_share, predictions, 0, 1)
        share = f"{told(luck, 'share')} of the variation in predictions depends on which cases were fitted on"
        concerns = [*self._interchanged(bench, parameters), *self._accidental(parameters)]
        if luck.low > self.most_luck:
            concerns.insert(
                0,
                Concern(
                    "warn",
                    f"{share}; the limit is {format_share(self.most_luck)}.",
                    key="luck",
                    figure=luck,
                    limit=self.most_luck,
                ),
            )
        metrics = {"luck": metric("Share of variation due to the sample", luck, style="share")}
        if changed := _decisions_changed(bench, predictions):
            metrics["decisions_changed"] = metric("Decisions on which two refits differ", changed, style="share")
        charts, tables = [_spread_chart(predictions)], []
        notes = [f"Each of {self.resamples} refits took a random half of the cases, and predicted the other half."]
        if parameters:
            chosen = np.array([parameter.values != 0 for parameter in parameters]).T
            if all(parameter.feature for parameter in parameters):
                marks, never = _features_chosen(parameters), np.zeros(self.resamples + 1, bool)
                chosen = np.array([marks.get(name, never)[1:] for name in bench.names]).T
            if not chosen.all():
                index = over_fits(selection_stability, chosen, -1, 1)
                metrics["selection_stability"] = metric("Stability of the features chosen", index)
        else:
            notes.append("The model shows no coefficients or importances, so only its predictions were compared.")
        if shown := dict([(each.name, each) for each in parameters if each.name][:MOST_LISTED]):
            tables.append(_parameter_table(shown))
            estimates = {name: parameter.estimate for name, parameter in shown.items()}
            charts.append(
                comparison_chart("Parameters", "Parameter", "Value", estimates, ("No effect", 0), key="parameters")
            )
        if hidden := len(parameters) - len(shown):
            notes.append(f"Not listed: {counted(hidden, 'parameter')}, being small or named after a rare value.")
        return conclude(
            self.key,
            concerns,
            f"Over {self.resamples} refits, {share}.",
            "Do not read meaning into one fit's coefficients or choice of features. If predictions are unsteady too, "
            "regularise the model, average several, or collect more cases.",
            Assurance(
                "luck",
                luck,
                self.most_luck,
                "a share of {}",
                0,
                (1 + self.most_luck) / 2,
                "share",
                0.025,
                surely=True,
                proportional=True,
            ),
            metrics=metrics,
            charts=charts,
            tables=tables,
            notes=notes,
        )

    def _interchanged(self, bench: Bench, parameters: list[Parameter]) -> list[Concern]:
        """Groups of nearly identical features that matter, and of which no one keeps its place."""
        steadiness: dict[str, float] = {}
        for parameter in parameters:
            if parameter.feature:
                steadiness[parameter.feature] = max(steadiness.get(parameter.feature, 0), parameter.steadiness)
        groups: list[list[str]] = []
        for name in steadiness:
            likeness = np.abs(bench.ranks.T @ bench.ranks[:, bench.names.index(name)]) / len(bench.sample)
            group = [bench.names[index] for index in np.flatnonzero(likeness >= self.interchangeable - 1e-9)]
            is_new = len(group) > 1 and not any(name in other for other in groups)
            if is_new and max(steadiness.get(member, 0) for member in group) < self.least_steadiness:
                groups.append(group)
        concerns = []
        for group in groups[:MOST_GROUPS]:
            if self._is_needed(bench, group):
                steadiest = max(steadiness.get(member, 0) for member in group)
                message = (
                    f"{listed(group)} are interchangeable, and refits swap between them: none is chosen with the "
                    f"same sign in more than {format_share(steadiest)}."
                )
                concerns.append(
                    Concern(
                        "warn",
                        message,
                        columns=group,
                        key="interchanged",
                        figure=Metric(label="", value=steadiest),
                        limit=self.least_steadiness,
                    )
                )
        return concerns

    def _is_needed(self, bench: Bench, group: list[str]) -> bool:
        score = bench.using(group)
        return score is not None and matters(bench.skill(score), self.least_skill)

    def _accidental(self, parameters: list[Parameter]) -> list[Concern]:
        chosen = _features_chosen(parameters)
        kept = [name for name, marks in chosen.items() if marks[0]]
        fickle = [name for name in kept if chosen[name][1:].mean() < 0.5]
        if 2 * len(fickle) <= len(kept):
            return []
        message = (
            f"Of the {counted(len(kept), 'feature')} chosen on all the rows, fewer than half of the refits choose "
            f"{listed(fickle)}, so the choice is largely an accident of the sample."
        )
        return [Concern("warn", message, columns=fickle, key="accidental_choice")]


def _features_chosen(parameters: list[Parameter]) -> dict[str, np.ndarray]:
    """By the fit to all rows, then by each refit. Levels come and go with the sample, so any one parameter counts."""
    chosen: dict[str, np.ndarray] = {}
    for parameter in parameters:
        if parameter.feature:
            marks = np.append(parameter.on_all_rows, parameter.values) != 0
            chosen[parameter.feature] = chosen.get(parameter.feature, marks) | marks
    return chosen


def _decisions_changed(bench: Bench, predictions: np.ndarray) -> Estimate | None:
    """The chance that two refits decide a case differently, at the version's own threshold or by likeliest class."""
    study, seen = bench.study, ~np.isnan(predictions[:, :, 0])
    if study.schema.task == "multiclass":
        decisions = np.nan_to_num(predictions).argmax(axis=2)
    elif study.schema.task == "binary" and study.model and study.threshold is not None:
        decisions = units_of(study, study.model).apply(predictions[:, :, 0]) >= study.threshold
    else:
        return None
    fits = seen.sum(axis=0)
    votes = np.array([((decisions == each) & seen).sum(axis=0) for each in np.unique(decisions)])
    judged = fits >= 2
    differ = 1 - (votes * (votes - 1)).sum(axis=0)[judged] / (fits * (fits - 1))[judged]
    return symmetric(mean_score(differ), bench.sample.units[judged], 0, 1)


def _spread_chart(predictions: np.ndarray) -> Chart:
    """By tenths of the cases, so that no single one shows. Of several classes, each case's likeliest."""
    judged = predictions[:, (~np.isnan(predictions[:, :, 0])).sum(axis=0) >= 2]
    means = np.nanmean(judged, axis=0)
    values = judged[:, np.arange(len(means)), means.argmax(axis=1)]
    middles = means.max(axis=1)
    groups = np.array_split(np.argsort(middles), max(1, min(10, len(middles) // 10)))
    x = [float(middles[group].mean()) for group in groups]
    low, high = ([float(np.nanquantile(values[:, group], end)) for group in groups] for end in (0.025, 0.975))
    series = Series(name="95% of refits' predictions", style="line", x=x, y=list(x), low=list(low), high=list(high))
    return Chart(
        key="predictions",
        title="Predictions across refits",
        x_label="Mean prediction",
        y_label="Prediction",
        series=[series],
    )


def _parameter_table(parameters: dict[str, Parameter]) -> Listing:
    rows = [
        [name, *cells(each.estimate), format_share(each.chosen), format_share(each.steadiness)]
        for name, each in parameters.items()
    ]
    headers = ["Parameter", "On all rows", "95% interval", "Chosen in", "With its usual sign in"]
    return Listing(key="parameters", title="Parameters across refits", headers=headers, rows=rows)
