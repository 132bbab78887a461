"""How performance grows with the rows fitted on."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, conclude, rows_bound
from tenure.diagnostics.exhibits import cells, interval_series
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import ALPHA, Bench, in_row_order, matters
from tenure.errors import Refused
from tenure.evaluation.wording import metric, told
from tenure.results import Chart, Listing, Series
from tenure.stats.held_out import Score


@dataclass(frozen=True)
class Point:
    rows: int
    held_out: Score
    on_own_rows: float


class LearningCurve(RefitDiagnostic):
    key: ClassVar[str] = "learning_curve"
    title: ClassVar[str] = "Learning curve"
    purpose: ClassVar[str] = "Whether the pipeline has had enough data, or would do much better with more."

    most_rows: int = rows_bound(50_000)
    halvings: int = Field(default=4, ge=1, le=12, title="Halvings", description="How often the rows are halved.")
    most_gain: float = score_limit(0.05, "Greatest gain", "What the last doubling of the rows may still add.")

    def expected_refits(self, features: int) -> int:
        return (self.halvings + 1) * self.folds

    def examine(self, bench: Bench) -> Diagnosis:
        sample, measure = bench.sample, bench.sample.measure
        places = sample.dealt(bench.study.random("learning curve"))
        points, notes = [_point(bench, places < 1)], []
        for halving in range(1, self.halvings + 1):
            usable = places < 0.5**halving
            if halving > 1 and sample.take(usable).too_few(self.least_rows // 2, self.least_of_each // 2):
                break
            try:
                points.insert(0, _point(bench, usable))
            except Refused as refusal:
                notes.append(f"The curve starts at {points[0].rows:,} rows. With fewer: {refusal}")
                break
        if len(points) < 2:
            return Diagnosis(verdict="insufficient", summary="Half the rows are too few to fit on.", notes=notes)

        before, last = points[-2:]
        gain = bench.difference(last.held_out, before.held_out)
        change = f"Doubling the rows from {before.rows:,} to {last.rows:,} changes the {measure} by {told(gain)}"
        concerns = []
        if matters(gain, self.most_gain):
            concerns.append(
                Concern(
                    "warn",
                    f"{change}, so the pipeline is still short of data.",
                    key="last_doubling",
                    figure=gain,
                    limit=self.most_gain,
                )
            )
        levelled = ", so the curve has largely levelled off" if gain.high < self.most_gain else ""
        sizes, held_out = [float(point.rows) for point in points], [bench.estimate(point.held_out) for point in points]
        own = Series(name="Rows fitted on", style="line", x=sizes, y=[point.on_own_rows for point in points])
        series = [interval_series("Held-out rows", sizes, held_out, "line"), own]
        rows = [[point.rows, *cells(score), point.on_own_rows] for point, score in zip(points, held_out, strict=True)]
        headers = ["Rows fitted on", f"Held-out {measure}", "95% interval", f"{measure} on those rows"]
        return conclude(
            self.key,
            concerns,
            f"{change}{levelled}.",
            "Collect more cases, or use fewer features or a simpler model. Expect retraining to change it markedly.",
            Assurance("last_doubling", gain, self.most_gain, "a gain of {}", alpha=ALPHA, paired=bench.balanced_units),
            metrics={
                "last_doubling": metric(f"{measure} gained by the last doubling", gain),
                "held_out": metric(f"Held-out {measure}", held_out[-1]),
            },
            tables=[Listing(key="curve", title="Learning curve", headers=headers, rows=rows)],
            charts=[
                Chart(key="curve", title="Learning curve", x_label="Rows fitted on", y_label=measure, series=series)
            ],
            notes=notes,
        )


def _point(bench: Bench, usable: np.ndarray) -> Point:
    sample, parts, own, sizes = bench.sample, [], [], []
    for held_out in bench.each_fold():
        fitted_on = usable & ~held_out
        predictions = bench.fit(sample.inputs[fitted_on], sample.outcomes[fitted_on]).predict(sample.inputs)
        parts.append(predictions[held_out])
        own.append(sample.score(predictions, np.where(fitted_on, 0, -1)).value)
        sizes.append(fitted_on.sum())
    return Point(
        round(np.mean(sizes)), sample.score(in_row_order(parts, bench.folds), bench.folds), float(np.mean(own))
    )
