"""A filter with little to choose from is hidden, but still applies: exports and bulk changes rely on it."""

from typing import Any

from django.contrib import admin
from django.db.models import Q, QuerySet
from django.http import HttpRequest

# A label and a condition, by the value in the address.
Conditions = dict[str, tuple[str, Q]]


class VisibleChoices(admin.RelatedOnlyFieldListFilter):
    """Django's default would list every team or person, also those behind models that the user may not see."""

    def has_output(self) -> bool:
        return bool(self.used_parameters) or super().has_output()


class ConditionFilter(admin.SimpleListFilter):
    def conditions(self) -> Conditions:
        raise NotImplementedError

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(value, label) for value, (label, _) in self.conditions().items()]

    def has_output(self) -> bool:
        return bool(self.used_parameters) or super().has_output()

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        value = self.value()
        conditions = self.conditions()
        if value is not None and value in conditions:
            return queryset.filter(conditions[value][1])
        return queryset.none() if value else queryset
