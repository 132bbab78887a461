"""The validation cases of one or several models, each as a number that predicts an amount or an event."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.cases import read_cases
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.sample import Sample, as_sample, sample_of
from tenure.evaluation.scale import Scale
from tenure.evaluation.study import Study
from tenure.formats import counted, format_share
from tenure.guard.fitting.recalibration import Recalibration
from tenure.guard.spec import MOST_MODELS, Predictor
from tenure.schema import Schema
from tenure.stats.bounds import LARGEST
from tenure.stats.influence import auc_score
from tenure.stats.outlier_bounds import Tail
from tenure.tables import Table

LEAST_CASES = 40
LEAST_OF_EACH = 5
MOST_CASES = 100_000
# Cells of input held at once, which bounds the cases where there are many columns.
MOST_CELLS = 10_000_000


def validation_cases(table: Table, challengers: Sequence[str]) -> Sample:
    """Those with an outcome, and a prediction from any of the models."""
    schema = table.schema
    if schema.task is None or not table.has(schema.named("target")) or not has_predictions(table):
        raise Refused("A guard is fitted on cases that have both the model's prediction and the outcome.")
    if schema.task == "multiclass" and (challengers or not schema.class_columns):
        raise Refused(
            "A guard for several classes takes one model, with a probability for each class. Name those columns as "
            "class_probability, or name the positive outcome."
        )
    if len(challengers) >= MOST_MODELS:
        raise Refused(f"A guard chooses among at most {MOST_MODELS} models.")
    if challengers and (name := schema.named("prediction")):
        any_given = table.numbers(name)
        for challenger in challengers:
            if not table.has(challenger) or schema.column(challenger).kind != "number" or challenger == name:
                raise Refused(f"{challenger} must be a column of numbers that holds another model's predictions.")
            any_given = np.where(np.abs(any_given) < LARGEST, any_given, table.numbers(challenger))
        # Each model has a scale of its own, by which `model_samples` reads it.
        return as_sample(read_cases(table.with_columns({name: any_given}), Scale()))
    return sample_of(Study(table))


def few_enough(sample: Sample, inputs: int, seed: int) -> Sample:
    return sample.at_most(int(np.clip(MOST_CELLS // max(inputs, 1), 10_000, MOST_CASES)), seed)


def model_samples(table: Table, sample: Sample, challengers: Sequence[str], coverage: float) -> dict[str, Sample]:
    """The same cases for each model, with NaN where it gave no prediction.

    A multiclass model is taken as predicting, by its highest probability, that its likeliest class is right.
    """
    schema, samples = table.schema, {}
    if sample.probabilities is not None:
        right = sample.outcomes == sample.probabilities.argmax(axis=1)
        confidence = sample.probabilities.max(axis=1)
        samples["the class probabilities"] = replace(
            sample, outcomes=right, predictions=confidence, probabilities=None, scale=Scale("probability")
        )
    else:
        for name in (schema.named("prediction") or "", *challengers):
            given, scale = table.numbers(name)[sample.rows], _scale_of(name, table, sample)
            usable = np.abs(given) < LARGEST if scale.kind == "score" else (given >= 0) & (given <= scale.top)
            samples[name] = replace(sample, predictions=np.where(usable, given, np.nan), scale=scale)
    for name, own in samples.items():
        if shortfall := too_few(own, ~np.isnan(own.predictions), coverage):
            raise Refused(f"{shortfall} The validation data has too few for {name}.")
    return samples


def _scale_of(name: str, table: Table, sample: Sample) -> Scale:
    """What is stated holds for the first model. Another's scale is settled from its own column."""
    schema, first = table.schema, Scale.of(table)
    if (prediction := schema.named("prediction") or "") == name:
        return first
    unstated = schema.model_copy(update={"higher_is_safer": None, "scale": None, "band_order": ()})
    given = table.numbers(name)
    if first.higher_is_safer:
        # It may be a probability of the other outcome too, which no column is taken for unless something says so.
        known = np.abs(given[sample.rows]) < LARGEST
        area = auc_score(sample.outcomes[known], given[sample.rows][known])
        unstated = unstated.model_copy(update={"higher_is_safer": bool(area and area.value < 0.5)})
    return Scale.of(table.with_columns({prediction: given}, unstated))


def too_few(sample: Sample, inside: np.ndarray, coverage: float) -> str | None:
    least = max(LEAST_CASES, math.ceil(2 / (1 - coverage) - 1e-9) if sample.task == "regression" else 0)
    if inside.sum() < least:
        return f"A guard with {format_share(coverage)} intervals needs {counted(least, 'case')} with an outcome."
    events = int(sample.outcomes[inside].sum()) if sample.task in ("binary", "survival") else LEAST_OF_EACH
    if min(events, inside.sum() - events) < LEAST_OF_EACH:
        return f"A guard needs {LEAST_OF_EACH} cases of each outcome."
    return None


def predictor_of(
    name: str, sample: Sample, recalibration: Recalibration, schema: Schema, coverage: float, top: float
) -> Predictor:
    """`top` is what the columns of a multiclass model add up to."""
    is_own = name == schema.named("prediction")
    words = {band.casefold(): float(place) for place, band in enumerate(schema.band_order * is_own, 1)}
    known = sample.predictions[~np.isnan(sample.predictions)]
    is_decision = sample.scale.kind == "decision"
    if is_decision:
        labels = [label for label in schema.classes if not label.isdigit() or (is_own and schema.predicts_labels)]
        words = {
            label.casefold(): float((label == schema.positive) != sample.scale.higher_is_safer) for label in labels
        }
    if sample.is_probability or is_decision:
        least, most = 0.0, sample.scale.top
    elif words:
        least, most = 1.0, float(len(words))
    else:
        # Only an absurd prediction is invalid, such as one in other units. Odd inputs have bounds of their own.
        centre, span = float(np.median(known)), float(np.ptp(known))
        below, above = (max(2 * Tail.of(sign * (known - centre), 1e-4).bound(), span) for sign in (-1, 1))
        least, most = centre - below, centre + above
    return Predictor(
        name=name,
        columns=schema.class_columns if sample.task == "multiclass" else [name],
        words=words,
        least=max(least, -LARGEST),
        most=min(most, LARGEST),
        top=100 if (top if sample.task == "multiclass" else sample.scale.top) == 100 else 1,
        higher_is_safer=sample.scale.higher_is_safer,
        recalibration=recalibration.saved(),
        interval=None if sample.task == "regression" else recalibration.interval(coverage),
    )
