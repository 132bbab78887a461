"""The pipeline refitted on one feature at a time."""

from typing import Any, ClassVar

from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import Concern, conclude
from tenure.diagnostics.exhibits import cells, comparison_chart
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import ALPHA, Bench, matters
from tenure.errors import Refused
from tenure.evaluation.wording import metric, told
from tenure.formats import format_number, listed
from tenure.results import Listing
from tenure.stats.held_out import Score


def features_bound() -> Any:
    return Field(
        default=20,
        ge=2,
        le=500,
        title="Most features",
        description="Of more, those most correlated with the outcome are tried.",
    )


def scores_alone(bench: Bench, most: int) -> tuple[dict[str, Score], list[str]]:
    """Each feature's score alone, best first, and notes on those that have none."""
    tried = {name: bench.using([name]) for name in bench.candidates(most)}
    scores = {name: score for name, score in tried.items() if score is not None}
    if not scores:
        # Shows the cause, if it is that the pipeline cannot be fitted at all.
        bench.whole()
        raise Refused("The pipeline cannot be fitted with features held at one value, so none can be left out.")
    notes = []
    if len(tried) < len(bench.names):
        notes.append(
            f"The bound on features cut the search short: of {len(bench.names):,}, only the {len(tried):,} most "
            "correlated with the outcome were tried. Chosen on these rows, their scores are somewhat flattered."
        )
    if refused := [name for name in tried if name not in scores]:
        notes.append(f"The pipeline could not be fitted on one alone of {listed(refused)}.")
    return dict(sorted(scores.items(), key=lambda pair: -pair[1].value)), notes


class SinglePredictors(RefitDiagnostic):
    key: ClassVar[str] = "single_predictors"
    title: ClassVar[str] = "Single-predictor models"
    purpose: ClassVar[str] = "How well each feature predicts alone, and whether the full model improves on the best."

    most_features: int = features_bound()
    most_shortfall: float = score_limit(0.05, "Greatest shortfall", "How far the full model may trail one feature.")
    implausible: float = score_limit(0.97, "Implausible score", "One feature that reaches this may leak the outcome.")

    def expected_refits(self, features: int) -> int:
        return (min(features, self.most_features) + 1) * self.folds

    def examine(self, bench: Bench) -> Diagnosis:
        measure, whole = bench.sample.measure, bench.whole().score
        scores, notes = scores_alone(bench, self.most_features)
        alone = {name: bench.estimate(score) for name, score in scores.items()}
        best = next(iter(scores))
        gain = bench.difference(whole, scores[best])
        concerns = [
            Concern(
                "warn",
                f"{name} alone gives an {measure} of {told(score)}, so may leak the outcome.",
                columns=[name],
                key="strong_alone",
                figure=score,
                limit=self.implausible,
            )
            for name, score in alone.items()
            if score.low >= self.implausible and bench.study.answer(f"known:{name}") != "yes"
        ]
        comparison = (
            f"alone gives an {measure} of {told(alone[best])}, and all the features together "
            f"{format_number(whole.value)}"
        )
        shortfall = bench.difference(scores[best], whole)
        if matters(shortfall, self.most_shortfall):
            message = f"{best} {comparison}, so the others do harm."
            concerns.append(
                Concern("warn", message, columns=[best], key="shortfall", figure=shortfall, limit=self.most_shortfall)
            )
        needless = ", which is no clear gain" if gain.low <= 0 and len(bench.names) > 1 else ""
        rows = [[name, *cells(alone[name]), *cells(bench.difference(whole, score))] for name, score in scores.items()]
        headers = ["Feature", measure, "95% interval", "The full model gains", "95% interval"]
        guide = ("All features", whole.value)
        return conclude(
            self.key,
            concerns,
            f"The best single feature is {best}: it {comparison}{needless}.",
            "Confirm that the feature is known when the prediction is made. If it is, prefer a simpler model.",
            Assurance(
                "gain_over_single",
                shortfall,
                self.most_shortfall,
                "a shortfall of {}",
                alpha=ALPHA,
                paired=bench.balanced_units,
            ),
            metrics={
                "gain_over_single": metric(f"{measure} gained over the best single feature", gain),
                "best_single": metric(f"{measure} of the best single feature", alone[best]),
                "all_features": metric(f"{measure} of all features", bench.estimate(whole)),
            },
            tables=[Listing(key="alone", title="Each feature alone", headers=headers, rows=rows)],
            charts=[comparison_chart("Each feature alone", "Feature", measure, alone, guide, key="alone")],
            notes=notes,
        )
