"""The label reshuffling test of the whole pipeline, and of the protocol by which it was evaluated."""

from dataclasses import replace
from functools import partial
from typing import ClassVar

import numpy as np
from pydantic import Field

from tenure.diagnostics.assurance import Assurance
from tenure.diagnostics.base import Diagnosis, Question
from tenure.diagnostics.concerns import Concern, conclude
from tenure.diagnostics.exhibits import comparison_chart, in_lower_case
from tenure.diagnostics.refit import protocols
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import ALPHA, Bench, matters
from tenure.diagnostics.refit.claim import FOLDS, Claim, claim_of
from tenure.evaluation.wording import metric, told
from tenure.formats import counted, format_number
from tenure.results import Metric, Unchecked
from tenure.stats.estimates import Estimate, mean

USED = Question(
    key="cases_used_in_development",
    text="Were these cases used to fit or tune the model, or to choose its features?",
    choices=["yes", "no"],
)
LABELS = {
    "real": "Real labels, cross-validated",
    "reshuffled": "Reshuffled labels",
    "own_split": "Reshuffled, the given split",
    "chosen_on_all_rows": "Reshuffled, features chosen on all rows",
    "claimed": "The model's own predictions",
    "reproduced": "Honest refits, same cases",
}
# The share of its skill that a pipeline fitted on reshuffled labels may keep before it is said to remember.
REMEMBERED = 0.8


class Reshuffling(RefitDiagnostic):
    key: ClassVar[str] = "reshuffling"
    title: ClassVar[str] = "Label reshuffling"
    purpose: ClassVar[str] = "Whether the whole pipeline finds real signal, and whether its evaluation was optimistic."

    reshuffles: int = Field(
        default=20, ge=19, le=2000, title="Reshuffles", description="The least p-value is 1 / (reshuffles + 1)."
    )
    most_optimism: float = score_limit(
        0.05, "Greatest optimism", "How far a claim may exceed honest refits, or reshuffled labels exceed chance."
    )
    useful_skill: float = score_limit(
        0.1, "Useful skill", "A pipeline that does no better than on reshuffled labels fails if this is ruled out."
    )
    most_rows_to_reproduce: int = Field(
        default=50_000,
        ge=100,
        le=1_000_000,
        title="Most rows for reproducing the claim",
        description="The few refits that are compared with the model's own predictions may take this many.",
    )

    def expected_refits(self, features: int) -> int:
        return (self.reshuffles + 1) * self.folds + 2 * FOLDS

    def examine(self, bench: Bench) -> Diagnosis:
        measure = bench.sample.measure
        real = bench.estimate(bench.whole().score)
        null, claim, split, chosen = bench.shared(self, lambda: self._evidence(bench))
        p_value = (1 + int((null.scores >= real.value).sum())) / (1 + self.reshuffles)

        leaks = self._leaks(bench, real, null, split)
        doubts = self._preselection(bench, real, chosen)
        (leaks if claim and claim.in_sample else doubts).extend(self._optimism(bench, claim))
        concerns = [*leaks, *self._as_answered(bench, doubts)]
        if p_value > 0.05:
            concerns.append(self._no_signal(bench, real, null.scores, has_findings=bool(concerns)))

        scores = {"real": real, "reshuffled": mean(null.scores)}
        tried = {"own_split": split, "chosen_on_all_rows": chosen}
        scores |= {key: mean(found) for key, found in tried.items() if found is not None}
        scores |= {"claimed": claim.claimed, "reproduced": claim.honest} if claim else {}
        metrics = {key: metric(f"{measure}: {in_lower_case(LABELS[key])}", score) for key, score in scores.items()}
        metrics["p_value"] = Metric(label="p-value against reshuffled labels", value=p_value)
        if claim:
            metrics["optimism"] = metric(f"Optimism of the model's own {measure}", claim.gap)
        charted = {LABELS[key]: score for key, score in scores.items()}
        assurance, unchecked = None, []
        if claim is None:
            reason = "No claim was reproduced, for want of enough cases with an outcome and a score or probability."
            unchecked.append(Unchecked(key="optimism", reason=reason))
        elif not doubts:
            limit = self.most_optimism + claim.allowance
            assurance = Assurance(
                "optimism", claim.gap, limit, "optimism of {}", alpha=ALPHA, paired=bench.balanced_units
            )
        guide = ("Chance", bench.sample.chance_level)
        return conclude(
            self.key,
            concerns,
            f"Refitted, the pipeline has an {measure} of {told(real)}, against "
            f"{format_number(float(null.scores.mean()))} on reshuffled labels, and no optimism was established.",
            "Do not rely on the reported performance. Put every step that looks at the outcome inside the pipeline, "
            "split by subject before any resampling, and evaluate again on cases that played no part in development.",
            assurance,
            unchecked=unchecked,
            metrics=metrics,
            charts=[comparison_chart("Real and reshuffled labels", "", measure, charted, guide, key="labels")],
            questions=[USED] if doubts else [],
            notes=_notes(bench, claim, doubts),
        )

    def _evidence(
        self, bench: Bench
    ) -> tuple[protocols.Reshuffles, Claim | None, np.ndarray | None, np.ndarray | None]:
        return (
            protocols.cross_validated(bench, self.reshuffles),
            claim_of(bench, self.most_rows_to_reproduce, self.least_rows, self.least_of_each),
            protocols.own_split(bench, self.reshuffles, self.most_rows_to_reproduce),
            protocols.chosen_on_all_rows(bench, self.reshuffles),
        )

    def _above_chance(self, bench: Bench, scores: np.ndarray) -> bool:
        return matters(mean(scores - bench.sample.chance_level), self.most_optimism)

    def _leaks(
        self, bench: Bench, real: Estimate, null: protocols.Reshuffles, split: np.ndarray | None
    ) -> list[Concern]:
        measure, chance_level = bench.sample.measure, bench.sample.chance_level
        causes = {
            "sees_outcomes": ("it has some way of seeing the outcomes of held-out rows", null.scores),
            "memorises": ("the training data and these cases share subjects or copied rows, which it memorises", split),
        }
        concerns = [
            Concern(
                "fail",
                f"On reshuffled labels the pipeline has an {measure} of {told(mean(scores))} where chance gives "
                f"{chance_level:g}, because {cause}.",
                key=key,
                figure=mean(scores),
                limit=chance_level + self.most_optimism,
            )
            for key, (cause, scores) in causes.items()
            if scores is not None and self._above_chance(bench, scores)
        ]
        kept = null.against_real.mean() - chance_level
        if self._above_chance(bench, null.against_real) and kept > REMEMBERED * (real.value - chance_level) > 0:
            message = (
                f"Fitted on reshuffled labels, the pipeline still predicts the real ones with an {measure} of "
                f"{told(mean(null.against_real))}, so some step is not refitted and cross-validation cannot test it."
            )
            concerns.append(Concern("warn", message, key="not_refitted", figure=mean(null.against_real)))
        return concerns

    def _preselection(self, bench: Bench, real: Estimate, chosen: np.ndarray | None) -> list[Concern]:
        if chosen is None or not self._above_chance(bench, chosen):
            return []
        if real.value > chosen.mean() + 3 * chosen.std(ddof=1):
            return []
        message = (
            f"The model's features are those that follow the outcome best in these very rows, and choosing features "
            f"so gives an {bench.sample.measure} of {told(mean(chosen))} even on reshuffled labels, which could "
            f"explain its own {format_number(real.value)}."
        )
        return [Concern("warn", message, key="preselected", figure=mean(chosen), reference=real.value)]

    def _optimism(self, bench: Bench, claim: Claim | None) -> list[Concern]:
        if not claim or not matters(claim.gap, self.most_optimism + claim.allowance):
            return []
        message = (
            f"The model's own predictions have an {bench.sample.measure} of {format_number(claim.claimed.value)}, "
            f"but honest refits reach only {told(claim.honest)}"
        )
        concern = partial(Concern, key="optimism", figure=claim.gap, limit=self.most_optimism + claim.allowance)
        if not claim.in_sample:
            return [concern("warn", f"{message}, as happens when cases help to choose features or fit the model.")]
        message += ", and they closely follow a fit to these same cases, which therefore helped to build the model."
        return [concern("warn" if bench.study.split == "training" else "fail", message)]

    def _as_answered(self, bench: Bench, doubts: list[Concern]) -> list[Concern]:
        """Only the developer knows whether a better result came from other data or from these cases."""
        answer = bench.study.answer(USED.key)
        if answer == "yes" and bench.study.split != "training":
            return [replace(doubt, verdict="fail") for doubt in doubts]
        return [] if answer == "no" and bench.study.training is None else doubts

    def _no_signal(self, bench: Bench, real: Estimate, null: np.ndarray, has_findings: bool) -> Concern:
        message = (
            f"Refitted, the pipeline has an {bench.sample.measure} of {told(real)}, which "
            f"{int((null >= real.value).sum())} of {counted(len(null), 'reshuffle')} of the labels matched"
        )
        is_trained_here = bench.study.training is not None or bench.study.split == "training"
        is_whole = is_trained_here and len(bench.sample) == bench.sample.drawn_from
        if real.high >= bench.sample.chance_level + self.useful_skill:
            message += "; there are too few cases to say whether it finds signal."
            return Concern("warn" if has_findings else "insufficient", message, key="no_signal", figure=real)
        # The model itself may have had more rows to learn from.
        return Concern(
            "fail" if is_whole else "warn",
            f"{message}, so it finds no signal in these rows.",
            key="no_signal",
            figure=real,
        )


def _notes(bench: Bench, claim: Claim | None, doubts: list[Concern]) -> list[str]:
    notes = []
    if claim:
        notes.append(f"The model's own predictions were compared with refits that never saw its {claim.rows:,} cases.")
        if claim.allowance:
            notes.append(f"A gap of {format_number(claim.allowance)} is allowed for rows that the refits lacked.")
    if doubts and (answer := bench.study.answer(USED.key)):
        notes += [f"{doubt.message} Asked whether these cases were used, the answer was {answer}." for doubt in doubts]
    return notes
