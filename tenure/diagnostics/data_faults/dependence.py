"""Whether rows err together, so that the cases are worth fewer than their number."""

from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, Judged, conclude, too_few, unjudged
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.evaluation.cases import own_units
from tenure.evaluation.sample import Sample, like_predictions, sample_of
from tenure.evaluation.study import Study, cases_of
from tenure.evaluation.wording import metric
from tenure.formats import with_interval
from tenure.results import Listing
from tenure.stats.design import hidden_effect
from tenure.stats.estimates import Estimate, tail
from tenure.stats.splitting import renumbered
from tenure.tables.fingerprints import fingerprints

# Short runs show dependence between neighbours, and long ones a slow wander.
RUNS = (5, 40)
# A column with fewer levels marks groups, not people.
LEAST_CLUSTERS = 30
MOST_CLASSES = 4


class Dependence(Judged):
    key: ClassVar[str] = "dependence"
    title: ClassVar[str] = "Dependence between rows"
    purpose: ClassVar[str] = "Whether rows err together, which would make every interval too narrow."
    method_version = 2

    most_effect: float = Field(
        default=1.5,
        gt=1,
        le=100,
        title="Greatest design effect",
        description="How many times fewer independent cases the rows may be worth than their number.",
    )

    def run(self, study: Study) -> Diagnosis:
        sample = sample_of(study)
        if short := too_few(sample, 100):
            return short
        kinds = list(_residuals(sample))
        effects: dict[str, Estimate] = {}
        figures, concerns, notes = {}, [], list(sample.notes)
        if sample.subjects is not None:
            effect = metric("", _largest_effect(kinds, sample.subjects))
            notes.append(f"Rows of one subject have a design effect of {with_interval(effect)}, which is allowed for.")
        for name, columns, clusters in _clusterings(study, sample):
            found = effects[name] = _largest_effect(kinds, clusters, sample.subjects)
            figures[name] = metric(f"Design effect of rows {name}", found)
            message = (
                f"rows {name} err together, so the {len(sample):,} cases tell only as much as about "
                f"{len(sample) / max(found.value, 1):,.0f} separate ones would, and intervals are too narrow: the "
                f"design effect is {with_interval(figures[name])}"
            )
            p_value = len(kinds) * tail(found.value - 1, found.error, found.size - 1)
            concerns.append(
                Concern(
                    "warn",
                    message,
                    material=found.value > self.most_effect,
                    p_value=p_value,
                    columns=columns,
                    key="design_effect",
                    figure=found,
                    limit=self.most_effect,
                )
            )
        if not figures:
            summary = "No id, time or repeated value links these rows, and the file is in order of outcome."
            advice = "Name the time or the subject, or give the rows in the order in which they arose."
            concern = unjudged(summary, "so nothing could be tested", advice, "no_links")
            return conclude(self.key, [concern], "", rows_used=len(sample), notes=notes)
        names = sorted(figures, key=lambda name: -(figures[name].value or 0))
        labels, top = [f"Rows {name}" for name in names], figures[names[0]]
        rows: list[Row] = [[label, *cells(figures[name])] for label, name in zip(labels, names, strict=True)]
        charted = {label: figures[name] for label, name in zip(labels, names, strict=True)}
        assurance = Assurance(
            "design_effect",
            effects[names[0]],
            self.most_effect,
            "a design effect of {}",
            expected=1,
            serious=2 * self.most_effect,
            alpha=self.false_alarm_rate / len(concerns) / len(kinds),
            proportional=True,
        )
        title = "How far rows err together"
        return conclude(
            self.key,
            sorted(self.upheld(concerns), key=lambda concern: concern.p_value),
            f"Rows are not shown to err together: the largest design effect is {with_interval(top)}, where 1 means "
            "independence.",
            "Mark the column that links such rows as the subject, or add one such as the day, so that intervals allow "
            "for it. Keep linked rows on one side of every split.",
            assurance,
            rows_used=len(sample),
            metrics={"design_effect": top},
            tables=[
                Listing(
                    key="design_effects", title=title, headers=["Linked", "Design effect", "95% interval"], rows=rows
                )
            ],
            charts=[comparison_chart(title, "", "Design effect", charted, ("Independent", 1), key="design_effects")],
            notes=notes,
        )


def _residuals(sample: Sample) -> Iterator[np.ndarray]:
    """Against like predictions, so that neither miscalibration nor the scale of a score looks like dependence."""
    if sample.task == "multiclass":
        # Rows that lean together towards one class are not wrong together, so each class is looked at.
        given = sample.probabilities
        classes = sample.common_classes[:MOST_CLASSES]
        kinds = [(sample.outcomes == each) - (0.0 if given is None else given[:, each]) for each in classes]
    elif sample.task == "regression" or sample.is_probability:
        kinds = [sample.outcomes - sample.risks]
    else:
        kinds = [sample.outcomes]
    for errors in kinds:
        residuals = errors - like_predictions(sample, errors)
        yield residuals * sample.mass


def _largest_effect(kinds: list[np.ndarray], clusters: np.ndarray, known: np.ndarray | None = None) -> Estimate:
    return max((hidden_effect(residuals, clusters, known) for residuals in kinds), key=lambda effect: effect.value)


def _clusterings(study: Study, sample: Sample) -> Iterator[tuple[str, list[str], np.ndarray]]:
    """Each way in which rows may be linked: its name, its columns, and each row's cluster."""
    table, schema, count = study.table, study.schema, len(sample)
    runs = [run for run in RUNS if count // run >= LEAST_CLUSTERS // 2]
    if (name := schema.named("time")) and table.has(name):
        # Ties are shuffled, since a file may be sorted by outcome within a day.
        shuffled = np.random.default_rng(study.seed).permutation(count)
        order = shuffled[np.argsort(table.times(name)[sample.rows][shuffled], kind="stable")]
        ranks = np.argsort(order)
        yield from ((f"in runs of {run} by time", [name], ranks // run) for run in runs)
    elif not (_in_order_of_outcome(sample) or _in_blocks(cases_of(study).outcomes, sample.task)):
        yield from ((f"in runs of {run} in the file", [], np.arange(count) // run) for run in runs)
    for column in schema.having("id", "input", "group", "aside", "ignore"):
        if column.kind in ("category", "text") and table.has(column.name):
            levels = table.levels(column.name)
            if LEAST_CLUSTERS <= levels.distinct < table.rows:
                codes = levels.codes[sample.rows]
                yield f"with the same {column.name}", [column.name], own_units(codes)
    if inputs := [column for column in schema.having("input", "group") if table.has(column.name)]:
        patterns = renumbered(fingerprints(table, inputs)[sample.rows])
        # Where few patterns are possible, sharing one makes rows no more than alike.
        if max(count / 50, LEAST_CLUSTERS) <= patterns.max() + 1 < count:
            yield "with identical inputs", [], patterns


def _in_order_of_outcome(sample: Sample) -> bool:
    """As a file is when it was sorted, or put together from its events and the rest."""

    def is_sorted(values: np.ndarray) -> bool:
        steps = np.diff(values)
        return bool(min((steps > 0).mean(), (steps < 0).mean()) < 0.01)

    if sample.task == "regression":
        return is_sorted(sample.outcomes)
    if sample.durations is not None and sample.outcomes.sum() > 1 and is_sorted(sample.durations[sample.outcomes]):
        return True
    return _in_blocks(sample.outcomes, sample.task)


def _in_blocks(outcomes: np.ndarray, task: str) -> bool:
    """Whether each class comes in a few unbroken stretches."""
    return task != "regression" and bool(np.count_nonzero(np.diff(outcomes)) <= 3 * len(np.unique(outcomes)))
