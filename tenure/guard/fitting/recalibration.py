"""The map from a model's prediction to the outcome to expect, and how sure that map is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from tenure.evaluation.sample import Sample
from tenure.guard.fitting.rate_curve import RateCurve, finite_log_odds
from tenure.guard.spec import Curve
from tenure.stats.design import design_effect
from tenure.stats.mappings import Formula, Knots, even_cuts, fit_isotonic, fit_line, fit_sigmoid

FOLDS = 5
# The quantiles of the prediction at which its interval is kept, closest together in the tails.
GRID_SHARES = special.ndtr(np.linspace(-2.5, 2.5, 41))
# The sigmoid gives way to the isotonic map if a sigmoid truth would fit as badly less often than this.
MISFIT_ALPHA = 0.01
AS_IT_IS = Formula("linear", 0.0, 1.0)
Method = Callable[[Sample], Formula | Knots]


def _unchanged(sample: Sample) -> Formula:
    return AS_IT_IS


def _line(sample: Sample) -> Formula:
    return fit_line(sample.outcomes, sample.predictions, sample.weights)


def _sigmoid(sample: Sample) -> Formula:
    return fit_sigmoid(sample.outcomes, sample.predictions, sample.is_probability, sample.weights)


def _isotonic(sample: Sample) -> Knots:
    return fit_isotonic(sample.outcomes, sample.predictions, sample.weights)


@dataclass(frozen=True)
class Recalibration:
    sample: Sample
    method: Method
    # For each case of the whole sample, what a map that had not seen it would give. NaN without a prediction.
    crossed: np.ndarray

    @classmethod
    def fit(cls, sample: Sample, learning: np.ndarray, folds: np.ndarray) -> "Recalibration":
        """Learned from the cases that the mask `learning` marks. A map may rise or fall, and takes no percentages."""
        sample = replace(sample, predictions=sample.predictions / sample.scale.top)
        own = sample.take(learning)

        def crossed(method: Method) -> np.ndarray:
            mapped = np.full(len(sample), np.nan)
            for fold in np.unique(folds):
                others = learning & (folds != fold)
                rest, inside = sample.take(others if others.any() else learning), folds == fold
                mapped[inside] = method(rest).apply(sample.predictions[inside])
            return mapped

        if sample.task != "regression":
            method: Method = _isotonic if _sigmoid_misfits(own) else _sigmoid
            return cls(own, method, crossed(method))
        lined = crossed(_line)
        gain = own.average(np.abs(own.outcomes - own.predictions) - np.abs(own.outcomes - lined[learning]))
        return cls(own, _line, lined) if gain.value > gain.error else cls(own, _unchanged, sample.predictions)

    def saved(self) -> Formula | Curve:
        fitted = self.method(self.sample)
        return Curve(x=fitted.x.tolist(), y=fitted.y.tolist()) if isinstance(fitted, Knots) else fitted

    def interval(self, coverage: float) -> tuple[Curve, Curve]:
        """How far a probability's interval reaches below and above it, in log odds. It always holds the map's value."""
        grid = np.unique(np.quantile(self.sample.predictions, GRID_SHARES))
        centre = finite_log_odds(self.method(self.sample).apply(grid))
        low, high = map(finite_log_odds, RateCurve.fit(self.sample).interval(grid, coverage))
        below, above = (Curve(x=grid.tolist(), y=reach.clip(0).tolist()) for reach in (centre - low, high - centre))
        return below, above


def _sigmoid_misfits(sample: Sample) -> bool:
    """Hosmer and Lemeshow's test, in bins that each hold about twenty cases of the rarer outcome."""
    rarer = int(min(sample.outcomes.sum(), (~sample.outcomes).sum()))
    cuts = even_cuts(sample.predictions, int(np.clip(rarer // 20, 2, 10)))
    if len(cuts) < 2:
        return False
    risks, bins = _sigmoid(sample).apply(sample.predictions), np.searchsorted(cuts, sample.predictions)
    mass = sample.mass / sample.mass.mean()
    residuals = mass * (sample.outcomes - risks)
    # One more case's variance in each bin keeps a single event, where none was expected, from deciding it.
    variances = np.bincount(bins, mass**2 * risks * (1 - risks)) + 0.25
    statistic = (np.bincount(bins, residuals) ** 2 / variances).sum() / design_effect(residuals, sample.subjects)
    return bool(special.chdtrc(len(cuts) - 1, statistic) < MISFIT_ALPHA)
