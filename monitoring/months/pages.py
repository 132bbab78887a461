from typing import Any

from django.http import HttpRequest

from monitoring.models import MonthlyReport
from registry.pages import VersionPage

from .document import pdf_download
from .progress import progress_of

MONTHS_ON_A_PAGE = 12


def months_context(page: VersionPage) -> dict[str, Any]:
    """For the Monitoring tab, newest first."""
    reports = MonthlyReport.objects.filter(version=page.version).order_by("-month")
    paged = page.paged(reports, MONTHS_ON_A_PAGE)
    return {"months_page": paged, "months": progress_of(page.version, list(paged))}


class DownloadMonthPdf(VersionPage):
    record_type = MonthlyReport

    def get(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        return pdf_download(self.record)
