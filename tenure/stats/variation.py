"""How much a statistic ordinarily differs from one period to the next, beyond sampling."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtri, stdtr, stdtrit

FEWEST_PERIODS = 3
YEAR = 365.25
# A change "would have shown" if it alarms this often.
POWER = 0.8
# No more than this share of the periods can be set aside as incidents.
_INCIDENTS = 0.15
# With fewer degrees of freedom the t limit is so wide that no change would ever show.
_LEAST_FREEDOM = 6


@dataclass(frozen=True)
class Pattern:
    """The calendar terms of a regression: yearly waves, and a level for each day of the week."""

    waves: int = 0
    weekdays: bool = False

    def terms(self, days: np.ndarray) -> np.ndarray:
        angles = np.outer(days, np.arange(1, self.waves + 1)) * 2 * np.pi / YEAR
        levels = np.round(days)[:, None] % 7 == np.arange(7) if self.weekdays else np.ones((len(days), 1))
        return np.column_stack([levels, np.sin(angles), np.cos(angles)])


@dataclass(frozen=True)
class Variation:
    """A random-effects regression: a period's value is its calendar level, a period effect and sampling noise."""

    pattern: Pattern
    coefficients: np.ndarray
    covariance: np.ndarray
    # The variance of the period effect, and that of a typical period's residual.
    between: float
    typical: float
    freedom: int
    # The correlation between the residuals of neighbouring periods.
    persistence: float
    # The residuals of the periods that were set aside.
    incidents: np.ndarray
    # The least and greatest value of the others, leaving out any with very few rows.
    lowest: float
    highest: float
    # Whether periods differ by more than sampling explains.
    real: bool

    def expected(self, days: np.ndarray) -> float:
        return float(self.pattern.terms(days).mean(axis=0) @ self.coefficients)

    def p_value(self, value: float, sampling_variance: float, days: np.ndarray, periods: float = 1) -> float:
        """Two-sided, for a value measured over `days`, which make up so many periods. Satterthwaite's t."""
        variance = self._variance(sampling_variance, days, periods)
        return self._tail(value - self.expected(days), variance)

    def distance_p_value(self, distance: float, sampling_variance: float, days: np.ndarray) -> float:
        """For a statistic that is never negative, which at worst is the size of one normal deviate.

        Its variance is doubled, since sizes do not show when neighbouring periods lean the same way.
        """
        return self._tail(
            distance, self._variance(sampling_variance, days, 1) + 2 * self.expected(days) ** 2 + self.between
        )

    def _variance(self, sampling_variance: float, days: np.ndarray, periods: float) -> float:
        """Where neighbours are alike, a stretch of periods counts as one, and a fit hides part of their spread."""
        stretch = (1 + self.persistence) / (1 - self.persistence)
        count = self.freedom + len(self.coefficients)
        slow_terms = 1 + 2 * self.pattern.waves
        hidden = (count - slow_terms) / max(count - slow_terms * stretch, count / 2)
        terms = self.pattern.terms(days).mean(axis=0)
        fitting = terms @ self.covariance @ terms * min(stretch, count / (2 * slow_terms))
        between = self.between / self._worth(periods)
        return float(sampling_variance + max(1, hidden) * (between + fitting))

    def _worth(self, periods: float) -> float:
        """As how many unrelated periods so many in a row count, with the persistence one standard error higher."""
        persistence = min(0.95, self.persistence + (self.freedom + 1) ** -0.5)
        return max(1, periods * (1 - persistence) / (1 + persistence))

    def leaning_level(self, alpha: float) -> float:
        """The p-value below which three periods in a row alarm: the root of `alpha`, or less where they are alike."""
        return float(alpha ** (0.5 + 0.5 * self.persistence))

    def detectable(self, sampling_variance: float, days: np.ndarray, periods: float, alpha: float) -> float:
        """The departure whose `p_value` is below `alpha` four times in five."""
        variance = self._variance(sampling_variance, days, periods)
        return float((ndtri(POWER) - stdtrit(self._freedom(variance), alpha / 2)) * np.sqrt(variance))

    def _tail(self, departure: float, variance: float) -> float:
        return float(2 * stdtr(self._freedom(variance), -abs(departure) / np.sqrt(variance)))

    def _freedom(self, variance: float) -> float:
        freedom = self.freedom * (1 - self.persistence**2) / (1 + self.persistence**2)
        freedom *= max(1.0, (variance - self.between) / self.typical) ** 2
        return max(_LEAST_FREEDOM, freedom)

    def precedents(self, value: float, days: np.ndarray) -> int:
        """How many of the periods set aside went at least two thirds as far in the same direction."""
        residual = value - self.expected(days)
        return int((self.incidents * np.sign(residual) >= abs(residual) / 1.5).sum())


def spans_seasons(days: np.ndarray) -> bool:
    """Whether periods with these middle days cover eleven months, and leave no quarter of the year out."""
    # The first period begins before its middle day, and the last ends after its own.
    if len(days) < 10 or np.ptp(days) + np.median(np.diff(days)) < 330:
        return False
    return bool(np.diff(np.sort(days % YEAR), append=(days % YEAR).min() + YEAR).max() < 95)


def learn_variation(values: np.ndarray, variances: np.ndarray, days: np.ndarray, daily: bool) -> Variation | None:
    """Fit one value per period, each with its sampling variance and its middle day. None with too few periods.

    Yearly waves need eleven months and weekdays need three weeks. Each is kept only if it lowers Schwarz's criterion.
    """
    known = np.isfinite(values) & np.isfinite(variances)
    values, variances, days = values[known], np.maximum(variances[known], 1e-12), days[known]
    if len(values) < FEWEST_PERIODS:
        return None
    waves = [0]
    if spans_seasons(days):
        waves += [1, 2] if len(days) >= 24 else [1]
    weekdays = [False, True] if daily and np.bincount(np.round(days).astype(int) % 7).max() >= 4 else [False]
    patterns = [Pattern(count, weekly) for weekly in weekdays for count in waves]
    fits = [_fit(pattern, values, variances, days) for pattern in patterns if len(days) >= 21 or not pattern.weekdays]
    # Patterns are compared on the same periods: those that most of them keep.
    shared = np.mean([kept for _, kept in fits], axis=0) >= 0.5

    def criterion(fit: Variation) -> float:
        total = (variances + fit.between)[shared]
        residuals = (values - fit.pattern.terms(days) @ fit.coefficients)[shared]
        return float((np.log(total) + residuals**2 / total).sum() + len(fit.coefficients) * np.log(len(days)))

    return min((fit for fit, _ in fits), key=criterion)


def _fit(pattern: Pattern, values: np.ndarray, variances: np.ndarray, days: np.ndarray) -> tuple[Variation, np.ndarray]:
    """Trim the most extreme periods, then take back each that the rest can account for."""
    terms, count = pattern.terms(days), len(values)
    trimmed = max(1, int(_INCIDENTS * count)) if count >= 5 else 0
    residuals = values - np.median(values)
    between = max(0.0, (1.4826 * np.median(np.abs(residuals))) ** 2 - np.median(variances))
    for _ in range(3):
        kept = np.ones(count, bool)
        kept[np.argsort(residuals**2 / (variances + between))[count - trimmed :]] = False
        coefficients, covariance, between, freedom = _regress(terms[kept], values[kept], variances[kept])
        residuals = values - terms @ coefficients
    while True:
        leverage = np.einsum("ij,jk,ik->i", terms, covariance, terms)
        limit = -stdtrit(freedom, 0.01 / count) * np.sqrt(variances + between / _left_by_trimming(kept) + leverage)
        returning = ~kept & (np.abs(residuals) <= limit)
        if not returning.any():
            break
        kept |= returning
        coefficients, covariance, between, freedom = _regress(terms[kept], values[kept], variances[kept])
        residuals = values - terms @ coefficients

    standard = (residuals / np.sqrt(variances + between))[kept]
    neighbours = standard[1:] @ standard[:-1] / max(standard @ standard, 1e-12)
    uneven = chdtrc(freedom, (residuals**2 / variances)[kept].sum()) < 0.05
    seen = values[kept & (variances <= 4 * np.median(variances[kept]))]
    variation = Variation(
        pattern=pattern,
        coefficients=coefficients,
        covariance=covariance,
        between=between,
        typical=between + float(np.median(variances)),
        freedom=freedom,
        # A short series understates its own autocorrelation by about (1 + 3r) / n (Kendall 1954).
        persistence=float(np.clip(neighbours + (1 + 3 * neighbours) / len(standard), 0, 0.9)),
        incidents=residuals[~kept],
        lowest=float(seen.min()),
        highest=float(seen.max()),
        real=bool(uneven) or pattern != Pattern(),
    )
    return variation, kept


def _left_by_trimming(kept: np.ndarray) -> float:
    """The share of a normal variance that remains when only the central values are kept."""
    if kept.all():
        return 1.0
    cut = ndtri((1 + kept.mean()) / 2)
    return float(1 - 2 * cut * np.exp(-(cut**2) / 2) / np.sqrt(2 * np.pi) / kept.mean())


def _regress(terms: np.ndarray, values: np.ndarray, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, int]:
    """Weighted least squares, with the period variance at which chi-squared equals its freedom (Paule and Mandel)."""
    freedom = max(1, len(values) - int(terms.any(axis=0).sum()))
    between = 0.0
    for _ in range(40):
        weights = 1 / (variances + between)
        covariance = np.linalg.pinv((terms.T * weights) @ terms, hermitian=True)
        coefficients = covariance @ (terms.T * weights) @ values
        squares = (values - terms @ coefficients) ** 2
        chi_squared = squares @ weights
        if chi_squared < freedom * 1.001:
            break
        # Newton's step on the reciprocal, which is exact where the variances are equal.
        between += (chi_squared - freedom) / (squares @ weights**2) * chi_squared / freedom
    return coefficients, covariance, float(between), freedom
