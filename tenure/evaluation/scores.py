"""The estimators of the metrics in the registry. Each honours the cases' direction, weights and censoring."""

import numpy as np

from tenure.evaluation.cases import Cases
from tenure.stats import influence
from tenure.stats.concordance import concordance
from tenure.stats.held_out import Score

Counted = tuple[np.ndarray, np.ndarray]


def auc(cases: Cases) -> Score | None:
    if cases.task != "multiclass":
        return influence.auc_score(cases.events, cases.risks, cases.event_weights) if cases.reaches_horizon else None
    if cases.probabilities is None:
        return None
    return influence.mean_class_auc(cases.outcomes, cases.probabilities, cases.weights)


def gini(cases: Cases) -> Score | None:
    area = auc(cases)
    return area and Score(2 * area.value - 1, 2 * area.influences)


def ks(cases: Cases) -> Score | None:
    return influence.separation(cases.events, cases.risks, cases.mass) if _has_two_of_each(cases) else None


def precision(cases: Cases) -> Score | None:
    return influence.average_precision(cases.events, cases.risks, cases.mass) if _has_two_of_each(cases) else None


def harrell(cases: Cases, uno: bool = False) -> Score | None:
    assert cases.durations is not None
    return concordance(cases.horizon, cases.durations, cases.outcomes == 1, cases.risks, cases.weights, uno=uno)


def uno(cases: Cases) -> Score | None:
    return harrell(cases, uno=True)


def recall(cases: Cases) -> Score | None:
    return influence.mean_recall(cases.outcomes, cases.predictions, cases.weights)


def squared_error_of_each(outcomes: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Given a probability for each class, the sum over the classes."""
    if predicted.ndim == 1:
        return np.square(outcomes - predicted)
    return 1 - 2 * predicted[np.arange(len(outcomes)), outcomes] + np.einsum("ij,ij->i", predicted, predicted)


def squared_error(cases: Cases) -> Score | None:
    """The mean squared error, or the Brier score (Brier 1950). None for scores."""
    if cases.task != "regression" and not (cases.is_probability and cases.reaches_horizon):
        return None
    observed, weights = _observed(cases)
    predicted = cases.risks if cases.probabilities is None else cases.probabilities
    return influence.mean_score(squared_error_of_each(observed, predicted), weights)


def null_squared_error(cases: Cases) -> Score:
    """That of giving every case the average."""
    observed, weights = _observed(cases)
    if cases.task != "multiclass":
        return influence.mean_score(np.square(observed - np.average(observed, weights=weights)), weights)
    shares = np.bincount(observed, cases.mass) / cases.mass.sum()
    return influence.mean_score(1 - 2 * shares[observed] + shares @ shares, weights)


def skill(cases: Cases) -> Score | None:
    own = squared_error(cases)
    return own and influence.skill_score(own, null_squared_error(cases))


def rmse(cases: Cases) -> Score | None:
    own = squared_error(cases)
    return own and influence.root_score(own)


def mae(cases: Cases) -> Score:
    return influence.mean_score(np.abs(cases.outcomes - cases.predictions), cases.weights)


def correlation(cases: Cases, ranked: bool = True) -> Score | None:
    return influence.correlation(cases.predictions, cases.outcomes, cases.mass, ranked=ranked)


def right(cases: Cases, _: float) -> Counted:
    return cases.outcomes == cases.predictions, cases.mass


def large_errors(cases: Cases, large: float) -> Counted:
    return np.abs(cases.outcomes - cases.predictions) > large, cases.mass


def decided(cases: Cases, threshold: float, *, event: bool, among_outcomes: bool) -> Counted | None:
    """Cases that were decided rightly: among those with one outcome, or among those given one decision."""
    if not cases.reaches_horizon:
        return None
    events, weights = _observed(cases)
    flagged = cases.flagged(threshold)
    among = (events if among_outcomes else flagged) == event
    return events == flagged, among if weights is None else among * weights


def _observed(cases: Cases) -> tuple[np.ndarray, np.ndarray | None]:
    if cases.task in ("binary", "survival"):
        return cases.events, cases.event_weights
    return cases.outcomes, cases.weights


def _has_two_of_each(cases: Cases) -> bool:
    return 2 <= cases.events.sum() <= len(cases) - 2
