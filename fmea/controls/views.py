from typing import Any

from fmea import library
from fmea.models import Control, FailureMode
from fmea.pages import FmeaPage, WorksheetPage
from fmea.rules import require_own_or_assessor
from tenure_core.pages import ButtonPage, FormPage

from . import services
from .forms import ControlForm, ControlLogForm


class ShowPlan(WorksheetPage):
    template_name = "fmea/plan.html"
    part = "plan"

    def context(self) -> dict[str, Any]:
        context = super().context()
        known = library.entries()
        schema = library.schema_of(self.version)
        rows = {row.pk: row for row in self.worksheet.rows()}
        bare = sorted((row for row in self.sheet.rows if not row.controls), key=lambda row: not row.is_important)
        return context | {
            "bare": [(row, library.suggestion_for(rows[row.id], known, schema)) for row in bare if row.id in rows],
            "idle": [row for row in self.sheet.unguarded if row.controls],
            "planned": [row for row in self.sheet.rows if row.controls],
            "own_controls": set(self.worksheet.controls().filter(owner=self.user).values_list("pk", flat=True)),
        }


class AddControl(FmeaPage, FormPage):
    title = "Add a control"
    intro = "Say what monitors it, a scheduled check or a person, and what happens when it is seen."
    part = "plan"
    action = "assess"
    form_class = ControlForm

    def form_options(self) -> dict[str, Any]:
        initial = {"failure_mode": self.request.GET.get("row"), "watched": self.request.GET.get("watched")}
        return {"worksheet": self.worksheet, "initial": initial}

    def submit(self, form: ControlForm) -> Any:
        services.add_control(self.user, form.values)


class EditControl(AddControl):
    title = "Edit the control"
    record_type = Control

    def form_options(self) -> dict[str, Any]:
        return {"worksheet": self.worksheet, "record": self.record}

    def submit(self, form: ControlForm) -> Any:
        services.change_control(self.user, self.record, form.values, form.seen_revision)


class AddSuggestedControl(FmeaPage, ButtonPage):
    record_type = FailureMode
    part = "plan"
    action = "assess"
    done = "The control is in the plan. Look over its owner, its reaction and its health."

    def submit(self, form: Any) -> Any:
        services.add_suggested_control(self.user, self.record)


class SetUpCheck(FmeaPage, ButtonPage):
    record_type = Control
    part = "plan"
    action = "assess"
    done = "The check is set up."

    def submit(self, form: Any) -> Any:
        services.set_up_planned_check(self.user, self.record)


class LogControl(FmeaPage, FormPage):
    title = "Record a manual control"
    record_type = Control
    part = "plan"
    form_class = ControlLogForm
    button = "Record it"
    done = "Recorded."

    def load(self, **kwargs: Any) -> None:
        super().load(**kwargs)
        control = self.record
        require_own_or_assessor(self.user, control.owner, control)
        self.intro = f"{control.name}, for “{control.failure_mode}”."
        if control.limit:
            self.intro += f"\nLimit: {control.limit}"

    def submit(self, form: ControlLogForm) -> Any:
        return services.log_control(self.user, self.record, form.values).finding or self.back()
