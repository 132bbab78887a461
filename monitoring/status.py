"""What the checks have made of the data that was sent."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from registry.models import Health, Version
from tenure.formats import ACCEPTABLE
from tenure.results import overall
from tenure_core import clock
from tenure_core.ledger.write import Write
from tenure_core.models import Job

from .evaluation.job import RunChecks
from .evaluation.slices import Slice, Slicer
from .models import Check, Dataset, Feed, Run
from .services.conclusions import conclude
from .services.health import health_of_whole
from .unchecked import CoverageGap, not_checked
from .unmatched import Unmatched, lately_unmatched, unmatched_among


@dataclass(frozen=True)
class CheckStatus:
    check: Check
    verdict: str
    # Oldest period first.
    runs: list[Run]

    @property
    def later_periods(self) -> str:
        latest = self.check.health_run()
        return latest.later_periods if latest else ""


@dataclass(frozen=True)
class MonitoringStatus:
    working: bool
    verdict: str
    checks: list[CheckStatus]
    unchecked: list[CoverageGap]
    unmatched: Sequence[Unmatched] = ()


def checks_are_working(version: Version) -> bool:
    enabled = Check.objects.filter(version=version, enabled=True)
    # In this order, because a check stops being due in the transaction that adds its job.
    is_due = not version.is_retired and enabled.filter(due_at__lte=clock.now()).exists()
    return is_due or Job.objects.filter(kind=RunChecks.name, target=version.pk, state__in=Job.ACTIVE).exists()


def look_again(write: Write, version: Version) -> None:
    """After it has gone live, or a new agreement has come into force."""
    if checks_are_working(version):
        # Its job may have drawn its conclusions already.
        Check.objects.filter(version=version).update(due_at=clock.now())
    else:
        conclude(write, version)


def monitoring_status(version: Version, datasets: Sequence[Dataset] = ()) -> MonitoringStatus:
    """Each check's results for the periods that these files touch, or else its latest result."""
    if checks_are_working(version):
        return MonitoringStatus(True, Health.WAITING, [], [])
    enabled = list(Check.objects.filter(version=version, enabled=True).select_related("version__model"))
    if datasets:
        checks = _on_files(version, [check for check in enabled if not check.is_typed_in], datasets)
    else:
        checks = [CheckStatus(each, each.health_now, list(filter(None, [each.health_run()]))) for each in enabled]
    verdict = health_of_whole(version, enabled, [each.verdict for each in checks])
    unmatched = unmatched_among(datasets) if datasets else lately_unmatched(version)
    # Outcomes that reached no case have passed nothing, whatever the checks make of the other files.
    if datasets and any(each.is_whole for each in unmatched) and verdict in (*ACCEPTABLE, Health.WAITING):
        verdict = Health.INSUFFICIENT
    return MonitoringStatus(False, verdict, checks, not_checked(version), unmatched)


def _on_files(version: Version, checks: list[Check], datasets: Sequence[Dataset]) -> list[CheckStatus]:
    feed = Feed.of(version)
    slicer = Slicer(feed) if feed else None
    touched = {
        unit: [piece.key for piece in slicer.slices(unit) if _touches(datasets, piece)] if slicer else []
        for unit in {check.period for check in checks}
    }
    only_repeats = any(each.tally and each.tally.repeated for each in datasets)
    statuses = []
    for check in checks:
        keys = touched[check.period]
        since = Q(created_at__gte=min(each.created_at for each in datasets))
        runs = [
            run
            for run in check.current_runs().filter(since | Q(period_key__in=keys)).reverse()
            # A check that gave up has a run with no inputs, and must not pass for one that is merely waiting.
            if run.period_key in keys or not run.inputs or any(run.used(each.pk) for each in datasets)
        ]
        if only_repeats and not keys and (latest := check.health_run()):
            runs = [latest]
        statuses.append(CheckStatus(check, overall([run.result for run in runs]) if runs else Health.WAITING, runs))
    return statuses


def _touches(datasets: Sequence[Dataset], piece: Slice) -> bool:
    """Of files that only repeat earlier ones, any period on whose days they have rows."""
    if any(each.pk in piece.files({"outcomes", "trusted"}) for each in datasets):
        return True
    repeats = [each for each in datasets if each.kind == Dataset.Kind.BATCH and each.tally and not each.tally.new]
    return any(str(cohort.day) in each.days for each in repeats for cohort in piece.cohorts)
