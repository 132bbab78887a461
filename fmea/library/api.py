"""What all worksheets share. Everyone reads it, and administrators change it."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from fmea import library
from fmea.drills.api import fault_field
from fmea.models import LibraryEntry, Scale
from tenure.results import Part
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import Changes, Creates, Single

from . import services
from .traits import TRAITS


class LibraryEntrySerializer(RecordSerializer):
    applies_to = serializers.ListField(child=serializers.ChoiceField(list(TRAITS)), required=False)
    drill_fault = fault_field()

    class Meta:
        model = LibraryEntry
        fields = ["id", *model.editable_fields, "revision"]


class ScaleSerializer(RecordSerializer):
    title = serializers.CharField(source="__str__", read_only=True)
    steps = serializers.ListField(child=serializers.CharField(), help_text="What each rating means, from 1 upwards.")

    class Meta:
        model = Scale
        fields = ["key", "title", "steps", "revision"]


class FailureModeLibrary(Part):
    entries: list[library.LibraryMode]


class Library(Single):
    @extend_schema(responses=FailureModeLibrary)
    def list(self, request: Request) -> Response:
        """Tenure's failure modes, and the organisation's own."""
        return Response(FailureModeLibrary(entries=[*library.entries().values()]).model_dump(mode="json"))


class LibraryEntries(Creates, Changes):
    """The failure modes that the organisation adds to the library."""

    queryset = LibraryEntry.objects.all()
    serializer_class = LibraryEntrySerializer
    filter_backends = ()
    change_service = services.change_library_entry
    add_service = services.add_library_entry

    def visible(self) -> Any:
        return LibraryEntry.objects.all()


class Scales(Changes):
    """What each rating means."""

    queryset = Scale.objects.all()
    serializer_class = ScaleSerializer
    lookup_field = "key"
    filter_backends = ()

    def get_object(self) -> Scale:
        if (scale := Scale.in_use().get(self.kwargs["key"])) is None:
            raise Http404
        return scale

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        return self.page_of([*Scale.in_use().values()])

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Scale:
        return services.change_scale(self.user, record.key, values.get("steps", record.steps), seen_revision)
