"""Equivalence classes: the different minimal sets of features that predict equally well."""

from itertools import combinations
from typing import ClassVar

from pydantic import Field

from tenure.diagnostics.base import Diagnosis
from tenure.diagnostics.concerns import MORE_CASES, Concern, conclude
from tenure.diagnostics.exhibits import cells, comparison_chart
from tenure.diagnostics.refit.base import RefitDiagnostic, score_limit
from tenure.diagnostics.refit.bench import Bench, matters
from tenure.diagnostics.refit.single_predictors import features_bound, scores_alone
from tenure.evaluation.wording import metric, told
from tenure.formats import counted, listed
from tenure.results import Listing, Metric, Unchecked
from tenure.stats.equivalent_sets import Features, equivalent_sets, prefixes
from tenure.stats.held_out import Score

# Each costs a cross-validation of what the two sets have in common.
MOST_PAIRS = 10


class _OutOfRefits(Exception):
    pass


class Equivalence(RefitDiagnostic):
    key: ClassVar[str] = "equivalence"
    title: ClassVar[str] = "Equivalent feature sets"
    purpose: ClassVar[str] = "Which different minimal sets of features predict equally well."

    tolerance: float = score_limit(0.01, "Tolerance", "A set this close to the best predicts equally well.")
    least_stake: float = score_limit(
        0.05, "Least stake", "What the features in which two sets differ must add for the choice to matter."
    )
    most_features: int = features_bound()
    most_sets: int = Field(default=8, ge=2, le=100, title="Most sets", description="The search stops at so many.")
    most_refits: int = Field(
        default=180,
        ge=10,
        le=100_000,
        title="Most refits",
        description="For the search, after each feature has been tried alone.",
    )

    def expected_refits(self, features: int) -> int:
        return self.most_refits + min(features, self.most_features) * self.folds

    def examine(self, bench: Bench) -> Diagnosis:
        measure, whole = bench.sample.measure, bench.whole().score
        alone, notes = scores_alone(bench, self.most_features)
        ranked = [*alone, *(name for name in bench.candidates(self.most_features) if name not in alone)]
        # Noise features can drag the full model below a part of it, which must not lower the bar.
        best = max(filter(None, [whole, *map(bench.using, prefixes(ranked))]), key=lambda score: score.value)
        has_skill = matters(bench.skill(best), self.tolerance)
        found, cut = self._search(bench, ranked, best) if has_skill else ({}, None)
        reason = f"The bound on {cut} cut the search short, so there may be other sets."
        unchecked = [Unchecked(key="other_sets", reason=reason)] if cut else []

        members = {features: [name for name in ranked if name in features] for features in found}
        if not has_skill:
            summary = "No set of features predicts clearly better than chance, so there are none to compare."
        elif not found:
            summary = f"No minimal set that predicts as well as all {len(bench.names):,} was found within the bounds."
        else:
            first = next(iter(found))
            others = "no other such set was found"
            if len(found) > 1:
                others = f"no choice that matters separates it from the {counted(len(found) - 1, 'other')} found"
            summary = (
                f"A minimal set of features is {listed(members[first], 8)}, with an {measure} of "
                f"{told(bench.estimate(found[first]))}, and {others}{' before the search stopped' if cut else ''}."
            )
        estimates = {f"Set {number}": bench.estimate(score) for number, score in enumerate(found.values(), 1)}
        rows = [
            [label, ", ".join(members[features]), *cells(estimates[label])]
            for label, features in zip(estimates, found, strict=True)
        ]
        headers = ["Set", "Features", measure, "95% interval"]
        if len(found) > 1:
            always = [name for name in ranked if all(name in features for features in found)]
            notes.append(f"In every set found: {listed(always, len(ranked)) or 'no feature'}.")
        charted, guide = (
            {"All features": bench.estimate(whole)} | estimates,
            ("Least that counts as equal", best.value - self.tolerance),
        )
        advice = "Raise the bounds on refits and features." if has_skill else MORE_CASES
        return conclude(
            self.key,
            self._choices(bench, found, members)
            if found
            else [Concern("inconclusive", summary, advice, key="no_sets")],
            summary,
            "Do not present the model's features as the causes, or as the only ones that work. Choose among the sets "
            "on cost, reliability and fairness, and remember that removing a feature leaves its stand-ins.",
            metrics={
                "sets": Metric(label="Minimal sets found", value=len(found), style="count"),
                "best": metric(f"{measure} to be matched", bench.estimate(best)),
            },
            tables=[Listing(key="sets", title="Minimal sets that predict equally well", headers=headers, rows=rows)]
            if rows
            else [],
            charts=[comparison_chart("Minimal sets", "", measure, charted, guide, key="sets")],
            notes=notes,
            unchecked=unchecked,
        )

    def _search(self, bench: Bench, ranked: list[str], best: Score) -> tuple[dict[Features, Score], str | None]:
        """The sets, and the bound that stopped the search if one did."""
        limit, adequate = bench.refits + self.most_refits, {}
        place = {name: bench.ranks[:, bench.names.index(name)] for name in ranked}

        def is_adequate(features: Features) -> bool:
            if bench.refits + self.folds > limit:
                raise _OutOfRefits
            if (score := bench.using(features)) is None:
                return False
            loss = bench.difference(best, score)
            if loss.value <= max(self.tolerance, loss.error):
                adequate[features] = score
            return features in adequate

        found: dict[Features, Score] = {}
        try:
            for features in equivalent_sets(ranked, is_adequate, lambda one, other: abs(place[one] @ place[other])):
                # Noise can make a set look minimal when a part of it, found by another route, is adequate.
                found = {other: score for other, score in found.items() if not features < other}
                found[features] = adequate[features]
                if len(found) == self.most_sets:
                    return found, "sets"
        except _OutOfRefits:
            return found, "refits"
        return found, None

    def _choices(self, bench: Bench, found: dict[Features, Score], members: dict[Features, list[str]]) -> list[Concern]:
        """Sets that differ only in marginal features are to be expected. It matters if what they share falls short."""
        for first, second in list(combinations(found, 2))[:MOST_PAIRS]:
            if (shared := bench.using(first & second)) is None:
                continue
            stake = bench.difference(min(found[first], found[second], key=lambda score: score.value), shared)
            if matters(stake, self.least_stake):
                ones, others = (
                    [name for name in members[own] if name not in first & second] for own in (first, second)
                )
                message = (
                    f"{len(found)} different minimal sets of features predict equally well: for instance "
                    f"{listed(others)} can stand in for {listed(ones)}, though leaving out both lowers the "
                    f"{bench.sample.measure} by {told(stake)}."
                )
                return [
                    Concern(
                        "warn", message, columns=[*ones, *others], key="stand_ins", figure=stake, limit=self.least_stake
                    )
                ]
        return []
