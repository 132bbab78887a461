"""Faults that change the outcomes and leave the inputs as they were."""

from typing import Any

import numpy as np

from tenure.drills.fault import Fault
from tenure.drills.pool import Pool
from tenure.drills.sizes import FACTOR
from tenure.evaluation.cases import cases_with_outcomes, cases_with_predictions
from tenure.schema import Schema
from tenure.tables.levels import Levels, plain_label
from tenure.tables.stores import Values, chosen


class OutcomeRate(Fault):
    key, title = "outcome_rate", "Changed outcome rate"
    wording = "The outcome’s odds, hazard or amount change by {size}"
    sizes, usual_size, changes_outcomes = FACTOR, 1.5, True
    caught_by = {"calibration": ("ratio_limit", "most_bias"), "drift": ("smallest_change",)}

    def unsuited(self, schema: Schema) -> str | None:
        if schema.task == "multiclass":
            return "An outcome with several classes has no one rate. Change the population mix instead."
        return super().unsuited(schema)

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        target = pool.schema.named("target") or ""
        outcomes = pool.columns[target]
        if not isinstance(outcomes, Levels):
            return {target: outcomes * self.size}
        positive = plain_label(pool.schema.positive)
        negative = next((label for label in (*outcomes.labels, *pool.schema.classes) if label != positive), "other")
        known, happened = outcomes.codes >= 0, outcomes.spread(np.array(outcomes.labels) == positive, False)
        changed: dict[str, Values] = {}
        if duration := pool.schema.named("duration"):
            happened, changed[duration] = self._followed_anew(pool, pool.numbers(duration), happened, random)
        else:
            # Outcomes are turned so that each case's odds change alike, which leaves the ranking as good as it was.
            before = _risks(pool)
            after = self.size * before / (1 - before + self.size * before)
            luck = random.random(pool.rows)
            happened = np.where(happened, luck < after / before, luck < (after - before) / (1 - before))
        codes = np.where(known, happened, -1).astype(np.int32)
        return changed | {target: Levels(codes, [negative, positive]).sorted()}

    def _followed_anew(
        self, pool: Pool, durations: np.ndarray, happened: np.ndarray, random: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Events and follow-up times with each case's hazard multiplied. What is added or left of it is constant."""
        waits = random.exponential((pool.schema.horizon or 1) / -np.log1p(-_risks(pool)))
        if self.size > 1:
            further = waits / (self.size - 1)
            return happened | (further < durations), np.minimum(durations, further)
        # A case that is spared its event is followed on, for as long as some case that had none was.
        spared = happened & (random.random(pool.rows) > self.size) & np.isfinite(durations)
        ends = np.sort(np.append(durations[~happened & np.isfinite(durations)], durations[spared].max(initial=0)))
        end = ends[random.integers(np.searchsorted(ends, durations[spared]), len(ends))]
        later = durations[spared] + waits[spared] / self.size
        happened, durations = happened.copy(), durations.copy()
        happened[spared] = later <= end
        durations[spared] = np.minimum(later, end)
        return happened, durations

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": "observed_expected"}, {"statistic": "mean", "column": schema.named("target")}]


class OutcomeRelation(Fault):
    key, title = "outcome_relation", "Changed relation to the outcome"
    wording = "The outcome no longer follows the inputs in {size}"
    usual_size, changes_outcomes = 0.5, True
    caught_by = {"performance": ("most_drop", "most_rise", "most_swing"), "calibration": ()}

    def rewritten(self, pool: Pool, random: np.random.Generator) -> dict[str, Values]:
        order = pool.shuffled(random)
        return {each.name: chosen(pool.columns[each.name], order) for each in pool.schema.having("target", "duration")}

    def charts(self, schema: Schema) -> list[dict[str, Any]]:
        return [{"statistic": statistic} for statistic in ("concordance", "auc", "accuracy", "rmse")]


def _risks(pool: Pool) -> np.ndarray:
    """Each case's predicted probability, or the overall rate where there is none."""
    known = cases_with_outcomes(pool.table())
    overall = np.average(known.events, weights=known.event_weights) if known.events.any() else 0.0
    risks = np.full(pool.rows, overall)
    if pool.scale.is_probability:
        scored = cases_with_predictions(pool.table(), pool.scale)
        risks[scored.rows] = scored.risks
    return risks.clip(1e-6, 1 - 1e-6)
