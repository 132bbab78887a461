from typing import Any

from fmea.models import Control, ControlLog, Worksheet
from fmea.status.records import brief
from monitoring.models import Check
from tenure_core.access import people_who_can
from tenure_core.forms import RecordForm


class ControlLogForm(RecordForm):
    model = ControlLog


class ControlForm(RecordForm):
    model = Control

    def __init__(self, *args: Any, worksheet: Worksheet, **kwargs: Any) -> None:
        self.worksheet = worksheet
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        version = self.worksheet.version
        rows = self.worksheet.rows()
        numbers = {pk: number for number, pk in enumerate(rows.values_list("pk", flat=True), 1)}
        self.offer("failure_mode", rows)
        choice: Any = self.fields["failure_mode"]
        choice.label = self.worksheet.rated_by.subject.capitalize()
        choice.label_from_instance = lambda row: brief(f"{numbers.get(row.pk, '–')}. {row}")
        self.offer("by_check", Check.objects.filter(version=version, enabled=True), empty="None: a person does it")
        choice = self.fields["by_check"]
        choice.label_from_instance = lambda check: check.name if check.method.can_fail else f"{check.name} (only warns)"
        self.offer("owner", people_who_can("view", version.model.team_id))
        self.fields["owner"].initial = version.model.owner
        self.order_fields(["failure_mode", "by_check", "reaction", "owner"])
        if self.record is None:
            self.drop("removed")
