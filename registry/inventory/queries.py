"""Where each model stands, worked out in the query so that a long inventory can be sorted and filtered."""

from collections.abc import Collection
from typing import Any
from urllib.parse import urlencode

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce, Concat
from django.urls import reverse
from django.utils.text import smart_split

from registry.models import Decision, Finding, Health, PredictiveModel, Stage, StageChange, Tier
from registry.models.health import health_now
from registry.models.inventory import NEED_SIGNATURE
from tenure_core.access import cannot

STOPPED = "stopped"
SEARCHED = ("name", "key", "purpose", "problem", "tags", "vendor", "developer", "owner__name", "team__name")
_OF_LEADING = Q(version=OuterRef("leading_version"), signature__isnull=False)
# `Version.lacks_approval` for a query of models.
LACKS_APPROVAL = Q(
    ~Exists(StageChange.objects.filter(_OF_LEADING, to_stage__in=NEED_SIGNATURE)),
    ~Exists(Decision.objects.filter(_OF_LEADING, approves=True)),
    leading_version__stage=Stage.LIVE,
    leading_version__approved_before_tenure=False,
)
OWNER_HAS_LEFT = cannot("edit", "owner", "team") & ~Q(leading_version__stage=Stage.RETIRED)


def models_in_use() -> QuerySet[PredictiveModel]:
    return PredictiveModel.objects.exclude(leading_version__stage=Stage.RETIRED)


def models_address(**filters: Any) -> str:
    address = reverse("admin:registry_predictivemodel_changelist")
    return f"{address}?{urlencode(filters, safe=',')}" if filters else address


def with_status(models: QuerySet[PredictiveModel]) -> QuerySet[Any]:
    findings = Finding.objects.filter(version__model=OuterRef("pk"), closed_at=None).order_by()
    count = findings.values("version__model").annotate(count=Count("pk")).values("count")
    ranks = [When(health=health, then=rank) for rank, health in enumerate(Health.values)]
    tiers = [When(tier=tier, then=rank) for rank, tier in enumerate(Tier.values)]
    return (
        models.select_related("leading_version", "owner", "team")
        .annotate(
            health=Case(
                When(leading_version__stage=Stage.RETIRED, then=Value(STOPPED)), default=health_now("leading_version__")
            ),
            open_findings=Coalesce(Subquery(count), 0),
        )
        .alias(health_rank=Case(*ranks, default=len(ranks)), tier_rank=Case(*tiers, default=len(tiers)))
    )


def with_trouble_upstream(models: QuerySet[Any], troubled: Collection[int]) -> QuerySet[Any]:
    """`troubled` comes from `dependencies.downstream_of_trouble`."""
    exposed = Q(pk__in=troubled) & ~Q(leading_version__stage=Stage.RETIRED)
    return models.annotate(trouble_upstream=Case(When(exposed, then=True), default=False))


def search(models: QuerySet[Any], query: str) -> QuerySet[Any]:
    """Each word, or phrase in quotation marks, must occur in a searched field or in a custom field's value."""
    terms = [term.strip('"') for term in smart_split(query)]
    if not terms:
        return models
    # Matched here because a database would search the custom fields' names too, and JSON's escapes.
    rows = models.order_by().values_list("pk", "custom", *SEARCHED)
    texts = {pk: "\n".join([*fields, *custom.values()]).casefold() for pk, custom, *fields in rows}
    return models.filter(pk__in=[pk for pk, text in texts.items() if all(term.casefold() in text for term in terms)])


def tagged(models: QuerySet[Any], tag: str) -> QuerySet[Any]:
    return models.alias(delimited=Concat(Value(", "), "tags", Value(", "))).filter(delimited__icontains=f", {tag}, ")
