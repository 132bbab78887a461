"""The chance that each row of a day has of being drawn."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass

# Of a day's rows, about this share is drawn, but no fewer and no more than these.
SHARE = 0.018
FEWEST = 1_000
MOST = 20_000
# A column with more levels has too many small ones to keep.
MOST_STRATA = 100

# A column, and a value as the engine holds it. None stands for any value, as against a missing one.
Stratum = tuple[str, object]


@dataclass(frozen=True)
class Design:
    chance: float
    # Higher chances, the highest first. A row takes that of the first stratum that it is in.
    raised: list[tuple[Stratum, float]]


def sample_size(rows: int, wanted: int | None = None) -> int:
    return min(rows, wanted or min(max(round(SHARE * rows), FEWEST), MOST))


def design(rows: int, size: int, outcomes: Mapping[Stratum, int] | None, groups: Mapping[Stratum, int]) -> Design:
    """Half the sample is drawn evenly, and the rest goes to rare outcomes and then to small groups.

    `outcomes` is None if the model has none. While they are only awaited, their room is left unused, so that the
    rows that are drawn evenly stay the same when they come.
    """
    if size >= rows or (outcomes is None and not groups):
        return Design(size / rows, [])
    chance = size / 2 / rows
    room = size / 2
    raised = {}
    if outcomes is not None:
        room /= 2 if groups else 1
        raised = _raised(outcomes, chance, room)
    raised |= _raised(groups, chance, room)
    return Design(chance, sorted(raised.items(), key=lambda pair: -pair[1]))


def _raised(sizes: Mapping[Stratum, int], chance: float, room: float) -> dict[Stratum, float]:
    """Each stratum is topped up to the same number of rows, so that those which have fewer are kept whole."""

    def added(kept: int) -> float:
        return sum(max(min(kept, size) - chance * size, 0) for size in sizes.values())

    kept = bisect_right(range(int(room) + 1), room, key=added) - 1
    return {stratum: min(kept / size, 1) for stratum, size in sizes.items() if kept / size > chance}
