"""Whether the result depends on how missing values are handled."""

from typing import TYPE_CHECKING, ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, conclude
from tenure.diagnostics.exhibits import cells, comparison_chart
from tenure.diagnostics.refit import features
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import ALPHA, Bench, in_row_order, matters
from tenure.diagnostics.refit.fitting_set import fitting_set_of, source_of
from tenure.errors import Refused
from tenure.evaluation.study import Study, model_of
from tenure.evaluation.wording import metric, told
from tenure.formats import format_number, format_share, listed
from tenure.results import Listing
from tenure.stats.estimates import share
from tenure.stats.refit_stability import movement

if TYPE_CHECKING:
    import pandas as pd

OWN, TYPICAL, ESTIMATED = "The pipeline's own way", "Median or commonest value", "Estimated from other features"
DRAWN, COMPLETE = "Drawn from other rows", "Fitted on complete rows only"


class MissingValues(RefitDiagnostic):
    key: ClassVar[str] = "missing_values"
    title: ClassVar[str] = "Handling of missing values"
    purpose: ClassVar[str] = "Whether the pipeline's performance depends on how its missing inputs are handled."

    most_change: float = score_limit(0.05, "Greatest change", "What another way of handling them may add or cost.")
    draws: int = Field(
        default=10, ge=2, le=100, title="Draws", description="Predictions are averaged over so many random fillings."
    )

    def unsuited(self, study: Study) -> str | None:
        if reason := super().unsuited(study):
            return reason
        table = source_of(study)
        if all(map(table.has, model_of(study).inputs)):
            inputs = fitting_set_of(study, table, self.most_rows).inputs
            if not _partly_missing(inputs):
                return "No input has gaps in the rows that would be refitted on."
        return None

    def expected_refits(self, features: int) -> int:
        return 5 * self.folds

    def examine(self, bench: Bench) -> Diagnosis:
        sample, measure = bench.sample, bench.sample.measure
        gappy = _partly_missing(sample.inputs)
        complete = sample.inputs[gappy].notna().all(axis=1).to_numpy()
        predictions, notes = self._each_way(bench, gappy, complete)
        scores = {way: sample.score(predicted, bench.folds) for way, predicted in predictions.items()}
        changes = {way: bench.difference(score, scores[OWN]) for way, score in scores.items() if way != OWN}
        best = max(changes, key=lambda way: changes[way].value)
        loss = bench.difference(scores[OWN], scores[DRAWN])
        concerns = []
        if matters(changes[best], self.most_change):
            message = (
                f"Handling the gaps in {listed(gappy)} another way ({best.lower()}) raises the {measure} by "
                f"{told(changes[best])}, so the pipeline's own way costs performance."
            )
            concerns.append(
                Concern(
                    "warn", message, columns=gappy, key="better_handling", figure=changes[best], limit=self.most_change
                )
            )
        if matters(loss, self.most_change):
            message = (
                f"Hiding which values of {listed(gappy)} are missing lowers the {measure} by {told(loss)}, so the "
                "model leans on how the data was recorded."
            )
            concerns.append(
                Concern("warn", message, columns=gappy, key="owed_to_gaps", figure=loss, limit=self.most_change)
            )
        widest = max(changes[best], loss, key=lambda change: change.high)
        incomplete = share(int((~complete).sum()), len(sample))
        largest = max(changes.values(), key=lambda change: abs(change.value))
        estimates = {way: bench.estimate(score) for way, score in scores.items()}
        rows = [
            [way, *cells(estimates[way]), *cells(change), movement(predictions[OWN], predictions[way])]
            for way, change in changes.items()
        ]
        headers = ["Handling", measure, "95% interval", "Change", "95% interval", "Movement in standard deviations"]
        return conclude(
            self.key,
            concerns,
            f"{format_share(float((~complete).mean()))} of the rows fitted on have gaps; the {measure} is "
            f"{format_number(scores[OWN].value)}, and the best other way of handling them changes it by "
            f"{told(changes[best])}.",
            "Find out why the values are missing, and whether they will be missing for the same reasons in service. "
            "Choose the handling on that basis, and monitor the share that is missing.",
            Assurance(
                "largest_change", widest, self.most_change, "a change of {}", alpha=ALPHA, paired=bench.balanced_units
            ),
            metrics={
                "largest_change": metric(f"Largest change in {measure}", largest),
                "owed_to_gaps": metric(f"{measure} owed to which values are missing", loss),
                "incomplete": metric("Rows with a gap", incomplete, style="share"),
            },
            tables=[Listing(key="handlings", title="Other ways of handling gaps", headers=headers, rows=rows)],
            charts=[
                comparison_chart(
                    "Ways of handling gaps", "", measure, estimates, ("As built", scores[OWN].value), key="handlings"
                )
            ],
            notes=notes,
        )

    def _each_way(
        self, bench: Bench, gappy: list[str], complete: np.ndarray
    ) -> tuple[dict[str, np.ndarray], list[str]]:
        import pandas as pd

        sample, random = bench.sample, bench.study.random("missing values")
        predictions = {OWN: bench.whole().predictions}
        parts: dict[str, list[np.ndarray]] = {TYPICAL: [], ESTIMATED: [], DRAWN: []}
        for held_out in bench.each_fold():
            filler = _Filler(sample.inputs, gappy, ~held_out)
            fillings = {
                TYPICAL: [filler.typical()],
                ESTIMATED: [filler.estimated()],
                DRAWN: [filler.drawn(random) for _ in range(self.draws)],
            }
            for way, filled in fillings.items():
                fit = bench.fit(filled[0][~held_out], sample.outcomes[~held_out])
                predicted = fit.predict(pd.concat([each[held_out] for each in filled], ignore_index=True))
                parts[way].append(np.mean(np.split(predicted, len(filled)), axis=0))
        predictions |= {way: in_row_order(found, bench.folds) for way, found in parts.items()}
        if sample.take(complete).too_few(self.least_rows, self.least_of_each):
            return predictions, ["Too few rows are complete to fit on them alone."]
        try:
            return predictions | {COMPLETE: bench.validate(usable=complete).predictions}, []
        except Refused as refusal:
            return predictions, [f"The pipeline could not be tried on complete rows alone. {refusal}"]


class _Filler:
    """Fills every row's gaps from the rows fitted on."""

    def __init__(self, inputs: "pd.DataFrame", gappy: list[str], fitted_on: np.ndarray) -> None:
        self.inputs = inputs
        known = {name: fitted_on & inputs[name].notna().to_numpy() for name in gappy}
        self.donors = {name: rows for name, rows in known.items() if rows.any()}

    def typical(self) -> "pd.DataFrame":
        return self._filled({name: features.typical(self.inputs[name][rows]) for name, rows in self.donors.items()})

    def drawn(self, random: np.random.Generator) -> "pd.DataFrame":
        """Unlike a fixed value, these leave no trace of where the gaps were."""
        pools = {name: self.inputs[name].to_numpy()[rows] for name, rows in self.donors.items()}
        return self._filled({name: random.choice(pool, len(self.inputs)) for name, pool in pools.items()})

    def estimated(self) -> "pd.DataFrame":
        """Numbers by ridge regression on the other features, kept within their range. Levels as the commonest."""
        import pandas as pd

        filled = self.typical()
        standard = features.standardised(features.as_numbers(filled))
        for name, rows in self.donors.items():
            if filled[name].dtype.kind == "f":
                others = standard[:, filled.columns != name]
                others, values = others - others[rows].mean(axis=0), self.inputs[name].to_numpy()[rows]
                products = others[rows].T @ others[rows] + others.shape[1] * np.eye(others.shape[1])
                guesses = values.mean() + others @ np.linalg.solve(products, others[rows].T @ values)
                filled[name] = self.inputs[name].fillna(pd.Series(guesses.clip(values.min(), values.max())))
        return filled

    def _filled(self, values: dict[str, object]) -> "pd.DataFrame":
        inputs = self.inputs
        return inputs.assign(**{name: inputs[name].where(inputs[name].notna(), values[name]) for name in values})


def _partly_missing(inputs: "pd.DataFrame") -> list[str]:
    """The columns with gaps, most first."""
    shares = inputs.isna().mean().sort_values(ascending=False, kind="stable")
    return [str(name) for name, missing in shares.items() if 0 < missing < 1]
