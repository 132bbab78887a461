"""What the parts of a check gather for its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tenure.formats import listed
from tenure.results import Listing, Metric, Signal, Unchecked


@dataclass
class Findings:
    signals: list[Signal] = field(default_factory=list)
    metrics: dict[str, Metric] = field(default_factory=dict)
    tables: list[Listing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    unchecked: list[Unchecked] = field(default_factory=list)

    def leave_out_columns(self, key: str, cause: str, columns: Sequence[str]) -> None:
        if columns:
            self.leave_out(key, f"{cause}: {listed(columns, 10)}.", columns)

    def leave_out(self, key: str, reason: str, columns: Sequence[str] = ()) -> None:
        self.unchecked.append(Unchecked(key=key, columns=list(columns), reason=reason))
