"""What the checks have made of the data that was sent."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.utils import timezone

from registry.models import Health, Version
from tenure.results import overall
from tenure_core.models import Job

from .evaluation.job import RunCheck
from .models import Check, Dataset, Run
from .services.health import health_of_whole
from .unchecked import Gap, not_checked


@dataclass(frozen=True)
class CheckStanding:
    check: Check
    verdict: str
    # Oldest period first.
    runs: list[Run]


@dataclass(frozen=True)
class Standing:
    working: bool
    verdict: str
    checks: list[CheckStanding]
    unchecked: list[Gap]


def checks_are_working(version: Version) -> bool:
    enabled = Check.objects.filter(version=version, enabled=True)
    # In this order, because a check stops being due in the transaction that adds its job.
    is_due = not version.is_retired and enabled.filter(due_at__lte=timezone.now()).exists()
    return is_due or Job.objects.filter(kind=RunCheck.name, target__in=enabled, state__in=Job.ACTIVE).exists()


def standing_of(version: Version, datasets: Sequence[Dataset] = ()) -> Standing:
    """Each check's results for the periods that these files touch, or else its latest result."""
    if checks_are_working(version):
        return Standing(True, Health.WAITING, [], [])
    enabled = list(Check.objects.filter(version=version, enabled=True).select_related("version__model"))
    if datasets:
        checks = [_on_files(check, datasets) for check in enabled if not check.is_typed_in]
    else:
        checks = [CheckStanding(each, each.health_now, list(each.current_runs()[:1])) for each in enabled]
    verdict = health_of_whole(version, enabled, [each.verdict for each in checks])
    return Standing(False, verdict, checks, not_checked(version))


def _on_files(check: Check, datasets: Sequence[Dataset]) -> CheckStanding:
    since = check.current_runs().filter(created_at__gte=min(each.created_at for each in datasets))
    # A check that gave up has a run with no inputs, and must not pass for one that is merely waiting.
    runs = [run for run in since.reverse() if not run.inputs or any(run.used(each.pk) for each in datasets)]
    return CheckStanding(check, overall([run.result for run in runs]) if runs else Health.WAITING, runs)
