"""Whether a few unusual rows steer the fit."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Attachment, Diagnosis
from tenure.diagnostics.concerns import Concern, conclude
from tenure.diagnostics.exhibits import cells, comparison_chart
from tenure.diagnostics.refit import features
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import ALPHA, Bench, matters
from tenure.evaluation.wording import metric, told
from tenure.formats import counted, format_number
from tenure.results import Listing, Metric
from tenure.stats.estimates import Estimate
from tenure.stats.refit_stability import movement

AT_RANDOM = "Chosen at random"


@dataclass(frozen=True, eq=False)
class Removal:
    rows: np.ndarray
    # Both are of held-out predictions for the rows that no removal takes.
    gain: Estimate
    moved: float


class Influence(RefitDiagnostic):
    key: ClassVar[str] = "influence"
    title: ClassVar[str] = "Influential rows"
    purpose: ClassVar[str] = "Whether a few unusual rows steer the fit, at the expense of all the others."

    share: float = Field(
        default=0.01, gt=0, le=0.1, title="Share of rows removed", description="0.01 removes the most unusual 1%."
    )
    most_gain: float = score_limit(0.03, "Greatest gain", "What removing them may add on the other rows.")
    most_movement: float = Field(
        default=0.25,
        gt=0,
        le=2,
        title="Greatest movement",
        description="How much further predictions may move than when random rows go, in standard deviations.",
    )

    def expected_refits(self, features: int) -> int:
        return 5 * self.folds

    def examine(self, bench: Bench) -> Diagnosis:
        measure, removals = bench.sample.measure, self._removals(bench)
        control = removals[AT_RANDOM]
        suspects = {kind: removal for kind, removal in removals.items() if kind != AT_RANDOM}
        harmful = {
            kind: removal
            for kind, removal in suspects.items()
            if matters(removal.gain, self.most_gain + max(control.gain.value, 0))
            and removal.moved > control.moved + self.most_movement
        }
        kind, removal = max((harmful or suspects).items(), key=lambda pair: pair[1].gain.value)
        effect = (
            f"Refitting without the {counted(len(removal.rows), 'row')} with the {kind.lower()} changes the "
            f"{measure} on the others by {told(removal.gain)} and moves their predictions by "
            f"{format_number(removal.moved, 2)} standard deviations"
        )
        rows = [[name, len(each.rows), *cells(each.gain), each.moved] for name, each in removals.items()]
        headers = ["Rows removed", "Count", f"Change in {measure}", "95% interval", "Movement in standard deviations"]
        gains = {name: each.gain for name, each in removals.items()}
        limit = self.most_gain + max(control.gain.value, 0)
        return conclude(
            self.key,
            [
                Concern(
                    "warn",
                    f"{effect}, so those few steer the fit.",
                    key="gain_without",
                    figure=removal.gain,
                    limit=limit,
                )
            ]
            if harmful
            else [],
            f"{effect}, against {format_number(control.moved, 2)} without as many random rows.",
            "Check the listed rows for errors of entry or unit. If they are right, cap or transform extreme values "
            "inside the pipeline, or fit with a robust loss.",
            Assurance("gain_without", removal.gain, limit, "a gain of {}", alpha=ALPHA, paired=bench.balanced_units),
            metrics={
                "gain_without": metric(f"{measure} gained without the most influential rows", removal.gain),
                "movement": Metric(label="Movement of predictions, in standard deviations", value=removal.moved),
            },
            tables=[Listing(key="removals", title="Refits without unusual rows", headers=headers, rows=rows)],
            charts=[
                comparison_chart(
                    "Refits without unusual rows", "", f"Change in {measure}", gains, ("None", 0), key="removals"
                )
            ],
            attachments=[_attachment(bench, suspects)],
        )

    def _removals(self, bench: Bench) -> dict[str, Removal]:
        sample, whole = bench.sample, bench.whole()
        leverage = _leverage(features.as_numbers(sample.inputs))
        if whole.predictions.ndim == 2:
            errors = 1 - whole.predictions[np.arange(len(sample)), sample.outcomes]
        elif sample.is_regression or 0 <= whole.predictions.min() <= whole.predictions.max() <= 1:
            errors = np.abs(sample.outcomes - whole.predictions)
        else:
            errors = np.logaddexp(0, (1 - 2 * sample.outcomes) * whole.predictions)
        suspicions = {
            "Most extreme inputs": leverage,
            "Largest errors": errors,
            "Largest errors at extreme inputs": np.square(errors) * leverage,
            AT_RANDOM: bench.study.random("influence").random(len(sample)),
        }
        removed = {kind: self._most(suspicion, sample.classes) for kind, suspicion in suspicions.items()}
        ordinary = ~np.isin(np.arange(len(sample)), np.concatenate(list(removed.values())))
        folds = np.where(ordinary, bench.folds, -1)
        before, removals = sample.score(whole.predictions, folds), {}
        for kind, rows in removed.items():
            after = bench.validate(usable=~np.isin(np.arange(len(sample)), rows)).predictions
            gain = bench.difference(sample.score(after, folds), before)
            removals[kind] = Removal(rows, gain, movement(whole.predictions[ordinary], after[ordinary]))
        return removals

    def _most(self, suspicion: np.ndarray, classes: np.ndarray) -> np.ndarray:
        """At most a tenth of any class, since every case of a rare outcome is a large error."""
        order = np.argsort(-suspicion, kind="stable")
        allowed = np.zeros(len(order), bool)
        for each in np.unique(classes):
            members = order[classes[order] == each]
            allowed[members[: len(members) // 10]] = True
        return order[allowed[order]][: math.ceil(self.share * len(order))]


def _leverage(values: np.ndarray) -> np.ndarray:
    """Squared distance from the middle, scaled without the tails so that one wild value cannot hide another."""
    inner = values.clip(*np.quantile(values, [0.025, 0.975], axis=0))
    inner = np.where(np.ptp(inner, axis=0) > 0, inner, values)
    spread = np.where(np.ptp(inner, axis=0) > 0, inner.std(axis=0), np.inf)
    return np.square((values - inner.mean(axis=0)) / spread).sum(axis=1)


def _attachment(bench: Bench, removals: dict[str, Removal]) -> Attachment:
    name, rows = bench.study.schema.named("id"), []
    for kind, removal in removals.items():
        positions = bench.sample.rows[removal.rows]
        ids = [None] * len(positions)
        if name and bench.table.has(name):
            levels = bench.table.take(positions).levels(name)
            ids = levels.spread(np.array(levels.labels, object), None).tolist()
        rows += [[position + 1, label, kind] for position, label in zip(positions.tolist(), ids, strict=True)]
    source = "the data" if bench.study.training is None else "the training data"
    headers = [f"Row of {source}", "Id", "Why"]
    return Attachment(name="influential_rows", title="Unusual rows", headers=headers, rows=rows, about_cases=True)
