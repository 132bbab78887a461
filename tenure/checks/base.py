"""What a check is given, and what it must declare."""

import logging
import traceback
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from tenure.errors import Refused
from tenure.periods import Period
from tenure.results import Result, Signal
from tenure.schema import Schema
from tenure.tables import Table

logger = logging.getLogger(__name__)
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Reference:
    """The rows that a model was validated on, and what checks have learned from them."""

    table: Table
    seed: int = 0
    _learned: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def schema(self) -> Schema:
        return self.table.schema

    def learn(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something from the reference once, however many periods and checks ask for it."""
        if key not in self._learned:
            self._learned[key] = compute()
        return self._learned[key]


@dataclass(frozen=True)
class Window:
    """The rows to judge. Outcomes that are not yet due have been taken out."""

    table: Table
    period: Period | None = None
    # First and last time in the whole feed: a period that the feed only partly covers has no gap at that edge.
    feed_span: tuple[datetime, datetime] | None = None
    # The feed's last time before this period, so that a gap across midnight is seen whole.
    previous_time: datetime | None = None
    # When the newest of these rows reached Tenure. None outside the app.
    received_at: datetime | None = None
    # Verified values for some cases, matched by id.
    trusted: Table | None = None
    # This check's results for up to `Check.history` earlier periods, oldest first.
    earlier: Sequence[Result] = ()
    _learned: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    def learn(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something from these rows once. Copies made with `dataclasses.replace` share the answer."""
        if (self.table, key) not in self._learned:
            self._learned[self.table, key] = compute()
        return self._learned[self.table, key]


class Check(BaseModel, ABC):
    """A subclass's fields are its parameters. Forms and the API are built from their types, titles and bounds."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    key: ClassVar[str]
    title: ClassVar[str]
    purpose: ClassVar[str]
    # Raise it whenever the same input could give another result.
    method_version: ClassVar[int] = 1
    # How many earlier results `run` is given.
    history: ClassVar[int] = 0
    # Whether a period with no rows is judged too.
    judges_empty_periods: ClassVar[bool] = False

    @classmethod
    def proposed(cls, schema: Schema) -> list[Self]:
        """What belongs in the default set for this data."""
        check = cls()
        return [] if check.unsuited(schema) else [check]

    @property
    def name(self) -> str:
        """The title, made particular where one model may have several of the kind."""
        return self.title

    @property
    def needs_outcomes(self) -> bool:
        """Whether the check waits until a period's outcomes are due."""
        return False

    def unsuited(self, schema: Schema) -> str | None:
        """Why the check, with these parameters, cannot run on this data. None if it can."""
        return None

    @abstractmethod
    def run(self, reference: Reference, window: Window) -> Result: ...

    def evaluate(self, reference: Reference, window: Window) -> Result:
        """Run the check. A crash becomes an `error` result, so that it stops no other check."""
        with warnings.catch_warnings(record=True) as raised:
            warnings.simplefilter("always")
            result = self._attempt(reference, window)
        period = window.period.first_day if window.period else None
        signals = result.signals
        if result.verdict != "pass" and not signals:
            signals = [Signal(check=self.key, verdict=result.verdict, message=result.summary)]
        return result.model_copy(
            update={
                "check": self.key,
                "title": self.name,
                "period": period,
                "rows_read": window.table.rows,
                "signals": [signal.model_copy(update={"period": period}) for signal in signals],
                "warnings": sorted({str(warning.message) for warning in raised}),
            }
        )

    def _attempt(self, reference: Reference, window: Window) -> Result:
        if reason := self.unsuited(reference.schema):
            return Result(verdict="error", summary=reason)
        try:
            return self.run(reference, window)
        except Refused as refusal:
            return Result(verdict="error", summary=str(refusal))
        except Exception as error:
            # An exception's own text may quote a cell, so only its type and place are passed on.
            logger.error("%s crashed with %s at\n%s", self.key, type(error).__name__, _place(error))
            return Result(verdict="error", summary=f"{self.name} stopped with {type(error).__name__}. See the log.")


def _place(error: Exception) -> str:
    return "".join(traceback.format_tb(error.__traceback__))
