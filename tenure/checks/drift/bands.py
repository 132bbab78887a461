"""Names for the bands and levels in which a column is compared."""

import math
from itertools import pairwise

import numpy as np

from tenure.checks.columns.binned import Binned
from tenure.checks.columns.references import KnownNumbers
from tenure.formats import digits_to_tell_apart, format_number
from tenure.results import QUOTABLE_ROWS

# The bands that lie wholly outside the reference.
LOWER, HIGHER = "Lower", "Higher"


def band_labels(binned: Binned) -> list[str]:
    known = binned.known
    if isinstance(known, KnownNumbers):
        return [*_tenths(known), "(missing)"]
    return [*(known.names[level] for level in binned.common), "(rare or new)", "(missing)"]


def _tenths(known: KnownNumbers) -> list[str]:
    """A name for each tenth of the reference. None gives its lowest or highest value, unless many rows share it."""
    scale = known.scale
    edges = np.concatenate([[-np.inf], scale.cuts, [np.inf]])
    inner = scale.cuts[np.diff(scale.tenths) > 0]
    digits = max((digits_to_tell_apart(*pair) for pair in pairwise(inner)), default=3)
    labels = [""] * 10
    for tenth in np.unique(scale.tenths):
        bins = np.flatnonzero(scale.tenths == tenth)
        low, high = edges[bins[0]], edges[bins[-1] + 1]
        values = known.ordered[slice(*np.searchsorted(known.ordered, [low, high], "right"))]
        if not len(values):
            labels[tenth] = LOWER if low == -np.inf else HIGHER
        elif values[0] == values[-1] and len(values) >= QUOTABLE_ROWS:
            open_end = " or less" if low == -np.inf else " or more" if high == np.inf else ""
            labels[tenth] = format_number(values[0], digits) + open_end
        else:
            start, end = (math.floor(low) + 1 if known.whole and low > -np.inf else low), high
            end = math.floor(high) if known.whole and high < np.inf else high
            first, last = format_number(start, digits), format_number(end, digits)
            between = first if first == last else f"{first} to {last}"
            labels[tenth] = f"Up to {last}" if low == -np.inf else f"From {first}" if high == np.inf else between
    return labels
