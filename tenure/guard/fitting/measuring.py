"""Runs a guard on cases with outcomes, to find what share it answers and with what error."""

import numpy as np

from tenure.errors import Refused
from tenure.evaluation.sample import Sample
from tenure.guard.choices import Limits
from tenure.guard.fitting.predictions import few_enough, validation_cases
from tenure.guard.judging import Judge, choose, preference
from tenure.guard.spec import Spec
from tenure.guard.trade import LOOSEST, Trade, Trades
from tenure.tables import Table


def measured_trades(spec: Spec, table: Table) -> Trades:
    """Refused if these cases cannot show it."""
    whole = validation_cases(table, [each.name for each in spec.predictors[1:]])
    if ("binary" if whole.task == "survival" else whole.task) != spec.task or not len(whole):
        raise Refused("The cases do not have the kind of outcome that the guard was fitted to.")
    sample = few_enough(whole, len(spec.inputs), 0)
    as_set = _Trial(spec, table, sample)
    # Ranges and required inputs change what is found in a case. The other limits only change what is made of it.
    unlimited = _Trial(spec.model_copy(update={"limits": LOOSEST}), table, sample)
    return Trades.of(spec, lambda limits: (unlimited if limits is LOOSEST else as_set).trade_at(limits), len(sample))


class _Trial:
    """Each case is read and screened once, however many limits are then tried."""

    def __init__(self, spec: Spec, table: Table, sample: Sample) -> None:
        self.spec = spec
        self.mass = sample.mass
        judge = Judge(spec)
        parts = []
        for block in judge.reader.blocks(table.take(sample.rows)):
            found = judge.examine(block)
            parts.append((found.given, found.scores, found.usable, found.regions, found.screened.worst()))
        given, scores, self.usable, self.regions, self.distances = map(np.concatenate, zip(*parts, strict=True))
        if spec.classes:
            named = np.array(spec.classes)[given.argmax(axis=1)]
            self.losses = (named != np.array(table.schema.classes)[sample.outcomes])[:, None]
        elif spec.threshold is not None:
            flagged = (scores >= spec.threshold) != np.array([each.higher_is_safer for each in spec.predictors])
            self.losses = flagged != sample.outcomes[:, None]
        else:
            scores = np.where(self.usable, scores, 0.5)
            recalibrated = [model.recalibrated(own) for model, own in zip(judge.models, scores.T, strict=True)]
            gaps = sample.outcomes[:, None] - np.column_stack(recalibrated)
            self.losses = np.abs(gaps) if spec.task == "regression" else gaps**2

    def trade_at(self, limits: Limits) -> Trade:
        preferences = np.array([preference(region, limits) for region in self.spec.regions])
        chosen, use = choose(preferences[self.regions], self.usable, self.distances, limits)
        if not use.any():
            return Trade(None, 0.0, None)
        error = np.average(self.losses[use, chosen[use]], weights=self.mass[use])
        return Trade(None, float(np.average(use, weights=self.mass)), float(error))
