from django.db import models

from registry.models import Version
from tenure_core.models import Governed, StoredFileField


class MonthlyReport(Governed):
    """Keeps the PDF of a version's month. What it says follows from the results: see `monitoring.months`."""

    record_name = "monitoring.monthlyreport"
    subject_path = "version__model"
    working_fields = frozenset({"pdf", "drawn_from", "due_at"})

    version = models.ForeignKey(Version, models.PROTECT, related_name="+")
    # Its first day.
    month = models.DateField()
    pdf = StoredFileField(blank=True)
    # A digest of all that the PDF says, so that one which no longer holds is never handed out.
    drawn_from = models.CharField(max_length=64, blank=True)
    # When the worker is to draw it.
    due_at = models.DateTimeField(null=True, db_index=True)

    class Meta(Governed.Meta):
        constraints = [models.UniqueConstraint(fields=["version", "month"], name="one_report_per_month")]

    def __str__(self) -> str:
        return f"{self.month:%B %Y}"
