"""What a fault does to predictions and decisions while nobody has noticed it."""

import numpy as np

from tenure.checks.base import Reference
from tenure.drills.fault import Fault
from tenure.drills.faults.outcomes import OutcomeRate
from tenure.drills.injection import Injection
from tenure.drills.pool import Draw, Pool
from tenure.drills.report import Harm, Loss
from tenure.errors import Refused
from tenure.evaluation.metrics import metrics_for
from tenure.evaluation.rows import unscorable
from tenure.evaluation.wording import sentence
from tenure.formats import format_number, format_share, format_value
from tenure.results import Metric
from tenure.stats.design import ratio_of_means
from tenure.tables import Table

MOST_ROWS = 50_000
# Those of the registry that are told, in this order.
TOLD = ("concordance", "auc", "brier", "accuracy", "rmse", "mae", "observed_expected")


def harm_of(injection: Injection, reference: Reference, seed: int) -> Harm:
    fault, pool, rewriting = injection.fault, injection.pool, injection.rewriting
    assert fault is not None
    if fault.evident_harm:
        return Harm(brief=fault.evident_harm.rstrip("."), sentence=fault.evident_harm)
    healthy, faulty = _sample(fault, pool, min(MOST_ROWS, pool.rows), np.random.default_rng([seed, 4]))
    if rewriting.declined:
        share = format_share(float(faulty.faulty.mean()))
        return Harm(brief=f"{share} cannot be scored", sentence=f"{rewriting.unscored} That is {share} of cases.")
    if rewriting.unscored:
        return Harm(sentence=f"Unknown. {rewriting.unscored}")
    time = pool.schema.named("time")
    before, after = Injection(pool).table(healthy).without(time), injection.table(faulty).without(time)
    old, new = _measured(reference, before), _measured(reference, after)
    losses = [Loss(before=old[key], after=new[key]) for key in TOLD if key in old and key in new]
    changes = [
        f"{each.before.label} goes from {format_value(each.before)} to {format_value(each.after)}" for each in losses
    ]
    same_cases = np.array_equal(healthy.rows, faulty.rows) and not fault.changes_outcomes
    threshold = reference.scale.threshold(reference.threshold)
    weights = pool.weights[healthy.rows]
    changed, moves = _moves(before, after, weights, threshold) if same_cases else (None, [])
    if isinstance(fault, OutcomeRate):
        changes.reverse()
    said = [*moves, *changes]
    if not said:
        return Harm(sentence="Unknown. It takes predictions and outcomes to measure it.")
    told = " ".join(map(sentence, said))
    return Harm(brief=said[0], sentence=told, decisions_changed=changed, losses=losses)


def _sample(fault: Fault, pool: Pool, count: int, random: np.random.Generator) -> tuple[Draw, Draw]:
    healthy = Draw.of(np.sort(random.choice(pool.rows, count, replace=False)), np.zeros(count, int))
    try:
        return healthy, fault.strike(healthy, pool, random)
    except Refused:
        # A changed mix takes its cases from the rest of the pool.
        return _sample(fault, pool, count // 2, random)


def _measured(reference: Reference, table: Table) -> dict[str, Metric]:
    if unscorable(reference.schema) or not len(cases := reference.cases_in(table)):
        return {}
    kinds = metrics_for(cases.task)
    found = {key: kind.measure(cases) for key, kind in kinds.items() if key in TOLD and kind.ideal is None}
    if cases.task == "regression":
        observed, has_level = cases.outcomes, cases.predictions.min() >= 0
    else:
        # Weights for censoring keep the total weight, so the weighted events give the risk by the horizon.
        observed = cases.events * (1 if cases.event_weights is None else cases.event_weights / cases.mass)
        has_level = cases.task != "multiclass" and cases.is_probability and cases.reaches_horizon
    if has_level and cases.risks.any():
        found["observed_expected"] = ratio_of_means(observed, cases.risks, cases.weights, cases.subjects)
    return {key: kinds[key].metric(estimate) for key, estimate in found.items() if estimate}


def _moves(before: Table, after: Table, weights: np.ndarray, threshold: float | None) -> tuple[float | None, list[str]]:
    """The share of decisions that change, where that can be told, and clauses on how predictions move."""
    name = before.schema.named("prediction") or ""
    if not before.has(name) or not weights.any():
        return None, []
    if not after.has(name):
        return None, ["no case has a prediction"]
    if before.schema.column(name).kind != "number":
        was, now = before.levels(name), after.levels(name)
        changed = float(np.average(now.positions_in(was) != was.codes, weights=weights))
        return changed, [f"{format_share(changed)} of predicted classes change"]
    old, new = before.numbers(name), after.numbers(name)
    known = np.isfinite(old) & np.isfinite(new) & (weights > 0)
    lost = float(np.average(np.isfinite(old) & ~np.isfinite(new), weights=weights))
    clauses = [f"{format_share(lost)} of cases lose their prediction"] if lost else []
    if lost or not known.any():
        return None, clauses
    moved = float(np.average(np.abs(new[known] - old[known]), weights=weights[known]))
    clauses.append(f"predictions move by {format_number(moved, 2)} on average")
    if threshold is None:
        return None, clauses
    changed = float(np.average((old[known] >= threshold) != (new[known] >= threshold), weights=weights[known]))
    return changed, [f"{format_share(changed)} of decisions change", *clauses]
