from typing import Any, ClassVar

from registry.pages import SignPage, VersionButton, VersionFormPage, VersionPage
from tenure_core.access import people_who_can
from tenure_core.models import Governed

from . import rating, services
from .api import FailureModeSerializer
from .forms import ClosureForm, ControlForm
from .models import ActionClosure, Control, FailureMode, Worksheet

TAB = "fmea:tab"


class ShowWorksheet(VersionPage):
    template_name = "fmea/worksheet.html"
    title = "FMEA"
    tab = TAB
    record_type = Worksheet

    def context(self) -> dict[str, Any]:
        revisions = list(Worksheet.objects.filter(version=self.version).select_related("signature"))
        worksheet = self.record or next(iter(revisions), None)
        if worksheet is None:
            return {}
        rows = list(worksheet.rows())
        people = {*people_who_can("view", self.model.team_id), *filter(None, (row.action_owner for row in rows))}
        return {
            "worksheet": worksheet,
            "revisions": revisions,
            "is_newest": worksheet == revisions[0],
            "editable": "assess" in self.may and not worksheet.frozen and not self.version.is_retired,
            "people": sorted(people, key=str),
            "actions": self.actions(worksheet, rows),
            "scales": rating.SCALES,
            "grid": {
                "worksheet": worksheet.pk,
                "rows": FailureModeSerializer(rows, many=True).data,
                "priorities": rating.priority_table(),
                "priorityNames": rating.PRIORITY_NAMES,
                "graveSeverity": rating.GRAVE_SEVERITY,
            },
        }

    def actions(self, worksheet: Worksheet, rows: list[FailureMode]) -> list[tuple[FailureMode, Any, bool]]:
        """Each row that has an action, its closure, and whether this person can close it."""
        closures = ActionClosure.objects.filter(failure_mode__worksheet__version=worksheet.version_id)
        by_key = {closure.action_key: closure for closure in closures.select_related("closed_by")}
        in_use, assesses = not self.version.is_retired, "assess" in self.may
        return [
            (row, by_key.get(row.action_key), in_use and (assesses or row.action_owner == self.user))
            for row in rows
            if row.action
        ]


class CloseAction(VersionFormPage):
    title = "Close the action"
    tab = TAB
    form_class = ClosureForm
    record_type = FailureMode
    button = "Close the action"
    done = "The action is closed, and its reminders have stopped."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        services.require_may_close(self.user, self.record)
        self.intro = f"{self.record.action} (against “{self.record}”)"

    def submit(self, form: ClosureForm) -> Any:
        services.close_action(self.user, self.record, form.values)
        return f"{self.record.worksheet.get_absolute_url()}#actions"


class StartWorksheet(VersionButton):
    tab = TAB
    action = "assess"
    done = ""

    def submit(self, form: Any) -> Any:
        services.start_worksheet(self.user, self.version)
        return self.back()


class ApproveWorksheet(SignPage):
    title = "Approve the FMEA"
    tab = TAB
    action = "approve"
    record_type = Worksheet
    summary_template = "fmea/summary.html"

    def sign(self, password: str, seen_digest: str) -> Any:
        return services.approve_worksheet(self.user, self.record, password, seen_digest)


class AddControl(VersionFormPage):
    title = "Add a control"
    intro = "Say what watches for a failure mode, and what happens when it is seen."
    tab = TAB
    action = "assess"
    form_class = ControlForm
    record_type: ClassVar[type[Governed]] = Worksheet

    def form_options(self) -> dict[str, Any]:
        return {"worksheet": self.record}

    def submit(self, form: ControlForm) -> Any:
        services.add_control(self.user, form.values)
        return f"{self.back()}#control-plan"


class EditControl(AddControl):
    title = "Edit the control"
    record_type = Control

    def form_options(self) -> dict[str, Any]:
        return {"worksheet": self.record.failure_mode.worksheet, "record": self.record}

    def submit(self, form: ControlForm) -> Any:
        services.change_control(self.user, self.record, form.values, form.seen_revision)
        return f"{self.back()}#control-plan"
