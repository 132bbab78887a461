from typing import Any, cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from tenure_core.access import colleagues, restrict, teams_where
from tenure_core.ledger.history import struck_note
from tenure_core.models import Governed, Signature, Team, User


@extend_schema_field(str)
class PersonField(serializers.SlugRelatedField):
    """A person, by username."""

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="username", **options)

    def get_queryset(self) -> QuerySet[User]:
        return colleagues(self.context["request"].user)


@extend_schema_field(str)
class TeamField(serializers.SlugRelatedField):
    """A team, by name."""

    def __init__(self, **options: Any) -> None:
        super().__init__(slug_field="name", **options)

    def get_queryset(self) -> QuerySet[Team]:
        return teams_where(self.context["request"].user, "view")


class VisibleRecordField(serializers.PrimaryKeyRelatedField):
    """A record that the caller may not see is refused like one that does not exist."""

    def get_queryset(self) -> QuerySet[Any]:
        return restrict(cast(QuerySet[Any], super().get_queryset()), self.context["request"].user)


def password_field(help_text: str = "Yours, given again in a signed-in session. A token cannot sign.") -> Any:
    """Someone who signs in through OpenID Connect has none, and signs after a fresh login."""
    return serializers.CharField(
        write_only=True, allow_blank=True, default="", trim_whitespace=False, help_text=help_text
    )


class SignatureSerializer(serializers.ModelSerializer):
    signed_at = serializers.DateTimeField(source="created_at")

    class Meta:
        model = Signature
        fields = ["signer_name", "signed_at", "meaning", "self_approved", "content_digest"]


class RecordSerializer(serializers.ModelSerializer):
    """Parses a request for a service, which does the validating and saving.

    A record's `editable_fields` can be written, and `Meta.given_once` when it is created. The rest is read-only.
    """

    serializer_related_field = VisibleRecordField

    revision = serializers.IntegerField(
        required=False, help_text="Send back the one that you read, and a change made meanwhile gives 409."
    )

    struck = serializers.SerializerMethodField(help_text="Who struck words from it and when, if anyone did.")

    def get_struck(self, record: Any) -> str:
        return struck_note(record) if isinstance(record, Governed) else ""

    def get_field_names(self, declared_fields: Any, info: Any) -> list[str]:
        return [*super().get_field_names(declared_fields, info), "struck"]

    def build_relational_field(self, field_name: str, relation_info: Any) -> Any:
        if relation_info.related_model is User:
            return PersonField, {"allow_null": relation_info.model_field.null}
        return super().build_relational_field(field_name, relation_info)

    def get_extra_kwargs(self) -> dict[str, Any]:
        meta: Any = self.Meta
        writable = {*meta.model.editable_fields, *getattr(meta, "given_once", ())}
        return {name: {"read_only": True} for name in meta.fields if name not in writable} | super().get_extra_kwargs()

    def include_extra_kwargs(self, kwargs: Any, extra_kwargs: Any) -> Any:
        # A read-only choice can still be blank, and the OpenAPI document has to say so.
        blank = {"allow_blank": True} if kwargs.get("allow_blank") else {}
        return {**super().include_extra_kwargs(kwargs, extra_kwargs), **blank}

    def get_validators(self) -> list[Any]:
        return []

    def get_uniqueness_extra_kwargs(self, field_names: Any, declared_fields: Any, extra_kwargs: Any) -> Any:
        return extra_kwargs, {}


class SignedSerializer(RecordSerializer):
    signature = SignatureSerializer(read_only=True, allow_null=True)


class SignedAtOnceSerializer(SignedSerializer):
    """For a record that is signed as it is made."""

    password = password_field()


class SignSerializer(serializers.Serializer):
    password = password_field()


class ReasonSerializer(serializers.Serializer):
    reason = serializers.CharField()
