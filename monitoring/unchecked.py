"""What a version's checks leave unjudged, for its Monitoring tab, its gate, its reviews and its dossier."""

from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

from registry.models import Version
from tenure.checks.catalogue import has_predictions, left_out, proposed_checks
from tenure.checks.fairness import Fairness
from tenure.formats import listed
from tenure.results import Unchecked
from tenure.schema import Schema
from tenure_core import clock

from .delay import consequence_for
from .models import JUDGED, Check, Dataset, Feed, Run
from .services.health import health_runs

# What nearly every model leaves out. It goes last and on one line, so that it buries nothing.
ROUTINE = {("drift", "ids"), ("quality", "timeliness"), ("quality", "accuracy")}
# How long a pass by an earlier method is remarked on.
RECENT = timedelta(days=366)


class CoverageGap(NamedTuple):
    key: str
    text: str
    link: str
    # Part of a check's work, as nearly every check leaves some, and not a whole subject.
    is_partial: bool = False
    is_routine: bool = False


def checks_with_latest_run(version: Version) -> list[tuple[Check, Run | None]]:
    """With the run that sets each one's health."""
    checks = list(Check.objects.filter(version=version).select_related("version").order_by("-enabled", "pk"))
    runs = health_runs(checks)
    return [(check, runs.get(check.pk)) for check in checks]


def not_checked(version: Version) -> list[CoverageGap]:
    """The gravest first. Empty for a version with no checks, of which everything says so already."""
    rows = checks_with_latest_run(version)
    if not rows:
        return []
    checks = [check for check, _ in rows]
    feed = Feed.of(version)
    tab = version.url("monitoring:tab")
    gaps = [CoverageGap("outcomes", text, tab) for text in _outcomes(feed.schema if feed else None, checks)]
    if feed and feed.awaits_delay:
        gaps.append(CoverageGap("delay", consequence_for(feed), version.url("monitoring:data")))
    if feed:
        unsuited = (each for each in left_out(feed.schema) if each.key != "outcomes")
        gaps += [CoverageGap(f"unsuited:{each.key}", each.reason, version.url("monitoring:data")) for each in unsuited]
        gaps += _defaults(feed.schema, checks, tab)
        gaps += _doubtful_outcomes(version)
    gaps += _earlier_methods(checks, tab)
    return [*gaps, *_parts([(check, run) for check, run in rows if check.enabled and run], tab)]


def _parts(rows: list[tuple[Check, Run]], tab: str) -> Iterator[CoverageGap]:
    """Those of the checks on outcomes first."""
    routine = []
    for check, run in sorted(rows, key=lambda row: not row[0].judges_outcomes):
        left = _left_out_of(run)
        routine += [each.reason for each in left if (check.kind, each.key) in ROUTINE]
        if reasons := [each.reason for each in left if (check.kind, each.key) not in ROUTINE]:
            text = f"{check}: {' '.join(reasons)}"
            yield CoverageGap(f"part:{check.kind}", text, run.get_absolute_url(), is_partial=True)
    if routine:
        text = f"Of the data: {' '.join(dict.fromkeys(routine))}"
        yield CoverageGap("routine", text, tab, is_partial=True, is_routine=True)


def _left_out_of(run: Run) -> list[Unchecked]:
    try:
        return run.result.unchecked
    except FileNotFoundError:
        reason = "Its latest result is missing from the store, so what it left out is not known."
        return [Unchecked(key="lost", reason=reason)]


def _doubtful_outcomes(version: Version) -> Iterator[CoverageGap]:
    if newest := Dataset.in_doubt(version.pk).filter(erased_at=None).first():
        text = (
            f"Some ids were scored more than once, and {newest} changed the outcome of each scoring. If each has an "
            "outcome of its own, withdraw such files, and send them again with the cases’ times or period."
        )
        yield CoverageGap("shared_outcomes", text, version.url("monitoring:data"))


def _earlier_methods(checks: list[Check], tab: str) -> Iterator[CoverageGap]:
    """A new method judges only the newest period again, so the passes before it stay green."""
    judging = {check.pk: check for check in checks if check.enabled and check.judges_outcomes}
    passes = Run.objects.filter(
        of_check__in=list(judging), state=Run.State.CURRENT, verdict="pass", created_at__gte=clock.now() - RECENT
    )
    dated = [
        (judging[pk].name, label)
        for pk, method_version, label in passes.values_list("of_check", "method_version", "period_label")
        if method_version < judging[pk].method.method_version
    ]
    if dated:
        names = sorted({f"“{name}”" for name, _ in dated})
        text = (
            f"An earlier method gave the passes of {listed(names, len(names))} up to {dated[0][1]}, and they may not "
            "hold today. To judge those periods again, add the check anew."
        )
        yield CoverageGap("earlier_method", text, tab, is_partial=True)


def _outcomes(schema: Schema | None, checks: list[Check]) -> Iterator[str]:
    judging = [check for check in checks if check.enabled and check.judges_outcomes]
    if judging:
        if not Run.objects.filter(of_check__in=judging, state=Run.State.CURRENT, verdict__in=JUDGED).exists():
            yield "No outcomes have been judged yet, so nothing shows whether the predictions are right."
    elif schema is None:
        yield "Tenure is sent no data, so nothing but the typed-in values is judged."
    elif not has_predictions(schema):
        yield "The data hold no predictions, so the checks say nothing of how well the model predicts."
    else:
        cause = "no enabled check reads them" if schema.named("target") else "no column is named as the outcome"
        yield f"Outcomes are not judged, because {cause}. So the version cannot read Pass."


def _defaults(schema: Schema, checks: list[Check], tab: str) -> Iterator[CoverageGap]:
    protected = [column.name for column in schema.having("protected")]
    if protected and not any(check.enabled and check.kind == Fairness.key for check in checks):
        yield CoverageGap("protected", f"No fairness check watches {listed(protected, len(protected))}.", tab)
    absent = []
    for key, title in {each.key: each.title for each in proposed_checks(schema)}.items():
        alike = [check for check in checks if check.kind == key]
        if not alike:
            absent.append(title.lower())
        elif not any(check.enabled for check in alike):
            yield CoverageGap(f"off:{key}", f"The check “{alike[0]}” is switched off.", alike[0].get_absolute_url())
    if absent:
        yield CoverageGap("absent", f"These proposed checks are not set up: {listed(absent, len(absent))}.", tab)
