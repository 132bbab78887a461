from typing import Any

from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from registry.api.fields import ModelField
from registry.models import Strike
from tenure_core.api.actions import post
from tenure_core.api.serializers import SignedSerializer
from tenure_core.api.viewsets import Creates, Signs

from . import facts, services
from .forms import LONGEST


class WordsSerializer(serializers.Serializer):
    words = serializers.CharField(max_length=LONGEST, write_only=True, help_text="One name to a line.")


class RecordKeySerializer(serializers.Serializer):
    record_type = serializers.CharField()
    record_id = serializers.IntegerField()


class ListedFileSerializer(serializers.Serializer):
    record_type = serializers.CharField(source="record_name")
    record_id = serializers.IntegerField(source="pk")
    title = serializers.SerializerMethodField()
    erased_at = serializers.DateTimeField(allow_null=True)

    def get_title(self, record: Any) -> str:
        return facts.file_title(record)


class StrikeSerializer(SignedSerializer, WordsSerializer):
    model = ModelField()
    records = serializers.SerializerMethodField(help_text="Those that lost words.")
    out_of_reach = serializers.SerializerMethodField(help_text="Where the words may still be, once it is signed.")
    files = serializers.SerializerMethodField(help_text="Uploads and dossiers that `erase` takes, once it is signed.")

    class Meta:
        model = Strike
        fields = ["id", "model", "words", "requested_by", "created_at", "declined", "signature"]
        fields += ["records", "out_of_reach", "files"]
        given_once = ("model", "words")

    @extend_schema_field(RecordKeySerializer(many=True))
    def get_records(self, strike: Strike) -> list[dict[str, Any]]:
        return [{"record_type": record_type, "record_id": pk} for record_type, pk in strike.records]

    def get_out_of_reach(self, strike: Strike) -> list[str]:
        return facts.out_of_reach(strike) if strike.signature else []

    @extend_schema_field(ListedFileSerializer(many=True))
    def get_files(self, strike: Strike) -> Any:
        return ListedFileSerializer(services.files_out_of_reach(strike) if strike.signature else [], many=True).data


class Strikes(Creates, Signs):
    """Requests to take a name out of a model's whole record. Nothing is struck until one is signed."""

    queryset = Strike.objects.select_related("model", "requested_by", "signature")
    serializer_class = StrikeSerializer
    sign_service = services.sign_strike

    def add(self, values: dict[str, Any]) -> Strike:
        return services.request_strike(self.user, values["model"], values["words"])

    @post()
    def decline(self, strike: Strike) -> Strike:
        return services.decline_strike(self.user, strike)

    @post(RecordKeySerializer)
    def erase(self, strike: Strike) -> Strike:
        """Erase one of the files that it lists."""
        services.erase_file(self.user, strike, **self.given())
        return self.get_object()


ROUTES = {"strikes": Strikes}
