"""Intervals and class sets around a version's predictions, and whether they cover as often as they claim."""

import math
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, Judged, conclude, insufficient, too_few
from tenure.diagnostics.data_faults.matching import unshared_validation
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.diagnostics.reliability.covers import Cover, class_sets, intervals
from tenure.diagnostics.reliability.ensemble import dispute, members_named_so
from tenure.evaluation.columns import group_columns
from tenure.evaluation.places import Outputs
from tenure.evaluation.rows import has_predictions
from tenure.evaluation.sample import Sample, sample_of
from tenure.evaluation.study import Study, unscored
from tenure.evaluation.subgroups import groups_of
from tenure.evaluation.wording import Style, metric
from tenure.formats import counted, format_share, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Listing, Metric
from tenure.stats.conformal import credible_interval
from tenure.stats.p_values import share_rise_p

MOST_CASES = 200_000
MOST_CELLS = 4_000_000
LEAST_ROWS = 50
MOST_GROUPS = 20
# Sets that surely hold a class less often than this mislead, whatever their coverage over all cases.
LEAST_OF_A_CLASS = 0.5


class Uncertainty(Judged):
    key: ClassVar[str] = "uncertainty"
    title: ClassVar[str] = "Uncertainty"
    purpose: ClassVar[str] = "How far an outcome may lie from its prediction, and whether that claim holds."
    method_version = 3

    coverage: float = Field(
        default=0.9,
        ge=0.5,
        le=0.99,
        title="Coverage",
        description="How often an interval or set is to hold the outcome.",
    )
    most_shortfall: float = Field(
        default=0.05,
        gt=0,
        le=0.5,
        title="Greatest shortfall",
        description="How far coverage may fall below its aim. A group or a range of predictions is allowed twice this.",
    )
    each_class: bool = Field(
        default=True,
        title="Cover each class",
        description="Hold the coverage for every class, however rare. Without it, sets are smaller but may miss one.",
    )
    members: list[str] = Field(
        default=[],
        title="Ensemble members or dropout passes",
        description="One column for each. By default, the columns set aside with names such as member_1 or pass_2.",
        json_schema_extra={"column": True},
    )
    most_disagreement: float = Field(
        default=0.25,
        gt=0,
        le=1,
        title="Greatest disagreement",
        description="The share of the variation in the members' predictions that may be among members on one case.",
    )

    def unsuited(self, study: Study) -> str | None:
        if study.split == "training":
            return "Errors on training data are too small to set intervals by. Use validation data."
        return unscored(study)

    def run(self, study: Study) -> Diagnosis:
        classes = len(study.schema.classes) if study.schema.task == "multiclass" else 1
        most = min(MOST_CASES, MOST_CELLS // max(classes, 1))
        sample = sample_of(study).at_most(most, study.seed)
        if short := too_few(sample, 2 * LEAST_ROWS, least_subjects=20):
            return short
        fitting, checked, how = _parts(study, sample, most)
        if min(len(fitting), len(checked)) < max(LEAST_ROWS - 10, 2 / (1 - self.coverage)):
            return insufficient(f"There are too few cases for {format_share(self.coverage)} coverage.", sample)
        if sample.task == "regression":
            cover = intervals(fitting, checked, self.coverage)
        else:
            cover = class_sets(study, fitting, checked, self.coverage, self.each_class)
        covered = checked.average(cover.covered)
        overall = metric(f"Coverage of the {cover.noun}", covered, style="share")
        sized = "Mean width of an interval" if sample.task == "regression" else "Mean outcomes in a set"
        size = metric(sized, checked.average(cover.sizes))
        metrics = {"coverage": overall, "interval_width" if sample.task == "regression" else "set_size": size}
        if sample.task != "regression":
            metrics["single_class"] = metric("Sets of one outcome", checked.average(cover.sizes == 1), style="share")

        outputs = Outputs.of(study, fitting, 5, LEAST_ROWS // 2)
        concerns = [self._concern(cover, checked, np.arange(len(checked)), "", [])]
        charted, rows = {"All cases": overall}, list[Row]()
        for name, columns, inside, judged in _portions(study, checked, outputs):
            figure = metric("", checked.average_within(cover.covered, inside), style="share")
            rows.append(
                [f"Where {name}", len(inside), *cells(figure), checked.take(inside).average(cover.sizes[inside]).value]
            )
            if judged and len(inside) >= LEAST_ROWS:
                concerns.append(self._concern(cover, checked, inside, f"where {name}, ", columns))
            if not judged and (figure.high or 0) < LEAST_OF_A_CLASS:
                message = f"where {name}, the {cover.noun} held it in only {with_interval(figure)} of cases"
                concerns.append(Concern("warn", message, key="class_coverage", figure=figure, limit=LEAST_OF_A_CLASS))
            if judged and not columns:
                charted[outputs.labels[outputs.names.index(name)]] = figure
        members = dispute(study, sample, self.members or members_named_so(study), self.most_disagreement)
        faults = self.upheld(concerns + members.concerns)
        if concerns[0] in faults:
            faults = [fault for fault in faults if fault not in concerns[1:]]
        extent = f"are {format_value(size)} wide" if sample.task == "regression" else f"name {size.value:.2f} outcomes"
        # The intervals were themselves set from a sample, which adds to what an alarm must stand out from.
        error = math.sqrt(self.coverage * (1 - self.coverage) / max(cover.basis, 1))
        limit, alpha = self.coverage - self.most_shortfall, self.false_alarm_rate / len(concerns)
        assurance = Assurance(
            "coverage",
            covered,
            limit,
            "coverage of {}",
            self.coverage,
            style="share",
            alpha=alpha,
            expected_error=error,
        )
        return conclude(
            self.key,
            faults or self.doubts(concerns + members.concerns),
            f"The {cover.noun} held the outcome in {with_interval(overall)} of {counted(len(checked), 'other case')}, "
            f"and {extent} on average.",
            "Do not quote this uncertainty for those cases. Fit it again on cases like them, and have someone review "
            "any on which members disagree.",
            assurance,
            rows_used=len(sample),
            metrics=metrics | members.metrics,
            charts=[
                comparison_chart(
                    "Coverage", "Prediction", "Share covered", charted, ("Aim", self.coverage), key="coverage"
                )
            ],
            tables=[
                Listing(
                    key="coverage",
                    title="Coverage",
                    headers=["Region", "Cases", "Covered", "95% interval", sized],
                    rows=rows,
                ),
                _credible(sample, outputs),
                *members.tables,
            ],
            attachments=[cover.attachment, *members.attachments],
            notes=[*dict.fromkeys(sample.notes + fitting.notes), how, *members.notes],
        )

    def _concern(self, cover: Cover, checked: Sample, inside: np.ndarray, lead: str, columns: list[str]) -> Concern:
        """Fisher's exact test, since the limit was itself set from a sample."""
        covered = checked.take(inside).average(cover.covered[inside])
        due = (
            min(float(np.average(cover.due[inside], weights=checked.mass[inside])), self.coverage)
            if lead
            else self.coverage
        )
        size, basis = int(covered.size), max(round(cover.basis), 1)
        p_value = share_rise_p(size - (covered.hits or 0), size, round((1 - due) * basis), basis)
        held = with_interval(metric("", covered, style="share"))
        message = f"{lead}the {cover.noun} held the outcome in only {held} of {counted(len(inside), 'other case')}"
        limit = due - self.most_shortfall * (2 if lead else 1)
        return Concern(
            "warn",
            message,
            key="coverage",
            figure=covered,
            limit=limit,
            material=covered.value < limit,
            p_value=p_value,
            columns=columns,
        )


def _parts(study: Study, sample: Sample, most: int) -> tuple[Sample, Sample, str]:
    """The cases to fit on and those to check on, as unlike each other as later use will be."""
    if study.split != "validation" and study.validation and has_predictions(study.validation):
        fitting = unshared_validation(study).at_most(most, study.seed)
        return fitting, sample, f"It was fitted on {counted(len(fitting), 'validation case')} and checked on these."
    if (name := study.schema.named("time")) and study.table.has(name):
        times = study.table.times(name)[sample.rows]
        if not np.isnat(times).any():
            moments = times.astype(np.int64)
            if sample.subjects is not None:
                starts = np.full(sample.subjects.max() + 1, moments.max())
                np.minimum.at(starts, sample.subjects, moments)
                moments = starts[sample.subjects]
            early = moments <= np.median(moments)
            if early.mean() < 0.6:
                how = f"It was fitted on the earlier {counted(int(early.sum()), 'case')} and checked on the later ones."
                return sample.take(early), sample.take(~early), how
    return *sample.halves(study.seed), "It was fitted on a random half of the cases and checked on the other half."


def _portions(study: Study, checked: Sample, outputs: Outputs) -> Iterator[tuple[str, list[str], np.ndarray, bool]]:
    """Each one's name, columns and places, and whether it is held to the aim, as a single class is not."""
    places = outputs.apply(checked)
    found = [(name, list[str](), np.flatnonzero(places == place), True) for place, name in enumerate(outputs.names)]
    for column in group_columns(study):
        largest = list(groups_of(study.table, checked.rows, column).items())[:MOST_GROUPS]
        found += [(str(group), [column], inside, True) for group, inside in largest]
    if checked.task != "regression":
        names = checked.classes or [f"{word}“{study.schema.positive_in_words}”" for word in ("not ", "")]
        for index in checked.common_classes:
            name = f"“{names[index]}”" if checked.classes else names[index]
            found.append((f"the outcome is {name}", [], np.flatnonzero(checked.outcomes == index), False))
    return (portion for portion in found if len(portion[2]) >= QUOTABLE_ROWS)


def _credible(sample: Sample, outputs: Outputs) -> Listing:
    values = sample.outcomes == sample.predictions if sample.task == "multiclass" else sample.outcomes
    label = {"multiclass": "Share right", "regression": "Mean outcome"}.get(sample.task, "Outcome rate")
    style: Style = "number" if sample.task == "regression" else "share"
    places, rows = outputs.apply(sample), list[Row]()
    for place, name in enumerate(outputs.names):
        inside = places == place
        if inside.sum() >= QUOTABLE_ROWS and (found := sample.average_within(values, inside)):
            low, high = credible_interval(found)
            figure = Metric(label=label, value=found.value, low=low, high=high, style=style)
            rows.append([f"Where {name}", int(inside.sum()), *cells(figure)])
    headers = ["Region", "Cases", label, "95% credible interval"]
    return Listing(key="expected", title="What to expect in each region", headers=headers, rows=rows)
