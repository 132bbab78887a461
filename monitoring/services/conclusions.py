"""What follows from a version's current runs, its settings and the date. Drawing it twice changes nothing."""

from monitoring.models import Check, Feed
from monitoring.months.listing import list_months
from registry.models import Version
from tenure_core.ledger.write import Write
from tenure_core.models import SYSTEM

from .alarms import Alarms
from .changes import TRIGGERS, changes_since_concluded, mark_concluded
from .health import report_overdue, work_out_health
from .notices import tell


def conclude(write: Write, version: Version, only: Check | None = None) -> None:
    """Call it once every check's runs are up to date. A typed-in metric's always are, so it may be the `only` one."""
    # Whoever set this off has judged nothing.
    write = write if write.user is None else Write(SYSTEM)
    version = Version.objects.select_related("model__agreement").get(pk=version.pk)
    feed = Feed.of(version)
    every_check = list(Check.objects.filter(version=version))
    for check in every_check:
        check.version = version
    checks = [check for check in every_check if only in (None, check)]
    healths = work_out_health(version, feed, every_check, checks)
    if version.is_retired:
        return
    report_overdue(write, healths)
    list_months(write, version)
    if changes := changes_since_concluded(version, checks):
        alarms = Alarms(write, version, feed, every_check)
        alarms.bring_up_to_date(changes)
        voided = [task for each in TRIGGERS for task in each.follow(write, version, feed, changes)]
        tell(version, healths, changes, alarms, voided)
        mark_concluded(version, checks)
