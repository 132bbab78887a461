"""How far numbers may have been moved by being rounded when they were written down."""

import numpy as np

MOST_DIGITS = 7
# A rounded number that was then stored in 32 bits is off by up to this share of itself.
SLACK = 1e-7


def decimal_step(values: np.ndarray) -> float:
    """The largest of 1, 0.1, 0.01 and so on of which every value is a multiple, or 0 if none is."""
    return next((step for step in 10.0 ** -np.arange(MOST_DIGITS + 1) if _are_multiples(values, step)), 0.0)


def rounding_reach(values: np.ndarray) -> np.ndarray:
    """For each value, half a unit in the last place that the whole column keeps, by decimals or significant digits."""
    leading = np.where(values == 0, 0, 10.0 ** np.floor(np.log10(np.abs(values) + (values == 0))))
    for digits in range(2, MOST_DIGITS):
        steps = leading * 10.0 ** (1 - digits)
        if _are_multiples(values[values != 0], steps[values != 0]):
            return np.maximum(steps, decimal_step(values)) / 2
    return np.full(len(values), decimal_step(values) / 2)


def _are_multiples(values: np.ndarray, steps: np.ndarray | float) -> bool:
    units = values / steps
    return bool((np.abs(units - np.round(units)) <= np.minimum(SLACK * np.abs(units), 0.01)).all())
