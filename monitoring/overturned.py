"""What once stood against a version and no longer does: failures that later data overturned, and void tasks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from registry.models import RetrainingTask, Version
from tenure.checks.feed import Feed as FeedCheck
from tenure.formats import counted, listed
from tenure_core.dates import show_day

from .models import Check, Dataset, Run
from .services.changes import TRIGGERS

DOES = {Dataset.Kind.BATCH: "changed the rows", Dataset.Kind.TRUSTED: "changed the trusted values"}


@dataclass
class Overturned:
    # The later file, the result of a value that was typed in again, or a task that became void for another reason.
    cause: Dataset | Run | RetrainingTask
    # The results that took the failures' places.
    runs: list[Run] = field(default_factory=list)
    tasks: list[RetrainingTask] = field(default_factory=list)
    # By check and period: the outcomes that now differ.
    outcomes: dict[int, dict[str, int]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def at(self) -> datetime:
        return max(filter(None, [*(run.created_at for run in self.runs), *(task.closed_at for task in self.tasks)]))

    @property
    def link(self) -> str:
        return (self.runs[0] if self.runs else self.tasks[0]).get_absolute_url()

    @property
    def text(self) -> str:
        said = [] if isinstance(self.cause, RetrainingTask) else [self._what_was_done(self.cause)]
        if runs := self.runs:
            results = listed([f"“{run.of_check}” for {run.period_in_a_sentence}" for run in runs])
            verb = "does" if len(runs) == 1 else "do"
            said.append(f"{counted(len(runs), 'result')} had failed and no longer {verb}: {results}.")
        for task in self.tasks:
            said.append(f"The retraining task of {show_day(task.created_at)} is void.")
            if not runs:
                said.append(f"It was opened for {' '.join(task.cause.splitlines())}")
        return " ".join([*said, self.cause.outcome] if isinstance(self.cause, RetrainingTask) else said)

    def _what_was_done(self, cause: Dataset | Run) -> str:
        day = show_day(cause.created_at)
        if isinstance(cause, Run):
            return f"{cause.entered_by} typed in another value on {day}: {cause.summary}"
        sender = cause.sent_by or (f"the source “{cause.source}”" if cause.source else "Tenure")
        count = max(sum(own.values()) for own in self.outcomes.values())
        what = f"changed {counted(count, 'outcome')}" if count else DOES.get(Dataset.Kind(cause.kind), "added outcomes")
        return f"“{cause.name}”, sent by {sender} on {day}, {what}."


class PeriodDifference(NamedTuple):
    """What one file, or one typed-in value, did to one period."""

    cause: Dataset | Run
    period_key: str
    outcomes: int = 0


def overturned(version: Version) -> list[Overturned]:
    """One for each cause, oldest first."""
    return overturned_among(Run.objects.filter(of_check__version=version), version.retraining_tasks.all())


def overturned_among(runs: QuerySet[Run], tasks: Iterable[RetrainingTask]) -> list[Overturned]:
    found: dict[Dataset | Run | RetrainingTask, Overturned] = {}

    def put_down(earlier: Run, later: Run) -> list[Overturned]:
        causes = []
        for cause, period_key, count in _differences(earlier, later):
            found.setdefault(cause, Overturned(cause)).outcomes[later.of_check_id][period_key] = count
            causes.append(cause)
        return [found[cause] for cause in dict.fromkeys(causes)]

    for failure, successor in _ended_failures(runs):
        for each in put_down(failure, successor):
            each.runs.append(successor)
    for task in (task for task in tasks if task.is_void):
        pair = _last_results_for(task)
        for each in (pair and put_down(*pair)) or [found.setdefault(task, Overturned(task))]:
            each.tasks.append(task)
    return sorted(found.values(), key=lambda each: each.at)


def _ended_failures(runs: QuerySet[Run]) -> Iterator[tuple[Run, Run]]:
    """Each with the result that took its place, even if that has since been set aside."""
    of_period = Run.objects.filter(of_check=OuterRef("of_check"), period_key=OuterRef("period_key"))
    still_fails = Exists(of_period.filter(state=Run.State.CURRENT, verdict="fail"))
    failures = runs.filter(~still_fails, state=Run.State.SUPERSEDED, verdict="fail")
    for failure in failures.select_related("of_check").order_by("starts_at", "pk"):
        successor = _results_of(failure.of_check, failure.period_key).filter(pk__gt=failure.pk).first()
        if successor and successor.verdict != "fail":
            yield failure, successor


def _last_results_for(task: RetrainingTask) -> tuple[Run, Run] | None:
    """The one that last called for it and the one that ended it, if that is how it ended."""
    for check in Check.objects.filter(version=task.version_id):
        if task.occasion.startswith(prefix := f"{check.alarm_source}:"):
            results = _results_of(check, task.occasion.removeprefix(prefix)).filter(created_at__lte=task.closed_at)
            last_two = list(results.reverse()[:2])
            if [any(each.calls_for(task, run) for each in TRIGGERS) for run in last_two] == [False, True]:
                return last_two[1], last_two[0]
    return None


def _results_of(check: Check, period_key: str) -> QuerySet[Run]:
    """In the order in which they were recorded."""
    return (
        check.runs.filter(period_key=period_key).exclude(state=Run.State.VOID).exclude(verdict="error").order_by("pk")
    )


def _differences(earlier: Run, later: Run) -> list[PeriodDifference]:
    """What came between two results for one period, in any of the periods that the first rested on."""
    if later.entered_by_id:
        return [PeriodDifference(later, later.period_key)]
    check = earlier.of_check
    span = (_reads_since(earlier), later.starts_at)
    runs = check.runs.filter(starts_at__range=span).exclude(verdict="error").order_by("pk")
    before = {run.period_key: run for run in runs.filter(pk__lte=earlier.pk)}
    after = runs.filter(pk__gt=earlier.pk, pk__lte=later.pk).exclude(state=Run.State.VOID)
    in_use = Dataset.not_withdrawn(check.version).filter(kind__in=Dataset.MONITORED)
    changes: list[PeriodDifference] = []
    additions: list[PeriodDifference] = []
    for key, run in {run.period_key: run for run in after if run.period_key in before}.items():
        old = before[key]
        # A late batch that fills a gap is what the feed's check asked for.
        if check.kind == FeedCheck.key and run.rows_read > old.rows_read:
            continue
        # Late outcomes that only complete a period leave the count as it was, and add to the cases that are used.
        is_completed = run.changed_outcomes == old.changed_outcomes and run.rows_used > old.rows_used
        count = 0 if is_completed else run.changed_outcomes or old.changed_outcomes
        for file in in_use.filter(pk__in=_cited(run) - _cited(old)).order_by("pk"):
            is_addition = file.kind == Dataset.Kind.OUTCOMES and not count
            (additions if is_addition else changes).append(PeriodDifference(file, key, count))
    # Outcomes come all the time, so those that changed none answer for it only if nothing else does.
    has_same_settings = (earlier.edition, earlier.baseline_id) == (later.edition, later.baseline_id)
    return changes or (additions if has_same_settings else [])


def _cited(run: Run) -> set[int]:
    return {each["id"] for each in run.inputs.get("datasets", [])}


def _reads_since(run: Run) -> datetime:
    """A control chart rests on earlier periods without pooling them."""
    if run.of_check.unrunnable or not getattr(run.of_check.method, "needs_history", False):
        return run.signals_since
    earliest = Run.objects.filter(pk__in=run.inputs.get("earlier_runs", [])[:1])
    return min([run.starts_at, *earliest.values_list("starts_at", flat=True)])
