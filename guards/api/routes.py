from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import status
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
from tenure_core.api.actions import get, post
from tenure_core.api.receipts import IDEMPOTENCY_KEY
from tenure_core.api.viewsets import A_FILE, UNPAGED, Signs

from . import serializers as shapes


class GuardRevisions(Signs):
    """A version's guard, revision by revision."""

    queryset = GuardRevision.with_state()
    serializer_class = shapes.GuardSerializer
    filter_by = ("dataset",)
    sending_actions = ("list", "retrieve", "upload", "file", "serving_status", "assess")
    sign_service = services.approve_guard

    @extend_schema(request=shapes.GuardFitSerializer, parameters=[IDEMPOTENCY_KEY])
    def create(self, request: Request) -> Response:
        """Fit a guard. It is a draft, which takes the place of any other."""
        record = self.once(lambda: services.fit_guard(self.user, **self.given(shapes.GuardFitSerializer)))
        return self.answer(record, status.HTTP_201_CREATED)

    @post(shapes.GuardUploadSerializer, gives=dict.fromkeys((200, 201), shapes.GuardSerializer), detail=False)
    def upload(self) -> Response:
        """Send a guard that was fitted elsewhere, as a draft. Sending the same one again gives 200."""
        given = self.given()
        upload = uploads.received(given["file"])
        record, is_new = services.upload_guard(self.user, given["version"], upload, given["reason"])
        return self.answer(record, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    @post(shapes.GuardChoicesSerializer)
    def adjust(self, record: GuardRevision) -> GuardRevision:
        """Change limits or wording. Gives the draft, which is a new revision if this one is signed."""
        given = self.given()
        return services.adjust_guard(self.user, record, seen_revision=given.pop("revision", None), **given)

    @post(shapes.GuardLimitsSerializer, gives=shapes.TradeSerializer)
    def trade(self, record: GuardRevision) -> object:
        """Cases answered and errors made at these limits. Nothing is stored."""
        guard = record.guard.adjusted(**self.given().get("limits", {}))
        spec = guard.spec
        trades = tried_trades(self.user, record, guard)
        tables = (trial_table(self.user, record, guard), describing.regions_table(spec), describing.inputs_table(spec))
        return {
            "error_name": spec.error_name,
            "at_limits": trades.at_limits if trades else UNKNOWN,
            "by_outlier": trades.by_outlier if trades else [],
            "by_most_error": trades.by_most_error if trades else [],
            "tables": [table.model_dump() for table in tables if table],
        }

    @post()
    def discard(self, record: GuardRevision) -> GuardRevision:
        return services.discard_guard(self.user, record)

    @get(gives=A_FILE)
    def file(self, record: GuardRevision) -> FileResponse:
        """For Guard.load. It holds no case."""
        require(self.user, "download_files", record)
        return files.download(record.file, record.file_name)

    @get(OneVersionSerializer, gives=shapes.GuardStatusSerializer, detail=False, path="status", **UNPAGED)
    def serving_status(self) -> object:
        """Which guard is in force, and whether the version may answer. Guard.follow asks this."""
        version = self.asked()["version"]
        return serving.status_of(version)

    @post(shapes.GuardRequestSerializer, gives=shapes.GuardAnswersSerializer, detail=False)
    def assess(self) -> Response:
        """Whether to use each prediction, by the guard in force. Nothing is stored."""
        return Response(serving.assess(self.user, **self.given()))

    @post(shapes.GuardCasesSerializer, gives=shapes.GuardAnswersSerializer, path="try")
    def try_out(self, record: GuardRevision) -> Response:
        """What this revision would answer, whatever the version's stage. Nothing is stored."""
        return Response(serving.try_out(self.user, record, **self.given()))


ROUTES = {"guards": GuardRevisions}
