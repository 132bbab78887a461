"""What every import takes and answers over the API."""

from typing import Any

from rest_framework import serializers

from tenure.formats import counted
from tenure_core.api.errors import RefusedWithReport

from .preview import ImportPreview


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


def refuse_with_preview(preview: ImportPreview[Any], shape: type[PreviewSerializer]) -> None:
    if problems := preview.all_problems:
        detail = f"Nothing is imported. {counted(len(problems), 'problem')}, first: {problems[0]}"
        raise RefusedWithReport(detail, shape(preview).data)
