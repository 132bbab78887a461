"""The API names a model by its key and a version as KEY/NUMBER, so that scripts need no ids."""

import re
from functools import cached_property
from typing import Any, ClassVar

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from registry.models import PredictiveModel, Version
from tenure_core.access import restrict
from tenure_core.quoting import Words, having_read, words_quoted_in

VERSION_NAME = "KEY/NUMBER, or KEY alone for the newest version."


@extend_schema_field({"type": "string", "description": "A model's key."})
class ModelField(serializers.SlugRelatedField):
    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="key", **options)

    def get_queryset(self) -> QuerySet[PredictiveModel]:
        return restrict(PredictiveModel.objects.all(), self.context["request"].user)


@extend_schema_field({"type": "string", "description": VERSION_NAME})
class VersionField(serializers.RelatedField):
    def get_queryset(self) -> QuerySet[Version]:
        return restrict(Version.objects.all(), self.context["request"].user)

    def to_representation(self, version: Any) -> str:
        return f"{version.model.key}/{version.number}"

    def to_internal_value(self, data: Any) -> Version:
        if version := find_version(self.get_queryset(), str(data)):
            return version
        raise serializers.ValidationError("There is no such version. Give KEY/NUMBER, or KEY for the newest.")


class OneVersionSerializer(serializers.Serializer):
    version = VersionField()


def find_version(versions: QuerySet[Version], name: str) -> Version | None:
    match = re.fullmatch(r"([\w-]+)(?:/(\d{1,9}))?", name)
    if match is None:
        return None
    versions = versions.filter(model__key=match[1])
    return (versions.filter(number=match[2]) if match[2] else versions).first()


def change_reason() -> serializers.CharField:
    return serializers.CharField(write_only=True, required=False, help_text="Why it is changed, for the history.")


# Answers with the whole text where a column leaves words to another record. A docstring would go into the API's schema.
class ReadThrough(serializers.Serializer):
    # The attribute that gives it, by the name of each field.
    read_through: ClassVar[dict[str, str]] = {}

    @cached_property
    def quoted_in_list(self) -> Words:
        rows: Any = self.parent.instance if self.parent else ()
        return words_quoted_in([getattr(row, name) for row in rows for name in self.read_through])

    def to_representation(self, record: Any) -> dict[str, Any]:
        with having_read(self.quoted_in_list):
            whole = {name: getattr(record, attribute) for name, attribute in self.read_through.items()}
        return super().to_representation(record) | whole
