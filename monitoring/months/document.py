"""A month's PDF. It is kept for as long as all that it says still holds."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from pathlib import Path

from django.http import FileResponse

from monitoring.models import MonthlyReport
from monitoring.reports import PDFS_AT_A_TIME, marked_name
from monitoring.status import checks_are_working
from tenure_core import clock, files
from tenure_core.dates import show_time
from tenure_core.erasing import erase_files
from tenure_core.jobs.kinds import Due, JobKind
from tenure_core.jobs.lease import Lease
from tenure_core.ledger.write import Write, writing
from tenure_core.models import SYSTEM
from tenure_core.models.governed import fingerprint

from .contents import Contents, contents_of

TEMPLATES = Path(__file__).parent / "templates"
# By then a period is judged even if its outcomes never came.
LATE_OUTCOMES = timedelta(days=8)
LET_CHECKS_FINISH = timedelta(minutes=10)
RETRY_AFTER = timedelta(days=1)


def pdf_download(report: MonthlyReport) -> FileResponse:
    version = report.version
    name = marked_name(f"{version.model.key} v{version.number} monitoring {report.month:%Y-%m}.pdf", None)
    return files.download_unstored(current_pdf(report)[0], name)


def current_pdf(report: MonthlyReport) -> tuple[bytes, Contents]:
    """The stored one, unless a result, file, finding or name in it has changed since."""
    from tenure.pdf import render_pdf

    strikes = report.version.model.strikes.exclude(signature=None)
    strikes_before = strikes.count()
    contents = contents_of(report)
    digest = fingerprint(contents.model_dump(mode="json"))
    if report.pdf and report.drawn_from == digest and files.exists(report.pdf):
        return files.path(report.pdf).read_bytes(), contents
    pdf = render_pdf("month.html", dict(contents) | {"drawn_at": show_time(clock.now())}, TEMPLATES)
    stored = files.store_bytes(pdf)
    with writing(SYSTEM, "administer"):
        report.refresh_from_db()
        outdated = [report.pdf, stored]
        # A strike made while it was being drawn must not leave its words in the store.
        if strikes.count() == strikes_before:
            report.pdf = stored
            report.drawn_from = digest
            report.save(update_fields=["pdf", "drawn_from"])
        files.watch(*filter(None, outdated))
    erase_files(*filter(None, outdated))
    return pdf, contents


class DrawMonths(JobKind):
    """Once when the month has ended, and once more when the outcomes that it then waited for are due."""

    name = "month-pdfs"
    queue = "heavy"
    has_backlog = True

    def due(self, now: datetime) -> Iterable[Due]:
        reports = MonthlyReport.objects.filter(due_at__lte=now).order_by("due_at").values_list("pk", "due_at")
        return [Due(pk, due_at.isoformat()) for pk, due_at in reports[:PDFS_AT_A_TIME] if due_at]

    def run(self, target: int, lease: Lease) -> None:
        report = MonthlyReport.objects.select_related("version__model").get(pk=target)
        now = clock.now()
        if checks_are_working(report.version):
            report.due_at = now + LET_CHECKS_FINISH
        else:
            complete_at = current_pdf(report)[1].complete_at
            again_at = complete_at and complete_at + LATE_OUTCOMES
            report.due_at = again_at if again_at and again_at > now else None
        report.save(update_fields=["due_at"])

    def give_up(self, write: Write, target: int) -> None:
        MonthlyReport.objects.filter(pk=target).update(due_at=clock.now() + RETRY_AFTER)
