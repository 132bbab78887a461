from datetime import timedelta
from typing import Any

from django.urls import reverse

from monitoring.models import Retention
from tenure_core import clock
from tenure_core.forms import RecordForm
from tenure_core.pages import FormPage

from .schedule import NOTICE, expired, held_back, set_retention


class RetentionForm(RecordForm):
    model = Retention


class RetentionPage(FormPage):
    template_name = "monitoring/retention.html"
    title = "Retention of row data"
    form_class = RetentionForm
    intro = (
        "Tenure can destroy the rows of old batches, outcomes and tables about single cases. Their hashes and results "
        "stay. The days count from a batch’s arrival, or from when its outcomes were due if that is later. Reference, "
        "training and test data stay until their version has been retired for as long.\n\n"
        f"A purge cannot be undone, so a new schedule takes effect after {NOTICE.days} days."
    )
    for_administrators = True

    def load(self, **kwargs: Any) -> None:
        self.retention = Retention.get()

    def context(self) -> dict[str, Any]:
        if not (self.retention.keep_days and self.retention.begins_on):
            return {"retention": self.retention}
        wait = max(self.retention.begins_on - clock.today(), timedelta(days=1))
        rows = [dataset.rows for dataset in expired(self.retention.keep_days, clock.now() + wait)]
        return {
            "retention": self.retention,
            "next_on": clock.today() + wait,
            "files": len(rows),
            "rows": sum(rows),
            "held_back": len(held_back()),
        }

    def form_options(self) -> dict[str, Any]:
        return {"record": self.retention}

    def submit(self, form: RetentionForm) -> str:
        set_retention(self.user, form.values, form.seen_revision)
        return reverse("monitoring:retention")
