"""What a version's checks leave unjudged, for its Monitoring tab, its gate, its reviews and its dossier."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import OuterRef, Subquery

from registry.models import Version
from tenure.checks.catalogue import has_predictions, left_out, proposed_checks
from tenure.checks.fairness import Fairness
from tenure.formats import listed
from tenure.schema import Schema

from .models import JUDGED, Check, Feed, Run


class Gap(NamedTuple):
    key: str
    text: str
    link: str
    # Part of a check's work, as nearly every check leaves some, and not a whole subject.
    is_partial: bool = False


def checks_with_latest_run(version: Version) -> list[tuple[Check, Run | None]]:
    latest = Run.objects.filter(of_check=OuterRef("pk"), state=Run.State.CURRENT).values("pk")[:1]
    checks = list(Check.objects.filter(version=version).annotate(latest_id=Subquery(latest)).order_by("-enabled", "pk"))
    runs = Run.objects.in_bulk([check.latest_id for check in checks if check.latest_id])
    return [(check, runs.get(check.latest_id)) for check in checks]


def not_checked(version: Version) -> list[Gap]:
    """The gravest first. Empty for a version with no checks, of which everything says so already."""
    rows = checks_with_latest_run(version)
    if not rows:
        return []
    checks, feed, tab = [check for check, _ in rows], Feed.of(version), version.url("monitoring:tab")
    gaps = [Gap("outcomes", text, tab) for text in _outcomes(feed.schema if feed else None, checks)]
    if feed:
        unsuited = (each for each in left_out(feed.schema) if each.key != "outcomes")
        gaps += [Gap(f"unsuited:{each.key}", each.reason, version.url("monitoring:data")) for each in unsuited]
        gaps += _defaults(feed.schema, checks, tab)
    for check, run in rows:
        if check.enabled and run and (reasons := _left_out_of(run)):
            gaps.append(Gap(f"part:{check.kind}", f"{check}: {' '.join(reasons)}", run.get_absolute_url(), True))
    return gaps


def _left_out_of(run: Run) -> list[str]:
    try:
        return [each.reason for each in run.result.unchecked]
    except FileNotFoundError:
        return ["Its latest result is missing from the store, so what it left out is not known."]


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


def _defaults(schema: Schema, checks: list[Check], tab: str) -> Iterator[Gap]:
    protected = [column.name for column in schema.having("protected")]
    if protected and not any(check.enabled and check.kind == Fairness.key for check in checks):
        yield Gap("protected", f"No fairness check watches {listed(protected, len(protected))}.", tab)
    absent = []
    for key, title in {each.key: each.title for each in proposed_checks(schema)}.items():
        alike = [check for check in checks if check.kind == key]
        if not alike:
            absent.append(title.lower())
        elif not any(check.enabled for check in alike):
            yield Gap(f"off:{key}", f"The check “{alike[0]}” is switched off.", alike[0].get_absolute_url())
    if absent:
        yield Gap("absent", f"These proposed checks are not set up: {listed(absent, len(absent))}.", tab)
