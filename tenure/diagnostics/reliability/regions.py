"""Where a version is reliable and where it is not, found on half of the cases and confirmed on the other half."""

import math
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, Judged, conclude, too_few
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.diagnostics.reliability.errors import Errors, errors_of
from tenure.evaluation.columns import input_columns, values_of
from tenure.evaluation.places import LEAST_EXCESS, Outputs, described
from tenure.evaluation.sample import TRAINED_ON, Sample, sample_of
from tenure.evaluation.study import Study
from tenure.evaluation.wording import metric
from tenure.formats import counted, format_share, format_value, with_interval
from tenure.results import QUOTABLE_ROWS, Chart, Listing, Metric
from tenure.stats.design import p_value_of_positive
from tenure.stats.estimates import Estimate, normal, p_value_beyond
from tenure.stats.partitions import Rule, fit_partition

MOST_CASES = 200_000
# Cells of input held at once, which bounds the cases where there are many columns.
MOST_CELLS = 10_000_000
LEAST_ROWS = 30
RELIABLE, UNRELIABLE, UNCONFIRMED = "Reliable", "Unreliable", "Not confirmed"


@dataclass(frozen=True)
class Region:
    name: str
    # How a chart names it.
    label: str
    columns: list[str]
    # A mask over both halves.
    inside: np.ndarray
    found: Estimate | None
    confirmed: Estimate | None


class Regions(Judged):
    key: ClassVar[str] = "regions"
    title: ClassVar[str] = "Reliable and unreliable regions"
    purpose: ClassVar[str] = "For which predictions, and which kinds of case, the model can be relied on."
    method_version = 2

    error_ratio: float = Field(
        default=1.5,
        gt=1,
        le=10,
        title="Limit on the error ratio",
        description="A region is unreliable if its error is this many times the overall one, and warns if it is this "
        "many times what its predictions imply.",
    )
    most_error: float | None = Field(
        default=None,
        gt=0,
        title="Greatest acceptable error",
        description="An agreed limit on a region's error rate, Brier score or mean absolute error. Crossing it warns.",
    )
    least_share: float = Field(
        default=0.05, ge=0.005, le=0.5, title="Smallest region", description="As a share of the cases."
    )
    depth: int = Field(default=3, ge=1, le=5, title="Most rules", description="In one region of the inputs.")
    bands: int = Field(
        default=5, ge=2, le=20, title="Ranges of the prediction", description="Used where the version has no bands."
    )

    def run(self, study: Study) -> Diagnosis:
        inputs = input_columns(study)
        most = int(np.clip(MOST_CELLS // max(len(inputs), 1), 10_000, MOST_CASES))
        sample = sample_of(study).at_most(most, study.seed)
        if short := too_few(sample, 100, least_subjects=20):
            return short
        first = sample.shuffled(study.seed) < 0.5
        errors = errors_of(study, sample, first)
        least = max(LEAST_ROWS, int(self.least_share * first.sum()))
        columns = {column.name: values_of(study.table, column, sample.rows) for column in inputs}

        def region(name: str, label: str, names: list[str], inside: np.ndarray) -> Region:
            halves = (inside & first, inside & ~first)
            found, confirmed = (
                sample.average_within(errors.made, half) if half.sum() >= QUOTABLE_ROWS else None for half in halves
            )
            return Region(name, label, names, inside, found, confirmed)

        def search(losses: np.ndarray) -> list[Region]:
            losses = losses[first].astype(float)
            if sample.weights is not None:
                losses = (losses - np.average(losses, weights=sample.weights[first])) * sample.weights[first]
            partition = fit_partition({name: part[first] for name, part in columns.items()}, losses, self.depth, least)
            places = partition.apply(columns, len(sample))
            return [
                region(described(rules, study.table), f"Region {place + 1}", _columns_of(rules), places == place)
                for place, rules in enumerate(partition.regions)
                if rules
            ]

        outputs = Outputs.of(study, sample.take(first), self.bands, least)
        places = outputs.apply(sample)
        spaces = {
            "predictions": [
                region(name, outputs.labels[at], [], places == at)
                for at, name in enumerate(outputs.names)
                if at in places
            ],
            "inputs": search(errors.made),
        }
        study.progress(0.5)
        # The first search mostly finds the hard cases, which the predictions already show. This one finds surprises.
        surprises = [
            each for each in search(errors.made - errors.expected) if self._excess(each, errors, sample, first)
        ]
        return self._judged(study, sample, first, errors, spaces, surprises)

    def _excess(self, region: Region, errors: Errors, sample: Sample, half: np.ndarray) -> bool:
        made, expected = (sample.average_within(part, region.inside & half) for part in (errors.made, errors.expected))
        if made is None or expected is None:
            return False
        least = LEAST_EXCESS * float(np.average(errors.made, weights=sample.weights))
        return made.value > self.error_ratio * expected.value and made.value - expected.value > least

    def _judged(
        self,
        study: Study,
        sample: Sample,
        first: np.ndarray,
        errors: Errors,
        spaces: dict[str, list[Region]],
        surprises: list[Region],
    ) -> Diagnosis:
        second = sample.take(~first)
        overall = second.average(errors.made[~first])
        limit = self.most_error or errors.tolerated(
            sample.take(first).average(errors.made[first]).value, self.error_ratio
        )
        listed = [*spaces["predictions"], *spaces["inputs"]]
        every = {region.name: region for region in (*surprises, *listed)}
        concerns = [
            (name, c) for name, each in every.items() for c in self._concerns(each, errors, sample, first, limit)
        ]
        faults = sorted(self.upheld([c for _, c in concerns]), key=lambda fault: (not fault.columns, fault.p_value))
        alarmed = {name for name, concern in concerns if concern in faults}

        def status_of(region: Region) -> str:
            if region.name in alarmed:
                return UNRELIABLE
            if region.found is None or region.confirmed is None:
                return UNCONFIRMED
            if region.found.value <= limit:
                return RELIABLE if region.confirmed.high <= limit else UNCONFIRMED
            clearly = region.confirmed.low > (self.most_error or overall.value)
            return UNRELIABLE if clearly and region.confirmed.value > limit else UNCONFIRMED

        def within(status: str) -> np.ndarray:
            masks = [each.inside for each in every.values() if status_of(each) == status]
            return np.any([np.zeros(len(sample), bool), *masks], axis=0)

        def share(inside: np.ndarray, label: str = "") -> Metric:
            return metric(label, second.average(inside[~first]), style="share")

        def table(key: str, title: str, regions: list[Region], surprising: bool = False) -> Listing:
            rows: list[Row] = []
            for each in regions:
                expected = sample.average_within(errors.expected, each.inside & ~first) if each.confirmed else None
                figures = [format_value(errors.metric(each.found)), *cells(errors.metric(each.confirmed))]
                implied = format_value(errors.metric(expected))
                lead = f"{each.label}: where" if each.columns and not surprising else "Where"
                rows.append(
                    [f"{lead} {each.name}", format_value(share(each.inside)), *figures, implied, status_of(each)]
                )
            headers = [
                f"{errors.kind.label} when found",
                "On other cases",
                "95% interval",
                "Implied by the predictions",
            ]
            return Listing(key=key, title=title, headers=["Region", "Share of cases", *headers, "Status"], rows=rows)

        def chart(space: str, regions: list[Region]) -> Chart:
            figures = {region.label: region.confirmed for region in regions}
            axis = "Prediction" if space == "predictions" else ""
            return comparison_chart(
                f"Regions of the {space}", axis, errors.kind.label, figures, ("Limit", limit), key=space
            )

        unreliable = share(within(UNRELIABLE), "Cases in an unreliable region")
        reliable = share(within(RELIABLE) & ~within(UNRELIABLE), "Cases in reliable regions only")
        notes = [*sample.notes, *[TRAINED_ON] * (study.split == "training")]
        notes.append(
            f"Regions were found on {counted(int(first.sum()), 'case')} and confirmed on the other {len(second):,}. "
            f"One is reliable if {errors.kind.name} is at most {errors.kind.write(limit)}."
        )
        if not spaces["inputs"]:
            notes.append("No input marks out a region." if input_columns(study) else "There are no inputs to search.")
        hard = f"though {format_value(unreliable)} of cases lie in regions where errors are confirmed to be high"
        tables = [table(space, f"Regions of the {space}", regions) for space, regions in spaces.items() if regions]
        if surprises:
            tables.insert(
                0,
                table(
                    "surprises", "Regions that seemed to have more error than their predictions imply", surprises, True
                ),
            )
        return conclude(
            self.key,
            faults or self.doubts([concern for _, concern in concerns]),
            "No region is shown to have much more error than its predictions imply, "
            + (f"{hard}." if unreliable.value else "and none is confirmed as unreliable."),
            "Withhold or review predictions in that region, and find out what the model lacks there.",
            self._assurance(second, errors.made[~first], errors.expected[~first], len(concerns)),
            rows_used=len(sample),
            metrics={
                "unreliable_share": unreliable,
                "reliable_share": reliable,
                "overall_error": errors.metric(overall).model_copy(update={"label": f"{errors.kind.label} overall"}),
            },
            tables=tables,
            charts=[chart(space, regions) for space, regions in spaces.items() if regions],
            notes=notes,
        )

    def _assurance(self, second: Sample, made: np.ndarray, expected: np.ndarray, tests: int) -> Assurance | None:
        """What the confirming half can show of a region with a fifth of its cases, whose errors spread as they grow."""
        if not (implied := float(np.average(expected, weights=second.weights))):
            return None
        error = second.average(made - expected).error / implied * math.sqrt(5) * self.error_ratio
        fault = "a region with a fifth of the cases and {} times the implied error"
        alpha = self.false_alarm_rate / max(tests, 1)
        return Assurance("error_ratio", normal(1, error, len(second)), self.error_ratio, fault, expected=1, alpha=alpha)

    def _concerns(
        self, region: Region, errors: Errors, sample: Sample, first: np.ndarray, limit: float
    ) -> list[Concern]:
        """Only what the first half suggests is tested on the second."""
        held = region.inside & ~first
        if region.found is None or region.confirmed is None:
            return []
        size = f"which is {format_share(float(np.average(held, weights=sample.mass * ~first)))} of cases"
        lead = f"where {region.name}, {size}, {errors.kind.name} is {with_interval(errors.metric(region.confirmed))}"
        concerns, concern = [], Concern("warn", "", material=False, columns=region.columns, figure=region.confirmed)
        excess = sample.average_within(errors.made - errors.expected, held)
        if excess and self._excess(region, errors, sample, first):
            implied = max(region.confirmed.value - excess.value, 0)
            message = f"{lead}, though {errors.basis} {errors.kind.write(implied)}"
            material = self._excess(region, errors, sample, ~first)
            concerns.append(
                replace(
                    concern,
                    message=message,
                    material=material,
                    p_value=p_value_of_positive(excess),
                    key="excess_error",
                    reference=implied,
                    limit=self.error_ratio * implied,
                )
            )
        if self.most_error and region.found.value > limit:
            message = f"{lead}; the agreed limit is {errors.kind.write(limit)}"
            material = region.confirmed.value > limit
            p_value = p_value_beyond(region.confirmed, limit, above=True) if material else 1.0
            concerns.append(
                replace(concern, message=message, material=material, p_value=p_value, key="region_error", limit=limit)
            )
        return concerns


def _columns_of(rules: tuple[Rule, ...]) -> list[str]:
    return list(dict.fromkeys(rule.column for rule in rules))
