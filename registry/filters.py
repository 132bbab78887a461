"""The filters beside the lists of models and findings."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.http import HttpRequest

from tenure_core import clock
from tenure_core.admin.filters import ConditionFilter, Conditions

from .inventory.queries import LACKS_APPROVAL, OWNER_HAS_LEFT, tagged
from .models import Health, Tier
from .models.health import TROUBLE


class HealthFilter(ConditionFilter):
    title = parameter_name = "health"

    def conditions(self) -> Conditions:
        return {value: (str(label), Q(health=value)) for value, label in Health.choices}


class TierFilter(ConditionFilter):
    title, parameter_name = "risk tier", "tier__exact"

    def conditions(self) -> Conditions:
        return {value: (str(label), Q(tier=value)) for value, label in [*Tier.choices, ("", "Not rated")]}


class AttentionFilter(ConditionFilter):
    title, parameter_name = "what needs attention", "attention"

    def conditions(self) -> Conditions:
        return {
            "review_overdue": ("Review overdue", Q(next_review_on__lt=clock.today())),
            "unhealthy": ("Failing or stale", Q(health__in=TROUBLE)),
            "trouble_upstream": ("Trouble upstream", Q(trouble_upstream=True)),
            "no_approval": ("Live without approval", LACKS_APPROVAL),
            "owner_left": ("Owner has left", OWNER_HAS_LEFT),
        }


class TagFilter(ConditionFilter):
    title = parameter_name = "tag"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        listed = (
            model_admin.get_queryset(request)
            .filter(voided_at=None)
            .exclude(tags="")
            .order_by()
            .values_list("tags", flat=True)
            .distinct()
        )
        tags = {tag.casefold(): tag for text in listed for tag in text.split(", ")}
        return [(tag, tag) for _, tag in sorted(tags.items())]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return tagged(queryset, tag) if (tag := self.value()) else queryset


class VoidFilter(ConditionFilter):
    title, parameter_name = "void registrations", "void"

    def conditions(self) -> Conditions:
        return {"also": ("Show them too", Q()), "only": ("Show only them", Q(voided_at__isnull=False))}

    def choices(self, changelist: Any) -> Iterator[Any]:
        unfiltered, *others = super().choices(changelist)
        yield from [unfiltered | {"display": "Hide them"}, *others]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return super().queryset(request, queryset) if self.value() else queryset.filter(voided_at=None)


class StatusFilter(ConditionFilter):
    title = parameter_name = "status"

    def conditions(self) -> Conditions:
        today, is_open = clock.today(), Q(closed_at=None)
        accepted = Q(accepted_until__gte=today)
        return {
            "open": ("Not closed", is_open),
            "unanswered": ("Not yet answered", is_open & Q(answered_on=None) & ~accepted),
            "overdue": ("Overdue", is_open & Q(due_on__lt=today) & ~accepted),
            "accepted": ("Risk accepted", is_open & accepted),
            "closed": ("Closed", ~is_open),
        }


class IncidentFilter(ConditionFilter):
    title = parameter_name = "incident"

    def conditions(self) -> Conditions:
        return {
            "yes": ("Incidents", Q(report_by__isnull=False)),
            "unreported": ("Incidents not yet reported", Q(report_by__isnull=False, reported_on=None)),
            "no": ("Other findings", Q(report_by=None)),
        }
