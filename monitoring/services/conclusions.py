"""What follows from a version's current runs, its settings and the date."""

from itertools import takewhile

from monitoring.models import Check
from registry.models import Version
from tenure_core.ledger.write import Write

from .health import refresh_health
from .runs import report_repeated_error


def conclude(write: Write, version: Version) -> None:
    """Call it once every check's runs are up to date. A second call changes nothing."""
    for check in Check.objects.filter(version=version).select_related("version__model"):
        last_two = list(check.runs.order_by("-pk")[:2])
        errors = list(takewhile(lambda run: run.verdict == "error", last_two))
        # One without inputs is of no period: the job was given up, or the check cannot run. It is an alarm at once.
        if check.is_running and errors and (len(errors) == 2 or not errors[0].inputs):
            report_repeated_error(write, last_two[0])
        refresh_health(write, check)
