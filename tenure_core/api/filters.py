from collections.abc import Callable
from datetime import UTC, datetime
from functools import reduce
from operator import or_
from typing import Any

import django_filters
from django import forms
from django.db import models
from django.db.models import Q, QuerySet
from django.utils.text import smart_split
from django_filters.rest_framework import DjangoFilterBackend
from django_filters.utils import get_model_field
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request

from tenure_core.admin.filters import ConditionFilter

from .parsing import refuse_unknown

Narrowing = Callable[[QuerySet[Any], Any], QuerySet[Any]]
# What each kind of list takes beside its filters.
OTHER_PARAMETERS = {"list": ("page", "page_size"), "export": ("kind",)}


@extend_schema_field(int)
class WholeNumberFilter(django_filters.Filter):
    field_class = forms.IntegerField


class YesOrNoField(forms.Field):
    """The stock field reads a word that it does not know as no filter at all."""

    def to_python(self, value: Any) -> bool | None:
        if value in self.empty_values:
            return None
        try:
            return serializers.BooleanField().to_internal_value(value)
        except serializers.ValidationError:
            raise forms.ValidationError("Give true or false.") from None


@extend_schema_field(bool)
class YesOrNoFilter(django_filters.Filter):
    field_class = YesOrNoField


class MomentField(forms.Field):
    def to_python(self, value: Any) -> datetime | None:
        """In UTC, because PostgreSQL refuses some offsets that ISO 8601 allows."""
        try:
            return serializers.DateTimeField().to_internal_value(value).astimezone(UTC) if value else None
        except (serializers.ValidationError, OverflowError):
            raise forms.ValidationError("Give a time such as 2026-03-02T09:00:00Z.") from None


@extend_schema_field(datetime)
class MomentFilter(django_filters.Filter):
    field_class = MomentField


class RecordFilters(DjangoFilterBackend):
    """Filters a list by model and time of creation, by the view's `filter_by` and by its `more_filters`."""

    def filter_queryset(self, request: Request, queryset: Any, view: Any) -> Any:
        if view.detail:
            return queryset
        if view.action in OTHER_PARAMETERS:
            known = self.get_filterset_class(view, queryset).base_filters
            refuse_unknown(request.query_params, [*known, *OTHER_PARAMETERS[view.action]])
        return super().filter_queryset(request, queryset, view)

    def common_filters(self, record_type: Any) -> dict[str, django_filters.Filter]:
        filters: dict[str, django_filters.Filter] = {
            "created_after": MomentFilter("created_at", "gte", label="Made at or after this time"),
            "created_before": MomentFilter("created_at", "lt", label="Made before this time"),
        }
        if record_type.subject_path is not None:
            key_lookup = f"{record_type.subject_path}__key".removeprefix("__")
            filters["model"] = django_filters.CharFilter(key_lookup, label="A model’s key")
        return filters

    def get_filterset_class(self, view: Any, queryset: Any = None) -> type[django_filters.FilterSet]:
        record_type = queryset.model
        filters = self.common_filters(record_type)
        for entry in view.filter_by:
            parameter = entry.split("=")[0]
            lookup = entry.split("=")[-1]
            field = get_model_field(record_type, lookup)
            if isinstance(field, models.ForeignKey):
                # By bare id: the stock filter would tell a hidden record from one that does not exist.
                filters[parameter] = WholeNumberFilter(f"{lookup}__pk")
            elif isinstance(field, models.BooleanField):
                filters[parameter] = YesOrNoFilter(lookup)
            elif isinstance(field, models.IntegerField):
                filters[parameter] = WholeNumberFilter(lookup)
            else:
                filters[parameter] = self.filterset_base.filter_for_field(field, lookup)
        meta = type("Meta", (), {"model": record_type, "fields": []})
        return type("Filters", (self.filterset_base,), {**filters, **view.more_filters(), "Meta": meta})


def by_text(narrow: Narrowing, label: str) -> django_filters.Filter:
    text_filter = django_filters.CharFilter(method=lambda records, _, text: narrow(records, text), label=label)
    return extend_schema_field(str)(text_filter)


def by_words(*lookups: str) -> django_filters.Filter:
    def narrow(records: QuerySet[Any], text: str) -> QuerySet[Any]:
        for word in smart_split(text):
            records = records.filter(reduce(or_, (Q(**{f"{each}__icontains": word.strip('"')}) for each in lookups)))
        return records

    return by_text(narrow, "Words, or phrases in quotation marks, that must all occur")


def by_choice(choices: dict[str, str], narrow: Narrowing) -> django_filters.Filter:
    choice_filter = django_filters.ChoiceFilter(
        choices=list(choices.items()), method=lambda records, _, choice: narrow(records, choice)
    )
    return extend_schema_field({"type": "string", "enum": list(choices)})(choice_filter)


def by_condition(beside_the_list: type[ConditionFilter]) -> django_filters.Filter:
    """The same filter that the admin's list has."""
    nothing: Any = None
    conditions = beside_the_list(nothing, {}, nothing, nothing).conditions()
    labels = {value: label for value, (label, _) in conditions.items()}
    return by_choice(labels, lambda records, choice: records.filter(conditions[choice][1]))


def in_order(**lookups: str) -> django_filters.Filter:
    """`order=name`, or `order=-name` for the reverse. Ties keep one order, so that no row is on two pages."""
    orders = {sign + name: sign + lookup for name, lookup in lookups.items() for sign in ("", "-")}
    return by_choice({name: name for name in orders}, lambda records, name: records.order_by(orders[name], "pk"))
