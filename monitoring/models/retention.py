from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models

from tenure_core.models import OneRow

# Longer than any period, so that every batch is judged before it goes.
LEAST_DAYS = 90


class Retention(OneRow):
    """The one row that says how long row data is kept. Without it, rows are kept for ever."""

    record_name = "monitoring.retention"
    editable_fields = ("keep_days",)

    keep_days = models.PositiveIntegerField(
        "days to keep rows",
        null=True,
        blank=True,
        validators=[MinValueValidator(LEAST_DAYS), MaxValueValidator(36_600)],
        help_text=f"At least {LEAST_DAYS}. Leave it empty to keep them for ever.",
    )
    begins_on = models.DateField("first purge", null=True, blank=True)

    class Meta(OneRow.Meta):
        verbose_name = "retention schedule"

    def __str__(self) -> str:
        return f"Rows are kept for {self.keep_days:,} days" if self.keep_days else "Rows are kept for ever"
