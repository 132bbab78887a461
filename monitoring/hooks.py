from collections import Counter
from collections.abc import Iterator
from datetime import datetime

from registry.findings.alarms import open_findings_with
from registry.findings.failure_modes import links_watched_by
from registry.hooks import Card, Evidence, FailingCheck, Gate, LifecycleListener, Obstacle, Section, Step
from registry.models import Finding, Health, Version
from registry.models.inventory import IN_SERVICE
from tenure.checks.catalogue import proposed_checks
from tenure.formats import ACCEPTABLE, listed
from tenure.results import WORST_FIRST
from tenure_core.ledger.write import Write
from tenure_core.models import Governed

from .delay import request_for
from .models import Baseline, Check, Dataset, Feed, Run
from .overturned import overturned
from .pulling.status import source_obstacles, source_steps
from .status import look_again
from .unchecked import checks_with_latest_run, not_checked


def _inconclusive(check: Check, latest: Run) -> str:
    said = [f"“{check}” is inconclusive, so a serious fault is not ruled out", check.spell]
    return ". ".join(filter(None, [*said, f"{latest.period_label}: {latest.summary} {latest.later_periods}".strip()]))


def _lacking_outcome_checks(version: Version) -> list[str]:
    """One that was switched off is not offered again."""
    feed, present = Feed.of(version), set(Check.objects.filter(version=version).values_list("kind", flat=True))
    proposed = proposed_checks(feed.schema) if feed else []
    return [each.title.lower() for each in proposed if each.needs_outcomes and each.key not in present]


def _waits_for_delay(version: Version) -> bool:
    """A 0 that an earlier release stored does not take back an approval, nor stop a deployment."""
    feed = Feed.of(version)
    if feed is None or not feed.awaits_delay:
        return False
    return feed.outcome_days is None or not (version.stage in IN_SERVICE or version.was_approved)


class Monitoring(Section):
    label = "Monitoring"
    url_name = "monitoring:tab"

    def steps(self, version: Version) -> Iterator[Step]:
        checks = Check.enabled_for(version)
        if Baseline.of(version) is None:
            if not any(check.is_typed_in for check in checks):
                yield Step(20, "Upload reference data to start monitoring", version.url("monitoring:reference"), "edit")
        elif not checks:
            yield Step(20, "Set up the checks", version.url("monitoring:tab"), "edit")
        elif not Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH).exists():
            yield Step(20, "Upload a first batch of predictions", version.url("monitoring:upload"), "edit")
        elif lacking := _lacking_outcome_checks(version):
            yield Step(20, f"Add the proposed checks of {listed(lacking)}", version.url("monitoring:tab"), "edit")
        if (feed := Feed.of(version)) and feed.awaits_delay:
            yield Step(15, request_for(feed), version.url("monitoring:delay"), "edit")
        for check in checks:
            if check.is_typed_in and check.health_now in ("waiting", "stale"):
                yield Step(20, f"Type in a value for “{check}”", check.get_absolute_url(), "edit")

    def cards(self, version: Version) -> Iterator[Card]:
        checks = [(check, run) for check, run in checks_with_latest_run(version) if check.enabled]
        yield Card("monitoring/card.html", {"checks": checks})

    def review_evidence(self, version: Version, since: datetime) -> Iterator[Evidence]:
        checks = checks_with_latest_run(version)
        for check, latest in checks:
            verdicts = Counter(check.current_runs().filter(created_at__gte=since).values_list("verdict", flat=True))
            tally = ", ".join(f"{verdicts[each]} {each}" for each in WORST_FIRST if verdicts[each]) or "no result"
            now = check.health_now.label.lower() if check.enabled else "switched off"
            detail = f" {latest.period_label}: {latest.summary}" if latest and latest.verdict != "pass" else ""
            if latest and check.enabled and check.health_now == Health.INCONCLUSIVE:
                detail = f" {_inconclusive(check, latest)}"
            elif latest and latest.later_periods:
                detail += f" {latest.later_periods}"
            text = f"In the period: {tally}. Now: {now}.{detail}"
            yield Evidence(topic=check.name, text=text, link=check.get_absolute_url())
        for each in overturned(version):
            # The review lists a void task among the others.
            if each.at >= since and each.cause not in each.tasks:
                yield Evidence(topic="Overturned failure", text=each.text, link=each.link)
        if not checks:
            yield Evidence(topic="Monitoring", text="No check watches the model.", link=version.url(self.url_name))
        if gaps := not_checked(version):
            text = "\n".join(gap.text for gap in gaps)
            yield Evidence(topic="Not checked", text=text, link=version.url(self.url_name))

    def finding_facts(self, finding: Finding) -> Iterator[tuple[str, str]]:
        """So that whoever closes it does not take the end of the alarms for a recovery."""
        sources = [] if finding.closed_at else finding.sources
        for check in Check.enabled_for(finding.version) if sources else ():
            if check.alarm_source in sources and check.unrecovered:
                yield f"{check} now" if len(sources) > 1 else "The check now", f"Inconclusive. {check.spell}."


class WorkingMonitoring(Gate):
    key, title = "monitoring", "Working monitoring"

    def obstacles(self, version: Version) -> Iterator[Obstacle]:
        checks, link = Check.enabled_for(version), version.url("monitoring:tab")
        batches = Dataset.in_use(version).filter(kind=Dataset.Kind.BATCH)
        fitted_on = Dataset.objects.filter(version=version, kind__in=[Dataset.Kind.REFERENCE, Dataset.Kind.TRAINING])
        typed_in = [check for check in checks if check.is_typed_in]
        if not checks:
            yield Obstacle("checks", "No check is enabled.", link)
        elif checks != typed_in and not batches.exclude(table__in=fitted_on.values("table")).exists():
            text = (
                "The checks have not judged a batch yet. Send predictions for cases that are in neither the reference "
                "nor the training data: a period that you kept back, or a trial run beside present practice."
            )
            yield Obstacle("batch", text, link)
            checks = typed_in
        yield from source_obstacles(version)
        if _waits_for_delay(version):
            text = "Nobody has stated or confirmed how many days an outcome takes to be known."
            yield Obstacle("delay", text, version.url("monitoring:delay"))
        for check in checks:
            if check.health_now not in ACCEPTABLE:
                text = f"“{check}” stands at “{check.health_now.label.lower()}”. {check.waiting_for}".strip()
                yield Obstacle(f"check:{check.pk}:{check.health_now}", text, check.get_absolute_url())
        for check in Check.objects.filter(version=version, enabled=False):
            if open_findings_with(check.alarm_source) or links_watched_by(check):
                text = f"“{check}” is switched off, although it has an open finding or is in the control plan."
                yield Obstacle(f"check:{check.pk}:off", text, check.get_absolute_url())

    def remarks(self, version: Version) -> Iterator[str]:
        for check, latest in checks_with_latest_run(version):
            if latest and check.enabled and check.health_now == Health.INCONCLUSIVE:
                yield _inconclusive(check, latest)
            elif latest and check.enabled and latest.later_periods:
                yield f"“{check}” stands on {latest.period_in_a_sentence}. {latest.later_periods}"
        yield from (gap.text for gap in not_checked(version) if not gap.is_partial)

    def unchecked(self, version: Version) -> list[str]:
        return [gap.text for gap in not_checked(version) if gap.is_partial]


class Data(Section):
    label = "Data"
    url_name = "monitoring:data"

    def steps(self, version: Version) -> Iterator[Step]:
        return source_steps(version)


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
