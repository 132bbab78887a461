from typing import Any

import django_filters
from django.db import models
from django_filters.rest_framework import DjangoFilterBackend
from django_filters.utils import get_model_field


class RecordFilters(DjangoFilterBackend):
    """Filters a list by `model=KEY`, and by the exact value of each field in the view's `filter_by`."""

    def get_filterset_class(self, view: Any, queryset: Any = None) -> type[django_filters.FilterSet]:
        record_type = queryset.model
        key_lookup = f"{record_type.subject_path}__key".removeprefix("__")
        filters: dict[str, Any] = {"model": django_filters.CharFilter(key_lookup, label="A model's key")}
        for entry in view.filter_by:
            parameter, lookup = entry.split("=")[0], entry.split("=")[-1]
            field = get_model_field(record_type, lookup)
            if isinstance(field, models.ForeignKey):
                # By bare id: the stock filter would tell a hidden record from one that does not exist.
                filters[parameter] = django_filters.NumberFilter(f"{lookup}_id")
            else:
                filters[parameter] = self.filterset_base.filter_for_field(field, lookup)
        meta = type("Meta", (), {"model": record_type, "fields": []})
        return type("Filters", (self.filterset_base,), {**filters, "Meta": meta})
