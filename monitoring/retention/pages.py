from datetime import timedelta
from typing import Any

from monitoring.models import Retention
from tenure_core import clock
from tenure_core.forms import RecordForm
from tenure_core.pages import SettingsPage

from .schedule import NOTICE, expired, held_back, set_retention


class RetentionForm(RecordForm):
    model = Retention


class RetentionPage(SettingsPage):
    template_name = "monitoring/retention.html"
    title = "Retention of row data"
    form_class = RetentionForm
    intro = (
        "Tenure can destroy the rows of old batches, outcomes and tables about single cases. Their hashes and results "
        "stay. The days count from a batch’s arrival, or from when its outcomes were due if that is later. Reference, "
        "training and test data stay until their version has been retired for as long.\n\n"
        f"A purge cannot be undone, so a new schedule takes effect after {NOTICE.days} days."
    )
    change_service = set_retention

    def context(self) -> dict[str, Any]:
        retention = Retention.get()
        if not (retention.keep_days and retention.begins_on):
            return {"retention": retention}
        wait = max(retention.begins_on - clock.today(), timedelta(days=1))
        rows = [dataset.rows for dataset in expired(retention.keep_days, clock.now() + wait)]
        return {
            "retention": retention,
            "next_on": clock.today() + wait,
            "files": len(rows),
            "rows": sum(rows),
            "held_back": len(held_back()),
        }
