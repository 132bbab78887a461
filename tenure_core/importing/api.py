"""What every import takes and answers over the API."""

from typing import Any

from rest_framework import serializers
from rest_framework.response import Response

from tenure.formats import counted
from tenure_core import uploads
from tenure_core.api.errors import RefusedWithReport

from .importer import Importer


def _texts(help_text: str = "", **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text, **options)


class SheetSerializer(serializers.Serializer):
    file = serializers.FileField()
    map = _texts("Each is FIELD=HEADER.", default=list)
    value = _texts("Each is FIELD:TEXT=MEANING.", default=list)
    leave_out = _texts("Headers of columns to ignore.", default=list)
    first = serializers.ChoiceField(["day", "month"], default=None, help_text="In dates, if none shows the order.")
    dry_run = serializers.BooleanField(required=False)


class RowSerializer(serializers.Serializer):
    place = serializers.CharField()
    name = serializers.CharField(source="label")
    action = serializers.ChoiceField(["add", "change", "unchanged"])
    details = _texts()
    notes = _texts()
    problems = _texts()


class MeaningSerializer(serializers.Serializer):
    field = serializers.CharField()
    text = serializers.CharField()
    meaning = serializers.CharField(source="answer")
    rows = serializers.IntegerField()


class PreviewSerializer(serializers.Serializer):
    counts = serializers.DictField(child=serializers.IntegerField())
    problems = _texts(source="all_problems")
    notes = _texts()
    columns = serializers.DictField(child=serializers.CharField(), source="columns.fields")
    values = MeaningSerializer(source="questions", many=True)
    rows = RowSerializer(source="outcomes", many=True)


def import_sheet(importer: Importer[Any], given: dict[str, Any], shape: type[PreviewSerializer]) -> Response:
    dry_run = given.pop("dry_run", False)
    preview = importer.plan_typed(uploads.received(given.pop("file")), **given)
    if problems := preview.all_problems:
        detail = f"Nothing is imported. {counted(len(problems), 'problem')}, first: {problems[0]}"
        raise RefusedWithReport(detail, shape(preview).data)
    if not dry_run:
        importer.carry_out(preview)
    return Response(shape(preview).data)
