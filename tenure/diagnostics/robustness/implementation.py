"""Whether the model gives one answer for one input, and whether it is the model that made the logged predictions."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.base import Attachment, Diagnosis, Diagnostic
from tenure.diagnostics.concerns import Concern, conclude, rows_bound, too_little
from tenure.diagnostics.exhibits import Row, cells, comparison_chart
from tenure.diagnostics.robustness.inputs import rows_at, scorable, some_of
from tenure.diagnostics.robustness.logged import Logged, compare_with_log
from tenure.evaluation.cases import subjects_at
from tenure.evaluation.columns import case_labels
from tenure.evaluation.study import Study, model_of
from tenure.evaluation.units import Converted
from tenure.evaluation.wording import metric
from tenure.formats import counted, format_number, with_interval
from tenure.results import Listing, Metric, Unchecked
from tenure.stats.design import average

if TYPE_CHECKING:
    import pandas as pd

SINGLE_CASES = 20
MOST_LISTED = 200
# Arithmetic in 32 bits, as in most ONNX files, is good to about this share of a value.
PRECISION = 2e-6
# In standard deviations: the slack for a line that was fitted to rounded scores.
FITTED = 0.01
LOGGED = "Logged in the data"
UNSTEADY = (
    "Look for randomness left on when scoring, such as dropout, for state kept between calls, and for preprocessing "
    "that is fitted on the batch being scored."
)
MISMATCHED = (
    "Check that the registered model is the one in service, and that the inputs are logged in full, just as it "
    "received them. Predictions from cross-validation will not match. The attachment lists the cases."
)


@dataclass(frozen=True)
class Comparison:
    name: str
    # Places in the sample, with how far each differs and whether that is too far.
    places: np.ndarray
    gaps: np.ndarray
    differs: np.ndarray


class Implementation(Diagnostic):
    key: ClassVar[str] = "implementation"
    title: ClassVar[str] = "Implementation"
    purpose: ClassVar[str] = "Whether the same input gives the same output, and logged predictions match the model's."
    needs = "model"
    method_version = 2
    unweighted = "Shares are of the rows as they are, without their sampling weights."

    tolerance: float = Field(
        default=0.0001,
        ge=0,
        le=1,
        title="Tolerance",
        description="The difference allowed beyond rounding, in standard deviations of the predictions.",
    )
    most_mismatched: float = Field(
        default=0.01,
        ge=0,
        le=1,
        title="Most mismatched",
        description="It fails if surely more than this share of logged predictions differ, and warns if any do.",
    )
    most_rows: int = rows_bound(10_000)

    def run(self, study: Study) -> Diagnosis:
        if not study.table.rows:
            return conclude(self.key, [too_little("no rows")], "")
        positions = some_of(study.table.rows, self.most_rows, study.seed)
        rows = rows_at(study, positions)
        model = model_of(study)
        kept, outputs, notes = scorable(model, rows)
        if len(positions) < study.table.rows:
            notes.append(f"A random {len(positions):,} of the {study.table.rows:,} rows were used.")
        rows, positions = rows[kept], positions[kept]
        allowed = self.tolerance * outputs.std() + PRECISION * np.abs(outputs)
        repeats = _repeats(study, rows, outputs, allowed)
        is_fitted = isinstance(model, Converted) and model.units.of_log_odds
        logged = compare_with_log(study, positions, outputs, allowed + (FITTED * outputs.std() if is_fitted else 0))
        comparisons = [*repeats]
        if isinstance(logged, Logged):
            comparisons.append(Comparison(LOGGED, logged.places, logged.gaps, logged.differs))
            notes.append(logged.note)
        subjects = subjects_at(study.table, positions)
        shares = {each.name: _share(each, subjects) for each in comparisons}

        worst = max(repeats, key=lambda each: each.differs.mean())
        metrics = {"unrepeatable": shares[worst.name].model_copy(update={"label": "Predictions that do not repeat"})}
        concerns, all_well = [], f"The model gave the same output for the same input in {counted(len(rows), 'case')}"
        if worst.differs.any():
            message = (
                f"The same input does not give the same output: {worst.name.lower()}, "
                f"{with_interval(shares[worst.name])} of predictions differ, by up to {_largest(worst)}."
            )
            concerns.append(Concern("fail", message, UNSTEADY, key="unrepeatable", figure=shares[worst.name], limit=0))
        label, attachments = "Logged predictions that differ", []
        reason = "The model gives probabilities, so the formula that turns them into scores was not verified."
        unchecked = [Unchecked(key="conversion", reason=reason)] if is_fitted else []
        if isinstance(logged, str):
            metrics["mismatched"] = metric(label, None, logged, "share")
            unchecked.append(Unchecked(key="mismatched", reason=logged))
        else:
            metrics = {"mismatched": shares[LOGGED].model_copy(update={"label": label})} | metrics
            all_well += f", and matches all {len(logged.places):,} logged predictions among them"
            if logged.differs.any():
                concerns.append(self._mismatch(logged, shares[LOGGED]))
                attachments.append(_mismatched_cases(study, positions, logged))
        table: list[Row] = [
            [each.name, len(each.places), int(each.differs.sum()), *cells(shares[each.name]), _largest(each)]
            for each in comparisons
        ]
        headers = ["Compared with the model's output", "Cases", "Differ", "Share", "95% interval", "Largest gap"]
        return conclude(
            self.key,
            concerns,
            f"{all_well}.",
            rows_used=len(rows),
            metrics=metrics,
            tables=[Listing(key="comparisons", title="Comparisons", headers=headers, rows=table)],
            charts=[comparison_chart("Predictions that differ", "", "Share of cases", shares, key="comparisons")],
            notes=notes,
            unchecked=unchecked,
            attachments=attachments,
        )

    def _mismatch(self, logged: Logged, share: Metric) -> Concern:
        message = (
            f"{int(logged.differs.sum()):,} of {len(logged.places):,} logged predictions, or {with_interval(share)}, "
            f"differ from the registered model's by more than rounding explains{logged.pattern}."
        )
        return Concern(
            "fail" if (share.low or 0) > self.most_mismatched else "warn",
            message,
            MISMATCHED,
            key="mismatched",
            figure=share,
            limit=self.most_mismatched,
        )


def _repeats(study: Study, rows: "pd.DataFrame", outputs: np.ndarray, allowed: np.ndarray) -> list[Comparison]:
    model, count = model_of(study), len(rows)
    shuffled = np.random.default_rng(study.seed).permutation(count)
    batchings = {
        "Scored again": [np.arange(count)],
        "In smaller, shuffled batches": np.array_split(shuffled, min(4, count)),
        "One case at a time": list(shuffled[:SINGLE_CASES, None]),
    }
    comparisons = []
    for done, (name, batches) in enumerate(batchings.items(), 1):
        again = []
        for batch in batches:
            study.progress(done / 4)
            again.append(model.predict(rows.iloc[batch]))
        places = np.concatenate(batches)
        gaps = np.abs(np.concatenate(again) - outputs[places]).reshape(len(places), -1)
        differs = gaps > allowed[places].reshape(gaps.shape)
        comparisons.append(Comparison(name, places, gaps.max(axis=1), differs.any(axis=1)))
    return comparisons


def _share(comparison: Comparison, subjects: np.ndarray | None) -> Metric:
    clusters = None if subjects is None else subjects[comparison.places]
    return metric(comparison.name, average(comparison.differs, clusters=clusters), style="share")


def _largest(comparison: Comparison) -> str:
    return format_number(float(comparison.gaps.max()), 2)


def _mismatched_cases(study: Study, positions: np.ndarray, logged: Logged) -> Attachment:
    worst = [at for at in np.argsort(-logged.gaps * logged.differs, kind="stable")[:MOST_LISTED] if logged.differs[at]]
    labels = case_labels(study, positions[logged.places[worst]])
    columns = (labels, logged.theirs[worst].tolist(), logged.ours[worst].tolist())
    return Attachment(
        name="mismatched-cases",
        title="Cases whose logged prediction differs most",
        headers=["Case", "Logged", "Registered model"],
        rows=[list(row) for row in zip(*columns, strict=True)],
        about_cases=True,
    )
