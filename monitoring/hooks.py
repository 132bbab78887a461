from collections.abc import Iterator

from django.urls import reverse

from registry.findings.alarms import open_findings_with
from registry.findings.failure_modes import links_watched_by
from registry.hooks import Card, FailingCheck, Gate, LifecycleListener, Section
from registry.models import Concern, Finding, Health, Kind, Version
from tenure.formats import ACCEPTABLE
from tenure_core.ledger.write import Write
from tenure_core.models import Governed

from .concerns import inconclusive_in_words
from .models import Check, Dataset, Feed
from .pulling.spans import spans_of
from .status import look_again
from .unchecked import checks_with_latest_run, not_checked


def _waits_for_delay(version: Version) -> bool:
    """A 0 that an earlier release stored does not take back an approval, nor stop a deployment."""
    feed = Feed.of(version)
    if feed is None or not feed.awaits_delay:
        return False
    return feed.outcome_days is None or not (version.is_in_service or version.was_approved)


class Monitoring(Section):
    label = "Monitoring"
    url_name = "monitoring:tab"

    def cards(self, version: Version) -> Iterator[Card]:
        checks = [(check, run) for check, run in checks_with_latest_run(version) if check.enabled]
        yield Card("monitoring/card.html", {"checks": checks})

    def finding_facts(self, finding: Finding) -> Iterator[tuple[str, str]]:
        """So that whoever closes it does not take the end of the alarms for a recovery."""
        sources = [] if finding.closed_at else finding.sources
        for check in Check.enabled_for(finding.version) if sources else ():
            if check.alarm_source in sources and check.unrecovered:
                yield f"{check} now" if len(sources) > 1 else "The check now", f"Inconclusive. {check.spell}."


class WorkingMonitoring(Gate):
    key = "monitoring"
    title = "Working monitoring"

    no_check_enabled = Kind("No check is enabled.", key="checks", page="monitoring:tab")
    no_batch_judged = Kind(
        "The checks have not judged a batch yet. Send predictions for cases that are in neither the reference "
        "nor the training data: a period that you kept back, or a trial run beside present practice.",
        key="batch",
        page="monitoring:tab",
    )
    early_stray_rows = Kind(
        "Batches from {record} hold another version’s predictions. State when this one’s began.",
        key="source:{record.pk}",
    )
    delay_unstated = Kind(
        "Nobody has stated or confirmed how many days an outcome takes to be known.",
        key="delay",
        page="monitoring:delay",
    )
    check_blocks = Kind("“{record}” stands at “{health.label.lower}”.{waiting}", key="check:{record.pk}:{health}")
    check_switched_off = Kind(
        "“{record}” is switched off, although it has an open finding or is in the control plan.",
        key="check:{record.pk}:off",
    )

    def obstacles(self, version: Version) -> Iterator[Concern]:
        checks = Check.enabled_for(version)
        batches = Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH)
        fitted_on = Dataset.objects.filter(version=version, kind__in=[Dataset.Kind.REFERENCE, Dataset.Kind.TRAINING])
        typed_in = [check for check in checks if check.is_typed_in]
        if not checks:
            yield self.no_check_enabled(version)
        elif checks != typed_in and not batches.exclude(table__in=fitted_on.values("table")).exists():
            yield self.no_batch_judged(version)
            checks = typed_in
        for source in (span.source for span in spans_of(version) if span.early_strays().exists()):
            yield self.early_stray_rows(version, source, link=reverse("monitoring:source", args=[source.pk]))
        if _waits_for_delay(version):
            yield self.delay_unstated(version)
        for check in checks:
            if check.health_now not in ACCEPTABLE:
                yield self.check_blocks(
                    version, check, health=check.health_now, waiting=f" {check.waiting_for}".rstrip()
                )
        for check in Check.objects.filter(version=version, enabled=False):
            if open_findings_with(check.alarm_source) or links_watched_by(check):
                yield self.check_switched_off(version, check)

    def remarks(self, version: Version) -> Iterator[str]:
        for check, latest in checks_with_latest_run(version):
            if latest and check.enabled and check.health_now == Health.INCONCLUSIVE:
                yield inconclusive_in_words(check, latest)
            elif latest and check.enabled and latest.later_periods:
                yield f"“{check}” stands on {latest.period_in_a_sentence}. {latest.later_periods}"
        yield from (gap.text for gap in not_checked(version) if not gap.is_partial)

    def unchecked(self, version: Version) -> list[str]:
        return [gap.text for gap in not_checked(version) if gap.is_partial]


class Data(Section):
    label = "Data"
    url_name = "monitoring:data"


class JudgeOnGoingLive(LifecycleListener):
    def went_live(self, write: Write, version: Version) -> None:
        look_again(write, version)


def failing_checks(version: Version) -> list[FailingCheck]:
    checks = Check.enabled_for(version) if version.health == Health.FAIL else []
    return [FailingCheck(each.name, each.get_absolute_url(), since) for each in checks if (since := each.failing_since)]


def alarm_sources(version: Version) -> dict[str, Governed]:
    return {check.alarm_source: check for check in Check.objects.filter(version=version)}


def configuration_parts(version: Version) -> dict[str, str]:
    if (feed := Feed.of(version)) is None:
        return {}
    return {
        "inputs": ", ".join(sorted(each.name for each in feed.schema.having("input", "group"))),
        "threshold": "" if feed.threshold is None else str(feed.threshold),
    }
