from typing import Any

from django.http import FileResponse, Http404
from drf_spectacular.utils import extend_schema
from rest_framework import status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring import reports
from monitoring.models import METHODS, Check, Dataset, Feed, Run, Source
from monitoring.services import checks, datasets, runs, sources
from registry.api.inventory import ModelSerializer
from tenure.methods import Method
from tenure.schema import Schema
from tenure.tables import propose_schema
from tenure_core import files, uploads
from tenure_core.access import require
from tenure_core.api.serializers import ReasonSerializer
from tenure_core.api.viewsets import A_FILE, Changes, Creates, RecordViewSet

from . import serializers as shapes

ROLES = tuple(shapes.RolesSerializer().fields)


def _take(values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    taken = {name: values.pop(name, None) for name in names}
    return {name: value for name, value in taken.items() if value is not None and value != []}


def _schema(upload: uploads.Upload, roles: dict[str, Any]) -> Schema:
    return propose_schema(upload.path, name=upload.name, **roles)


def described(kind: type[Method]) -> dict[str, Any]:
    return {"key": kind.key, "title": kind.title, "purpose": kind.purpose, "parameters": kind.model_json_schema()}


class Datasets(RecordViewSet):
    queryset = Dataset.objects.select_related("version__model", "sent_by")
    serializer_class = shapes.DatasetSerializer
    filter_by = ("kind",)

    @extend_schema(responses={200: shapes.DatasetSerializer, 201: shapes.DatasetSerializer})
    def create(self, request: Request) -> Response:
        """Send any kind of file but a reference. Sending the same rows again changes nothing and gives 200."""
        given = self.given()
        dataset, is_new = datasets.add_data(self.user, given["version"], given["kind"], uploads.received(given["file"]))
        return self.answer(dataset, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @extend_schema(request=shapes.ReferenceSerializer, responses={201: shapes.DatasetSerializer})
    @action(detail=False, methods=["post"])
    def reference(self, request: Request) -> Response:
        """Set a version's baseline. The columns' roles are given with the first one only."""
        given = self.given(shapes.ReferenceSerializer)
        version, upload, roles = given["version"], uploads.received(given["file"]), _take(given, ROLES)
        require(self.user, "edit", version)
        schema = _schema(upload, roles) if roles or not datasets.columns_are_settled(version) else None
        feed = _take(given, Feed.editable_fields)
        dataset = datasets.set_reference(self.user, version, upload, schema, feed, given.get("reason", ""))
        return self.answer(dataset, status.HTTP_201_CREATED)

    @extend_schema(request=shapes.RegistrationSerializer, responses={201: ModelSerializer})
    @action(detail=False, methods=["post"])
    def register(self, request: Request) -> Response:
        """Register a model from its reference data, with a first version and the proposed checks."""
        given = self.given(shapes.RegistrationSerializer)
        upload = uploads.received(given.pop("file"))
        schema, feed = _schema(upload, _take(given, ROLES)), _take(given, Feed.editable_fields)
        first_version = _take(given, ("key", "stage"))
        model = datasets.register_from_file(self.user, given, upload, schema, feed, **first_version)
        return Response(ModelSerializer(model).data, status.HTTP_201_CREATED)

    @extend_schema(request=ReasonSerializer)
    @action(detail=True, methods=["post"])
    def withdraw(self, request: Request, pk: str) -> Response:
        return self.answer(datasets.withdraw_dataset(self.user, self.get_object(), **self.given(ReasonSerializer)))

    @extend_schema(request=ReasonSerializer, responses=shapes.ErasureSerializer)
    @action(detail=True, methods=["post"])
    def erase(self, request: Request, pk: str) -> Response:
        return Response(
            {"destroyed": datasets.erase_dataset(self.user, self.get_object(), **self.given(ReasonSerializer))}
        )

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        dataset = self.get_object()
        require(self.user, "download_rows", dataset)
        if dataset.erased_at:
            raise Http404
        return files.download(dataset.original, dataset.name)


class Feeds(Changes):
    queryset = Feed.objects.select_related("version__model").order_by("pk")
    serializer_class = shapes.FeedSerializer

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Feed:
        return datasets.change_feed(self.user, record, values, seen_revision)


class Sources(Creates, Changes):
    queryset = Source.objects.select_related("version__model")
    serializer_class = shapes.SourceSerializer

    def add(self, values: dict[str, Any]) -> Source:
        return sources.add_source(self.user, values.pop("version"), values.pop("location"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Source:
        return sources.change_source(self.user, record, values, seen_revision)


class Checks(Creates, Changes):
    queryset = Check.objects.select_related("version__model")
    serializer_class = shapes.CheckSerializer
    filter_by = ("kind", "enabled")

    def add(self, values: dict[str, Any]) -> Check:
        return checks.add_check(self.user, **_take(values, ("version", "kind", "parameters", "period")))

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Check:
        return checks.change_check(self.user, record, values, seen_revision, values.pop("reason", ""))

    @extend_schema(request=shapes.VersionOnlySerializer, responses={201: shapes.CheckSerializer(many=True)})
    @action(detail=False, methods=["post"], pagination_class=None, filter_backends=[])
    def propose(self, request: Request) -> Response:
        """Add those of the default checks that suit the version's data and that it lacks."""
        added = checks.add_proposed_checks(self.user, **self.given(shapes.VersionOnlySerializer))
        return Response(self.get_serializer(added, many=True).data, status.HTTP_201_CREATED)

    @extend_schema(request=shapes.ValueSerializer, responses={201: shapes.RunSerializer})
    @action(detail=True, methods=["post"])
    def values(self, request: Request, pk: str) -> Response:
        """Record a typed-in metric."""
        run = runs.enter_value(self.user, self.get_object(), **self.given(shapes.ValueSerializer))
        return Response(shapes.RunSerializer(run).data, status.HTTP_201_CREATED)


class CheckKinds(viewsets.ViewSet):
    @extend_schema(responses=shapes.CheckKindSerializer(many=True))
    def list(self, request: Request) -> Response:
        return Response([described(kind) for kind in METHODS.values()])


class Runs(RecordViewSet):
    queryset = Run.objects.select_related("of_check__version__model")
    filter_by = ("check=of_check", "kind=of_check__kind", "state", "verdict")

    def get_serializer_class(self) -> Any:
        return shapes.RunSerializer if self.action == "list" else shapes.RunDetailSerializer

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def pdf(self, request: Request, pk: str) -> FileResponse:
        run = self.get_object()
        return files.download(reports.pdf_of(run), reports.pdf_name(run))


ROUTES = {
    "datasets": Datasets,
    "feeds": Feeds,
    "sources": Sources,
    "checks": Checks,
    "check-kinds": CheckKinds,
    "runs": Runs,
}
