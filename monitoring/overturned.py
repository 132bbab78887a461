"""Failures that stopped being failures because a later file changed the outcomes or the rows."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Exists, OuterRef

from registry.models import Version
from tenure.checks.feed import Feed as FeedCheck
from tenure.formats import counted, listed
from tenure_core.dates import show_day

from .models import Dataset, Run


@dataclass(frozen=True)
class Overturned:
    dataset: Dataset
    # The results that took the failures' places.
    runs: list[Run]
    # Those that now differ, in the periods that the failures rested on.
    outcomes: int

    @property
    def text(self) -> str:
        dataset = self.dataset
        sender = dataset.sent_by or (f"the source “{dataset.source}”" if dataset.source else "Tenure")
        what = counted(self.outcomes, "outcome") if self.outcomes else "the rows"
        results = listed([f"“{run.of_check}” for {run.period_in_a_sentence}" for run in self.runs])
        return (
            f"“{dataset.name}”, sent by {sender} on {show_day(dataset.created_at)}, changed {what}. "
            f"{counted(len(self.runs), 'result')} had failed and no longer {'does' if len(self.runs) == 1 else 'do'}: "
            f"{results}."
        )


def overturned(version: Version, among: Collection[int] | None = None) -> list[Overturned]:
    """One for each file, oldest first. `among` has the ids of the only failures to look at."""
    of_period = Run.objects.filter(of_check=OuterRef("of_check"), period_key=OuterRef("period_key"))
    stands = of_period.filter(state=Run.State.CURRENT).exclude(verdict__in=("fail", "error"))
    failures = Run.objects.filter(of_check__version=version, state=Run.State.SUPERSEDED, verdict="fail")
    if among is not None:
        failures = failures.filter(pk__in=among)
    runs: dict[int, dict[int, Run]] = defaultdict(dict)
    counts: dict[int, dict[int, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for failure in failures.filter(Exists(stands)).select_related("of_check").order_by("starts_at", "pk"):
        later = failure.of_check.runs.filter(period_key=failure.period_key, pk__gt=failure.pk)
        successor = later.exclude(state=Run.State.VOID).exclude(verdict="error").order_by("pk").first()
        if successor is None or successor.verdict == "fail":
            continue
        for file, period_key, count in _changes(failure, successor):
            runs[file][successor.pk] = successor
            counts[file][failure.of_check_id][period_key] = count
    return [
        Overturned(each, list(runs[each.pk].values()), max(sum(own.values()) for own in counts[each.pk].values()))
        for each in Dataset.not_withdrawn(version).filter(pk__in=list(runs)).order_by("pk")
    ]


def _changes(failure: Run, successor: Run) -> Iterator[tuple[int, str, int]]:
    """For each period that it rested on: the files that changed it between the two results, and how many outcomes."""
    check = failure.of_check
    span = (_reads_since(failure), successor.starts_at)
    runs = check.runs.filter(starts_at__range=span).exclude(verdict="error").order_by("pk")
    before = {run.period_key: run for run in runs.filter(pk__lte=failure.pk)}
    after = runs.filter(pk__gt=failure.pk, pk__lte=successor.pk).exclude(state=Run.State.VOID)
    for key, run in {run.period_key: run for run in after if run.period_key in before}.items():
        old = before[key]
        known = {each["id"] for each in old.inputs.get("datasets", [])}
        new_files = [each for each in run.inputs.get("datasets", []) if each["id"] not in known]
        # Late outcomes that only complete a period leave the count as it was, and add to the cases that are used.
        is_completed = run.changed_outcomes == old.changed_outcomes and run.rows_used > old.rows_used
        count = 0 if is_completed else run.changed_outcomes or old.changed_outcomes
        # A late batch that fills a gap is what the feed's check asked for.
        fills_gap = check.kind == FeedCheck.key and run.rows_read > old.rows_read
        for file in new_files:
            if (file["kind"] == Dataset.Kind.BATCH and not fills_gap) or (
                file["kind"] == Dataset.Kind.OUTCOMES and count
            ):
                yield file["id"], key, count


def _reads_since(run: Run) -> datetime:
    """A control chart rests on earlier periods without pooling them."""
    if run.of_check.unrunnable or not getattr(run.of_check.method, "needs_history", False):
        return run.signals_since
    earliest = Run.objects.filter(pk__in=run.inputs.get("earlier_runs", [])[:1])
    return min([run.starts_at, *earliest.values_list("starts_at", flat=True)])
