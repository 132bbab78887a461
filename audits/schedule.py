"""When an audit falls due again."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from django.db.models import QuerySet

from registry.inventory.configuration import lineages
from registry.inventory.review_dates import months_after
from registry.models import PredictiveModel, Stage, Tier, TierPolicy, Version
from tenure_core import clock

from .models import Audit, AuditOutcome, ChecklistUse
from .status import outcomes_of

MONTHS_TO_ANNIVERSARY = 12


def repeat_dates(models: QuerySet[PredictiveModel]) -> Iterator[tuple[Version, dict[str, date]]]:
    """For each audited version in service, the day on which each checklist falls due. An inherited audit counts."""
    in_service = Version.objects.filter(
        pk__in=models.values("leading_version"), stage__in=(Stage.LIVE, Stage.SUSPENDED)
    )
    audits = Audit.objects.filter(version__model__in=models).exclude(signature=None)
    signed = defaultdict(list)
    outcomes = outcomes_of(audits)
    facts = audits.values_list("pk", "version", "signature__created_at", "checklist_id")
    for pk, version_id, signed_at, checklist in facts:
        # A failure does not put off the next audit.
        if outcomes.get(pk) != AuditOutcome.FAILED:
            signed[version_id].append((signed_at, checklist))
    intervals = {tier: TierPolicy.of(tier).review_months for tier in ("", *Tier.values)}
    audited = {"model__in": audits.values("version__model")}
    deployed = {pk: day for pk, day in Version.objects.filter(**audited).values_list("pk", "deployed_on") if day}
    lineage = lineages(in_service)
    uses = ChecklistUse.by_key().values()
    for version in in_service.filter(**audited).select_related("model__owner"):
        line = lineage.get(version.pk, ())
        days = defaultdict(list)
        history = sorted(audit for pk in line for audit in signed[pk])
        for signed_at, checklist in history:
            days[checklist].append(clock.day_of(signed_at))
        released = min((deployed[pk] for pk in line if pk in deployed), default=date.min)
        # An optional audit is a one-off, unless the model has no other.
        repeated = [use.key for use in uses if use.binds(version.model) and use.key in days]
        repeated = repeated or [checklist for _, checklist in history[-1:]]
        yield version, {key: _next_day(days[key], released, intervals[version.model.tier]) for key in repeated}


def _next_day(signed: list[date], released: date, months: int) -> date:
    """The first anniversary of release, or of a first audit that came after it, and from then on by policy."""
    if len(signed) == 1 or signed[-1] <= released:
        return months_after(max(signed[-1], released), min(MONTHS_TO_ANNIVERSARY, months))
    anniversary = months_after(max(signed[0], released), MONTHS_TO_ANNIVERSARY)
    by_policy = months_after(signed[-1], months)
    # A repeat soon after release cannot stand in for the one that looks back on a year of use.
    is_too_early = signed[-1] < months_after(anniversary, -MONTHS_TO_ANNIVERSARY // 4)
    return min(anniversary, by_policy) if is_too_early else by_policy
