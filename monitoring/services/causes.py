"""Which results of different checks have one cause: the same broken or drifting columns, in the same periods."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple, cast

from monitoring.models import JUDGED, Check, Dataset, Feed, Run
from tenure.checks.control_chart import ControlChart
from tenure.checks.drift import Drift
from tenure.checks.feed import Feed as FeedCheck
from tenure.checks.quality import Quality
from tenure.periods import Period, Unit
from tenure.results import Signal

# These name the columns at fault. Their alarms come first, so that the others find a finding to join.
WITNESSES = (Quality.key, FeedCheck.key, Drift.key)
# Among the periods before a warning, newest first: those that show it to be of long standing.
LONG_BEFORE = slice(2, 12)
LONGEST_DAYS = {"day": 2, "week": 8, "month": 32, "quarter": 93, "batch": 367}


class Cause(NamedTuple):
    # The id of the run that found fault with these columns.
    witness: int
    columns: frozenset[str]


class TimeSpan(NamedTuple):
    start: datetime
    end: datetime

    def overlaps(self, other: "TimeSpan") -> bool:
        return self.start < other.end and other.start < self.end


def place_among_witnesses(check: Check) -> int:
    return WITNESSES.index(check.kind) if check.kind in WITNESSES else len(WITNESSES)


class Causes:
    def __init__(self, feed: Feed | None, checks: Sequence[Check]) -> None:
        self.checks = {check.pk: check for check in checks if not check.is_typed_in}
        self.schema = feed.schema if feed else None
        # Kept, so that each result's file is read once.
        self._runs: dict[int, Run] = {}
        self._found: dict[int, set[Cause]] = {}
        self._spans: dict[int, TimeSpan] = {}

    def sharing(self, run: Run, verdicts: Sequence[str] = ("fail",)) -> list[Run]:
        """Other checks' results with the same cause as this failure or warning."""
        if run.of_check_id not in self.checks or not (causes := self._of(run)):
            return []
        others = [check for check in self.checks.values() if check.pk != run.of_check_id]
        return [each for each in self._during(run, others, verdicts) if causes & self._of(each)]

    def _of(self, run: Run) -> set[Cause]:
        """A check that was failing before the columns broke has another cause, unless it names them itself."""
        causes = self._possible(run)
        if not causes or run.verdict != "fail":
            return causes
        named = {name for signal in run.signals("fail") for name in signal.columns}
        if self._judges_columns(self.checks[run.of_check_id]) and (own := {c for c in causes if c.columns & named}):
            return own
        first = self._first_of_spell(run)
        at_first = {
            name for cause in self._possible(first) if not self._is_old_warning(cause) for name in cause.columns
        }
        # A column that drifted and then broke has had two faults, and the second hides the first.
        lasting = {cause for cause in causes if self._has_lasted(cause, first)}
        broke_since = {name for cause in causes - lasting if self._is_breakage(cause) for name in cause.columns}
        return {cause for cause in lasting if cause.columns & (at_first - broke_since)}

    def _is_breakage(self, cause: Cause) -> bool:
        return cause.columns <= _named(self._runs[cause.witness].signals("fail"))

    def _has_lasted(self, cause: Cause, first: Run) -> bool:
        """Whether the fault has been as grave in each period since that first failure, of the latest few."""
        witness = self._runs[cause.witness]
        verdicts = ["fail"] if self._is_breakage(cause) else ["fail", "warn"]
        judged = self.checks[witness.of_check_id].current_runs().filter(verdict__in=JUDGED)
        between = judged.filter(starts_at__gte=self._span(first).end, starts_at__lt=witness.starts_at)
        runs = (self._runs.setdefault(each.pk, each) for each in between[: LONG_BEFORE.stop])
        return all(any(cause.columns & _named(each.signals(verdict)) for verdict in verdicts) for each in runs)

    def _is_old_warning(self, cause: Cause) -> bool:
        """Real data may drift for months. That does not explain a failure which starts long after it did."""
        witness = self._runs[cause.witness]
        if self._is_breakage(cause):
            return False
        judged = self.checks[witness.of_check_id].current_runs().filter(verdict__in=JUDGED)
        earlier = judged.filter(starts_at__lt=witness.starts_at)[LONG_BEFORE]
        warned = (self._runs.setdefault(each.pk, each) for each in earlier if each.verdict in ("warn", "fail"))
        return any(cause.columns & _named(each.signals("warn")) for each in warned)

    def _first_of_spell(self, run: Run) -> Run:
        judged = self.checks[run.of_check_id].current_runs().filter(verdict__in=JUDGED, starts_at__lte=run.starts_at)
        if before := judged.exclude(verdict="fail").values_list("starts_at", flat=True).first():
            judged = judged.filter(starts_at__gt=before)
        first = judged.last() or run
        return self._runs.setdefault(first.pk, first)

    def _possible(self, run: Run) -> set[Cause]:
        if run.pk not in self._found:
            witnesses = [check for check in self.checks.values() if check.kind in WITNESSES]
            seen = (cause for each in self._during(run, witnesses, ["fail", "warn"]) for cause in _seen_by(each))
            self._found[run.pk] = {cause for cause in seen if self._explains(cause.columns, run)}
        return self._found[run.pk]

    def _explains(self, columns: frozenset[str], run: Run) -> bool:
        assert self.schema
        check = self.checks[run.of_check_id]
        signals = run.signals(run.verdict)
        if check.kind == Quality.key and run.verdict == "fail":
            return columns <= _named(signals)
        outputs = {each.name for each in self.schema.having("prediction", "class_probability")}
        reaches_model = bool(columns & {*outputs, *(each.name for each in self.schema.having("input", "group"))})

        def follows(signal: Signal) -> bool:
            is_of_output = bool(outputs & set(signal.columns)) or not self._judges_columns(check)
            return bool(columns & set(signal.columns)) or (reaches_model and is_of_output)

        # A failure needs a finding of its own for any part that is left unexplained.
        return bool(signals) and (all if run.verdict == "fail" else any)(map(follows, signals))

    def _judges_columns(self, check: Check) -> bool:
        """And not how well the model does, which any broken input can harm."""
        if check.kind == ControlChart.key:
            return bool(check.parameters.get("column")) or not check.judges_outcomes
        return check.kind in WITNESSES

    def _during(self, run: Run, checks: Sequence[Check], verdicts: Sequence[str]) -> Iterator[Run]:
        """The current runs of the periods that it rests on."""
        span = TimeSpan(min(run.signals_since, self._span(run).start), self._span(run).end)
        for check in checks:
            reach = timedelta(days=LONGEST_DAYS[check.period])
            # A batch is placed by its middle case, so it reaches back too.
            until = span.end + reach if check.period == Check.Period.BATCH else span.end
            near = check.current_runs().filter(verdict__in=verdicts, starts_at__range=(span.start - reach, until))
            for each in near:
                if self._span(each).overlaps(span):
                    yield self._runs.setdefault(each.pk, each)

    def _span(self, run: Run) -> TimeSpan:
        if run.pk not in self._spans:
            assert self.schema
            unit, _, place = run.period_key.partition(":")
            if unit == Check.Period.BATCH:
                first, last = Dataset.objects.values_list("first_at", "last_at").get(pk=int(place))
                span = TimeSpan(first or run.starts_at, (last or run.starts_at) + timedelta.resolution)
            else:
                span = TimeSpan(run.starts_at, Period.holding(run.starts_at, cast(Unit, unit), self.schema.zone).end)
            self._spans[run.pk] = span
        return self._spans[run.pk]


def _named(signals: Sequence[Signal]) -> frozenset[str]:
    return frozenset(name for signal in signals for name in signal.columns)


def _seen_by(witness: Run) -> Iterator[Cause]:
    """Columns that fail together are taken as one fault. Each that only warns stands alone."""
    if broken := _named(witness.signals("fail")):
        yield Cause(witness.pk, broken)
    for name in _named(witness.signals("warn")):
        yield Cause(witness.pk, frozenset([name]))
