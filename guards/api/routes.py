from typing import Any

from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from guards import services, serving
from guards.models import GuardRevision
from guards.trials import trial_table, tried_trades
from registry.api.fields import OneVersionSerializer
from tenure.guard import describing
from tenure.guard.trade import UNKNOWN
from tenure_core import files, uploads
from tenure_core.access import require
from tenure_core.api.receipts import IDEMPOTENCY_KEY
from tenure_core.api.viewsets import A_FILE, UNPAGED, Signs

from . import serializers as shapes


class GuardRevisions(Signs):
    """A version's guard, revision by revision."""

    queryset = GuardRevision.with_state()
    serializer_class = shapes.GuardSerializer
    filter_by = ("dataset",)
    sending_actions = ("list", "retrieve", "upload", "file", "serving_status", "assess")

    @extend_schema(request=shapes.GuardFitSerializer, parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        """Fit a guard. It is a draft, which takes the place of any other."""
        record = self.once(lambda: services.fit_guard(self.user, **self.given(shapes.GuardFitSerializer)))
        return self.answer(record, status.HTTP_201_CREATED)

    @extend_schema(request=shapes.GuardUploadSerializer, responses=dict.fromkeys((200, 201), shapes.GuardSerializer))
    @action(detail=False, methods=["post"])
    def upload(self, request: Request) -> Response:
        """Send a guard that was fitted elsewhere, as a draft. Sending the same one again gives 200."""
        given = self.given(shapes.GuardUploadSerializer)
        upload = uploads.received(given["file"])
        record, is_new = services.upload_guard(self.user, given["version"], upload, given["reason"])
        return self.answer(record, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @extend_schema(request=shapes.GuardChoicesSerializer)
    @action(detail=True, methods=["post"])
    def adjust(self, request: Request, pk: str) -> Response:
        """Change limits or wording. Gives the draft, which is a new revision if this one is signed."""
        record = self.get_object()
        given = self.given(shapes.GuardChoicesSerializer)
        return self.answer(services.adjust_guard(self.user, record, seen_revision=given.pop("revision", None), **given))

    @extend_schema(request=shapes.GuardLimitsSerializer, responses=shapes.TradeSerializer)
    @action(detail=True, methods=["post"])
    def trade(self, request: Request, pk: str) -> Response:
        """Cases answered and errors made at these limits. Nothing is stored."""
        record = self.get_object()
        guard = record.guard.adjusted(**self.given(shapes.GuardLimitsSerializer).get("limits", {}))
        spec = guard.spec
        trades = tried_trades(self.user, record, guard)
        tables = (trial_table(self.user, record, guard), describing.regions_table(spec), describing.inputs_table(spec))
        trade = {
            "error_name": spec.error_name,
            "at_limits": trades.at_limits if trades else UNKNOWN,
            "by_outlier": trades.by_outlier if trades else [],
            "by_most_error": trades.by_most_error if trades else [],
            "tables": [table.model_dump() for table in tables if table],
        }
        return Response(shapes.TradeSerializer(trade).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def discard(self, request: Request, pk: str) -> Response:
        return self.answer(services.discard_guard(self.user, self.get_object()))

    def sign_off(self, record: Any, password: str) -> GuardRevision:
        return services.approve_guard(self.user, record, password)

    @extend_schema(responses=A_FILE)
    @action(detail=True)
    def file(self, request: Request, pk: str) -> FileResponse:
        """For Guard.load. It holds no case."""
        record = self.get_object()
        require(self.user, "download_files", record)
        return files.download(record.file, record.file_name)

    @extend_schema(parameters=[OneVersionSerializer], responses=shapes.GuardStatusSerializer)
    @action(detail=False, url_path="status", url_name="status", **UNPAGED)
    def serving_status(self, request: Request) -> Response:
        """Which guard is in force, and whether the version may answer. Guard.follow asks this."""
        version = self.asked(OneVersionSerializer)["version"]
        return Response(shapes.GuardStatusSerializer(serving.status_of(version)).data)

    @extend_schema(request=shapes.GuardRequestSerializer, responses=shapes.GuardAnswersSerializer)
    @action(detail=False, methods=["post"])
    def assess(self, request: Request) -> Response:
        """Whether to use each prediction, by the guard in force. Nothing is stored."""
        return Response(serving.assess(self.user, **self.given(shapes.GuardRequestSerializer)))

    @extend_schema(request=shapes.GuardCasesSerializer, responses=shapes.GuardAnswersSerializer)
    @action(detail=True, methods=["post"], url_path="try", url_name="try")
    def try_out(self, request: Request, pk: str) -> Response:
        """What this revision would answer, whatever the version's stage. Nothing is stored."""
        return Response(serving.try_out(self.user, self.get_object(), **self.given(shapes.GuardCasesSerializer)))


ROUTES = {"guards": GuardRevisions}
