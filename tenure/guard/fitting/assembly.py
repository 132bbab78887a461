"""Fitting, from the first step to the last."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.cell_notes import limit_notes, unwatched_inputs, unwatched_notes
from tenure.evaluation.columns import input_columns
from tenure.evaluation.places import described
from tenure.evaluation.sample import Sample
from tenure.evaluation.study import Study
from tenure.evaluation.thresholds import refuse_unusable_threshold
from tenure.formats import counted
from tenure.guard.choices import Limits
from tenure.guard.fitting.inputs import learn_inputs, learn_relations
from tenure.guard.fitting.predictions import few_enough, model_samples, predictor_of, too_few, validation_cases
from tenure.guard.fitting.recalibration import FOLDS, Recalibration
from tenure.guard.fitting.regions import Losses, Recorder, Survey, error_kind
from tenure.guard.judging import preference
from tenure.guard.reading import CaseReader
from tenure.guard.screening import Screen
from tenure.guard.spec import CONFIDENCE, LevelInput, NumberInput, Region, Spec
from tenure.schema import Column, Schema
from tenure.stats.conformal import ClassSets
from tenure.stats.partitions import Partition
from tenure.tables import Levels, Table, propose_schema, read_table
from tenure.tables.raw import folded

# An amount's interval widens with its region's error, so only a greater excess calls for withholding.
ERROR_RATIO_OF_AMOUNTS = 2.0
EVERY_CASE = "the case is of any kind"


def validation_table(
    source: Any, target: str, prediction: str | None, challengers: Sequence[Any], roles: Mapping[str, Any]
) -> tuple[Table, list[str]]:
    """The table, and the challengers as it spells them."""
    aside = [roles["aside"]] if isinstance(roles.get("aside"), str) else roles.get("aside", [])
    schema = propose_schema(source, target=target, prediction=prediction, **{**roles, "aside": [*aside, *challengers]})
    spelled = {folded(column.name): column.name for column in schema.having("aside")}
    return read_table(source, schema), list(dict.fromkeys(spelled[folded(str(name))] for name in challengers))


def fit_spec(
    table: Table,
    challengers: Sequence[str] = (),
    coverage: float = 0.9,
    threshold: float | None = None,
    seed: int = 0,
    ignore: Collection[str] = (),
) -> Spec:
    """`challengers` are columns of other models' predictions, and `ignore` names inputs that are not to be watched."""
    if not 0.5 <= coverage <= 0.999:
        raise Refused("The coverage must be between 0.5 and 0.999.")
    whole = validation_cases(table, challengers)
    task = "binary" if whole.task == "survival" else whole.task
    threshold = threshold if task == "binary" else None
    refuse_unusable_threshold(table, threshold)
    columns = [each for each in input_columns(Study(table)) if each.name not in (*ignore, *challengers)]
    sample = few_enough(whole, len(columns), seed)
    samples = model_samples(table, sample, challengers, coverage)
    if (
        threshold is not None
        and len({(own.scale.kind == "score", own.scale.top, own.scale.higher_is_safer) for own in samples.values()}) > 1
    ):
        raise Refused("One threshold cannot serve models whose predictions are in other units, or run other ways.")
    limits = Limits(error_ratio=ERROR_RATIO_OF_AMOUNTS) if task == "regression" else Limits()

    inputs, cases = learn_inputs(table, columns, whole.rows), table.take(sample.rows)
    values, folds = np.vstack(list(CaseReader(inputs).blocks(cases))), sample.folds(2 * FOLDS, seed)
    relations, most_missing = learn_relations(inputs, values, folds % FOLDS), int(np.isnan(values).sum(axis=1).max())
    distances = Screen(inputs, most_missing, relations, limits).apply(values).worst()

    # Among several models, a rule on one's prediction would say nothing where that one gave none.
    scores = (
        {}
        if challengers
        else {CONFIDENCE if task == "multiclass" else name: own.predictions for name, own in samples.items()}
    )
    survey = Survey(sample, _by_name(inputs, values) | scores, folds < FOLDS, coverage)
    models = _Models(samples, folds % FOLDS, threshold)
    broad, partition = _draw(survey, models.losses, [each.name for each in inputs])
    kind = error_kind(task, threshold)
    held_out = ~survey.first if len(partition.regions) > 1 else np.ones(len(sample), bool)
    recorder = Recorder(held_out, distances, coverage, kind)
    labelled = _labelled(cases, inputs, survey.columns)
    regions = _regions(survey, broad, partition, models.losses, recorder, labelled)
    # What a model does where it is not used must not bend its map where it is.
    errors = np.array([preference(region, limits) for region in regions])[survey.places(partition)]
    if models.refit(np.where(errors.min(axis=1) < np.inf, errors.argmin(axis=1), -1), coverage):
        regions = _regions(survey, broad, partition, models.losses, recorder, labelled)

    return Spec.checked(
        format="tenure-guard/1",
        task=task,
        coverage=coverage,
        cases=len(sample),
        threshold=threshold,
        error_name=kind.label,
        error_style=kind.style,
        inputs=inputs,
        most_missing=most_missing,
        relations=relations,
        predictors=[
            predictor_of(model, samples[model], fitted, table.schema, coverage, whole.scale.top)
            for model, fitted in models.recalibrations.items()
        ],
        regions=regions,
        notes=[*sample.notes, *_notes(table, survey, partition)],
        limits=limits,
        **_classes(table.schema, sample, coverage),
    )


class _Models:
    """Each model's map, and its errors under that map."""

    def __init__(self, samples: dict[str, Sample], folds: np.ndarray, threshold: float | None) -> None:
        self.samples, self.folds, self.threshold = samples, folds, threshold
        self.recalibrations = {
            name: Recalibration.fit(sample, ~np.isnan(sample.predictions), folds) for name, sample in samples.items()
        }

    @property
    def losses(self) -> list[Losses]:
        return [
            Losses.of(self.samples[name], each.crossed, self.threshold) for name, each in self.recalibrations.items()
        ]

    def refit(self, chosen: np.ndarray, coverage: float) -> bool:
        """Fit each map to the cases for which its model is chosen, if they are enough. True if any map changed."""
        changed = False
        for place, (name, sample) in enumerate(self.samples.items()):
            known = ~np.isnan(sample.predictions)
            own = known & (chosen == place)
            if own.sum() < known.sum() and not too_few(sample, own, coverage):
                self.recalibrations[name], changed = Recalibration.fit(sample, own, self.folds), True
        return changed


def _by_name(inputs: Sequence[NumberInput | LevelInput], values: np.ndarray) -> dict[str, np.ndarray]:
    """As `fit_partition` takes them."""
    return {
        each.name: np.where(np.isfinite(column), column, np.nan)
        if isinstance(each, NumberInput)
        else np.where(np.isfinite(column), column, -1).astype(np.int32)
        for each, column in zip(inputs, values.T, strict=True)
    }


def _draw(survey: Survey, models: Sequence[Losses], inputs: Sequence[str]) -> tuple[Partition, Partition]:
    """Broad regions, which differ in their best model or in surprises; and those split by how hard their cases are."""
    by_model = survey.by_best_model(models, inputs)
    made = np.array([each.made for each in models])
    best = survey.best_model(by_model, np.nan_to_num(made, nan=2 * float(np.nanmean(made, axis=1).max())))
    broad = survey.refined(by_model, np.choose(best, [each.judged - each.expected for each in models]), 3, inputs)
    return broad, survey.refined(broad, np.choose(best, made), 3, list(survey.columns))


def _regions(
    survey: Survey,
    broad: Partition,
    partition: Partition,
    models: Sequence[Losses],
    recorder: Recorder,
    labelled: Table,
) -> list[Region]:
    """An excess is confirmed over the whole of a broad region, whose parts may be too small to show it."""
    places, parents = survey.places(partition), survey.places(broad)
    excesses = [
        [each.excess((parents == parent) & recorder.held_out) if rules else None for each in models]
        for parent, rules in enumerate(broad.regions)
    ]
    regions = []
    for place, rules in enumerate(partition.regions):
        inside = places == place
        parent = parents[inside.argmax()]
        own = excesses[parent]
        regions.append(
            Region(
                name=described(rules, labelled) or EVERY_CASE,
                within=described(broad.regions[parent], labelled),
                rules=list(rules),
                share=survey.sample.average(inside).value,
                records=[recorder.record(each, inside, excess) for each, excess in zip(models, own, strict=True)],
            )
        )
    return regions


def _labelled(cases: Table, inputs: Sequence[NumberInput | LevelInput], columns: Mapping[str, np.ndarray]) -> Table:
    """The columns under the guard's own codes, by which a region's rules are put into words."""
    labels = {each.name: [*each.levels, "a rare value"] for each in inputs if isinstance(each, LevelInput)}
    schema = Schema.checked(
        columns=tuple(Column(name=name, kind="category" if name in labels else "number") for name in columns)
    )
    coded = {name: Levels(values, labels[name]) if name in labels else values for name, values in columns.items()}
    return cases.with_columns(coded, schema)


def _classes(schema: Schema, sample: Sample, coverage: float) -> dict[str, Any]:
    if sample.probabilities is None:
        return {}
    floors = ClassSets.fit(sample.outcomes, sample.probabilities, coverage, sample.weights, each_class=True).floors
    return {"classes": list(schema.classes), "class_floors": floors[: len(schema.classes)].clip(0, 1).tolist()}


def _notes(table: Table, survey: Survey, partition: Partition) -> list[str]:
    others = [each for each in table.schema.having("input") if each.kind in ("time", "text")]
    unwatched = unwatched_inputs(table, others)
    notes = [*limit_notes(table), *unwatched_notes(unwatched)]
    if unread := [each.name for each in others if not any(each.name in names for names in unwatched.values())]:
        notes.append(f"Times and free text are not watched: {', '.join(unread)}.")
    if table.has(table.schema.named("weight")):
        notes.append("The bounds on inputs come from the rows as they are, without their weights.")
    if len(partition.regions) > 1:
        drawn, rest = int(survey.first.sum()), int((~survey.first).sum())
        notes.append(f"Regions were drawn on {counted(drawn, 'case')}, and their record taken on the other {rest:,}.")
    return notes
