from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from monitoring.models import Retention
from tenure_core.api.viewsets import ForAdministrators

from .schedule import set_retention


class RetentionSerializer(serializers.ModelSerializer):
    revision = serializers.IntegerField(required=False, min_value=0)

    class Meta:
        model = Retention
        fields = ["keep_days", "begins_on", "revision"]
        read_only_fields = ["begins_on"]


class RetentionViewSet(ForAdministrators):
    """How long row data is kept. For administrators."""

    serializer_class = RetentionSerializer

    @action(detail=False, methods=["get", "patch"])
    def rows(self, request: Request) -> Response:
        return self.show_or_change(Retention, set_retention)


ROUTES = {"retention": RetentionViewSet}
