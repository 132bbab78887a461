"""How often, of two cases, the one with the higher predicted risk has the event first."""

import numpy as np

from tenure.stats.censoring import censoring_weights
from tenure.stats.held_out import Score


def concordance(
    horizon: float,
    durations: np.ndarray,
    events: np.ndarray,
    risks: np.ndarray,
    weights: np.ndarray | None = None,
    *,
    uno: bool = False,
) -> Score | None:
    """Harrell's C (Harrell et al. 1982) up to the horizon, in n log n steps. None without a pair to compare.

    A pair counts if one case had the event while the other was still followed. Equal risks count half, and two events
    at one time do not count. Uno's C (Uno et al. 2011) weights a pair by 1 / P(still followed just before the event)²,
    so that it does not depend on how soon cases are lost. That loss must say nothing about their risk.
    """
    struck, times = events & (durations <= horizon), np.minimum(durations, horizon)
    ranks = np.unique(risks, return_inverse=True)[1].astype(np.int32)
    order = np.lexsort((ranks, ~struck, times))
    as_later = np.ones(len(order)) if weights is None else weights[order]
    as_earlier = as_later * (struck * censoring_weights(horizon, durations, events) ** 2 if uno else struck)[order]
    ranks, moments = ranks[order], np.cumsum(_changes(times[order]) | _changes(struck[order]))

    won_later, met_later = _pairs_with_earlier(moments, ranks, as_earlier)
    won, met = (part[::-1] for part in _pairs_with_earlier(moments[::-1], (ranks.max() - ranks)[::-1], as_later[::-1]))
    if not (pairs := float(as_earlier @ met)):
        return None
    value = float(as_earlier @ won) / pairs
    influences = np.empty(len(order))
    influences[order] = (as_earlier * (won - value * met) + as_later * (won_later - value * met_later)) / pairs
    return Score(value, influences)


def log_rank_scores(horizon: float, durations: np.ndarray, events: np.ndarray) -> np.ndarray:
    """Whether each case had the event, less the cumulative hazard of all cases over its follow-up (Peto 1972)."""
    struck = events & (durations <= horizon)
    _, places, ending = np.unique(np.minimum(durations, horizon), return_inverse=True, return_counts=True)
    return struck - np.cumsum(np.bincount(places, struck) / np.cumsum(ending[::-1])[::-1])[places]


def _pairs_with_earlier(moments: np.ndarray, ranks: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the weight at earlier moments that outranks it (half for a tie), and all the weight there.

    Rows come in order of moment, then of rank. They are split by one bit of the rank at a time, from the highest, and
    each pair is counted at the bit where its ranks first differ.
    """
    new_moment = _changes(moments)
    met = np.cumsum(weights) - weights - _sum_before(weights, new_moment)
    won = -_sum_before(weights, new_moment | _changes(ranks)) / 2
    places = np.arange(len(ranks), dtype=np.int32)
    for bit in reversed(range(int(ranks.max()).bit_length())):
        high = ranks & (1 << bit) > 0
        won += ~high * _sum_before(weights * high, _changes(ranks >> (bit + 1)))
        split = np.argsort(high, kind="stable")
        ranks, weights, won, places = ranks[split], weights[split], won[split], places[split]
    in_order = np.empty(len(won))
    in_order[places] = won + _sum_before(weights, _changes(ranks)) / 2
    return in_order, met


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])


def _sum_before(weights: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The sum of the earlier weights in each row's own run. No weight is negative."""
    running = np.append(0, np.cumsum(weights[:-1]))
    return running - np.maximum.accumulate(running * starts)
