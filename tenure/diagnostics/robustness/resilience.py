"""What stress did to a model's predictions, whether Tenure applied it or was given the results."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Attachment, Diagnosis, Diagnostic
from tenure.diagnostics.concerns import MORE_CASES, Concern, against_limits, agreed_limit, conclude, unjudged
from tenure.diagnostics.exhibits import Row, bar_chart, cells, in_lower_case
from tenure.diagnostics.robustness.trial import ALARM_ALPHA, Trial
from tenure.evaluation.columns import case_labels
from tenure.evaluation.wording import metric
from tenure.formats import DASH, format_number, format_share, with_interval
from tenure.results import Listing, Metric

# Only mild stress is judged by default. A sound model should react to the other two.
Severity = Literal["mild", "harsh", "saved"]
NO_CLASSES = "Without a threshold or risk bands, a case has no class to keep."
UNSTABLE_CASES = 50


@dataclass(frozen=True, eq=False)
class Stressed:
    name: str
    severity: Severity
    before: Trial
    after: Trial
    columns: tuple[str, ...] = ()
    # For a chart, where the name is too long.
    label: str = ""

    @cached_property
    def drop(self) -> Metric:
        before = self.before
        return metric(before.drop_label, before.estimate(before.drop_to(self.after)), style=before.kind.style)

    @cached_property
    def held(self) -> np.ndarray | None:
        """Whether each case kept its class, or for a regression, has an error no higher than before."""
        study, old, new = self.before.study, self.before.cases, self.after.cases
        if study.schema.task == "regression":
            slack = 1e-9 * old.outcomes.std()
            return np.abs(new.predictions - old.outcomes) <= np.abs(old.predictions - old.outcomes) + slack
        cuts = sorted(study.bands) if study.threshold is None else [study.threshold]
        if cuts and not old.classes:
            return np.digitize(old.predictions, cuts) == np.digitize(new.predictions, cuts)
        are_classes = (
            old.classes or study.schema.band_order or np.isin([old.predictions, new.predictions], (0, 1)).mean() > 0.98
        )
        return old.predictions == new.predictions if are_classes else None

    @cached_property
    def resilience(self) -> Metric:
        share = None if self.held is None else self.before.share(self.held)
        return metric("Resilience rate", share, NO_CLASSES, "share")

    @property
    def harm(self) -> float:
        return self.drop.value or 0

    @cached_property
    def move(self) -> float:
        """The mean move of a prediction over their mean deviation. The AUC is blind to a move that all cases share."""
        outputs = self.before.outputs
        if self.before.cases.classes and outputs.ndim == 1:
            return 0.0
        weights = self.before.weights
        centre = np.average(outputs, axis=0, weights=weights)
        deviation, move = (np.sum(weights @ np.abs(other - outputs)) for other in (centre, self.after.outputs))
        return float(move / deviation) if deviation else 0.0

    def told(self) -> str:
        kind = self.before.kind
        before, after = (kind.write(trial.score.value) for trial in (self.before, self.after))
        clause = f"under “{self.name}” {kind.name} goes from {before} to {after}"
        if self.held is None:
            return clause
        kept = "have no larger an error" if kind.is_error else "keep their class"
        return f"{clause}, and {with_interval(self.resilience)} of cases {kept}"


class Sturdiness(Diagnostic):
    method_version = 2

    most_loss: float = Field(
        default=0.25,
        gt=0,
        le=1,
        title="Greatest loss",
        description="The share of its lead over guessing that the model may lose under mild stress.",
    )
    least_harm: float = Field(
        default=0.02,
        ge=0,
        le=1,
        title="Least harm that matters",
        description="A smaller loss of AUC, concordance, balanced accuracy or R² raises no warning.",
    )

    def loss(self, stressed: Stressed, message: str, advice: str, key: str) -> Concern:
        lost = stressed.before.share_lost(stressed.after)
        return Concern("warn", message, advice, stressed.columns, key=key, figure=lost, limit=self.most_loss)

    def concluded(self, concerns: list[Concern], judged: list[Stressed], all_well: str, **parts: Any) -> Diagnosis:
        """A pass rests on the change, of those `judged`, that leaves most room for a loss."""
        losses = [lost for each in judged if (lost := each.before.share_lost(each.after))]
        assurance = None
        if losses:
            widest, alpha = max(losses, key=lambda lost: lost.high), ALARM_ALPHA / len(judged)
            fault, trial = "a loss of {} of the lead", judged[0].before
            assurance = Assurance(
                "lead_lost",
                widest,
                self.most_loss,
                fault,
                style="share",
                alpha=alpha,
                surely=True,
                paired=trial.cases.balanced_units * trial.lead().value,
            )
        elif not concerns:
            lack = "the model has no clear lead over guessing to lose" if judged else "no mild stress could be applied"
            advice = MORE_CASES if judged else "Give cases whose inputs vary, and that the model will score."
            concerns = [unjudged(all_well, lack, advice, "not_tested")]
        return conclude(self.key, concerns, all_well, assurance=assurance, **parts)

    def all_well(self, change: str, worst: Stressed, told: str) -> str:
        before, after = worst.before.lead().value, worst.before.lead(worst.after).value
        claim = f"No {change} clearly costs the model over {format_share(self.most_loss)} of its lead over guessing"
        if before <= max(after, 0):
            return f"{claim}: at worst, {told}."
        return f"{claim}, and the worst costs {format_share(round(1 - after / before, 2))}: {told}."


class StressTest(Sturdiness):
    least_resilience: float | None = agreed_limit("Least resilience rate under mild stress")
    most_move: float = Field(
        default=0.5,
        gt=0,
        le=100,
        title="Greatest move",
        description="How far mild stress on one column may move predictions, as a share of how far they differ.",
    )

    def concerns(self, results: list[Stressed], metrics: dict[str, Metric], advice: str) -> list[Concern]:
        mild = sorted((each for each in results if each.severity == "mild"), key=lambda each: -each.harm)
        concerns = [
            self.loss(
                each,
                f"The model is fragile, losing over {format_share(self.most_loss)} of its lead over guessing: "
                f"{each.told()}.",
                advice,
                "fragile",
            )
            for each in mild
            if each.before.loses(each.after, self.most_loss, self.least_harm, len(mild))
        ]
        concerns += [
            Concern(
                "warn",
                f"The model is oversensitive: “{each.name}” moves its predictions {format_number(each.move, 2)} times "
                "as far as they usually lie from their mean.",
                advice,
                each.columns,
                key="oversensitive",
                figure=Metric(label="", value=each.move),
                limit=self.most_move,
            )
            for each in mild
            if each.columns and each.move > self.most_move
        ]
        limits = {name: value for name, value in self if name.startswith("least_") and name.endswith("resilience")}
        return concerns + against_limits(limits, metrics, advice)


def worst_of(results: list[Stressed], *severities: Severity) -> Stressed | None:
    return max((each for each in results if each.severity in severities), key=lambda each: each.harm, default=None)


def lowest_resilience(results: list[Stressed], severity: Severity) -> Metric:
    label = f"Lowest resilience rate under {'saved scenarios' if severity == 'saved' else f'{severity} stress'}"
    figures = [each.resilience for each in results if each.severity == severity]
    lowest = min(figures, key=lambda figure: figure.value or 0, default=metric("", None, "None was run.", "share"))
    return lowest.model_copy(update={"label": label})


def exhibits(results: list[Stressed]) -> dict[str, Any]:
    """The parts of a Diagnosis, for at least one result."""
    trial, worst = results[0].before, worst_of(results, "mild")
    metrics = {"resilience": lowest_resilience(results, "mild")}
    if worst:
        drop = worst.drop.model_copy(update={"label": f"Greatest {in_lower_case(trial.drop_label)}"})
        metrics = {"drop": drop} | metrics
    names = [each.name for each in results]
    charts = [
        bar_chart(
            "Performance lost under stress", trial.drop_label, names, [each.drop for each in results], key="drops"
        )
    ]
    notes = list(trial.notes)
    if any(each.held is None for each in results):
        notes.append(f"There is no resilience rate. {NO_CLASSES}")
    else:
        charts.append(
            bar_chart("Resilience", "Share of cases", names, [each.resilience for each in results], key="resilience")
        )
    if trial.kind.is_error:
        notes.append("Any small change raises the error in about half of cases, so a resilience near 50% is usual.")
    return {
        "rows_used": len(trial.cases),
        "metrics": metrics,
        "charts": charts,
        "tables": [_listing(results)],
        "notes": notes,
        "attachments": [_most_unstable(results)],
    }


def _listing(results: list[Stressed]) -> Listing:
    def mean_prediction(trial: Trial) -> str:
        return DASH if trial.cases.classes else format_number(float(np.average(trial.outputs, weights=trial.weights)))

    trial = results[0].before
    write = trial.kind.write
    rows: list[Row] = [["As it is", DASH, write(trial.score.value), *[DASH] * 4, mean_prediction(trial)]]
    for each in results:
        figures = [write(each.after.score.value), *cells(each.drop), *cells(each.resilience)]
        rows.append([each.name, each.severity.capitalize(), *figures, mean_prediction(each.after)])
    headers = ["Scenario", "Stress", trial.kind.label, "Worse by", "95% interval", "Resilience", "95% interval"]
    return Listing(key="scenarios", title="Scenarios", headers=[*headers, "Mean prediction"], rows=rows)


def _most_unstable(results: list[Stressed]) -> Attachment:
    results = [each for each in results if each.severity == "mild"] or results
    trial = results[0].before
    moves = np.array([trial.moves_to(each.after) for each in results])
    places = [
        place for place in np.argsort(-moves.max(axis=0), kind="stable")[:UNSTABLE_CASES] if moves[:, place].any()
    ]

    def prediction(of: Trial, place: int) -> str | float:
        value = of.cases.predictions[place]
        return of.cases.classes[int(value)] if of.cases.classes else float(value)

    rows: list[Row] = []
    for place, label in zip(places, case_labels(trial.study, trial.cases.rows[places]), strict=True):
        worst = results[moves[:, place].argmax()]
        failed = sum(int(not each.held[place]) for each in results if each.held is not None)
        move = float(moves[:, place].max())
        rows.append([label, prediction(trial, place), worst.name, prediction(worst.after, place), move, failed])
    headers = ["Case", "Prediction", "Scenario that moves it most", "Stressed", "Move", "Scenarios not withstood"]
    return Attachment(name="unstable-cases", title="Most unstable cases", headers=headers, rows=rows, about_cases=True)
