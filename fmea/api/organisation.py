"""What all worksheets share. Everyone reads it, and administrators change it."""

from typing import Any

from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from fmea import library, services
from fmea.models import LibraryEntry, Scale
from tenure.drills.faults import FAULTS
from tenure.results import Part
from tenure_core.api.viewsets import ActorViewSet, Changes, Creates, Single

from . import serializers as shapes


class FailureModeLibrary(Part):
    entries: list[library.LibraryMode]


class Library(Single):
    @extend_schema(responses=FailureModeLibrary)
    def list(self, request: Request) -> Response:
        """Tenure's failure modes, and the organisation's own."""
        return Response(FailureModeLibrary(entries=[*library.entries().values()]).model_dump(mode="json"))


class Faults(ActorViewSet):
    """What a drill can inject."""

    serializer_class = shapes.FaultSerializer
    filter_backends = ()
    pagination_class = None

    def list(self, request: Request) -> Response:
        return Response(
            [
                {
                    "key": key,
                    "title": kind.title,
                    "size": kind.sizes and f"{kind.sizes.label}: {kind.sizes.rule}.",
                    "usual_size": kind.usual_size,
                    "column_kinds": kind.kinds,
                    "detail": kind.detail_label,
                }
                for key, kind in FAULTS.items()
            ]
        )


class LibraryEntries(Creates, Changes):
    """The failure modes that the organisation adds to the library."""

    queryset = LibraryEntry.objects.all()
    serializer_class = shapes.LibraryEntrySerializer
    filter_backends = ()

    def get_queryset(self) -> Any:
        return LibraryEntry.objects.all()

    def add(self, values: dict[str, Any]) -> LibraryEntry:
        return services.add_library_entry(self.user, values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> LibraryEntry:
        return services.change_library_entry(self.user, record, values, seen_revision)


class Scales(Changes):
    """What each rating means."""

    queryset = Scale.objects.all()
    serializer_class = shapes.ScaleSerializer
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
