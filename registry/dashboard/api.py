"""The dashboard's figures."""

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from tenure_core.api.viewsets import Single

from .figures import figures_for


class CountSerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
    count = serializers.IntegerField()


class FigureSerializer(CountSerializer):
    parts = CountSerializer(many=True)


class TopRiskSerializer(serializers.Serializer):
    model = serializers.CharField(source="model.key")
    what = serializers.CharField()
    priority = serializers.CharField()
    rating = serializers.CharField()
    is_approved = serializers.BooleanField()
    link = serializers.CharField()


class DashboardSerializer(serializers.Serializer):
    totals = FigureSerializer(many=True, source="tiles")
    tiers = FigureSerializer(many=True, source="tiers.bars")
    health = FigureSerializer(many=True, source="health.bars")
    findings_by_age = FigureSerializer(many=True, source="ages.bars")
    overdue_by_kind = CountSerializer(many=True, source="overdue_kinds")
    top_risks = TopRiskSerializer(many=True, source="risks")


class DashboardFigures(Single):
    """Over the models that you may see, apart from retired ones. `health` is of the live ones."""

    serializer_class = DashboardSerializer

    def list(self, request: Request) -> Response:
        return Response(DashboardSerializer(figures_for(self.user)).data)


ROUTES = {"dashboard": DashboardFigures}
