"""When an audit falls due again, and which ones wait for a validator."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date

from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from registry.hooks import DueItem, Errand
from registry.models import PredictiveModel, Stage, Tier, TierPolicy, Version
from registry.remembered import lineages
from registry.services.schedule import months_after
from registry.waiting import signable
from tenure_core.models import User

from .models import Answer, Audit

MONTHS_TO_FIRST_REPEAT = 12


def repeat_audits(models: QuerySet[PredictiveModel], until: date) -> Iterator[DueItem]:
    """A year after the first signed audit, and then at the tier's interval. An inherited audit counts."""
    in_service = Version.objects.filter(
        pk__in=models.values("leading_version"), stage__in=(Stage.LIVE, Stage.SUSPENDED)
    )
    signed = defaultdict(list)
    audits = Audit.objects.filter(version__model__in=models).exclude(signature=None)
    for version_id, signed_at, checklist in audits.values_list("version", "signature__created_at", "checklist_id"):
        signed[version_id].append((signed_at, checklist))
    intervals = {tier: TierPolicy.of(tier).review_months for tier in ("", *Tier.values)}
    lineage = lineages(in_service)
    for version in in_service.filter(model__in=audits.values("version__model")).select_related("model__owner"):
        model, history = version.model, sorted(audit for pk in lineage.get(version.pk, ()) for audit in signed[pk])
        if not history:
            continue
        *earlier, (signed_at, checklist) = history
        is_first = all(other != checklist for _, other in earlier)
        months = min(MONTHS_TO_FIRST_REPEAT, intervals[model.tier]) if is_first else intervals[model.tier]
        if (due_on := months_after(timezone.localdate(signed_at), months)) <= until:
            link = version.url("audits:tab")
            yield DueItem(f"audit:{model.pk}", "Repeat audit", due_on, model, model.owner, link, kind="Audit")


def unsigned_audits(models: QuerySet[PredictiveModel], user: User) -> Iterator[Errand]:
    drafts = Audit.objects.filter(version__model__in=signable(models, user, "validate"), signature=None)
    unanswered = Exists(Answer.objects.filter(audit=OuterRef("pk"), answer=""))
    in_use = drafts.exclude(version__stage=Stage.RETIRED).annotate(unanswered=unanswered)
    for audit in in_use.select_related("version__model"):
        version, is_ready = audit.version, audit.conclusion.strip() and not audit.unanswered
        verb, link = ("Sign", "audits:sign") if is_ready else ("Finish", "audits:audit")
        what = f"{verb} the audit of version {version.number}"
        yield Errand(what, version.model, reverse(link, args=[audit.pk]), audit.created_at)
