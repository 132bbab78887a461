"""Inputs that tell so much about the outcome that they may have been recorded after it."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.base import Diagnosis, Question
from tenure.diagnostics.concerns import Concern, Judged, conclude, insufficient, too_few
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.evaluation.cases import cases_with_outcomes
from tenure.evaluation.columns import input_columns, values_of
from tenure.evaluation.metrics import METRICS
from tenure.evaluation.sample import Sample, as_sample
from tenure.evaluation.study import Study, lacks_outcomes
from tenure.evaluation.wording import metric
from tenure.formats import format_share, format_value, listed, with_interval
from tenure.results import Listing, Metric
from tenure.stats import influence
from tenure.stats.additive import Additive, bin_means_elsewhere, in_bins
from tenure.stats.design import as_share, p_value_of_positive, ratio_of_means
from tenure.stats.estimates import Estimate, p_value_beyond

MOST_CASES = 50_000
MOST_TOGETHER = 40
MOST_SHOWN = 12
FOLDS = 4
# Columns as alike as this are one column twice, and would each hide what the other adds.
TWINS = 0.98


@dataclass(frozen=True)
class Strength:
    name: str
    # On its own: its AUC for an event or classes, and the share of the variance that it explains for an amount.
    alone: Estimate
    bins: np.ndarray


@dataclass(frozen=True)
class Contribution:
    names: list[str]
    # For each case, how much larger the stand-in's squared error is without these columns.
    gains: np.ndarray
    total: float


class Leakage(Judged):
    key: ClassVar[str] = "leakage"
    title: ClassVar[str] = "Columns that leak the outcome"
    purpose: ClassVar[str] = "Whether an input gives the outcome away, as one recorded after the event would."
    method_version = 2

    most_alone: float = Field(
        default=0.95,
        ge=0.5,
        le=1,
        title="Greatest strength alone",
        description="A column that by itself has a higher AUC, or for amounts a higher R², is questioned.",
    )
    dominant_share: float = Field(
        default=1 / 3,
        gt=0,
        le=1,
        title="Share that makes a column dominant",
        description="Of all that the inputs explain, the share that is lost without that one column.",
    )
    dominant_ratio: float = Field(
        default=3,
        ge=1,
        le=100,
        title="Lead that makes a column dominant",
        description="How many times as much as any other column it must add.",
    )
    least_inputs: int = Field(
        default=5,
        ge=2,
        title="Least inputs for dominance",
        description="Among fewer inputs it is ordinary for one to dominate.",
    )

    def unsuited(self, study: Study) -> str | None:
        return lacks_outcomes(study) or (None if input_columns(study) else "It needs the model's inputs.")

    def run(self, study: Study) -> Diagnosis:
        sample = as_sample(cases_with_outcomes(study.table)).at_most(MOST_CASES, study.seed)
        inputs = input_columns(study)
        answers = {column.name: study.answer(_key(column.name)) for column in inputs}
        denied = [
            Concern(
                "fail",
                f"The input {name} is recorded as not known at prediction time.",
                columns=[name],
                key="not_known",
            )
            for name, answer in answers.items()
            if answer == "no"
        ]
        advice = "Find out when that column is recorded. If it is after the prediction is due, refit without it."
        short = too_few(sample, 50)
        if not short and not np.ptp(sample.targets, axis=0).any():
            short = insufficient("Every case had the same outcome.", sample)
        if short:
            questions = [_question(fault.columns[0]) for fault in denied]
            return conclude(self.key, denied, "", advice, questions=questions) if denied else short

        folds, strengths = sample.folds(FOLDS, study.seed), []
        for done, column in enumerate(inputs):
            study.progress(0.7 * done / len(inputs))
            strengths.append(_strength(column.name, values_of(study.table, column, sample.rows), sample, folds))
            strengths.sort(key=lambda each: -each.alone.value)
            del strengths[MOST_TOGETHER:]
        explained, contributions = _contributions(strengths, sample, folds)
        measure = METRICS["r2" if sample.task == "regression" else "auc"].label
        alone = {each.name: metric(f"{measure} of {each.name} alone", each.alone) for each in strengths}
        lost = {name: _lost_without(name, each, explained, sample) for each in contributions for name in each.names}
        concerns = self._sums(study, sample) + [self._too_strong(each, measure) for each in strengths]
        suspects = self.upheld(concerns)
        if len(inputs) >= self.least_inputs and len(contributions) > 1:
            concerns.append(self._dominant(contributions, explained, sample, alone, lost))
            suspects += self.upheld(concerns[-1:])

        faults, questioned, notes = {name: fault for fault in denied for name in fault.columns}, [], list(sample.notes)
        for suspect in suspects:
            for name in (name for name in suspect.columns if name not in questioned):
                questioned.append(name)
                if answers[name] == "no":
                    message = f"{suspect.message}, and {name} is recorded as not known at prediction time."
                    faults[name] = replace(faults[name], message=message)
                elif answers[name] == "yes":
                    notes.append(f"{suspect.message}. It is recorded that {name} is known at prediction time.")
                else:
                    message = f"{suspect.message}. Is {name} known at prediction time?"
                    faults[name] = replace(suspect, message=message, columns=[name])
        doubts = self.doubts([each for each in concerns if not all(answers[name] for name in each.columns)])
        if not faults:
            questioned += [name for doubt in doubts for name in doubt.columns if name not in questioned]
        if len(inputs) > MOST_TOGETHER:
            notes.append(f"Every input was tried alone, and the {MOST_TOGETHER} strongest together.")
        names = sorted(alone, key=lambda name: (name not in questioned, -(lost[name].value or 0)))[:MOST_SHOWN]
        strongest = strengths[0].name
        all_well = f"No input gives the outcome away: the strongest, {strongest}, has an {measure} of "
        all_well += f"{with_interval(alone[strongest])} by itself, against a limit of {self.most_alone:g}."
        if questioned:
            all_well = f"No unexplained input gives the outcome away: it is recorded that {listed(questioned)} "
            all_well += f"{'is' if len(questioned) == 1 else 'are'} known at prediction time."
        rows: list[Row] = [[name, *cells(lost[name]), *cells(alone[name])] for name in names]
        headers = ["Input", "Lost without it", "95% interval", f"{measure} alone", "95% interval"]
        charts = [
            comparison_chart(title, "Input", label, {name: figures[name] for name in names}, key=key)
            for key, title, label, figures in [
                ("lost_without", "What is lost without each input", "Share of all that the inputs explain", lost),
                ("alone", "Each input alone", measure, alone),
            ]
            if figures[names[0]].value is not None
        ]
        return conclude(
            self.key,
            list(faults.values()) or doubts,
            all_well,
            advice,
            rows_used=len(sample),
            metrics={"strongest_input": alone[strongest], "dominant_share": lost[contributions[0].names[0]]},
            tables=[Listing(key="inputs", title="What each input tells of the outcome", headers=headers, rows=rows)],
            charts=charts,
            notes=notes,
            questions=[_question(name) for name in dict.fromkeys([*questioned, *faults])],
        )

    def _too_strong(self, strength: Strength, measure: str) -> Concern:
        alone = strength.alone
        message = f"The input {strength.name} all but gives the outcome away: by itself its {measure} is "
        # The estimate must be beyond the limit, and beyond chance it must be within as much again of perfection.
        p_value = p_value_beyond(alone, 1 - 3 * (1 - self.most_alone), above=True)
        figure = with_interval(metric("", alone))
        return Concern(
            "warn",
            message + figure,
            material=alone.value > self.most_alone,
            p_value=p_value,
            columns=[strength.name],
            key="strong_alone",
            figure=alone,
            limit=self.most_alone,
        )

    def _dominant(
        self,
        contributions: list[Contribution],
        explained: np.ndarray,
        sample: Sample,
        alone: dict[str, Metric],
        lost: dict[str, Metric],
    ) -> Concern:
        top, second = contributions[:2]
        name, whole = top.names[0], float(np.average(explained, weights=sample.weights))
        # It must matter in itself, and not only beside inputs that tell nothing.
        strong = (alone[name].value or 0) >= (0.25 if sample.task == "regression" else 0.75)
        material = strong and top.total > max(self.dominant_share * whole, self.dominant_ratio * second.total, 0)
        lead = sample.average(top.gains - (1 + self.dominant_ratio) / 2 * second.gains)
        twins = f" and its near copy {listed(top.names[1:])}" if top.names[1:] else ""
        message = (
            f"The input {name} is a dominant column: without it{twins}, {with_interval(lost[name])} of all that the "
            f"inputs explain is lost, and without any other at most {format_value(lost[second.names[0]])}"
        )
        return Concern(
            "warn",
            message,
            material=material and whole > 0,
            p_value=p_value_of_positive(lead),
            columns=top.names,
            key="dominant",
            figure=lost[name],
            limit=self.dominant_share,
        )

    def _sums(self, study: Study, sample: Sample) -> list[Concern]:
        """Parts of an amount, which together give it exactly."""
        columns = [column for column in input_columns(study) if column.kind == "number"][:200]
        few = sample.at_most(5_000, study.seed)
        if sample.task != "regression" or len(columns) < 2:
            return []
        terms = np.column_stack([values_of(study.table, column, few.rows) for column in columns])
        usable = np.isnan(terms).mean(axis=0) < 0.1
        complete = ~np.isnan(terms[:, usable]).any(axis=1)
        terms, outcomes = terms[np.ix_(complete, usable)], few.outcomes[complete]
        if len(outcomes) < 2 * usable.sum() + 20 or not outcomes.std():
            return []
        terms = (terms - terms.mean(axis=0)) / np.maximum(terms.std(axis=0), 1e-100)
        outcomes = (outcomes - outcomes.mean()) / outcomes.std()
        effects = np.linalg.lstsq(terms, outcomes, rcond=1e-9)[0]
        fit = 1 - float(np.square(outcomes - terms @ effects).mean())
        names = [columns[at].name for at, size in zip(np.flatnonzero(usable), effects, strict=True) if abs(size) > 0.01]
        message = f"A weighted sum of {listed(names)} gives {format_share(min(fit, 1))} of the outcome's variation"
        return [
            Concern(
                "warn",
                message,
                material=fit > 1 - 1e-6 and len(names) > 1,
                columns=names,
                key="exact_sum",
                figure=Metric(label="", value=min(fit, 1)),
            )
        ]


def _key(name: str) -> str:
    return f"known:{name}"


def _question(name: str) -> Question:
    return Question(key=_key(name), text=f"Is {name} known at prediction time?", choices=["yes", "no"])


def _weights(sample: Sample) -> np.ndarray:
    return sample.mass / sample.mass.mean()


def _strength(name: str, values: np.ndarray, sample: Sample, folds: np.ndarray) -> Strength:
    targets, weights = sample.targets, _weights(sample)
    fine = in_bins(values, int(np.clip(len(sample) // 15, 4, 200)))
    coarse = in_bins(values, int(np.clip(len(sample) // 100, 4, 16)))
    found = []
    for bins in (fine, coarse):
        guesses = bin_means_elsewhere(bins, targets, weights, folds)
        if sample.task == "regression":
            null = np.square(targets - np.average(targets[:, 0], weights=weights))[:, 0]
            found.append(
                ratio_of_means(null - np.square(targets - guesses)[:, 0], null, sample.weights, sample.subjects)
            )
        else:
            scores = [influence.auc_score(t > 0, g, sample.weights) for t, g in zip(targets.T, guesses.T, strict=True)]
            known = [influence.symmetric(score, sample.subjects, 0, 1) for score in scores if score]
            found.append(_mean_of(known))
    if values.dtype.kind == "f" and sample.outcomes.dtype == bool and not np.isnan(values).all():
        # Bins lose a little of a column that simply rises, or falls, with the risk.
        filled = np.nan_to_num(values, nan=float(np.nanmedian(values)))
        scores = [influence.auc_score(sample.outcomes, sign * filled, sample.weights) for sign in (1, -1)]
        found += [influence.symmetric(score, sample.subjects, 0, 1) for score in scores if score]
    return Strength(name, max(found, key=lambda each: each.value), coarse)


def _mean_of(estimates: list[Estimate]) -> Estimate:
    """Over classes. Averaging the ends too errs on the wide side."""
    return Estimate(*np.mean([(e.value, e.low, e.high, e.error, e.size) for e in estimates], axis=0).tolist())


def _contributions(
    strengths: list[Strength], sample: Sample, folds: np.ndarray
) -> tuple[np.ndarray, list[Contribution]]:
    """What the inputs explain of each case, and what each adds to the rest, largest first."""
    bins = [each.bins for each in strengths]
    model = Additive(bins, sample.targets, _weights(sample), folds)
    standard = np.array([(column - column.mean()) / max(column.std(), 1e-9) for column in bins])
    alike = np.abs(standard @ standard.T) / len(sample) >= TWINS
    losses, found, left = model.losses(), [], list(range(len(bins)))
    while left:
        together = [place for place in left if place == left[0] or alike[left[0], place]]
        left = [place for place in left if place not in together]
        gains = model.losses(together) - losses
        names = [strengths[place].name for place in together]
        found.append(Contribution(names, gains, float(np.average(gains, weights=sample.weights))))
    return model.losses(range(len(bins))) - losses, sorted(found, key=lambda each: -each.total)


def _lost_without(name: str, contribution: Contribution, explained: np.ndarray, sample: Sample) -> Metric:
    label, part = f"Share of what the inputs explain that is lost without {name}", None
    if np.average(explained, weights=sample.weights) > 1e-12 * float(sample.targets.var()):
        part = as_share(ratio_of_means(contribution.gains, explained, sample.weights, sample.subjects))
    return metric(label, part, "The inputs explain nothing that can be measured.", "share")
