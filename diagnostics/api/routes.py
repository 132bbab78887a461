from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import status, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from diagnostics import reports, what_if
from diagnostics.cases import feed_with_outcomes, whole_files
from diagnostics.models import Assessment, Download, Setup
from diagnostics.services import assessments, setups
from monitoring.api.routes import described
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure_core import uploads
from tenure_core.api.viewsets import A_FILE, Changes, Creates, RecordViewSet

from . import serializers as shapes


class Setups(Creates, Changes):
    """A version has at most one, so a POST for a version that has one changes it."""

    queryset = Setup.objects.select_related("version__model")
    serializer_class = shapes.SetupSerializer

    def add(self, values: dict[str, Any]) -> Setup:
        return setups.change_setup(self.user, values.pop("version"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Setup:
        return setups.change_setup(self.user, record.version, values, seen_revision)

    @extend_schema(request=shapes.ModelFileSerializer)
    @action(detail=False, methods=["post"], url_path="model-file")
    def model_file(self, request: Request) -> Response:
        """Attach a skops or ONNX file."""
        given = self.given(shapes.ModelFileSerializer)
        upload = uploads.received(given["file"])
        return self.answer(setups.attach_model(self.user, given["version"], upload, given["reason"]))

    @extend_schema(request=shapes.ConfigurationSerializer)
    @action(detail=False, methods=["post"])
    def configure(self, request: Request) -> Response:
        """Set one diagnostic's parameters, or leave it out."""
        return self.answer(setups.configure_diagnostic(self.user, **self.given(shapes.ConfigurationSerializer)))

    @extend_schema(request=shapes.WhatIfSerializer, responses=shapes.WhatIfAnswerSerializer)
    @action(detail=False, methods=["post"], url_path="what-if")
    def what_if(self, request: Request) -> Response:
        """Score one case, and find the smallest changes that flip it. Nothing is stored."""
        answer = what_if.ask(self.user, **self.given(shapes.WhatIfSerializer))
        return Response(shapes.WhatIfAnswerSerializer(answer).data)


class DiagnosticKinds(viewsets.ViewSet):
    @extend_schema(responses=shapes.DiagnosticKindSerializer(many=True))
    def list(self, request: Request) -> Response:
        return Response([described(kind) | {"needs": kind.needs} for kind in DIAGNOSTICS.values()])


class Assessments(Creates):
    queryset = Assessment.objects.select_related("version__model", "requested_by")
    filter_by = ("state", "verdict", "dataset")

    def get_serializer_class(self) -> Any:
        return shapes.AssessmentDetailSerializer if self.action == "retrieve" else shapes.AssessmentSerializer

    def add(self, values: dict[str, Any]) -> Assessment:
        version = values["version"]
        feed_with_outcomes(version)
        return assessments.request_assessment(self.user, version, values.get("dataset", whole_files(version)[0]))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        return self.answer(assessments.cancel_assessment(self.user, self.get_object()))

    @extend_schema(request=shapes.AnswersSerializer, responses={201: shapes.AssessmentSerializer})
    @action(detail=True, methods=["post"])
    def answers(self, request: Request, pk: str) -> Response:
        """Answer its questions. Gives the new assessment that takes the answers into account."""
        again = assessments.answer_questions(self.user, self.get_object(), **self.given(shapes.AnswersSerializer))
        return self.answer(again, status.HTTP_201_CREATED)

    @extend_schema(responses=A_FILE, parameters=[OpenApiParameter("diagnostic", description="For just this one.")])
    @action(detail=True)
    def pdf(self, request: Request, pk: str) -> FileResponse:
        return reports.pdf_download(self.get_object(), request.query_params.get("diagnostic"))


class Downloads(RecordViewSet):
    queryset = Download.objects.all()
    serializer_class = shapes.DownloadSerializer
    filter_by = ("assessment",)

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        return reports.table_download(self.user, self.get_object())


ROUTES = {
    "diagnostic-setups": Setups,
    "diagnostic-kinds": DiagnosticKinds,
    "assessments": Assessments,
    "downloads": Downloads,
}
