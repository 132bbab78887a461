"""A test set that has judged so many versions that the best of them is partly the luckiest."""

import math
from typing import ClassVar

from pydantic import Field

from tenure.diagnostics.base import Diagnosis, Diagnostic
from tenure.diagnostics.concerns import Concern, conclude, unjudged
from tenure.evaluation.metrics import main_metric
from tenure.evaluation.study import Study, cases_of, measured
from tenure.formats import counted
from tenure.results import Chart, Metric, Series
from tenure.stats.design import expected_best


class Reuse(Diagnostic):
    key: ClassVar[str] = "test_reuse"
    title: ClassVar[str] = "Reuse of the test set"
    purpose: ClassVar[str] = "Whether these cases have judged so many versions that they are no longer a fair test."
    method_version = 2

    most_uses: int = Field(
        default=2,
        ge=0,
        le=1000,
        title="Most earlier uses",
        description="How many other versions may already have been judged on the same cases.",
    )

    def unsuited(self, study: Study) -> str | None:
        if study.split == "test" or (study.earlier_uses and study.split in ("external", "validation")):
            return None
        return "It applies to a test set, and to other held-out cases that have been used before."

    def run(self, study: Study) -> Diagnosis:
        uses, cases = study.earlier_uses, cases_of(study)
        metrics = {"earlier_uses": Metric(label="Earlier uses of these cases", value=uses, style="count")}
        summary = f"These cases have judged {counted(uses, 'other version') if uses else 'no other version'}"
        charts, kind = [], main_metric(cases)
        found = None if cases.shortfall else measured(study, cases, kind)
        if found and math.isfinite(found.error):
            luck = found.error * expected_best(uses + 1)
            label = f"Most by which choosing the best version flatters {kind.name}, on average"
            metrics["optimism"] = Metric(label=label, value=luck, style=kind.style)
            if uses:
                summary += f", so choosing the best of them may flatter {kind.name} by up to {kind.write(luck)}"
            counts = sorted({uses + 1, *(round((2 * uses + 10) ** (step / 20)) for step in range(21))})
            curve = [found.error * expected_best(count) for count in counts]
            series = [
                Series(
                    name="Expected luck of the best", style="line", x=[float(count) for count in counts], y=[*curve]
                ),
                Series(name="Now", style="points", x=[float(uses + 1)], y=[luck]),
            ]
            title = "Optimism from choosing among versions"
            charts = [Chart(key="optimism", title=title, x_label="Versions judged", y_label=kind.label, series=series)]
        concerns = []
        if uses > self.most_uses and study.split == "validation":
            lack = "validation cases are there to choose with, so no limit applies to them"
            concerns.append(unjudged(summary, lack, "Judge the chosen version once on fresh cases."))
        elif uses > self.most_uses:
            advice = "Treat these cases as validation data, and judge the final version once on fresh ones."
            figure = metrics["earlier_uses"]
            concerns.append(Concern("warn", f"{summary}.", advice, key="worn", figure=figure, limit=self.most_uses))
        return conclude(self.key, concerns, f"{summary}.", rows_used=len(cases), metrics=metrics, charts=charts)
