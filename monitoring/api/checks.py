"""Checks and their results."""

from typing import Any

from django.db.models import QuerySet
from django.http import FileResponse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring import reports
from monitoring.models import METHODS, Check, Run
from monitoring.services import checks, runs
from monitoring.status import monitoring_status
from registry.api.fields import OneVersionSerializer
from tenure.methods import Method
from tenure_core.api.actions import get, post
from tenure_core.api.parsing import taken
from tenure_core.api.receipts import IDEMPOTENCY_KEY
from tenure_core.api.viewsets import A_PDF, UNPAGED, ActorViewSet, Changes, Creates, RecordViewSet

from . import serializers as shapes


def described(kind: type[Method]) -> dict[str, Any]:
    return {"key": kind.key, "title": kind.title, "purpose": kind.purpose, "parameters": kind.model_json_schema()}


class Checks(Creates, Changes):
    queryset = Check.objects.select_related("version__model")
    serializer_class = shapes.CheckSerializer
    filter_by = ("kind", "enabled")
    sending_actions = ("list", "retrieve", "standing", "values")

    def add(self, values: dict[str, Any]) -> Check:
        if not values.get("enabled", True):
            raise serializers.ValidationError({"enabled": ["A check starts enabled. Switch it off afterwards."]})
        return checks.add_check(self.user, **taken(values, ("version", "kind", "parameters", "period")))

    def change(self, record: Any, values: dict[str, Any], seen_revision: int | None) -> Check:
        return checks.change_check(self.user, record, values, seen_revision, values.pop("reason", ""))

    @post(OneVersionSerializer, gives=shapes.CheckSerializer(many=True), status=201, detail=False, **UNPAGED)
    def propose(self) -> list[Check]:
        """Add those of the default checks that suit the version's data and that it lacks."""
        return checks.add_proposed_checks(self.user, **self.given())

    @get(shapes.StandingFilters, gives=shapes.StandingSerializer, detail=False)
    def standing(self) -> object:
        """What the checks made of a version's data. After sending some, ask until `working` is false."""
        asked = self.asked()
        return monitoring_status(asked["version"], asked.get("dataset", ()))

    @post(shapes.ValueSerializer, gives=shapes.RunSerializer, status=201, parameters=[IDEMPOTENCY_KEY])
    def values(self, check: Check) -> object:
        """Record a typed-in metric."""
        return self.once(lambda: runs.enter_value(self.user, check, **self.given()))


class CheckKinds(ActorViewSet):
    """Each kind of check, with its parameters."""

    serializer_class = shapes.CheckKindSerializer
    pagination_class = None

    def list(self, request: Request) -> Response:
        return Response([described(kind) for kind in METHODS.values()])


class Runs(RecordViewSet):
    """Those of one check or version come newest period first, and any others newest run first."""

    queryset = Run.objects.select_related("of_check__version__model")
    filter_by = ("check=of_check", "kind=of_check__kind", "state", "verdict")
    sending_actions = ("list", "retrieve")

    def get_queryset(self) -> QuerySet[Run]:
        found = super().get_queryset()
        is_narrow = self.request is not None and {"check", "version"} & set(self.request.query_params)
        return found if is_narrow else found.order_by("-pk")

    def get_serializer_class(self) -> Any:
        return shapes.RunSerializer if self.action == "list" else shapes.RunDetailSerializer

    @get(gives=A_PDF)
    def pdf(self, run: Run) -> FileResponse:
        return reports.pdf_download(run)


ROUTES = {"checks": Checks, "check-kinds": CheckKinds, "runs": Runs}
