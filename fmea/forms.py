from typing import Any

from monitoring.models import Check
from tenure_core.access import people_who_can
from tenure_core.forms import RecordForm

from .models import ActionClosure, Control, Worksheet


class ClosureForm(RecordForm):
    model = ActionClosure


class ControlForm(RecordForm):
    model = Control

    def __init__(self, *args: Any, worksheet: Worksheet, **kwargs: Any) -> None:
        self.worksheet = worksheet
        super().__init__(*args, **kwargs)

    def adjust(self) -> None:
        version = self.worksheet.version
        self.offer("failure_mode", self.worksheet.rows())
        self.offer("by_check", Check.objects.filter(version=version, enabled=True), empty="None: a person does it")
        self.offer("owner", people_who_can("view", version.model.team_id))
        self.fields["owner"].initial = version.model.owner
        self.order_fields(["failure_mode", "by_check", "reaction", "owner"])
        if self.record is None:
            del self.fields["removed"]
