"""The inventory as a whole."""

from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.response import Response

from registry.api.fields import ModelField
from registry.history.as_of import PastInventory
from registry.importing.drafts import SAME_NAME
from registry.importing.services import inventory_importer
from registry.inventory.api import ModelSerializer, RatingSerializer
from tenure.spreadsheets import WRITERS
from tenure_core import clock
from tenure_core.api.actions import get, post
from tenure_core.api.serializers import PersonField, ReasonSerializer, TeamField
from tenure_core.api.viewsets import A_SPREADSHEET, IMPORTING, ActorViewSet
from tenure_core.importing.api import PreviewSerializer, RowSerializer, SheetSerializer, import_sheet

from .services import rate_models, reassign_models


class ModelImportSerializer(SheetSerializer):
    owner = serializers.CharField(required=False, help_text="A username, for rows with no owner or an unknown one.")
    team = serializers.CharField(required=False, help_text="For rows with no team or an unknown one.")
    add_teams = serializers.BooleanField(required=False, help_text="Add the teams that Tenure does not have.")
    same_name = serializers.ChoiceField(
        list(SAME_NAME), required=False, help_text="For a row without a key that is named like a registered model."
    )
    first_review = serializers.DateField(required=False, help_text="For models in service with no review in the file.")
    leave_out_extra = serializers.BooleanField(required=False, help_text="Make no custom fields of other columns.")


class ModelRowSerializer(RowSerializer):
    key = serializers.CharField()


class ModelPreviewSerializer(PreviewSerializer):
    rows = ModelRowSerializer(source="outcomes", many=True)


class ReassignmentSerializer(ReasonSerializer):
    models = serializers.ListField(child=ModelField())
    owner = PersonField(required=False)
    team = TeamField(required=False)
    with_findings = serializers.BooleanField(default=False, help_text="Move the former owners’ open findings too.")


class RatingsSerializer(RatingSerializer):
    models = serializers.ListField(child=ModelField())


class RatedSerializer(serializers.Serializer):
    tier = serializers.CharField()


class ReassignedSerializer(serializers.Serializer):
    models = serializers.IntegerField()
    findings = serializers.IntegerField()


class DaySerializer(serializers.Serializer):
    day = serializers.DateField(default=clock.today, help_text="Today, when absent.")


class PastExportSerializer(DaySerializer):
    kind = serializers.ChoiceField(list(WRITERS), default="csv")


class PastModelSerializer(ModelSerializer):
    class Meta(ModelSerializer.Meta):
        # The ledger does not hold health.
        fields = [name for name in ModelSerializer.Meta.fields if name != "health"]

    health: Any = None


class WholeInventory(ActorViewSet):
    serializer_class = PastModelSerializer

    @post(ModelImportSerializer, gives={200: ModelPreviewSerializer, 400: ModelPreviewSerializer}, **IMPORTING)
    def import_file(self) -> Response:
        """Import a CSV file or workbook. If any row has a problem, nothing is imported and the status is 400."""
        return import_sheet(inventory_importer(self.user), self.given(), ModelPreviewSerializer)

    @post(ReassignmentSerializer, gives=ReassignedSerializer, detail=False)
    def reassign(self) -> Response:
        """Give models to another owner or team, all or none."""
        models, findings = reassign_models(self.user, **self.given())
        return Response({"models": models, "findings": findings})

    @post(RatingsSerializer, gives=RatedSerializer, detail=False)
    def rate(self) -> Response:
        """Give models the same answers to the questions of risk, all or none."""
        given = self.given()
        rate_models(self.user, **given)
        return Response({"tier": given["models"][0].tier})

    @get(DaySerializer, gives=PastModelSerializer(many=True), detail=False)
    def as_of(self) -> Response:
        """The models as the ledger had them at the end of a day."""
        return self.page_of(PastInventory(self.user, self.asked()["day"]).models())

    @get(PastExportSerializer, gives=A_SPREADSHEET, detail=False)
    def export(self) -> HttpResponse:
        """The same as a spreadsheet."""
        asked = self.asked()
        return PastInventory(self.user, asked["day"]).export().download(f"models-as-of-{asked['day']}", asked["kind"])


ROUTES = {"inventory": WholeInventory}
