"""Whether the model holds up when its inputs are a little wrong, or move together."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from pydantic import Field, field_validator

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, agreed_limit, conclude, rows_bound, too_little
from tenure.diagnostics.exhibits import Row, bar_chart, cells
from tenure.diagnostics.robustness.inputs import predict_each, rows_at
from tenure.diagnostics.robustness.perturbations import Perturber
from tenure.diagnostics.robustness.resilience import (
    Severity,
    Stressed,
    StressTest,
    exhibits,
    lowest_resilience,
    worst_of,
)
from tenure.diagnostics.robustness.scenarios import Scenario
from tenure.diagnostics.robustness.trial import Trial, called
from tenure.errors import Refused
from tenure.evaluation.study import Study, lacks_outcomes, model_of
from tenure.formats import DASH, format_share, format_value
from tenure.models.base import Declined, Model
from tenure.results import Listing, Unchecked

if TYPE_CHECKING:
    import pandas as pd

ADVICE = (
    "Find out whether errors of this size occur in the feed. If they can, guard against them before scoring, or "
    "refit with regularisation or without the inputs at fault. The attachment lists the most unstable cases."
)


def _share(default: float, title: str, description: str) -> Any:
    return Field(default=default, gt=0, le=1, title=title, description=description)


@dataclass
class Run:
    """One version under every scenario."""

    trial: Trial
    results: list[Stressed] = field(default_factory=list)
    # The scenarios that it would not score, with the cause.
    declined: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Stress(StressTest):
    key: ClassVar[str] = "stress"
    title: ClassVar[str] = "Stress tests"
    purpose: ClassVar[str] = "How much performance is lost when inputs are shifted, noisy, missing or mistyped."
    needs = "model"

    scenarios: list[str] = Field(
        default=[],
        max_length=50,
        title="Saved scenarios",
        description="One a line, such as: Crash: income -20%; unemployment +3; region = North",
    )
    least_harsh_resilience: float | None = agreed_limit("Least resilience rate under outliers and the worst case")
    least_saved_resilience: float | None = agreed_limit("Least resilience rate under saved scenarios")
    size: float = _share(0.1, "Size of a small change", "Of shifts, noise and the worst case, in standard deviations.")
    faulty_share: float = _share(0.05, "Share of faulty cells", "How many are made missing, or have a level swapped.")
    typo_share: float = _share(0.1, "Share of words mistyped", "In inputs of free text.")
    outlier_share: float = _share(0.01, "Share of outliers", "How many numeric cells are made outliers.")
    outlier_size: float = Field(
        default=5, ge=1, le=1000, title="Size of an outlier", description="How far it moves, in standard deviations."
    )
    equal_within: float = _share(0.01, "Equally accurate within", "Versions this close in AUC or R² count as equal.")
    most_rows: int = rows_bound(2_000, most=50_000)
    most_columns: int = Field(
        default=30, ge=1, le=500, title="Most inputs moved singly", description="Those that the model reacts to most."
    )

    @field_validator("scenarios")
    @classmethod
    def _can_be_parsed(cls, lines: list[str]) -> list[str]:
        names = [Scenario.parse(line).name for line in lines]
        if len(set(names)) < len(names):
            raise Refused("Give each scenario a name of its own.")
        return lines

    def unsuited(self, study: Study) -> str | None:
        return lacks_outcomes(study)

    def run(self, study: Study) -> Diagnosis:
        trial, rows = called(study, self.most_rows)
        if lack := trial.cases.shortfall:
            return conclude(self.key, [too_little(lack)], "", notes=trial.notes)
        challengers = {
            name: model_of(study, challenger.model)
            for name, challenger in study.challengers.items()
            if challenger.model
        }
        own = self._run(model_of(study), trial, rows, lambda share: study.progress(share / (1 + len(challengers))))
        if not own.results:
            raise Refused(next(iter(own.declined.values()), "None of the model's inputs varies in these cases."))
        parts = exhibits(own.results)
        parts["notes"] += own.notes
        parts["unchecked"] = [
            Unchecked(key="scenario", reason=f"“{name}” could not be run. {cause}")
            for name, cause in own.declined.items()
        ]
        parts["metrics"]["harsh_resilience"] = lowest_resilience(own.results, "harsh")
        parts["metrics"]["saved_resilience"] = lowest_resilience(own.results, "saved")
        if challengers:
            self._set_side_by_side(own, challengers, parts)

        concerns = self.concerns(own.results, parts["metrics"], ADVICE)
        for scenario in map(Scenario.parse, self.scenarios):
            if cause := own.declined.get(scenario.name):
                message = f"The model gives no predictions under the scenario “{scenario.name}”. {cause}"
                concerns.append(
                    Concern("warn", message, "Decide what is to happen to such cases in service.", key="declined")
                )
        worst = worst_of(own.results, "mild") or own.results[0]
        mild = [each for each in own.results if each.severity == "mild"]
        return self.concluded(concerns, mild, self.all_well("mild stress", worst, worst.told()), **parts)

    def _run(self, model: Model, trial: Trial, rows: "pd.DataFrame", progress: Callable[[float], None]) -> Run:
        run, perturber = Run(trial), Perturber.of(trial.study, rows)
        for done, (name, severity, changed) in enumerate(self._scenarios(trial.study, perturber)):
            progress(0.3 * done / (7 + len(self.scenarios)))
            try:
                if changed is not None:
                    run.results.append(Stressed(name, severity, trial, trial.giving(model.predict(changed))))
            except Declined as refusal:
                run.declined[name] = str(refusal)
        try:
            self._search(model, perturber, run, progress)
        except Declined as refusal:
            run.declined["Worst-case small changes"] = str(refusal)
        run.results.sort(key=lambda each: ("mild", "harsh", "saved").index(each.severity))
        return run

    def _scenarios(self, study: Study, by: Perturber) -> Iterator[tuple[str, Severity, "pd.DataFrame | None"]]:
        faulty = format_share(self.faulty_share)
        yield f"All numbers up by {self.size:g} SD", "mild", by.shifted(dict.fromkeys(by.amounts, self.size))
        yield f"All numbers down by {self.size:g} SD", "mild", by.shifted(dict.fromkeys(by.amounts, -self.size))
        yield f"Noise of {self.size:g} SD", "mild", by.noisy(self.size)
        yield f"{faulty} of values missing", "mild", by.blanked(self.faulty_share)
        yield f"{faulty} of levels swapped", "mild", by.swapped(self.faulty_share)
        yield f"Typos in {format_share(self.typo_share)} of words", "mild", by.mistyped(self.typo_share)
        outliers = by.with_outliers(self.outlier_share, self.outlier_size)
        yield f"{format_share(self.outlier_share)} outliers", "harsh", outliers
        for scenario in map(Scenario.parse, self.scenarios):
            changed = scenario.applied(study, by.rows)
            yield scenario.name + " (moves none of its inputs)" * (changed is by.rows), "saved", changed

    def _search(self, model: Model, by: Perturber, run: Run, progress: Callable[[float], None]) -> None:
        """Move each number alone, then all at once in whichever direction hurt each case."""
        trial, names = run.trial, self._most_sensitive(model, by, run, lambda: progress(0.3))
        if not names:
            return
        singles, directions = [], {}
        for done, name in enumerate(names):
            progress(0.3 + 0.7 * done / len(names))
            up, down = map(trial.giving, predict_each(model, [by.moving({name: s}) for s in (self.size, -self.size)]))
            for way, after in (("up", up), ("down", down)):
                singles.append(Stressed(f"{name} {way} by {self.size:g} SD", "mild", trial, after, (name,)))
            harms = [_wrongness(each) for each in (trial, up, down)]
            directions[name] = np.array([0, self.size, -self.size])[np.argmax(harms, axis=0)]
        tried = [trial, trial.giving(model.predict(by.moving(directions))), *(each.after for each in singles)]
        worst = np.argmax([_wrongness(each) for each in tried], axis=0)
        outputs = np.array([each.outputs for each in tried])[worst, np.arange(len(worst))]
        run.results.append(max(singles, key=lambda each: (each.move > self.most_move, each.harm, each.move)))
        run.results.append(Stressed("Worst-case small changes", "harsh", trial, trial.giving(outputs)))

    def _most_sensitive(self, model: Model, by: Perturber, run: Run, keep_alive: Callable[[], None]) -> list[str]:
        if len(by.amounts) <= self.most_columns:
            return list(by.amounts)
        few, moves = run.trial.take(np.arange(min(100, len(by.rows)))), {}
        for name in by.amounts:
            keep_alive()
            moves[name] = few.moves_to(few.giving(model.predict(by.moving({name: 1})[:100]))).sum()
        run.notes.append(f"Of {len(moves)} numeric inputs, the {self.most_columns} most sensitive were moved singly.")
        return sorted(moves, key=lambda name: -moves[name])[: self.most_columns]

    def _set_side_by_side(self, own: Run, challengers: dict[str, Model], parts: dict[str, Any]) -> None:
        trial, study = own.trial, own.trial.study
        runs = [("This version", own)]
        for done, (name, model) in enumerate(challengers.items(), 1):

            def progress(share: float, done: int = done) -> None:
                study.progress((done + share) / (1 + len(challengers)))

            try:
                rows = rows_at(study, trial.cases.rows, model.inputs)
                runs.append((name, self._run(model, trial.giving(model.predict(rows)), rows, progress)))
            except Refused as refusal:
                parts["notes"].append(f"{name} could not be set beside this version. {refusal}")
        table: list[Row] = []
        equals = {}
        for name, run in runs:
            if (worst := worst_of(run.results, "mild", "saved")) is None:
                continue
            gap = trial.estimate(trial.lead() - trial.lead(run.trial))
            if is_equal := gap.low <= 0 <= gap.high or abs(gap.value) <= self.equal_within:
                equals[f"{name}: {worst.name}"] = worst.drop
            status = DASH if run is own else "Equal" if is_equal else "Lower" if gap.value > 0 else "Higher"
            before, after = (trial.kind.write(each.score.value) for each in (run.trial, worst.after))
            table.append([name, before, status, worst.name, after, *cells(worst.drop), format_value(worst.resilience)])
        headers = [
            "Version",
            trial.kind.label,
            "Accuracy",
            "Worst mild or saved scenario",
            "Under it",
            "Worse by",
        ]
        title = "Versions on their worst scenario"
        parts["tables"].append(
            Listing(key="versions", title=title, headers=[*headers, "95% interval", "Resilience"], rows=table)
        )
        if len(equals) > 1:
            title = "Equally accurate versions on their worst scenario"
            parts["charts"].append(
                bar_chart(title, trial.drop_label, list(equals), list(equals.values()), key="versions")
            )


def _wrongness(trial: Trial) -> np.ndarray:
    """For each case, a number that rises as its prediction gets worse."""
    cases, schema = trial.cases, trial.study.schema
    if cases.probabilities is not None:
        return -cases.probabilities[np.arange(len(cases)), cases.outcomes]
    if schema.task == "regression":
        return np.abs(cases.predictions - cases.outcomes)
    return np.where(cases.events, -cases.risks, cases.risks)
