"""What a different mix of groups or outcomes would do to performance, found by reweighting the cases."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import conclude, rows_bound, too_little, unjudged
from tenure.diagnostics.exhibits import MOST_CHARTED, Row, bar_chart, cells
from tenure.diagnostics.robustness.resilience import Stressed, Sturdiness
from tenure.diagnostics.robustness.trial import Trial
from tenure.evaluation.columns import group_columns
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.study import Study, cases_of, unscored
from tenure.formats import DASH, format_number, format_share, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Listing

ADVICE = (
    "Find out how likely the mix is to shift that way, and monitor this group's share. The subgroups diagnostic shows "
    "how the model does within it."
)


class MixShift(Sturdiness):
    key: ClassVar[str] = "mix_shift"
    title: ClassVar[str] = "Shifts of mix"
    purpose: ClassVar[str] = "How the model would perform if a group or an outcome became commoner or rarer."

    factor: float = Field(
        default=3,
        gt=1,
        le=100,
        title="Size of the shift",
        description="How many times the odds of a case's being in it.",
    )
    most_levels: int = Field(
        default=10,
        ge=1,
        le=50,
        title="Most groups a column",
        description="The largest are shifted, and so for classes.",
    )
    most_rows: int = rows_bound(20_000)

    def unsuited(self, study: Study) -> str | None:
        if study.schema.task == "survival" and not group_columns(study):
            return "For a survival model it needs a group column, since not every case's outcome is known."
        return unscored(study)

    def run(self, study: Study) -> Diagnosis:
        trial = Trial.of(study, cases_of(study), self.most_rows)
        if lack := trial.cases.shortfall:
            return conclude(self.key, [too_little(lack)], "", notes=trial.notes)
        groups = [self._shifted(trial, *shift) for shift in self._group_shifts(trial)]
        results = [*groups, *(self._shifted(trial, *shift) for shift in self._outcome_shifts(trial))]
        if not results:
            return conclude(self.key, [too_little(f"no two groups of {QUOTABLE_ROWS} cases")], "", notes=trial.notes)
        results.sort(key=lambda each: -round(each.harm, 9))
        concerns = [
            self.loss(each, f"Performance depends on the mix of cases: {_told(each)}.", ADVICE, "mix")
            for each in results
            if each in groups and trial.loses(each.after, self.most_loss, self.least_harm, len(groups))
        ]
        worst = next((each for each in results if each in groups), None)
        if worst:
            all_well = self.all_well("shift in the mix of groups", worst, _told(worst))
        else:
            worst = results[0]
            all_well = f"There are no groups, so only the outcomes were shifted: {_told(worst)}."
            advice = "Name a group column, or leave this diagnostic out."
            concerns.append(unjudged(all_well, "no limit applies to that", advice))
        note = "Shifts of the outcomes are shown but not judged, since they move these measures for any model."
        shown = results[:MOST_CHARTED]
        names, drops = [each.label for each in shown], [each.drop for each in shown]
        return self.concluded(
            concerns,
            groups,
            all_well,
            rows_used=len(trial.cases),
            metrics={"mix_drop": worst.drop.model_copy(update={"label": f"{trial.drop_label} under the worst shift"})},
            charts=[bar_chart("Performance lost under another mix", trial.drop_label, names, drops, key="drops")],
            tables=[_listing(trial, results)],
            notes=[*trial.notes, note],
        )

    def _shifted(self, trial: Trial, name: str, among: np.ndarray, factor: float, *columns: str) -> Stressed:
        weights = trial.weights * np.where(among, factor, 1)
        old, new = (format_share(float(np.average(among, weights=each))) for each in (trial.weights, weights))
        after = replace(trial, cases=replace(trial.cases, weights=weights))
        return Stressed(f"{name} from {old} to {new}", "mild", trial, after, columns, f"{name} at {new}")

    def _group_shifts(self, trial: Trial) -> Iterator[tuple[Any, ...]]:
        table = trial.study.table.take(trial.cases.rows)
        for column in group_columns(trial.study):
            levels = table.levels(column)
            for code in self._largest(levels.codes):
                trial.study.progress(0)
                yield f"{column} = {levels.labels[code]}", levels.codes == code, self.factor, column

    def _outcome_shifts(self, trial: Trial) -> Iterator[tuple[Any, ...]]:
        outcomes, schema = trial.cases.outcomes, trial.study.schema
        target = schema.named("target")
        if schema.task == "binary":
            for factor in (self.factor, 1 / self.factor):
                yield f"{target} = {schema.positive_in_words}", outcomes == 1, factor
        elif schema.task == "multiclass":
            for code in self._largest(outcomes):
                yield f"{target} = {trial.cases.classes[code]}", outcomes == code, self.factor
        elif schema.task == "regression":
            yield f"High {target}", outcomes >= np.quantile(outcomes, 0.75), self.factor
            yield f"Low {target}", outcomes <= np.quantile(outcomes, 0.25), self.factor

    def _largest(self, codes: np.ndarray) -> list[int]:
        counts = np.bincount(codes[codes >= 0])
        order = np.argsort(-counts, kind="stable")[: self.most_levels]
        return [int(code) for code in order if QUOTABLE_ROWS <= counts[code] < len(codes)]


def _told(shift: Stressed) -> str:
    kind = shift.before.kind
    before, after = (kind.write(trial.score.value) for trial in (shift.before, shift.after))
    if abs(shift.harm) < 1e-9:
        return f"with {shift.name} of cases, {kind.name} stays at {before}"
    change = f"goes from {before} to {after}, worse by {with_interval(shift.drop)}"
    return f"with {shift.name} of cases, {kind.name} {change}"


def _listing(trial: Trial, results: list[Stressed]) -> Listing:
    write, headers = trial.kind.write, ["Mix", trial.kind.label, "Worse by", "95% interval"]
    rows: list[Row] = [["As it is", write(trial.score.value), DASH, DASH, *_practical(trial).values()]]
    for each in results:
        rows.append([each.name, write(each.after.score.value), *cells(each.drop), *_practical(each.after).values()])
    return Listing(key="mixes", title="Other mixes", headers=[*headers, *_practical(trial)], rows=rows)


def _practical(trial: Trial) -> dict[str, str]:
    """The measures that a change of mix moves even when the ranking of cases holds."""
    cases, study = trial.cases, trial.study
    if cases.classes:
        return {METRICS["accuracy"].label: with_interval(METRICS["accuracy"].measured(cases))}
    if study.schema.task == "regression":
        error = np.average(cases.outcomes - cases.predictions, weights=cases.mass)
        return {METRICS["mean_error"].label: format_number(float(error))}
    figures = {}
    if cases.is_probability:
        weights = cases.event_weights
        observed = float(np.average(cases.events, weights=weights)) if cases.reaches_horizon else None
        expected = float(np.average(cases.risks, weights=cases.mass))
        ratio = format_number(observed / expected) if expected and observed is not None else DASH
        figures[METRICS["observed_expected"].label] = ratio
    if study.threshold is not None:
        figures[METRICS["ppv"].label] = format_value(METRICS["ppv"].measured(cases, study.threshold))
    return figures
