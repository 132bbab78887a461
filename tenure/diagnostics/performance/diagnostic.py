"""The verdict on a model's performance."""

from typing import ClassVar

from pydantic import Field

from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.diagnostics.concerns import MORE_CASES, Concern, against_limits, agreed_limit, conclude, too_little
from tenure.diagnostics.exhibits import Figures, Row
from tenure.diagnostics.performance.figures import figures_of
from tenure.diagnostics.performance.residuals import review_residuals
from tenure.evaluation.cases import Cases
from tenure.evaluation.metrics import main_metric
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.study import Study, cases_of, gain_over_chance, measured, unscored
from tenure.evaluation.wording import metric, sentence
from tenure.formats import counted, format_interval, format_number, format_share, format_value
from tenure.results import Listing, Unchecked
from tenure.stats.estimates import share, tail

RESIDUAL_ROWS = 100_000
# Of a gap between training and validation arising by luck alone.
GAP_ALPHA = 0.002
WEAK = "Check the columns and which outcome is the positive one. If they are right, judge it on more cases."
LIMITS = {"least_auc", "least_concordance", "least_accuracy", "most_brier", "most_rmse", "most_mae"}


class Performance(Diagnostic):
    key: ClassVar[str] = "performance"
    title: ClassVar[str] = "Performance"
    purpose: ClassVar[str] = "How well the predictions match the outcomes, and how much of that is lost after training."
    method_version = 3

    least_gain: float = Field(
        default=0.05,
        ge=0,
        le=1,
        title="Least gain over guessing",
        description="How far the AUC, concordance, balanced accuracy or R² should be above that of guessing.",
    )
    most_gap: float = Field(
        default=0.05,
        gt=0,
        le=1,
        title="Greatest gap after training",
        description="How far the AUC, concordance or balanced accuracy may fall from training to validation.",
    )
    most_error_gap: float = Field(
        default=0.25,
        gt=0,
        le=100,
        title="Greatest rise in error after training",
        description="How far a regression's error may rise from training to validation, as a share of the first.",
    )
    most_pattern: float = Field(
        default=0.1,
        gt=0,
        le=1,
        title="Strongest pattern in the residuals",
        description="The share of a regression's residual variance that one column may account for.",
    )
    most_dropped: float = Field(
        default=0.2,
        ge=0,
        le=1,
        title="Greatest share of rows dropped",
        description="The share of rows that may lack a usable prediction or outcome.",
    )
    least_auc: float | None = agreed_limit("Least AUC")
    least_concordance: float | None = agreed_limit("Least concordance")
    least_accuracy: float | None = agreed_limit("Least accuracy")
    most_brier: float | None = agreed_limit("Greatest Brier score", 2)
    most_rmse: float | None = agreed_limit("Greatest root mean squared error", None)
    most_mae: float | None = agreed_limit("Greatest mean absolute error", None)

    def unsuited(self, study: Study) -> str | None:
        return unscored(study)

    def run(self, study: Study) -> Diagnosis:
        cases = cases_of(study)
        figures = figures_of(study, cases) if len(cases) else Figures()
        notes, all_well = cases.full_notes, ""
        unchecked: list[Unchecked] = []
        kind = main_metric(cases)
        main, lack = measured(study, cases, kind), cases.shortfall
        if lack or main is None:
            concerns = [too_little(lack or "no two cases that can be compared")]
        else:
            all_well = sentence(f"{kind.name} is {kind.told(main)} on {counted(len(cases), 'case')}")
            advice = "Improve the model or restrict its use, or have the limit agreed afresh."
            limits = self.model_dump(include=LIMITS, exclude_none=True)
            concerns = against_limits(limits, figures.metrics, advice)
            gain = gain_over_chance(study, cases)
            if gain and (gain.value < self.least_gain or gain.low <= 0):
                compared = "worse" if gain.high < 0 else "little or no better"
                if gain.low <= 0 and gain.high >= self.least_gain:
                    compared = "not clearly better"
                message = f"{all_well[:-1]}, which is {compared} than guessing."
                concerns.append(Concern("warn", message, WEAK, key="weak", figure=gain, limit=self.least_gain))
            cleared = "within every agreed limit" if limits else "clearly better than guessing"
            all_well = f"{all_well[:-1]}, which is {cleared}."
            if not limits:
                reason = f"No limit is agreed for {kind.name}, so it was judged only against guessing."
                unchecked.append(Unchecked(key=kind.key, reason=reason))
            concerns += self._gap(study, figures, unchecked) + self._dropped(study, cases)
            if study.schema.task == "regression":
                sample = cases.at_most(RESIDUAL_ROWS, study.seed)
                patterned, remarks = review_residuals(study, sample, self.most_pattern, figures)
                concerns += patterned
                notes += remarks
                if sample is not cases:
                    notes.append(f"Patterns in the residuals were sought in a sample of {len(sample):,} cases.")
        return conclude(
            self.key,
            concerns,
            all_well,
            rows_used=len(cases),
            metrics=figures.metrics,
            charts=figures.charts,
            tables=[_by_split(study), *figures.tables],
            notes=notes,
            unchecked=unchecked,
        )

    def _dropped(self, study: Study, cases: Cases) -> list[Concern]:
        dropped = 1 - len(cases) / study.table.rows
        # The newest cases in production are always still waiting for their outcomes.
        if dropped <= self.most_dropped or study.split == "production":
            return []
        message = f"{format_share(dropped)} of the rows lack a usable prediction or outcome, and were left out."
        advice = "Find out why. The figures mislead if those cases differ from the rest."
        figure = share(study.table.rows - len(cases), study.table.rows)
        return [Concern("warn", message, advice, key="dropped", figure=figure, limit=self.most_dropped)]

    def _gap(self, study: Study, figures: Figures, unchecked: list[Unchecked]) -> list[Concern]:
        if study.split == "training":
            training, held_out = study.table, study.validation
            if held_out is None:
                message = "These are the rows that the model was fitted on, so the figures flatter it."
                return [
                    Concern("warn", message, "Judge it on cases that took no part in fitting it.", key="training_data")
                ]
        elif study.training is not None:
            # Cases from another time or place differ for more reasons than overfitting.
            elsewhere = study.split in ("external", "production")
            training, held_out = study.training, (study.validation if elsewhere else None) or study.table
        else:
            reason = "No training data was given, so the gap between training and validation is unknown."
            unchecked.append(Unchecked(key="training_gap", reason=reason))
            return []
        fitted, fresh = cases_of(study, training), cases_of(study, held_out)
        kind = main_metric(fitted, fresh)
        before, now = measured(study, fitted, kind), measured(study, fresh, kind)
        if not before or not now or fitted.shortfall or fresh.shortfall:
            reason = "The gap after training is unknown: too few rows have both a prediction and an outcome."
            unchecked.append(Unchecked(key="training_gap", reason=reason))
            return []
        gap = kind.loss(before, now)
        figures.metrics["training_gap"] = metric("Gap from training to validation", gap, style=kind.style)
        limit = self.most_error_gap * before.value if kind.is_error else self.most_gap
        if gap.value <= limit:
            return []
        message = (
            f"{kind.name} is {kind.write(before.value)} on the training data but {kind.told(now)} on "
            f"cases held out, a gap of {format_number(gap.value, 2)}"
        )
        if gap.low <= limit or tail(gap.value, gap.error, gap.size) >= GAP_ALPHA:
            message += f"; that is above the limit of {format_number(limit, 2)}, though perhaps by chance"
            return [Concern("inconclusive", message, MORE_CASES, key="training_gap", figure=gap, limit=limit)]
        advice = (
            "The model has learned noise, as forests do by design, or the two sets differ. Quote only the held-out "
            "figure, and see whether a simpler model does as well."
        )
        return [Concern("warn", sentence(message), advice, key="training_gap", figure=gap, limit=limit)]


def _by_split(study: Study) -> Listing:
    tables = {
        "Training": study.training,
        "Validation": study.validation,
        f"These cases ({study.split})": study.table,
    }
    scored = {name: table for name, table in tables.items() if table and has_predictions(table)}
    samples = {name: cases_of(study, table) for name, table in scored.items()}
    kind = main_metric(*samples.values())
    rows: list[Row] = []
    for name, cases in samples.items():
        figure, read = kind.metric(measured(study, cases, kind)), scored[name].rows
        rows.append([name, read, len(cases), read - len(cases), format_value(figure), format_interval(figure)])
    headers = ["Data", "Rows read", "Used", "Dropped", kind.label, "95% interval"]
    return Listing(key="splits", title="Rows and performance", headers=headers, rows=rows)
