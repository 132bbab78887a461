"""Cases as a few sums that add up over periods, and back again as cases that give nearly the same figures.

Cases are counted in cells: a band of the prediction, by the kind of outcome. Restored cases go through the same
estimators as real ones, so every metric can be pooled, and the rows themselves can be purged.
"""

import zlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy import special

from tenure.evaluation.cases import Cases
from tenure.evaluation.pooling import Sums
from tenure.stats.search import places_among
from tenure.tables import Table

# Follow-up is cut into this many parts of the horizon.
_TIMES = 4
# A cell with more than its share of so many restored cases gets fewer, each with more weight.
_MOST_RESTORED = 6_000
_MOST_SORTED = 20_000
_BUCKETS = 64
_GOLDEN = (5**0.5 - 1) / 2


@dataclass(frozen=True, eq=False)
class Grid:
    # No rows, and only says what kind of cases these are.
    like: Cases
    # Each belongs to the band above it, as a threshold does.
    cuts: np.ndarray
    # Of a regression: where the size of an error is cut.
    sizes: np.ndarray

    @classmethod
    def of(cls, known: Cases, bands: int, cut: float | None = None) -> Self:
        """`cut` is the threshold, or a regression's large error. Half of a two-way model's bands follow its events."""
        cuts, sizes = np.empty(0), np.empty(0)
        if known.task == "regression":
            errors = np.abs(known.outcomes - known.predictions)
            usual = float(np.quantile(errors, 0.9)) if len(known) else 1.0
            sizes = np.unique([usual / 3, cut or usual, 2.5 * usual])
            cuts = _quantiles(known.predictions, bands // 3)
        elif known.task != "multiclass":
            samples = (known.predictions, known.predictions[known.events])
            cuts = np.concatenate([_quantiles(sample, bands // 2) for sample in samples])
            if not len(known) and known.is_probability:
                cuts = known.scale.top * special.expit(np.linspace(-6, 6, bands))
            cuts = np.unique(cuts if cut is None else np.append(cuts, cut))
        like = replace(known.take(np.empty(0, int)), probabilities=None, subjects=None, weights=None, notes=[])
        return cls(like, cuts, sizes)

    @cached_property
    def key(self) -> str:
        """Differs between grids whose sums cannot be added."""
        layout = " ".join(f"{each:.6g}" for each in (*self.cuts, *self.sizes, *self._shape, self._centre))
        return f"{zlib.crc32(layout.encode()):x}"

    @property
    def _centre(self) -> float:
        """Sums keep few digits, which predictions far from 0 would use up."""
        return 0.0 if self.like.is_probability or not len(self.cuts) else float(np.median(self.cuts))

    @property
    def _shape(self) -> tuple[int, int]:
        if self.like.task == "multiclass":
            return len(self.like.classes) + 1, 2
        slots = {"survival": 2 * _TIMES + 3, "regression": 2 * len(self.sizes) + 2}
        return len(self.cuts) + 1, slots.get(self.like.task, 2)

    def bands_of(self, cases: Cases) -> np.ndarray:
        if cases.task == "multiclass":
            return np.minimum(cases.outcomes, len(self.like.classes))
        return places_among(self.cuts, cases.predictions, "right")

    def _slots_of(self, cases: Cases) -> np.ndarray:
        if cases.task == "multiclass":
            return cases.outcomes == cases.predictions
        if cases.task == "regression":
            errors = cases.outcomes - cases.predictions
            return 2 * places_among(self.sizes, np.abs(errors)) + (errors < 0)
        if cases.durations is None:
            return cases.events
        # Events go to their part and the rest to the nearest end of one, so that none is favoured. Those that reach
        # the horizon have a slot beyond those that only come near it.
        parts = np.minimum(cases.durations / cases.horizon, 1) * _TIMES
        ends = np.round(parts).astype(int) + (cases.durations >= cases.horizon)
        return np.where(cases.events, 2 * np.minimum(parts.astype(int), _TIMES - 1) + 1, 2 * ends)

    def sums(self, cases: Cases, prefix: str) -> Sums:
        (count, slots), bands, mass = self._shape, self.bands_of(cases), cases.mass
        cells = bands * slots + self._slots_of(cases)
        terms = {"plain": mass} if cases.weights is None else {"w": mass, "ww": mass * mass}
        if cases.task == "regression":
            errors = np.abs(cases.outcomes - cases.predictions)
            terms |= {"e": mass * errors, "ee": mass * errors**2}
        sums = {name: np.bincount(cells, values, count * slots) for name, values in terms.items()}
        sums["n"] = np.array([len(cases)])
        if cases.task != "multiclass":
            sums["p"] = np.bincount(bands, mass * (cases.predictions - self._centre), count)
        return {f"{prefix}{self.key}/{name}": values for name, values in sums.items()}

    def count(self, sums: Sums, prefix: str) -> int:
        return int(sums.get(f"{prefix}{self.key}/n", [0])[0])

    def restored(self, sums: Sums, prefix: str, design_effect: float = 1) -> Cases:
        count, slots = self._shape

        def stored(name: str, size: int = count * slots) -> np.ndarray:
            return sums.get(f"{prefix}{self.key}/{name}", np.zeros(size))

        cells = np.flatnonzero(stored("plain") + stored("w"))
        mass, squares = ((stored("plain") + stored(name))[cells] for name in ("w", "ww"))
        copies = mass**2 / np.maximum(squares, mass**2 / max(self.count(sums, prefix), 1))
        bands, slot = np.divmod(cells, slots)
        means = self._centre + stored("p", count)[bands] / np.bincount(bands, mass, count)[bands]
        # Rounding must not carry a band across the threshold.
        predictions = np.clip(means, np.append(-np.inf, self.cuts)[bands % (len(self.cuts) + 1)], None)
        outcomes = slot % 2
        if self.like.task == "multiclass":
            outcomes, predictions = bands, np.where(slot, bands, (bands + 1) % count)
        elif self.like.task == "regression":
            inner = np.append(0, self.sizes * (1 + 1e-6))[slot // 2]
            sizes, shares = _two_points(inner, stored("e")[cells] / mass, stored("ee")[cells] / mass)
            mass, copies = np.tile(mass, 2) * shares, np.tile(copies, 2) * shares
            predictions = np.tile(predictions, 2)
            outcomes = predictions + np.tile(1 - 2 * outcomes, 2) * sizes
        elif self.like.is_probability:
            predictions = np.minimum(predictions, self.like.scale.top)
        repeats = np.clip(np.round(copies), mass > 0, _most_copies(copies)).astype(int)
        places = np.repeat(np.arange(len(mass)), repeats)
        weights = mass[places] / repeats[places]
        durations = None
        if self.like.task == "survival":
            # Events are spread through their part, or pairs of them would be lost as ties.
            spread = outcomes[places] * (np.arange(len(places)) * _GOLDEN % 1 - 0.5) * 1.99
            halves = np.where(slot == 2 * _TIMES, slot - 1e-3, slot)[places]
            durations = (halves + spread) / (2 * _TIMES) * self.like.horizon
        return replace(
            self.like,
            rows=places,
            outcomes=outcomes[places],
            predictions=predictions[places],
            durations=durations,
            weights=None if (weights == 1).all() else weights,
            design_effect=design_effect,
            stands_for=self.count(sums, prefix),
        )


def _quantiles(values: np.ndarray, count: int) -> np.ndarray:
    values = values[:: len(values) // _MOST_SORTED + 1]
    return np.unique(np.quantile(values, np.arange(1, count) / count, method="inverted_cdf")) if len(values) else values


def _most_copies(copies: np.ndarray) -> float:
    """The cap on a cell that keeps all the cells together within the most that are restored."""
    ordered = np.sort(copies)
    left = _MOST_RESTORED - (np.cumsum(ordered) - ordered)
    return float((left / np.arange(len(ordered), 0, -1)).max(initial=1))


def _two_points(inner: np.ndarray, mean: np.ndarray, square: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two values and their shares with this mean and mean square: the cell's inner end, and one further out in it."""
    gap, variance = np.maximum(mean - inner, 1e-300), square - mean**2
    variance = np.where((variance > 1e-5 * square) & (mean > inner), variance, 0)
    far = np.where(variance > 0, gap**2 / np.maximum(gap**2 + variance, 1e-300), 1)
    return np.concatenate([inner, mean + variance / gap]), np.concatenate([1 - far, far])


def subject_sums(table: Table, cases: Cases, values: np.ndarray | None = None) -> Sums:
    """Errors by random groups of subjects. A subject stays in its group, and so is one in however many periods.

    `values` stand in for the errors, where something else is judged.
    """
    if cases.subjects is None:
        return {}
    levels = table.levels(table.schema.named("subject") or "")
    hashes = np.array([zlib.crc32(label.encode()) >> 8 for label in levels.labels], int)
    known = levels.spread(hashes, -1)[cases.rows]
    buckets, mass = np.where(known < 0, cases.rows, known) % _BUCKETS, cases.mass
    errors = (cases.outcomes != cases.predictions if cases.task == "multiclass" else cases.events).astype(float)
    if values is not None:
        errors = values
    elif cases.task == "regression" or (cases.is_probability and cases.task != "multiclass"):
        errors = (cases.outcomes if cases.task == "regression" else errors) - cases.risks
    return {
        "subjects/totals": np.concatenate([np.bincount(buckets, mass * term, _BUCKETS) for term in (1, errors)]),
        "subjects/squares": np.array([mass**2 @ errors**power for power in range(3)]),
    }


def subject_effect(sums: Sums) -> float:
    """The design effect on those errors, raised for being measured on few groups."""
    if "subjects/totals" not in sums:
        return 1.0
    mass, total = sums["subjects/totals"].reshape(2, _BUCKETS)
    squared_mass, products, squares = sums["subjects/squares"]
    freedom, mean = max(int(np.count_nonzero(mass)) - 1, 1), total.sum() / mass.sum()
    alone = max(squares - 2 * mean * products + mean**2 * squared_mass, 1e-5 * squares, 1e-300)
    effect = max(float(np.square(total - mean * mass).sum() / alone) * (freedom + 1) / freedom, 1)
    return effect * float(special.stdtrit(freedom, 0.999) / special.ndtri(0.999)) ** 2
