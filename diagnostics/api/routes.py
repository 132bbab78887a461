from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework import status
from rest_framework.request import Request
from rest_framework.response import Response

from diagnostics import reports, what_if
from diagnostics.cases import whole_file
from diagnostics.models import Assessment, Download, Reply, Setup
from diagnostics.services import assessments, setups
from diagnostics.services.supplied import supply_assessment
from diagnostics.studies import endpoints_for, plan_for
from monitoring.api.checks import described
from monitoring.api.serializers import PlaceSerializer
from registry.api.fields import OneVersionSerializer
from tenure.diagnostics.catalogue import DIAGNOSTICS
from tenure_core import uploads
from tenure_core.access import require
from tenure_core.api.actions import get, post
from tenure_core.api.viewsets import A_FILE, A_PDF, UNPAGED, ActorViewSet, Changes, Creates, RecordViewSet

from . import serializers as shapes


class Setups(Creates, Changes):
    """A version has at most one, so a POST for a version that has one changes it."""

    queryset = Setup.with_threshold().select_related("version__model")
    serializer_class = shapes.SetupSerializer
    sending_actions = ("plan",)

    def add(self, values: dict[str, Any]) -> Setup:
        return setups.change_setup(self.user, values.pop("version"), values)

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Setup:
        return setups.change_setup(self.user, record.version, values, seen_revision)

    @post(shapes.ModelFileSerializer, detail=False)
    def model_file(self) -> Setup:
        """Attach a skops or ONNX file."""
        given = self.given()
        upload = uploads.received(given["file"])
        return setups.attach_model(self.user, given["version"], upload, given["reason"])

    @post(shapes.ConfigurationSerializer, detail=False)
    def configure(self) -> Setup:
        """Set one diagnostic's parameters, or leave it or a whole group out."""
        return setups.configure_diagnostic(self.user, **self.given())

    @get(OneVersionSerializer, gives=PlaceSerializer(many=True), detail=False, **UNPAGED)
    def endpoints(self) -> object:
        """The scoring endpoints that are open to the version's model."""
        version = self.asked()["version"]
        require(self.user, "edit", version)
        return endpoints_for(version.model).values()

    @get(shapes.PlanFilters, gives=shapes.DiagnosticPlanSerializer, detail=False)
    def plan(self) -> Response:
        """What an owner needs in order to run the diagnostics in their own process as Tenure would."""
        return Response(plan_for(**self.asked()))

    @post(shapes.StartingCaseSerializer, gives=shapes.OneCaseSerializer, detail=False)
    def starting_case(self) -> Response:
        """A case to change for what-if/. It is posted, so that an id stays out of addresses and logs."""
        given = self.given()
        require(self.user, "download_rows", given["version"])
        return Response({"case": what_if.starting_case(what_if.reference_of(given["version"]), given["case_id"])})

    @post(shapes.WhatIfSerializer, gives=shapes.WhatIfAnswerSerializer, detail=False)
    def what_if(self) -> object:
        """Score one case, and find the smallest changes that flip it. Nothing is stored."""
        return what_if.ask(self.user, **self.given())


class DiagnosticKinds(ActorViewSet):
    """Each diagnostic, with its parameters."""

    serializer_class = shapes.DiagnosticKindSerializer
    pagination_class = None

    def list(self, request: Request) -> Response:
        return Response([described(kind) | {"needs": kind.needs} for kind in DIAGNOSTICS.values()])


class Assessments(Creates):
    queryset = Assessment.objects.select_related("version__model", "requested_by")
    filter_by = ("state", "verdict", "dataset", "supplied")
    sending_actions = ("list", "retrieve", "create", "supply")

    def get_serializer_class(self) -> Any:
        return shapes.AssessmentDetailSerializer if self.action == "retrieve" else shapes.AssessmentSerializer

    def add(self, values: dict[str, Any]) -> Assessment:
        version = values["version"]
        return assessments.request_assessment(self.user, version, values.get("dataset", whole_file(version)))

    @post(shapes.SuppliedSerializer, gives=dict.fromkeys((200, 201), shapes.AssessmentSerializer), detail=False)
    def supply(self) -> Response:
        """Upload diagnostics that ran in the owner's process. Sending the same again changes nothing and gives 200."""
        given = self.given()
        upload = uploads.received(given["file"])
        assessment, is_new = supply_assessment(self.user, given["version"], given.get("dataset"), upload)
        return self.answer(assessment, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @post()
    def cancel(self, assessment: Assessment) -> Assessment:
        return assessments.cancel_assessment(self.user, assessment)

    @post(shapes.AnswersSerializer, gives=shapes.AssessmentSerializer, status=201)
    def answers(self, assessment: Assessment) -> Assessment:
        """Answer its questions. Gives the new assessment that weighs the answers, or this one if it was supplied."""
        return assessments.answer_questions(self.user, assessment, **self.given())

    @get(gives=A_PDF, parameters=[OpenApiParameter("diagnostic", description="For just this one.")])
    def pdf(self, assessment: Assessment) -> FileResponse:
        return reports.pdf_download(assessment, self.request.query_params.get("diagnostic"))


class Replies(RecordViewSet):
    """People's answers to the diagnostics' questions. The last for each key is in force."""

    queryset = Reply.objects.select_related("version__model", "given_by")
    serializer_class = shapes.ReplySerializer


class Downloads(RecordViewSet):
    """Tables that diagnostics made."""

    queryset = Download.objects.all()
    serializer_class = shapes.DownloadSerializer
    filter_by = ("assessment",)

    @get(gives=A_FILE)
    def file(self, download: Download) -> FileResponse:
        return reports.table_download(self.user, download)


ROUTES = {
    "diagnostic-setups": Setups,
    "diagnostic-kinds": DiagnosticKinds,
    "assessments": Assessments,
    "diagnostic-answers": Replies,
    "downloads": Downloads,
}
