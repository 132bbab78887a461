"""Times rows, and ranks them by how far each is beyond what a person expects of its kind."""

import re
import resource
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from statistics import median
from typing import Literal

Size = Literal["small", "large"]


class Wait(IntEnum):
    """As multiples of an ordinary page."""

    LOOK = 1
    STEP = 10
    JOB = 100


def cpu_seconds() -> float:
    """With those of the processes that this one started and has waited for."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


class Meter:
    def __init__(self, only: str) -> None:
        self.only = only
        self.size: Size = "small"
        self.seconds: dict[tuple[str, Wait], dict[Size, float]] = defaultdict(dict)
        self.ordinary: list[float] = []
        self.notes: list[str] = []

    def wants(self, name: str) -> bool:
        return bool(re.search(self.only, name))

    @contextmanager
    def timed(self, name: str, wait: Wait) -> Iterator[None]:
        """A row that is timed again keeps its best."""
        began = cpu_seconds()
        yield
        self.record(name, wait, cpu_seconds() - began)

    def record(self, name: str, wait: Wait, seconds: float) -> None:
        row = self.seconds[name, wait]
        row[self.size] = min(seconds, row.get(self.size, seconds))

    def report(self, most_rows: int) -> None:
        page = median(self.ordinary)
        ranked = sorted(self.seconds.items(), key=lambda row: max(row[1].values()) / row[0][1], reverse=True)
        print(f"\nAn ordinary page takes {1000 * page:.0f} CPU ms. A look is set against 1, a step 10 and a job 100.\n")
        print("| Ratio | Feature | Kind | Small, CPU s | Large, CPU s | Growth |\n|---|---|---|---|---|---|")
        for (name, wait), row in ranked[:most_rows]:
            small, large = (f"{row[size]:.2f}" if size in row else "" for size in ("small", "large"))
            growth = f"{row['large'] / row['small']:.1f}" if small and large else ""
            ratio = max(row.values()) / wait / page
            print(f"| {ratio:.1f} | {name} | {wait.name.lower()} | {small} | {large} | {growth} |")
        print(f"\nThese are the worst {min(most_rows, len(ranked))} of {len(ranked)}.", *self.notes, sep="\n")
