"""Telling people what has changed: once for each cause, and nothing of a healthy model."""

from collections.abc import Sequence
from typing import NamedTuple

from monitoring.models import Check, Run
from monitoring.models.checks import PASS_LASTS
from monitoring.overturned import overturned_among
from registry.models import Health, RetrainingTask, Version
from registry.work.recipients import overseers, responsible_for
from tenure.formats import listed
from tenure_core.notices import notify

from .alarms import Alarms
from .changes import CheckChange
from .health import CheckHealth

NEWS = {
    Health.PASS: "passes again",
    Health.INCONCLUSIVE: "is inconclusive",
    Health.WARN: "warns",
    Health.ERROR: "could not run",
    Health.FAIL: "fails",
}


class CheckNews(NamedTuple):
    check: Check
    run: Run
    words: str


def tell(
    version: Version,
    healths: Sequence[CheckHealth],
    changes: Sequence[CheckChange],
    alarms: Alarms,
    voided: Sequence[RetrainingTask],
) -> None:
    changed = {change.check.pk for change in changes if change.runs}
    moved = [(check, run) for check, run, _ in healths if run and check.enabled and check.pk in changed]
    explained = _tell_of_overturned(version, {pk for change in changes for pk in change.runs}, voided)
    news = [each for check, run in moved if (each := _news(check, run, alarms, check in explained))]
    if news:
        _tell_of_health(version, sorted(news, key=lambda each: Health.values.index(each.check.health)))
    _tell_of_silence(version, [check for check, _ in moved], [each.check for each in healths])


def _tell_of_overturned(version: Version, runs: set[int], voided: Sequence[RetrainingTask]) -> set[Check]:
    """Returns the checks whose failures were overturned."""
    model = version.model
    found = overturned_among(Run.objects.filter(pk__in=runs), voided)
    for each in found:
        by = "a corrected value" if isinstance(each.cause, Run) else "a later file"
        # The owner hears of a void task in any case.
        notify(
            {*overseers(model), *(responsible_for(model) if each.runs else ())},
            version,
            key=f"overturned:{each.cause.record_name}:{each.cause.pk}:{each.cause.revision}",
            title=f"{model}: {f'{by} overturned a failure' if each.runs else 'a retraining task became void'}",
            body=f"{version}. {each.text}",
            link=each.link,
        )
    return {run.of_check for each in found for run in each.runs}


def _news(check: Check, run: Run, alarms: Alarms, is_explained: bool) -> CheckNews | None:
    """Notes what the owner will then have heard. Of trouble that they did not hear of, they hear no end either."""
    health = Health(check.health)
    if health not in NEWS or health == check.told_health:
        return None
    is_told = is_explained and health in (Health.PASS, Health.INCONCLUSIVE)
    if health in (Health.FAIL, Health.ERROR):
        finding = alarms.finding_of(run)
        if finding is None or finding.closed_at or finding.source != check.alarm_source:
            return None
        is_told = finding.pk in alarms.news
    elif (health == Health.WARN and _has_known_cause(run, alarms)) or (
        health == Health.INCONCLUSIVE and check.told_health == Health.PASS
    ):
        return None
    Check.objects.filter(pk=check.pk).update(told_health=health)
    words = "is inconclusive, and not shown to have recovered" if check.unrecovered else NEWS[health]
    return None if is_told else CheckNews(check, run, words)


def _has_known_cause(warning: Run, alarms: Alarms) -> bool:
    """Whether it has that of a failure, or of a warning that was told earlier."""
    return any(
        each.verdict == "fail" or alarms.checks[each.of_check_id].told_health == Health.WARN
        for each in alarms.causes.sharing(warning, ("fail", "warn"))
    )


def _tell_of_health(version: Version, news: Sequence[CheckNews]) -> None:
    first = news[0]
    said = [f"{each.check}, {each.run.period_label}: {each.run.summary} {_advice(each.run)}".strip() for each in news]
    notify(
        responsible_for(version.model),
        first.check,
        key=f"run:{first.run.pk}:{first.check.concluded_through}",
        title=f"{version.model}: {listed([f'{each.check} {each.words}' for each in news])}",
        body="\n\n".join([f"{version}.", *said]),
        link=first.run.get_absolute_url() if len(news) == 1 else version.url("monitoring:tab"),
    )


def _advice(run: Run) -> str:
    return run.result.advice if run.metrics else ""


def _tell_of_silence(version: Version, moved: Sequence[Check], checks: Sequence[Check]) -> None:
    """Once for the version, however many checks wait for the same outcomes."""
    was_told = any(check.told_of_silence for check in checks if check.enabled and check.judges_outcomes)
    for check in (each for each in moved if each.judges_outcomes and not each.is_typed_in):
        first = _without_outcomes_since(check)
        if check.told_of_silence != bool(first):
            Check.objects.filter(pk=check.pk).update(told_of_silence=bool(first))
        if first and not was_told:
            was_told = True
            notify(
                responsible_for(version.model),
                check,
                key=f"silence:{first.pk}",
                title=f"{version.model}: outcomes are not arriving",
                body=f"{version} has no outcomes from {first.period_in_a_sentence} on, and they are overdue. Until "
                "they come, nothing shows whether its predictions are still right.",
                link=version.url("monitoring:upload"),
            )


def _without_outcomes_since(check: Check) -> Run | None:
    """The first of the newest periods with none, if they have gone on for long enough to end a pass."""
    runs = check.current_runs().exclude(verdict="error")
    before = runs.filter(rows_used__gt=0).first()
    empty = runs.filter(starts_at__gt=before.starts_at) if before else runs
    newest = list(empty[:2])
    first = empty.last() if len(newest) == 2 else None
    return first if first and newest[0].starts_at - (before or first).starts_at > PASS_LASTS else None
