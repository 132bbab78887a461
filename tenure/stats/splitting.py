"""Folds, samples and reshuffles that never part the rows of one unit, such as a person. Units count from 0."""

import numpy as np

# What a sample keeps, where the data has it, of each class's units. Fewer could not be judged on.
KEPT_OF_EACH = 200


def unit_strata(units: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """For each unit, the rarest class that any of its rows has, numbered from the rarest."""
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))
    strata = np.full(units.max() + 1, len(rarity))
    np.minimum.at(strata, units, rarity[classes])
    return strata


def dealt(units: np.ndarray, classes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random place in [0, 1) for each row, shared within a unit and evenly spaced within a class.

    Any stretch of places is then a stratified sample, and k equal stretches are k folds.
    """
    strata = unit_strata(units, classes)
    places = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = np.flatnonzero(strata == stratum)
        places[members] = (random.permutation(len(members)) + random.random()) / len(members)
    return places[units]


def bounded(units: np.ndarray, classes: np.ndarray, most: int, random: np.random.Generator) -> np.ndarray:
    """A mask of about `most` rows, in which a rare class gets more than its share.

    Whole units are taken, and are thinned only where a few of them would exceed the bound.
    """
    if len(units) <= most:
        return np.ones(len(units), bool)
    strata = unit_strata(units, classes)[units]
    sizes = np.bincount(strata[np.unique(units, return_index=True)[1]])
    shares = np.maximum(most / len(units), KEPT_OF_EACH / sizes[strata])
    taken = dealt(units, classes, random) < shares
    rows = np.bincount(strata[taken], minlength=len(sizes))
    # The greatest equal allowance for each stratum that keeps the total within the bound.
    ordered = np.sort(rows)
    allowance = ((most - np.cumsum(ordered) + ordered) / np.arange(len(rows), 0, -1)).max()
    return taken & (random.random(len(units)) * rows[strata] < allowance)


def reshuffled(outcomes: np.ndarray, units: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each unit takes the outcomes of another, so that rows which agreed within a unit still do."""
    order = np.argsort(units, kind="stable")
    sizes = np.bincount(units)
    starts = np.cumsum(sizes) - sizes
    donors = random.permutation(len(sizes))[units[order]]
    within = np.arange(len(units)) - starts[units[order]]
    shuffled = np.empty_like(outcomes)
    shuffled[order] = outcomes[order][starts[donors] + within % sizes[donors]]
    return shuffled


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Units in which two rows are together if either grouping has them together, directly or through others."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    offset = first.max() + 1
    links = coo_array((np.ones(len(first)), (first, offset + second)), shape=(offset + second.max() + 1,) * 2)
    return renumbered(connected_components(links, directed=False)[1][first])


def renumbered(codes: np.ndarray) -> np.ndarray:
    return np.unique(codes, return_inverse=True)[1]


def are_copies(patterns: np.ndarray, outcomes: np.ndarray, by_chance: int) -> bool:
    """Whether rows with the same inputs were copied, as by oversampling, rather than alike by coincidence.

    Copies far outnumber the repeats that shuffled columns give `by_chance`, and hardly ever differ in outcome.
    """
    first = np.unique(patterns, return_index=True)[1][patterns]
    repeats = int((first != np.arange(len(patterns))).sum())
    shares = np.bincount(renumbered(outcomes)) / len(outcomes)
    expected_to_differ = repeats * (1 - float(shares @ shares))
    return repeats > 20 * by_chance and 20 * int((outcomes != outcomes[first]).sum()) < expected_to_differ
