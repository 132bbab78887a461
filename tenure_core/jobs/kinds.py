"""What an app declares to have work done on schedule."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from typing import ClassVar, Literal, NamedTuple

from tenure_core.hooks import Hook
from tenure_core.ledger.write import Write

from .lease import Lease


class Due(NamedTuple):
    target: int
    slot: str


class JobKind(ABC):
    name: ClassVar[str]
    # Heavy jobs have workers of their own, so that a reminder never waits behind one. Urgent ones share theirs with
    # checks, but do not wait for a backlog of them.
    queue: ClassVar[Literal["urgent", "checks", "heavy"]] = "checks"
    # Its `due` gives only the first few of many. Each job that ends then brings on the next, at the back of the queue.
    has_backlog: ClassVar[bool] = False
    # It reaches another system, so a restored copy holds it back.
    is_outward: ClassVar[bool] = False

    @abstractmethod
    def due(self, now: datetime) -> Iterable[Due]:
        """Asked on every tick, so it must be quick. A slot is run once, however often it is returned."""

    def scheduled(self, due: Due, now: datetime) -> None:  # noqa: B027
        """Move the schedule on, in the transaction that inserts the job."""

    @abstractmethod
    def run(self, target: int, lease: Lease) -> None:
        """May be cut off and run again, so it must be safe to repeat."""

    def give_up(self, write: Write, target: int) -> None:  # noqa: B027
        """Record that every attempt was lost or raised."""


# A tick queues them in this order.
JOBS = Hook[JobKind]()


def job_kinds() -> dict[str, JobKind]:
    return {kind.name: kind for kind in JOBS}
