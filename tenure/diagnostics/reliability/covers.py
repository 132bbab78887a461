"""Conformal intervals and class sets, fitted on some cases and tried on others."""

from dataclasses import dataclass, replace

import numpy as np

from tenure.diagnostics.base import Attachment
from tenure.diagnostics.exhibits import Row, step_rows
from tenure.evaluation.sample import Sample
from tenure.evaluation.study import Study
from tenure.formats import format_share
from tenure.stats.conformal import ClassSets, Intervals
from tenure.stats.mappings import Formula, fit_sigmoid


@dataclass(frozen=True)
class Cover:
    """What was fitted, as it does on the other cases."""

    noun: str
    covered: np.ndarray
    # The coverage that each case is due. A set is not meant to hold the same share in every region.
    due: np.ndarray
    # The width of each interval, or the number of classes in each set.
    sizes: np.ndarray
    # The effective number of cases that it was fitted on.
    basis: float
    attachment: Attachment


def intervals(fitting: Sample, checked: Sample, coverage: float) -> Cover:
    fitted, noun = (
        Intervals.fit(fitting.outcomes, fitting.predictions, coverage, fitting.weights),
        f"{format_share(coverage)} intervals",
    )
    attachment = Attachment(
        name="intervals",
        title=f"{noun}: the prediction, plus or minus the reach for its range",
        headers=["above", "up_to", "reach"],
        rows=step_rows(fitted.reach),
    )
    return Cover(
        noun,
        fitted.covers(checked.outcomes, checked.predictions),
        np.full(len(checked), coverage),
        2 * fitted.reach.apply(checked.predictions),
        fitting.average(fitted.covers(fitting.outcomes, fitting.predictions)).size,
        attachment,
    )


def class_sets(study: Study, fitting: Sample, checked: Sample, coverage: float, each_class: bool) -> Cover:
    names = [f"Not {study.schema.positive_in_words}", study.schema.positive_in_words]
    if checked.task == "multiclass":
        # Each table numbers for itself the classes that the schema lacks, so they are pooled.
        names = [*study.schema.classes, "(other)"]
        last = len(names) - 1
        fitting, checked = (
            replace(part, outcomes=np.minimum(part.outcomes, last), predictions=np.minimum(part.predictions, last))
            for part in (fitting, checked)
        )
    meaning = None
    if not (fitting.is_probability and checked.is_probability):
        # Cases that show what a score or a predicted class means cannot also set the limit.
        learning, fitting = fitting.halves(study.seed)
        meaning = _meaning(learning, len(names))
    seen, given = (_probabilities(part, meaning, len(names)) for part in (fitting, checked))
    fitted = ClassSets.fit(fitting.outcomes.astype(int), seen, coverage, fitting.weights, each_class)
    sets, noun = fitted.apply(given), f"{format_share(coverage)} sets of possible outcomes"
    return Cover(
        noun,
        _holds(sets, checked),
        (given * sets).sum(axis=1),
        sets.sum(axis=1).astype(float),
        fitting.average(_holds(fitted.apply(seen), fitting)).size,
        _sets_attachment(noun, names, fitted, meaning),
    )


def _holds(sets: np.ndarray, sample: Sample) -> np.ndarray:
    return sets[np.arange(len(sample)), sample.outcomes.astype(int)]


def _meaning(sample: Sample, classes: int) -> Formula | np.ndarray:
    """A sigmoid for scores, or for each predicted class the share of each outcome."""
    if sample.task != "multiclass":
        return fit_sigmoid(sample.outcomes, sample.predictions, False, sample.weights)
    counts = np.eye(classes) / 2 + 0.5 / classes
    np.add.at(counts, (sample.predictions, sample.outcomes), sample.mass / sample.mass.mean())
    return counts / counts.sum(axis=1, keepdims=True)


def _probabilities(sample: Sample, meaning: Formula | np.ndarray | None, classes: int) -> np.ndarray:
    if isinstance(meaning, np.ndarray):
        return meaning[sample.predictions]
    if sample.probabilities is not None:
        return np.pad(sample.probabilities[:, : classes - 1], ((0, 0), (0, 1)))
    risks = meaning.apply(sample.predictions) if meaning else sample.risks
    return np.column_stack([1 - risks, risks])


def _sets_attachment(
    noun: str, names: list[str], fitted: ClassSets, meaning: Formula | np.ndarray | None
) -> Attachment:
    title = f"{noun}: the likeliest class, and every class that reaches its least probability"
    headers = ["class", "least_probability"]
    rows: list[Row] = [[name, float(floor)] for name, floor in zip(names, fitted.floors, strict=True)]
    if isinstance(meaning, np.ndarray):
        title, headers = f"{noun} for each predicted class", ["predicted", "class_in_set"]
        rows = [[names[predicted], names[held]] for predicted, held in np.argwhere(fitted.apply(meaning)[:-1])]
    elif meaning:
        headers += ["log_odds_intercept", "log_odds_slope"]
        rows = [[*row, meaning.intercept, meaning.slope] for row in rows]
    return Attachment(name="class-sets", title=title, headers=headers, rows=rows)
