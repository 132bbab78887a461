from dataclasses import dataclass
from typing import Any


class UngovernedWrite(RuntimeError):
    """Code tried to change a governed row without going through `ledger.write.writing`."""


class InProgress(Exception):
    """Another request with the same idempotency key has not ended."""


@dataclass(frozen=True)
class FieldDifference:
    field: str
    label: str
    saved: Any
    yours: Any


class Conflict(Exception):
    """Someone else saved the record first. Both texts travel with the error, so that neither is lost."""

    def __init__(self, revision: int, differences: list[FieldDifference], cause: str = "") -> None:
        super().__init__(cause or "Someone else changed this while you were editing it.")
        self.revision = revision
        self.differences = differences
