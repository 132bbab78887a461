from typing import Any

from django.http import FileResponse
from rest_framework import serializers

from monitoring.models import MonthlyReport
from registry.api.fields import VersionField
from tenure_core.api.actions import get
from tenure_core.api.viewsets import A_PDF, RecordViewSet

from .document import pdf_download
from .progress import progress_of


class MonthlyReportSerializer(serializers.ModelSerializer):
    version = VersionField(read_only=True)

    class Meta:
        model = MonthlyReport
        fields = ["id", "version", "month"]
        extra_kwargs = {"month": {"help_text": "Its first day."}}


class MonthlyReportDetailSerializer(MonthlyReportSerializer):
    results = serializers.IntegerField(source="progress.results", read_only=True)
    alarms = serializers.IntegerField(source="progress.alarms", read_only=True, help_text="Failures and errors.")
    is_provisional = serializers.BooleanField(
        source="progress.is_provisional", read_only=True, help_text="The month has not ended, or a check still waits."
    )

    class Meta(MonthlyReportSerializer.Meta):
        fields = [*MonthlyReportSerializer.Meta.fields, "results", "alarms", "is_provisional"]

    def to_representation(self, report: Any) -> dict[str, Any]:
        [report.progress] = progress_of(report.version, [report])
        return super().to_representation(report)


class MonthlyReports(RecordViewSet):
    """One for each month in which a version has results, newest first."""

    queryset = MonthlyReport.objects.select_related("version__model").order_by("-month", "-pk")
    filter_by = ("month",)

    def get_serializer_class(self) -> Any:
        return MonthlyReportSerializer if self.action == "list" else MonthlyReportDetailSerializer

    @get(gives=A_PDF)
    def pdf(self, report: MonthlyReport) -> FileResponse:
        """As the results stand now."""
        return pdf_download(report)


ROUTES = {"monthly-reports": MonthlyReports}
