"""What the Settings, Signing in and Access log pages do."""

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from tenure_core import services
from tenure_core.api.serializers import RecordSerializer
from tenure_core.api.viewsets import ForAdministrators
from tenure_core.models import AccessEvent, Installation, SignInPolicy


class InstallationSerializer(RecordSerializer):
    class Meta:
        model = Installation
        fields = [*model.editable_fields, "revision"]


class SignInPolicySerializer(RecordSerializer):
    class Meta:
        model = SignInPolicy
        fields = [*model.editable_fields, "revision"]


class InstallationSettings(ForAdministrators):
    """The installation's settings. Changing how people sign in needs a signed-in session."""

    @action(detail=False, methods=["get", "patch"], serializer_class=InstallationSerializer)
    def organisation(self, request: Request) -> Response:
        return self.show_or_change(Installation, services.change_installation)

    @action(detail=False, methods=["get", "patch"], url_path="sign-in", serializer_class=SignInPolicySerializer)
    def sign_in(self, request: Request) -> Response:
        return self.show_or_change(SignInPolicy, services.change_sign_in_policy)


class AccessEventSerializer(serializers.ModelSerializer):
    class Meta:
        model = AccessEvent
        fields = ["id", "at", "kind", "who", "address", "detail"]


class AccessLogFilters(serializers.Serializer):
    kind = serializers.ChoiceField(AccessEvent.Kind.choices, required=False)
    user = serializers.CharField(source="user__username", required=False, help_text="A username.")
    since = serializers.DateTimeField(source="at__gte", required=False)


class AccessLog(ForAdministrators):
    """Sign-ins, refusals, exports, and changes to roles, accounts and tokens, newest first."""

    serializer_class = AccessEventSerializer

    @extend_schema(parameters=[AccessLogFilters])
    def list(self, request: Request) -> Response:
        return self.page_of(AccessEvent.objects.filter(**self.asked(AccessLogFilters)))


ROUTES = {"settings": InstallationSettings, "access-log": AccessLog}
