"""Where each model stands, worked out in the query so that a long inventory can be sorted and filtered."""

from typing import Any

from django.db.models import Case, Count, OuterRef, QuerySet, Subquery, Value, When
from django.db.models.functions import Coalesce

from .models import Finding, Health, PredictiveModel, Stage
from .models.health import health_now

STOPPED = "stopped"


def with_standing(models: QuerySet[PredictiveModel]) -> QuerySet[Any]:
    findings = Finding.objects.filter(version__model=OuterRef("pk"), closed_at=None).order_by()
    count = findings.values("version__model").annotate(count=Count("pk")).values("count")
    ranks = [When(health=health, then=rank) for rank, health in enumerate(Health.values)]
    return (
        models.select_related("leading_version", "owner", "team")
        .annotate(
            health=Case(
                When(leading_version__stage=Stage.RETIRED, then=Value(STOPPED)), default=health_now("leading_version__")
            ),
            open_findings=Coalesce(Subquery(count), 0),
        )
        .alias(health_rank=Case(*ranks, default=len(ranks)))
    )
