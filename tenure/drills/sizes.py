"""The ways in which a fault's size is given."""

from collections.abc import Callable
from dataclasses import dataclass

from tenure.formats import format_share


@dataclass(frozen=True)
class Sizes:
    label: str
    # Completes "The size must be …".
    rule: str
    allows: Callable[[float], bool]
    write: Callable[[float], str]
    # The sizes among which the smallest that is caught is sought, mildest first.
    steps: tuple[float, ...]
    # The same departure the other way, for a size below `neutral`.
    mirror: Callable[[float], float] | None = None
    neutral: float = 0

    def ladder(self, size: float) -> list[float]:
        """The steps on the same side as `size`, and `size` among them."""
        turn = self.mirror if self.mirror and size < self.neutral else float
        return sorted({size, *map(turn, self.steps)}, key=lambda step: abs(step - self.neutral))


def _plural(value: float, noun: str) -> str:
    return f"{value:g} {noun}{'' if abs(value) == 1 else 's'}"


SHARE = Sizes(
    "Share of rows",
    "above 0 and at most 1. For 20%, write 0.2",
    lambda size: 0 < size <= 1,
    lambda size: f"{format_share(size)} of rows",
    (0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.9, 1),
)
DAYS = Sizes(
    "Days without data",
    "above 0 and at most 732",
    lambda size: 0 < size <= 732,
    lambda size: _plural(size, "day"),
    (0.125, 0.25, 0.5, 1, 2, 3, 5, 7, 14, 31, 62, 92, 366),
)
FACTOR = Sizes(
    "Factor",
    "from 0.000001 to 1,000,000, and not 1",
    lambda size: 1e-6 <= size <= 1e6 and size != 1,
    lambda size: f"a factor of {size:g}",
    (1.02, 1.05, 1.1, 1.2, 1.35, 1.5, 1.75, 2, 2.5, 3, 5, 10, 100),
    mirror=lambda size: round(1 / size, 3),
    neutral=1,
)
DEVIATIONS = Sizes(
    "Standard deviations",
    "from -100 to 100, and not 0",
    lambda size: 0 < abs(size) <= 100,
    lambda size: _plural(size, "standard deviation"),
    (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 0.75, 1, 1.5, 2, 3, 5),
    mirror=lambda size: -size,
)
