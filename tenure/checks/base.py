"""What a check is given, and what it must declare."""

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, cached_property, partial, reduce
from typing import Any, ClassVar, Literal, Self, TypeVar

from threadpoolctl import ThreadpoolController

from tenure.checks.learning import Keeper, Learned, Prefixed
from tenure.checks.sampling import as_sampled
from tenure.errors import Refused
from tenure.evaluation.cases import Cases, read_cases
from tenure.evaluation.pooling import MONTH_DAYS, Step
from tenure.evaluation.scale import Scale
from tenure.methods import Method
from tenure.periods import Period
from tenure.results import Result, Sampled
from tenure.schema import Column, Role, Schema
from tenure.tables import Table
from tenure.tables.extracts import Sample
from tenure.tables.stores import Values

T = TypeVar("T")
# What a window holds beside its rows: their outcomes, `trusted`, `received_at`, and `feed_span` with `previous_time`.
Extra = Literal["outcomes", "trusted", "arrival", "edges"]
OUTCOME_ROLES: tuple[Role, ...] = ("target", "duration")
# Gives the function that reduces a column's values in a window to what a check needs. Any thread may call that one.
Summary = Callable[["Reference", "Window", Column], Callable[[Any], Any]]


@dataclass(frozen=True, eq=False)
class Reference:
    """The rows that a model was validated on, and what checks have learned from them."""

    table: Table
    seed: int = 0
    # The model's decision threshold, for checks that are given none of their own.
    threshold: float | None = None
    keeper: Keeper | None = field(default=None, repr=False)
    _redrawn: dict[str, "Reference"] = field(default_factory=dict, repr=False, init=False)

    @cached_property
    def _learned(self) -> Learned:
        return Learned(self.keeper, {"reference": self, "table": self.table})

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def scale(self) -> Scale:
        return self.learn("scale", lambda: Scale.of(self.table))

    @property
    def cases(self) -> Cases:
        return self.learn("cases", lambda: read_cases(self.table, self.scale))

    def cases_in(self, table: Table) -> Cases:
        """Those of other rows, read as the reference's own are."""
        return read_cases(table, self.scale, self.cases.classes)

    def learn(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something from the reference once, however many periods and checks ask for it."""
        return self._learned.get(key, compute)

    def redrawn(self, key: str, table: Callable[[], Table]) -> "Reference":
        """Another that is made from its rows, and whose learning is kept with its own."""
        if key not in self._redrawn:
            self._redrawn[key] = Reference(table(), self.seed, keeper=self.keeper and Prefixed(self.keeper, key))
        return self._redrawn[key]

    def keep(self) -> None:
        self._learned.keep()
        for other in self._redrawn.values():
            other.keep()


@dataclass(frozen=True)
class Window:
    """The rows to judge. Outcomes that are not yet due have been taken out."""

    table: Table
    period: Period | None = None
    # First and last time in the whole feed: a period that the feed only partly covers has no gap at that edge.
    feed_span: tuple[datetime, datetime] | None = None
    # The feed's last time before this period, so that a gap across midnight is seen whole.
    previous_time: datetime | None = None
    # When the newest of these rows reached Tenure, where that is known.
    received_at: datetime | None = None
    # Verified values for some cases, matched by id.
    trusted: Table | None = None
    # This check's results for up to `Check.history` earlier periods, oldest first.
    earlier: Sequence[Result] = ()
    # The usual days from one batch to the next, where the rows are a batch and not a period.
    batch_days: float = MONTH_DAYS
    # Set by `drawn`, where `table` is a sample of rows that stayed in a warehouse.
    sample: Sample | None = None
    _learned: dict[Hashable, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def step(self) -> Step:
        return Step.of(self.period, self.batch_days)

    @property
    def rows(self) -> int:
        """With those that were counted and not copied."""
        return self.sample.rows if self.sample else self.table.rows

    def drawn(self, weighted: bool) -> Self:
        """An extract is uneven, so it is judged either with weights, or by the part of it that is even."""
        sample = self.sample or self.learn("sample", lambda: Sample.of(self.table))
        return replace(self, table=sample.weighted if weighted else sample.even, sample=sample) if sample else self

    @property
    def has_outcomes(self) -> bool:
        return self.table.has(self.table.schema.named("target"))

    @property
    def without_outcomes(self) -> Self:
        """What is learned from it is shared by the checks that read outcomes and those that do not."""
        return self._without_outcomes or self

    @cached_property
    def _without_outcomes(self) -> Self | None:
        """None for itself, since a window that held itself would keep its memory until cycles are collected."""
        names = [column.name for column in self.table.schema.having(*OUTCOME_ROLES) if self.table.has(column.name)]
        if not names:
            return None
        return replace(self, table=self.learn("without outcomes", lambda: reduce(Table.without, names, self.table)))

    @property
    def own_span(self) -> tuple[datetime, datetime] | None:
        """`feed_span`, as far as it concerns this period."""
        if self.feed_span is None or self.period is None:
            return self.feed_span
        first, last = self.feed_span
        return max(first, self.period.start), min(last, self.period.end)

    def learn(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute something from these rows once. Copies made with `dataclasses.replace` share the answer."""
        if (self.table, key) not in self._learned:
            self._learned[self.table, key] = compute()
        return self._learned[self.table, key]

    def summarised(self, summary: Summary, reference: Reference, column: Column) -> Any:
        seen = self._holding(column)
        return seen.learn(
            (summary, reference, column.name), lambda: summary(reference, seen, column)(seen.table.values(column.name))
        )

    def pending(
        self, summaries: Iterable[Summary], reference: Reference, column: Column
    ) -> list[Callable[[Values], None]]:
        """For each that is not yet `summarised`, a function that does it if given the column's values."""
        seen = self._holding(column)

        def keep(key: Hashable, summarise: Callable[[Values], Any], values: Values) -> None:
            self._learned[key] = summarise(values)

        keys = {summary: (seen.table, (summary, reference, column.name)) for summary in summaries}
        return [
            partial(keep, key, summary(reference, seen, column))
            for summary, key in keys.items()
            if key not in self._learned
        ]

    def with_outcomes(self, table: Table) -> Self:
        """The same rows with their outcomes, which share what is learned of the other columns."""
        window = replace(self, table=table)
        window.learn("without outcomes", lambda: self.without_outcomes.table)
        return window

    def _holding(self, column: Column) -> Self:
        return self if column.role in OUTCOME_ROLES else self.without_outcomes


def recalled(**parts: Any) -> Result:
    """For `Check.recall`: these parts of a result, and nothing else of it."""
    return Result(verdict="inconclusive", summary="", **parts)


class Recollection(Sequence[Result]):
    """Earlier results, each fetched only if it is looked at."""

    def __init__(self, count: int, recall: Callable[[int], Result]) -> None:
        self._places = range(-count, 0)
        self._recall = cache(recall)

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, at: Any) -> Any:
        places = self._places[at]
        return list(map(self._recall, places)) if isinstance(places, range) else self._recall(places)


@dataclass(frozen=True)
class NamedLevel:
    """A value that a parameter names, as the check compares it with the cells of these columns."""

    columns: tuple[str, ...]
    label: str
    # False where it makes sense to name one that has not occurred, as in a list of allowed values.
    must_occur: bool = True


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


class Check(Method):
    """Judges one period or batch against the reference."""

    # How many earlier results `run` is given.
    history: ClassVar[int] = 0
    # Whether it cannot judge without them, so that new settings must be applied to those periods too.
    needs_history: ClassVar[bool] = False
    # Whether its results hand on `blocks`. Those made with other limits are then among the earlier results too.
    pools: ClassVar[bool] = False
    # Whether a period with no rows is judged too.
    judges_empty_periods: ClassVar[bool] = False
    # Whether it honours sampling weights throughout. It is then given all the rows of an extract.
    takes_weights: ClassVar[bool] = False

    @classmethod
    def proposed(cls, schema: Schema) -> list[Self]:
        """What belongs in the default set for this data."""
        check = cls()
        return [] if check.unsuited(schema) else [check]

    @property
    def needs_outcomes(self) -> bool:
        """Whether the check waits until a period's outcomes are due."""
        return False

    @property
    def reads(self) -> frozenset[Extra]:
        """A period is judged again only if its rows, these or what is recalled of earlier periods have changed."""
        return frozenset({"outcomes", "trusted", "arrival", "edges"})

    def reads_outcomes(self, trusted: Table | None) -> bool:
        """Whether it reads a period's outcomes, which it also does to compare them with those of a trusted sample."""
        if "outcomes" in self.reads or "trusted" not in self.reads or trusted is None:
            return "outcomes" in self.reads
        return any(trusted.has(column.name) for column in trusted.schema.having(*OUTCOME_ROLES))

    @classmethod
    def recall(cls, result: Result, with_outcomes: bool) -> Result:
        """The part of an earlier result that a period reads, which depends on whether that period has outcomes.

        Without them, it must not tell whether the earlier period has had its own. Late outcomes then change no later
        period that still waits for them.
        """
        return result

    def unsuited(self, schema: Schema) -> str | None:
        """Why the check, with these parameters, cannot run on this data. None if it can."""
        return None

    def named_levels(self, schema: Schema) -> list[NamedLevel]:
        """For data that suits the check. Whoever sets it up is told if the data spells one otherwise."""
        return []

    def summaries(self, schema: Schema) -> Mapping[Summary, Sequence[Column]]:
        """What it will ask of which columns, so that each can be read once for all checks and periods."""
        return {}

    def counts_exactly(self, sample: Sample) -> list[str]:
        """What it takes from an extract's counts and not from its rows, as keys of `sampling.EXACT`."""
        return []

    @abstractmethod
    def run(self, reference: Reference, window: Window) -> Result: ...

    def _as_declared(self, window: Window) -> Window:
        """Only what the check says that it reads, so that nothing else can change its result."""
        reads, earlier = self.reads, window.earlier
        seen = window if self.reads_outcomes(window.trusted) else window.without_outcomes
        seen = seen.drawn(self.takes_weights)
        return replace(
            seen,
            feed_span=window.own_span if "edges" in reads else None,
            previous_time=window.previous_time if "edges" in reads else None,
            received_at=window.received_at if "arrival" in reads else None,
            trusted=window.trusted if "trusted" in reads else None,
            earlier=Recollection(
                min(len(earlier), self.history), lambda at: self.recall(earlier[at], seen.has_outcomes)
            ),
        )

    def evaluate(self, reference: Reference, window: Window) -> Result:
        """Run the check. A crash becomes an `error` result, so that it stops no other check."""

        def run_if_suited() -> Result:
            if reason := self.unsuited(reference.schema):
                raise Refused(reason)
            seen = self._as_declared(window)
            result = self.run(reference, seen)
            if seen.sample is None:
                return result
            exact = self.counts_exactly(seen.sample)
            return as_sampled(
                result, Sampled(rows=seen.table.rows, is_weighted=self.takes_weights, exact=exact), seen.rows
            )

        first_day = window.period.first_day if window.period else None
        # Its threads cost more than they save on sums of this size, and their number would change the last digits.
        with _thread_pools().limit(limits=1, user_api="blas"):
            result = self.guarded(run_if_suited, Result, window.drawn(weighted=False).rows, first_day)
        reference.keep()
        return result
