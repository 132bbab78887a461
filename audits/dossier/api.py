from collections.abc import Callable
from typing import Any

from cryptography.x509 import Certificate
from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from audits.checklists.api import TomlFileSerializer
from audits.frameworks import frameworks, import_framework
from audits.models import Dossier, LedgerCheck
from audits.verification import request_check
from registry.api.fields import ModelField
from tenure.errors import Refused
from tenure.sealing.keys import fingerprint_of, pem_of
from tenure_core import files
from tenure_core.access import require
from tenure_core.api.actions import get, post
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import A_PDF, UNPAGED, Creates, ForAdministrators, Single
from tenure_core.models import Installation

from . import seal, services
from .cover import change_cover


class DossierSerializer(RecordSerializer):
    model = ModelField(required=False, allow_null=True)
    framework = serializers.CharField(required=False, allow_blank=True, help_text="An id from `dossiers/frameworks`.")
    sha256 = serializers.CharField(source="file", read_only=True)

    class Meta:
        model = Dossier
        given_once = ["scope", "model", "audit", "as_of", "framework"]
        fields = [
            *("id", *given_once, "state", "problem"),
            *("sha256", "checkpoint", "fingerprint", "issued_by", "issued_at", "created_at"),
        ]


class FrameworkSerializer(serializers.Serializer):
    id = serializers.CharField()
    title = serializers.CharField()
    dated = serializers.DateField()
    about = serializers.CharField()
    basis = serializers.CharField()


class CertificateSerializer(serializers.Serializer):
    certificate = serializers.CharField(help_text="The signer’s alone, in PEM form.")
    fingerprint = serializers.CharField(help_text="The certificate’s SHA-256.")


class DossierSettingsSerializer(CertificateSerializer):
    confidentiality = serializers.CharField(max_length=60, allow_blank=True)
    has_logo = serializers.BooleanField()


def _described(certificate: Certificate) -> dict[str, str]:
    return {"certificate": pem_of(certificate).decode(), "fingerprint": fingerprint_of(certificate)}


class CoverSerializer(serializers.Serializer):
    confidentiality = serializers.CharField(max_length=60, allow_blank=True, required=False)
    logo = serializers.FileField(required=False)
    remove_logo = serializers.BooleanField(required=False)


class LedgerCheckSerializer(serializers.ModelSerializer):
    problems = serializers.ListField(child=serializers.CharField(), help_text="The first few.")

    class Meta:
        model = LedgerCheck
        fields = ["id", "requested_at", "finished_at", "is_whole", "checkpoint", "problem_count", "problems"]


class Dossiers(Creates):
    """Signed PDFs. Post one, and read it again until its `state` is no longer `pending`."""

    queryset = Dossier.objects.none()
    serializer_class = DossierSerializer
    filter_by = ("scope", "state")
    open_to_regulators = ("create",)

    def visible(self) -> QuerySet[Dossier]:
        return services.visible_dossiers(self.user)

    def once(self, make: Callable[[], Any]) -> Any:
        # A receipt finds a record again by its model. The same request joins an inventory that is still pending.
        return make() if self.given().get("scope") == Dossier.Scope.INVENTORY else super().once(make)

    def add(self, values: dict[str, Any]) -> Dossier:
        return services.request_dossier(self.user, **values)

    @get(gives=A_PDF)
    def pdf(self, dossier: Dossier) -> FileResponse:
        if not dossier.file:
            raise Refused(dossier.problem or "The dossier is still being prepared.")
        dossier.refuse_if_erased()
        return files.download(dossier.file, str(dossier))

    @get(gives=CertificateSerializer)
    def certificate(self, dossier: Dossier) -> Response:
        """The one that signed it, also after a change of key."""
        return Response(_described(seal.certificate_of(dossier)))

    @get(gives=FrameworkSerializer(many=True), detail=False, path="frameworks", **UNPAGED)
    def list_frameworks(self) -> object:
        return list(frameworks().values())


class DossierSettings(Single):
    """What every dossier carries: the cover's label and logo, and the certificate that it is signed under."""

    serializer_class = DossierSettingsSerializer

    def list(self, request: Request) -> Response:
        installation = Installation.get()
        cover = {"confidentiality": installation.confidentiality, "has_logo": bool(installation.logo)}
        return Response(cover | _described(seal.certificate()))

    @post(CoverSerializer, detail=False)
    def cover(self) -> Response:
        change_cover(self.user, self.given())
        return self.list(self.request)

    @post(TomlFileSerializer, gives=FrameworkSerializer, status=201, detail=False, parser_classes=[MultiPartParser])
    def framework(self) -> object:
        """Adds a framework for crosswalks, or replaces the one with the same id."""
        require(self.user, "administer")
        return import_framework(self.user, self.given()["file"])


class LedgerChecks(mixins.ListModelMixin, ForAdministrators):
    """Verifications of the ledger, for administrators. Posting asks for a whole one now."""

    queryset = LedgerCheck.objects.all()
    serializer_class = LedgerCheckSerializer

    @extend_schema(request=None)
    def create(self, request: Request) -> Response:
        return Response(LedgerCheckSerializer(request_check(self.user)).data, status.HTTP_201_CREATED)
